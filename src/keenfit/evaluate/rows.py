"""Rows of any container, and exact shares of them."""

from fractions import Fraction
from typing import Any

import numpy as np

from keenfit.compute.dask import computed
from keenfit.errors import InputError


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
    if type(data) is np.ndarray and data.flags.c_contiguous and rows.dtype.kind == "i":
        return data.take(rows, axis=0)  # which copies each row whole
    by_position = hasattr(data, "iloc") or type(data).__module__.startswith("pyarrow")
    return data.take(rows) if by_position else data[rows]


def exact_share(share: float) -> Fraction:
    """The share that was meant: 0.07 is 7/100, and 1 - 2/3 is 1/3."""
    return Fraction(str(share)).limit_denominator(10**9)
