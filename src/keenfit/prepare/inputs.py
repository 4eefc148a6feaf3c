"""What `TableEncoder` is given, with its plain numbers as one matrix.

A `Table` costs a fifth of a millisecond for each column, and needs Polars, which is unsafe after a
fork. So one is made only of the columns that need it.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_array

from keenfit.compute.dask import computed
from keenfit.data.limits import check_columns
from keenfit.data.options import ReadOptions
from keenfit.errors import InputError
from keenfit.prepare.coding import code_table, label_names
from keenfit.prepare.column import DATE, Column
lazy from keenfit.data.frames import frame_table, untyped_table
lazy from keenfit.data.table import Table

_UNNAMED = "x{index}"
_NUMBERS = {"float32", "float64", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32"}


class Inputs:
    """`numbers[:, places[name]]` is a column of finite numbers or NaN, from `low` to `high`."""

    def __init__(self, X: Any) -> None:
        self._source = X = _checked(X)
        self._whole: Table | None = None
        self.is_array = isinstance(X, np.ndarray) and X.dtype.kind in "biuf"
        if self.is_array:
            self.names, self.is_named = [_UNNAMED.format(index=j) for j in range(X.shape[1])], False
            self.numbers, held = X.astype(np.float64, copy=False), self.names
        elif _is_named_frame(X):
            self.names, self.is_named = list(X.columns), True
            check_columns(len(self.names), "The data")
            dtypes = list(X.dtypes)
            plain = {dtype for dtype in set(dtypes) if str(dtype).lower() in _NUMBERS}
            at = [j for j, dtype in enumerate(dtypes) if dtype in plain]
            self.numbers, held = _matrix(_columns(X, at)), [self.names[j] for j in at]
        else:
            self._whole = untyped_table(X, _UNNAMED)
            self.names, self.is_named = self._whole.frame.columns, self._whole.has_header
            self.numbers, held = np.empty((len(self._whole.frame), 0)), []
        self.low, self.high = (
            pick.reduce(self.numbers, initial=np.nan) for pick in (np.fmin, np.fmax)
        )
        is_infinite = np.isinf(self.low) | np.isinf(self.high)
        if self.is_array and is_infinite.any():
            row, column = np.argwhere(np.isinf(X))[0]
            raise InputError(f"X contains infinity in row {row}, column {column}. Correct it.")
        self.places = {name: j for j, name in enumerate(held) if not is_infinite[j]}

    def table(self, also: Collection[str], text: tuple[str, ...] = ()) -> Table | None:
        """Of the columns that have no place among the numbers, and `also` of these."""
        if self._whole is not None:
            return self._whole.typed(ReadOptions(text=text))
        at = [j for j, name in enumerate(self.names) if name in also or name not in self.places]
        if not at:
            return None
        if self.is_array:
            return frame_table({self.names[j]: self.numbers[:, j] for j in at})
        return frame_table(_columns(self._source, at), ReadOptions(text=text))

    def codes(
        self, columns: Sequence[Column], names: Sequence[str], table: Table | None = None
    ) -> np.ndarray:
        """As `code_table`, of the used `columns`, whose `names` here are given. Strays warn."""
        used = [column for column in columns if column.used]
        are_plain = [
            name in self.places and not column.levels and (self.is_array or column.kind != DATE)
            for column, name in zip(used, names, strict=True)
        ]
        plain, others = (
            np.flatnonzero(np.equal(are_plain, side)).tolist() for side in (True, False)
        )
        numbers = self.numbers[:, [self.places[names[j]] for j in plain]]
        if not len(others):
            return np.ascontiguousarray(numbers)
        own = [names[j] for j in others]
        table = table or self.table(set(own), label_names(columns))
        assert table is not None
        coded, strays = code_table(table, [used[j] for j in others], own)
        for found in strays:
            found.warn()
        if not len(plain):
            return coded
        codes = np.empty((len(coded), len(used)), order="F")
        codes[:, plain], codes[:, others] = numbers, coded
        return np.ascontiguousarray(codes)


def _checked(X: Any) -> Any:
    X = computed(X, "X")
    if issparse(X):
        raise InputError("TableEncoder takes no sparse matrix. Pass it straight to the model.")
    if hasattr(X, "columns") or isinstance(X, Mapping):
        return X
    if np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(float if X.dtype.kind in "biuf" else object), np.nan)
    if isinstance(X, list) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, object)
    try:
        return check_array(X, dtype=None, ensure_all_finite=False)
    except ValueError as error:
        raise InputError(str(error)) from None


def _is_named_frame(X: Any) -> bool:
    """Whether it is pandas' or Polars', with some rows, and a name of its own for each column."""
    if type(X).__name__ != "DataFrame" or 0 in X.shape:
        return False
    return len({name for name in X.columns if type(name) is str}) == X.shape[1]


def _columns(frame: Any, places: list[int]) -> Any:
    return frame.iloc[:, places] if hasattr(frame, "iloc") else frame[:, places]


def _matrix(frame: Any) -> np.ndarray:
    if hasattr(frame, "iloc"):
        return frame.to_numpy(np.float64, na_value=np.nan)
    return frame.to_numpy().astype(np.float64, copy=False)
