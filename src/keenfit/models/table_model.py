"""What `keenfit fit` saves: all that it takes to get from a user's columns to a prediction."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_array, as_numbers
from keenfit.models.base import afresh, require_fitted
from keenfit.prepare.images.look import Look
from keenfit.prepare.schema import Schema


class TableModel(BaseEstimator):
    """An estimator behind an optional encoder, with the columns that they take.

    A frame's columns are matched by name, and others are ignored. An array holds the inputs in
    the schema's order. `read_options` are those that the training file was read with, and
    `fitted_on` is the digest of its rows. If those are images, `look` says how to make a picture
    like them.

    >>> from keenfit import LinearRegression
    >>> import polars as pl
    >>> schema = Schema(("temp", "rain"), "sales", 2, named=True)
    >>> model = TableModel(LinearRegression(), schema).fit([[0, 0], [1, 0], [0, 1]], [5, 7, 4])
    >>> model.predict(pl.DataFrame({"day": ["Mon"], "rain": [2], "temp": [10]})).round(9)
    array([23.])
    """

    def __init__(
        self,
        estimator: Any,
        schema: Schema,
        encoder: Any = None,
        read_options: dict[str, Any] | None = None,
        fitted_on: str | None = None,
        look: Look | None = None,
    ) -> None:
        self.estimator = estimator
        self.schema = schema
        self.encoder = encoder
        self.read_options = read_options
        self.fitted_on = fitted_on
        self.look = look

    @afresh
    def fit(self, X: Any, y: Any) -> Self:
        X = self._inputs(X)
        self.encoder_ = None if self.encoder is None else clone(self.encoder).fit(X)
        self.estimator_ = clone(self.estimator).fit(self._encoded(X), y)
        self.n_features_in_ = X.shape[1]
        return self

    def encode(self, X: Any) -> np.ndarray:
        """The rows as `estimator_` takes them."""
        require_fitted(self)
        return self._encoded(self._inputs(X))

    def predict(self, X: Any) -> np.ndarray:
        rows = self.encode(X)
        return self.estimator_.predict(rows)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        rows = self.encode(X)
        return self.estimator_.predict_proba(rows)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        rows = self.encode(X)
        return self.estimator_.score(rows, y, sample_weight)

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator_.classes_

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.estimator_type, tags.target_tags = inner.estimator_type, inner.target_tags
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        return tags

    def _encoded(self, X: np.ndarray) -> np.ndarray:
        return X if self.encoder_ is None else self.encoder_.transform(X)

    def _inputs(self, X: Any) -> np.ndarray:
        if hasattr(X, "columns"):
            return self._from_frame(X)
        if np.ma.is_masked(X):
            raise InputError("X has masked values. Drop or fill their rows.")
        X = as_array(X, "X")
        if X.ndim == 1 and len(self.schema.inputs) > 1:
            raise InputError("X must have a row for each case. For a single one, pass [row].")
        X = X.reshape(len(X), -1)  # a lone column, or images in their own shape
        if X.shape[1] != len(self.schema.inputs):
            raise self.schema.wrong_width(X.shape[1], "X")
        stays_narrow = not self.encoder or self.schema.image_shape
        return X if X.dtype in (np.uint8, np.float32) and stays_narrow else as_numbers(X, "X")

    def _from_frame(self, frame: Any) -> np.ndarray:
        keys = {str(key): key for key in frame.columns}
        if len(keys) < len(frame.columns):
            raise InputError("Two of the frame's columns have the same name. Rename one.")
        named = any(isinstance(key, str) for key in keys.values())
        names = self.schema.locate(list(keys), named, "The frame")
        return np.column_stack([as_numbers(frame[keys[n]], f"Column {n!r}") for n in names])
