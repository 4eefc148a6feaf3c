"""Arrays as kernels want them: aligned, or flat so that one kernel serves every layout."""

from ctypes import addressof, c_char
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import DTypeLike
lazy from scipy.sparse import issparse

from keenfit.compute.jit import frozen, jit
from keenfit.compute.threads import run_all, spans

READABLE = (np.float64, np.float32, np.uint8)  # the types that kernels read in place
_LINE = 64  # bytes in a cache line
_COPIED_CELLS = 2**20  # in one task


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = prod(shape) * np.dtype(dtype).itemsize
    buffer = np.zeros(size + _LINE, np.uint8)
    return np.ndarray(shape, dtype, buffer, -addressof(c_char.from_buffer(buffer)) % _LINE)


def copied(X: np.ndarray, dtype: DTypeLike, n_jobs: int | None) -> np.ndarray:
    """In C order. Most of a large copy is the first touch of new memory, which threads share."""
    copy = np.empty(X.shape, dtype)
    parts = spans(len(X), _COPIED_CELLS // X.shape[1])
    run_all(lambda part: np.copyto(copy[part], X[part], "unsafe"), parts, n_jobs)
    return copy


def as_dense(X: Any) -> np.ndarray:
    """Any matrix as C-contiguous float64."""
    return np.ascontiguousarray(X.toarray() if issparse(X) else X, np.float64)


def readable(X: np.ndarray) -> np.ndarray:
    """In a layout and type that kernels take."""
    return np.ascontiguousarray(X, X.dtype if X.dtype in READABLE else np.float64)


class Strided(NamedTuple):
    """A matrix whose element (i, j) is `flat[i * down + j * across]`."""

    flat: np.ndarray
    rows: int
    columns: int
    down: int
    across: int


def strided(matrix: np.ndarray) -> Strided:
    """A view of a matrix of float64, float32 or uint8. Other types are copied to float64."""
    if matrix.dtype not in READABLE:
        matrix = matrix.astype(np.float64)
    rows, columns = matrix.shape
    if matrix.flags.c_contiguous or not matrix.flags.aligned or min(matrix.strides) <= 0:
        return Strided(
            frozen(np.require(matrix, requirements=["C", "A"]).ravel()), rows, columns, columns, 1
        )
    down, across = (stride // matrix.itemsize for stride in matrix.strides)
    length = (rows - 1) * down + (columns - 1) * across + 1
    flat = as_strided(matrix, (length,), (matrix.itemsize,), writeable=False)
    return Strided(flat, rows, columns, down, across)


@jit
def _survey(values: np.ndarray, bits: np.ndarray) -> tuple[int, bool]:
    # Floats of one sign order as their bits do, NaN last; and integer loops vectorise.
    peak, fits = bits.dtype.type(0), True
    for i in range(len(values)):
        peak = max(peak, bits.dtype.type(bits[i] & np.iinfo(bits.dtype).max))
        fits &= (values[i] >= 0) & (values[i] <= 255) & (values[i] == np.floor(values[i]))
    return peak, fits


def survey(values: np.ndarray) -> tuple[float, bool]:
    """The greatest magnitude (NaN if any value is), and whether uint8 could hold every value."""
    flat = frozen(values.ravel("K"))
    if flat.dtype.kind != "f":
        low, high = int(flat.min(initial=0)), int(flat.max(initial=0))
        return float(max(-low, high)), low >= 0 and high <= 255
    bits = flat.view(f"i{flat.itemsize}")
    peak, fits = _survey(flat, bits)
    return float(bits.dtype.type(peak).view(flat.dtype)), fits
