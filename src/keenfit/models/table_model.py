"""What `keenfit fit` saves: all that it takes to get from a user's columns to a prediction."""

from collections.abc import Mapping
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import LocalParts, Parts
from keenfit.compute.rows.pieces import cut, pieces_needed
from keenfit.data.options import ReadOptions
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_array, as_numbers, check_rows
from keenfit.models.base import Classifier, Regressor, afresh, require_fitted
from keenfit.models.linear.equation import as_factor, write_sum
from keenfit.models.row_wise import row_wise
from keenfit.prepare.code_encoder import CodeEncoder
from keenfit.prepare.coding import code_table, label_names
from keenfit.prepare.images.look import Look
from keenfit.prepare.schema import Schema
from keenfit.prepare.statistics import Statistics
lazy from keenfit.data.frames import frame_table


class TableModel(BaseEstimator):
    """An estimator behind an optional encoder, with the columns that they take.

    A frame's columns are matched by name, and others are ignored. An array holds the columns in
    the schema's order: all of them, or only the inputs, which may be coded already.
    `read_options` are those that the training file was read with, and
    `fitted_on` has the digests of its rows and of each update's. If those are images, `look` says
    how to make a picture like them. `margin` is the size of error that 95% of new rows stay within.
    `positive` is the one of two classes that scores are about, and `vote_weights` multiply the
    classes' chances before the greatest is taken.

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
        fitted_on: tuple[str, ...] = (),
        look: Look | None = None,
        margin: float | None = None,
        positive: Any = None,
        vote_weights: np.ndarray | None = None,
    ) -> None:
        self.estimator = estimator
        self.schema = schema
        self.encoder = encoder
        self.read_options = read_options
        self.fitted_on = fitted_on
        self.look = look
        self.margin = margin
        self.positive = positive
        self.vote_weights = vote_weights

    @afresh
    def fit(self, X: Any, y: Any) -> Self:
        X = self.codes(X)
        self.encoder_ = None if self.encoder is None else clone(self.encoder).fit(X)
        self.estimator_ = clone(self.estimator).fit(self._encoded(X), y)
        self.n_features_in_ = X.shape[1]
        return self

    @afresh
    def fit_parts(self, parts: Parts, statistics: Statistics, sample: np.ndarray) -> Self:
        """Fit to coded rows that are not in memory, of which these are the statistics and a few.

        Each part must still fit in memory once it is encoded.
        """
        self.encoder_ = None if self.encoder is None else clone(self.encoder)
        if isinstance(self.encoder_, CodeEncoder):
            self.encoder_.learn(statistics, sample)
        elif self.encoder_ is not None:
            self.encoder_.fit(sample)
        self.estimator_ = clone(self.estimator).fit(self._encoded_parts(parts))
        self.n_features_in_ = sample.shape[1]
        return self

    @available_if(lambda self: hasattr(self.estimator, "partial_fit"))
    def partial_fit(self, X: Any, y: Any = None, *, forgetting: float = 1.0) -> Self:
        """Learn from more rows, or from coded `Parts`, under the encoding that `fit` chose."""
        require_fitted(self)
        if not isinstance(parts := X, Parts):
            codes = self.codes(X)
            y = np.zeros((len(codes), 0)) if y is None else as_array(y, "y")
            check_rows(len(codes), y, "y")
            parts = LocalParts([partial(Block, codes, y)], codes.shape[1])
        encoder, estimator = self.encoder_, copy(self.estimator_)
        if isinstance(encoder, CodeEncoder):
            encoder = encoder.widened(parts.each(encoder.extremes))
        estimator.partial_fit(self._encoded_parts(cut(parts, self.growth)), forgetting=forgetting)
        if is_classifier(self) and len(estimator.classes_) > len(self.classes_):
            if self.vote_weights is not None:
                raise InputError("vote_weights has none for a new class. Fit the model again.")
            self.positive = None
        self.encoder_, self.estimator_ = encoder, estimator
        return self

    @property
    def growth(self) -> int:
        """How many times wider than its codes a row may get, once it is encoded or answered."""
        width = max(len(self.feature_names()), len(getattr(self, "classes_", ())))
        return pieces_needed(len(self.schema.inputs), width)

    def codes(self, X: Any) -> np.ndarray:
        """The inputs as a matrix of numbers: see `Column`. Only an encoder allows missing ones."""
        if np.ma.is_masked(X):
            raise InputError("X has masked values. Drop or fill their rows.")
        is_frame = hasattr(X, "columns") or isinstance(X, Mapping)
        X = self._from_frame(X) if is_frame else self._from_array(X)
        if not isinstance(self.encoder, CodeEncoder):
            return X if X.dtype in (np.uint8, np.float32) else as_numbers(X, "X")
        if np.isinf(X).any():
            raise InputError(f"X is infinite in row {np.argwhere(np.isinf(X))[0, 0]}. Correct it.")
        return X.astype(np.float64, copy=False)

    def encode(self, X: Any) -> np.ndarray:
        """The rows as `estimator_` takes them."""
        require_fitted(self)
        return self._encoded(self.codes(X))

    @available_if(lambda self: hasattr(self.estimator, "predict"))
    @row_wise
    def predict(self, X: Any) -> np.ndarray:
        if self.vote_weights is not None:
            return self.predict_with_chances(X)[0]
        rows = self.encode(X)
        return self.estimator_.predict(rows)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    @row_wise
    def predict_proba(self, X: Any) -> np.ndarray:
        rows = self.encode(X)
        return self.estimator_.predict_proba(rows)

    @available_if(lambda self: hasattr(self.estimator, "transform"))
    @row_wise
    def transform(self, X: Any) -> np.ndarray:
        rows = self.encode(X)
        return self.estimator_.transform(rows)

    def predict_with_chances(self, X: Any) -> tuple[np.ndarray, np.ndarray | None]:
        """The predictions, and the classes' probabilities if there are any, from one encoding."""
        rows, estimator = self.encode(X), self.estimator_
        chances = estimator.predict_proba(rows) if hasattr(estimator, "predict_proba") else None
        if not isinstance(chances, np.ndarray):  # a list has one matrix for each of several targets
            return estimator.predict(rows), None
        if self.vote_weights is not None:
            return self.classes_[(chances * self.vote_weights).argmax(axis=1)], chances
        if hasattr(estimator, "kneighbors"):  # the same vote, and no second search
            return self.classes_[chances.argmax(axis=1)], chances
        return estimator.predict(rows), chances

    @available_if(
        lambda self: self.margin is not None or hasattr(self.estimator, "predict_interval")
    )
    @row_wise
    def predict_interval(self, X: Any) -> np.ndarray:
        """95% lower and upper bounds, shape (n, 2): the estimator's own, or else by `margin`."""
        if hasattr(self.estimator, "predict_interval"):
            rows = self.encode(X)
            return self.estimator_.predict_interval(rows)
        return self.predict(X)[:, None] + np.array([-1.0, 1.0]) * float(self.margin or 0)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        if is_classifier(self):
            return Classifier.score(self, X, y, sample_weight)
        if is_regressor(self):
            return Regressor.score(self, X, y, sample_weight)
        rows = self.encode(X)
        return self.estimator_.score(rows, y, *([] if sample_weight is None else [sample_weight]))

    def feature_names(self) -> list[str]:
        """A name for each column that `encode` gives."""
        if isinstance(self.encoder_, CodeEncoder):
            return self.encoder_.feature_names()
        return list(self.schema.inputs)

    def coefficients(self) -> tuple[np.ndarray, Any]:
        """A linear estimator's `coef_` and `intercept_`, for the features in the user's units."""
        fitted = self.estimator_.coef_, self.estimator_.intercept_
        if isinstance(self.encoder_, CodeEncoder):
            return self.encoder_.in_own_units(*fitted)
        return fitted

    def equation(self, digits: int = 6) -> str | None:
        """The model as a formula in the user's columns and units, if it is one."""
        estimator, names, target = self.estimator_, self.feature_names(), self.schema.target
        if not (hasattr(estimator, "equation") and isinstance(self.encoder_, CodeEncoder | None)):
            return None
        if self.encoder_ is None or not self.encoder_.scale:
            return str(estimator.equation(names, target, digits))
        coef, intercept = self.coefficients()
        rows = np.column_stack([np.atleast_1d(intercept), np.atleast_2d(coef)])
        terms, lines = ["", *map(as_factor, names)], estimator.equation(None, target).split("\n")
        return "\n".join(
            f"{line.rpartition(' = ')[0]} = {write_sum(row, terms, digits)}"
            for line, row in zip(lines[-len(rows) :], rows, strict=True)
        )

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

    def _encoded_parts(self, parts: Parts) -> Parts:
        if self.encoder is None:
            return parts
        width = self._encoded(np.zeros((1, parts.n_columns))).shape[1]
        return parts.changed(partial(_encoded_block, self.encoder_), width)

    def _from_frame(self, frame: Any) -> np.ndarray:
        table = frame_table(frame, ReadOptions(text=label_names(self.schema.used)))
        names = self.schema.locate(table.frame.columns, table.has_header, "The frame")
        codes, strays = code_table(table, self.schema.used, names)
        for found in strays:
            found.warn()
        return codes

    def _from_array(self, given: Any) -> np.ndarray:
        X, inputs = as_array(given, "X"), len(self.schema.inputs)
        if X.ndim == 1 and inputs > 1:
            raise InputError("X must have a row for each case. For a single one, pass [row].")
        X = X.reshape(len(X), -1)  # a lone column, or images in their own shape
        if X.shape[1] not in (inputs, len(self.schema.described)):
            raise self.schema.wrong_width(X.shape[1], "X")
        if X.shape[1] == inputs and X.dtype.kind in "biuf":
            return X
        return self._from_frame(np.array(given, object).reshape(X.shape))


def _encoded_block(encoder: Any, block: Block) -> Block:
    return block._replace(X=encoder.transform(block.X))
