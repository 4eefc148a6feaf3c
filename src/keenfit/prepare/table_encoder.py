"""`TableEncoder`: any table as the numbers that a model takes."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted

from keenfit.compute.dask import computed
from keenfit.data.options import ReadOptions
from keenfit.errors import InputError
from keenfit.prepare.census import Census
from keenfit.prepare.code_encoder import CodeEncoder
from keenfit.prepare.coding import code_table, label_names
from keenfit.prepare.column import Column, reasons
from keenfit.prepare.kinds import find_columns, given_kinds, number_column, with_some_used
from keenfit.prepare.schema import listed, match_names
lazy from keenfit.data.frames import frame_table
lazy from keenfit.data.table import Table


class TableEncoder(TransformerMixin, BaseEstimator):
    """Fill, scale and encode the columns of a pandas or Polars frame, or of an array.

    Numbers are standardised if `scale` is set, and a missing one becomes the median and a flag.
    A category gets a column of 0 and 1 for each level. Levels with fewer than `min_frequency` rows
    (by default 1 to 5, as the table grows), or beyond `max_categories`, share one with the unseen.
    `drop_commonest` makes that level the baseline. A date gives its days and its place in the year,
    week and day. Ids, row counters, constants and free text are set aside.

    `columns_` has each column's `kind`, whether it is `used`, and if not the `reason`. `kinds`
    overrides them by name: "number", "category" and "date" are used, "text" and "id" are not.

    >>> import polars as pl
    >>> frame = pl.DataFrame({"id": [1, 2, 3], "age": [20, None, 40], "sex": ["f", "m", "f"]})
    >>> encoder = TableEncoder(scale=False).fit(frame)
    >>> encoder.get_feature_names_out().tolist(), encoder.columns_[0].reason
    (['age', 'age=<missing>', 'sex=m'], 'a row counter')
    >>> encoder.transform(frame).tolist()
    [[20.0, 0.0, 0.0], [30.0, 1.0, 1.0], [40.0, 0.0, 0.0]]
    """

    def __init__(
        self,
        *,
        scale: bool = True,
        drop_commonest: bool = False,
        min_frequency: int | None = None,
        max_categories: int = 100,
        kinds: Mapping[str, str] | None = None,
    ) -> None:
        self.scale = scale
        self.drop_commonest = drop_commonest
        self.min_frequency = min_frequency
        self.max_categories = max_categories
        self.kinds = kinds

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        codes = self._fit(X)
        return self.encoder_.transform(codes)

    def transform(self, X: Any) -> np.ndarray:
        """The features as a new float64 array. A frame's columns are found by name."""
        check_is_fitted(self)
        data = _opened(X, label_names(self.columns_))
        return self.encoder_.transform(_codes(data, self.columns_, self._located(data)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        names = None if input_features is None else self._used_among(list(input_features))
        return np.array(self.encoder_.feature_names(names), object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _fit(self, X: Any) -> np.ndarray:
        for name, least in (("min_frequency", 1), ("max_categories", 2)):
            value = getattr(self, name)
            is_default = value is None and name == "min_frequency"
            if not is_default and not (isinstance(value, Integral) and int(value) >= least):
                raise InputError(f"{name} must be a whole number from {least}, not {value!r}.")
        data = _opened(X)
        names = _names(data)
        if isinstance(data, np.ndarray):
            given = given_kinds(self.kinds, names, "X")
            varies = np.fmin.reduce(data) < np.fmax.reduce(data)
            columns = with_some_used(
                [
                    Column(n)
                    if plain and n not in given
                    else number_column(n, Census.of_numbers(x), given.get(n))
                    for n, x, plain in zip(names, data.T, varies.tolist(), strict=True)
                ]
            )
        else:
            columns = find_columns(data, names, self.kinds)
        if not (used := tuple(column for column in columns if column.used)):
            raise InputError(f"No column of X can be used: {reasons(columns)}. Give their kinds.")
        codes = _codes(data, columns, [column.name for column in used])
        settings = self.scale, self.drop_commonest, self.min_frequency, self.max_categories
        self.encoder_ = CodeEncoder(used, *settings).fit(codes)
        self.columns_, self.n_features_in_ = columns, len(columns)
        self.__dict__.pop("feature_names_in_", None)
        if _is_named(data):
            self.feature_names_in_ = np.array(names, object)
        return codes

    def _located(self, data: np.ndarray | Table) -> list[str]:
        """The used columns' names in `data`."""
        names, used = _names(data), [column.name for column in self.encoder_.columns]
        if _is_named(data) and hasattr(self, "feature_names_in_"):
            found = match_names(used, names)
            if missing := [name for name in used if name not in found]:
                raise InputError(f"X lacks {listed(missing)}. Its columns are {listed(names)}.")
            return [found[name] for name in used]
        if len(names) != self.n_features_in_:
            raise InputError(
                f"X has {len(names)} features, but TableEncoder is expecting "
                f"{self.n_features_in_} features as input."
            )
        return self._used_among(names)

    def _used_among(self, names: list[str]) -> list[str]:
        if len(names) != self.n_features_in_:
            raise InputError(f"input_features should have length equal to {self.n_features_in_}.")
        return [name for name, column in zip(names, self.columns_, strict=True) if column.used]


def _opened(X: Any, text: tuple[str, ...] = ()) -> np.ndarray | Table:
    """An array of numbers stays one, so that it needs no Polars, which is unsafe after a fork."""
    X = computed(X, "X")
    if issparse(X):
        raise InputError("TableEncoder takes no sparse matrix. Pass it straight to the model.")
    if not (hasattr(X, "columns") or isinstance(X, Mapping)):
        if np.ma.isMaskedArray(X):
            X = np.ma.filled(X.astype(float if X.dtype.kind in "biuf" else object), np.nan)
        if isinstance(X, list) and np.asarray(X).dtype.kind == "U":
            X = np.array(X, object)
        try:
            X = check_array(X, dtype=None, ensure_all_finite=False)
        except ValueError as error:
            raise InputError(str(error)) from None
        if X.dtype.kind in "biuf":
            if np.isinf(X).any():
                row, column = np.argwhere(np.isinf(X))[0]
                raise InputError(f"X contains infinity in row {row}, column {column}. Correct it.")
            return X.astype(np.float64, copy=False)
    return frame_table(X, ReadOptions(text=text), unnamed="x{index}")


def _names(data: np.ndarray | Table) -> list[str]:
    if isinstance(data, np.ndarray):
        return [f"x{j}" for j in range(data.shape[1])]
    return data.frame.columns


def _is_named(data: np.ndarray | Table) -> bool:
    return not isinstance(data, np.ndarray) and data.has_header


def _codes(data: np.ndarray | Table, columns: Sequence[Column], names: list[str]) -> np.ndarray:
    used = [column for column in columns if column.used]
    if isinstance(data, np.ndarray):
        if not any(column.levels for column in used):
            return data.take([j for j, column in enumerate(columns) if column.used], axis=1)
        data = frame_table(data, unnamed="x{index}")
    codes, strays = code_table(data, used, names)
    for found in strays:
        found.warn()
    return codes
