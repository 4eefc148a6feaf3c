"""Rows of any container, and exact shares of them."""

from fractions import Fraction
from typing import Any

import numpy as np

from keenfit.compute.dask import computed
from keenfit.compute.threads import run_all, spans
from keenfit.errors import InputError

_MANY, _PIECE = 1 << 20, 1 << 19  # cells: that are worth threads, and that one task copies


def as_rows(data: Any) -> Any:
    """`data` in a form that `take` can index."""
    data = computed(data, "The data")
    if hasattr(data, "tocsr"):
        return data if data.format in ("csr", "csc") else data.tocsr()
    if isinstance(data, list | tuple) or hasattr(data, "shape"):
        return data
    return np.asarray(data)


def count_rows(**named: Any) -> int:
    """The number of rows, which all that are not None must share."""
    counts = {}
    for name, data in named.items():
        if data is not None:
            shape = (len(data),) if isinstance(data, list | tuple) else np.shape(data)
            if not shape or shape[0] == 0:
                raise InputError(f"{name} must be a list, array or frame with at least one row.")
            counts[name] = shape[0]
    if len(set(counts.values())) != 1:
        found = ", ".join(f"{name} has {count}" for name, count in counts.items())
        raise InputError(f"The inputs must have the same number of rows: {found or 'none given'}.")
    return next(iter(counts.values()))


def take(data: Any, rows: np.ndarray) -> Any:
    """A copy of these rows, in the same kind of container."""
    if data is None:
        return None
    if isinstance(data, list | tuple):
        return [data[row] for row in rows.tolist()]
    if type(data) is np.ndarray and data.flags.forc and rows.dtype.kind == "i":
        return _gathered(data, rows)
    if _is_large_matrix(data):
        values, index = _gathered(data.to_numpy(), rows), data.index.take(rows)
        return type(data)(values, index, data.columns, copy=False).__finalize__(data)
    by_position = hasattr(data, "iloc") or type(data).__module__.startswith("pyarrow")
    return data.take(rows) if by_position else data[rows]


def _is_large_matrix(data: Any) -> bool:
    """Whether it is a pandas frame of one type of number, which pandas would copy on one core."""
    if type(data).__module__.partition(".")[0] != "pandas" or data.ndim < 2 or data.size < _MANY:
        return False
    first, *others = set(data.dtypes)
    return not others and isinstance(first, np.dtype) and first.kind in "biuf"


def _gathered(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`array[rows]`, on threads. NumPy's `take` is quick, but only from contiguous memory."""
    if len(rows) * array[:1].size < _MANY or array.dtype.kind not in "biuf" or array.ndim > 2:
        return array.take(rows, axis=0) if array.flags.c_contiguous else array[rows]
    out = np.empty_like(array, shape=(len(rows), *array.shape[1:]))
    if array.flags.c_contiguous:
        tasks = [(array, rows[s], 0, out[s]) for s in spans(len(rows), _PIECE // array[:1].size)]
    else:
        tasks = [(array.T[s], rows, 1, out.T[s]) for s in spans(len(out.T), _PIECE // len(rows))]
    run_all(lambda task: np.take(*task, mode="wrap"), tasks)  # "raise" would copy twice
    return out


def exact_share(share: float) -> Fraction:
    """The share that was meant: 0.07 is 7/100, and 1 - 2/3 is 1/3."""
    return Fraction(str(share)).limit_denominator(10**9)
