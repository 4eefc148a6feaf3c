"""Data in memory as a `Table`, so that it takes the same way as a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from keenfit.data.table import Table
from keenfit.errors import InputError


class _FrameTable(Table):
    def place(self, row: int, column: str) -> str:
        return f"Row {row} of column {column!r}"


def frame_table(data: Any) -> Table:
    """A table from a Polars or pandas frame, a dict of columns, or a matrix."""
    if hasattr(data, "columns") or isinstance(data, Mapping):
        keys = list(getattr(data, "columns", data))
        if len(set(map(str, keys))) < len(keys):
            raise InputError("Two of the frame's columns have the same name. Rename one.")
        columns = {str(key): _series(data[key]) for key in keys}
        named = any(isinstance(key, str) for key in keys)
    elif np.ndim(data) == 2:
        numbered = enumerate(np.asanyarray(data).T, 1)
        columns, named = {f"column_{i}": _series(cells) for i, cells in numbered}, False
    else:
        raise InputError(
            "data must be a path, a data set's name, a frame, a dict of columns or a matrix, "
            f"not this {type(data).__name__}."
        )
    lengths = set(map(len, columns.values()))
    if len(lengths) != 1 or 0 in lengths:
        raise InputError("The data needs at least one row, and as many in every column.")
    return _FrameTable(pl.DataFrame(columns), named, Path("the data"), np.empty(0), None)


def _series(cells: Any) -> pl.Series:
    """Integers, flags, float64 or text, with null for a missing value."""
    if not isinstance(cells, pl.Series):
        if hasattr(cells, "isna") and cells.isna().any():  # pandas has several missing values
            cells = cells.astype(object).where(cells.notna(), None)
        is_numeric = type(cells) is not np.ma.MaskedArray and np.asarray(cells).dtype.kind in "biuf"
        values = (
            np.asarray(cells) if is_numeric else list(getattr(cells, "tolist", lambda: cells)())
        )
        cells = pl.Series(values, strict=False)
    if cells.dtype.is_integer() or cells.dtype == pl.Boolean:
        return cells
    if cells.dtype.is_numeric() or cells.dtype == pl.Null:
        return cells.cast(pl.Float64).fill_nan(None)
    return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
