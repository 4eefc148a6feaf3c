"""`TableEncoder`: any table as the numbers that a model takes."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from keenfit.errors import InputError
from keenfit.prepare.census import Census
from keenfit.prepare.code_encoder import CodeEncoder
from keenfit.prepare.column import Column, reasons
from keenfit.prepare.inputs import Inputs
from keenfit.prepare.kinds import (
    find_column_kind,
    given_kinds,
    is_measure,
    number_column,
    with_some_used,
)
from keenfit.prepare.schema import listed, match_names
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
        data = Inputs(X)
        return self.encoder_.transform(data.codes(self.columns_, self._located(data)))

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
        data = Inputs(X)
        columns, table = _described(data, given_kinds(self.kinds, data.names, "X"))
        if not (used := tuple(column for column in columns if column.used)):
            raise InputError(f"No column of X can be used: {reasons(columns)}. Give their kinds.")
        codes = data.codes(columns, [column.name for column in used], table)
        settings = self.scale, self.drop_commonest, self.min_frequency, self.max_categories
        self.encoder_ = CodeEncoder(used, *settings).fit(codes)
        self.columns_, self.n_features_in_ = columns, len(columns)
        self.__dict__.pop("feature_names_in_", None)
        if data.is_named:
            self.feature_names_in_ = np.array(data.names, object)
        return codes

    def _located(self, data: Inputs) -> list[str]:
        """The used columns' names in `data`."""
        names, used = data.names, [column.name for column in self.encoder_.columns]
        if data.is_named and hasattr(self, "feature_names_in_"):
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


def _described(data: Inputs, given: dict[str, str]) -> tuple[tuple[Column, ...], Table | None]:
    """Each column's kind, and the table of those that needed a closer look."""
    low, high, rows = data.low.tolist(), data.high.tolist(), len(data.numbers)
    measures = {name for name, j in data.places.items() if is_measure(name, low[j], high[j], rows)}
    doubtful = (set(data.names) - measures) | given.keys()
    table = None if data.is_array else data.table(doubtful)

    def described(name: str) -> Column:
        if name not in doubtful:
            return Column(name)
        if table is None:
            census = Census.of_numbers(data.numbers[:, data.places[name]])
            return number_column(name, census, given.get(name))
        return find_column_kind(table, name, given.get(name))

    return with_some_used(list(map(described, data.names))), table
