"""Data in memory as a `Table`, so that it takes the same way as a file."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from keenfit.compute.dask import computed
from keenfit.data.limits import check_columns
from keenfit.data.options import ReadOptions
from keenfit.data.table import Table
from keenfit.errors import InputError


def frame_table(
    data: Any, options: ReadOptions | None = None, unnamed: str = "column_{number}"
) -> Table:
    """A table from a Polars or pandas frame, a dict of columns, or a matrix.

    Columns with no names of their own get `unnamed`, with their `number` from 1 or `index` from 0.
    """
    data = computed(data, "The data")
    return untyped_table(data, unnamed).typed(options or ReadOptions())


def untyped_table(data: Any, unnamed: str = "column_{number}") -> Table:
    data = data.collect() if isinstance(data, pl.LazyFrame) else data
    columns, named = _plain_columns(data)
    if not named:
        numbered = enumerate(columns.values())
        columns = {unnamed.format(index=i, number=i + 1): cells for i, cells in numbered}
    types = zip(columns, getattr(data, "dtypes", ()), strict=False)
    categorical = tuple(name for name, kind in types if str(kind).lower().startswith("categor"))
    return Table(pl.DataFrame(columns), named, "the data", categorical=categorical)


def _plain_columns(data: Any) -> tuple[dict[str, pl.Series], bool]:
    """The columns by name, and whether those names are the data's own."""
    if hasattr(data, "columns") or isinstance(data, Mapping):
        keys = list(getattr(data, "columns", data))
        check_columns(len(keys), "The data")
        if len(set(map(str, keys))) < len(keys):
            raise InputError("Two of the frame's columns have the same name. Rename one.")
        columns = {str(key): _series(data[key]) for key in keys}
        named = any(isinstance(key, str) for key in keys)
    elif (matrix := np.asanyarray(data, object if isinstance(data, list) else None)).ndim == 2:
        check_columns(matrix.shape[1], "The data")
        columns, named = {str(i): _series(cells) for i, cells in enumerate(matrix.T)}, False
    else:
        raise InputError(
            "data must be a path, a data set's name, a frame, a dict of columns or a matrix, "
            f"not this {type(data).__name__}."
        )
    lengths = set(map(len, columns.values()))
    if len(lengths) != 1 or 0 in lengths:
        raise InputError("The data needs at least one row, and as many in every column.")
    return columns, named


def _series(cells: Any) -> pl.Series:
    """Integers, flags, float64, dates or text, with null or NaN for a missing value."""
    cells = (cells if isinstance(cells, pl.Series) else _converted(cells)).alias("")
    kind = cells.dtype
    if kind.is_integer() or kind in (pl.Boolean, pl.String, pl.Date, pl.Datetime):
        return cells
    if kind.is_numeric() or kind == pl.Null:
        return cells.cast(pl.Float64)
    if kind == pl.Duration:
        return cells.dt.total_microseconds() / 1e6
    if kind in (pl.Categorical, pl.Enum):
        return cells.cast(pl.String)
    return _as_text(cells.to_list())


def _converted(cells: Any) -> pl.Series:
    kind = getattr(cells, "dtype", None)
    if isinstance(kind, np.dtype) and not np.ma.isMaskedArray(cells):
        if kind.kind in "mM":
            return pl.Series(np.asarray(cells).astype(f"{kind.kind}8[us]"))
        if kind.kind in "biuf" and np.ndim(cells):
            native = np.float64 if kind.kind == "f" else kind.newbyteorder("=")
            return pl.Series(np.asarray(cells, native))
    if getattr(kind, "storage", None) == "pyarrow" and str(kind).startswith("str"):  # pandas' text
        return pl.Series(cells.array.__arrow_array__())
    if hasattr(cells, "isna"):  # pandas has several missing values
        cells = cells.to_numpy(object, na_value=None)
    if isinstance(cells, str) or not isinstance(cells, Iterable):
        raise InputError(f"Each column must be a list of values. For one row, write [{cells!r}].")
    values = cells.tolist() if hasattr(cells, "tolist") else list(cells)
    types = set(map(type, values)) - {type(None)}
    if types <= {str} or types == {bool}:
        return pl.Series(values)
    if types <= {int, float} or all(issubclass(each, date) for each in types):
        return pl.Series(values, strict=False)
    return _as_text(values)


def _as_text(values: list[Any]) -> pl.Series:
    decoded = (v.decode(errors="backslashreplace") if type(v) is bytes else v for v in values)
    return pl.Series([None if value is None else str(value) for value in decoded], dtype=pl.String)
