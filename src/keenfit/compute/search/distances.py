"""The direct formulas, which alone decide who is nearest.

Bytes are summed as integers. Floats are summed in float64, in eight interleaved lanes and then the
leftover columns, on every CPU. Both matrices are C-contiguous and equally wide.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from keenfit.compute.jit import jit_leaf
from keenfit.compute.vector import LANES, load, splat, total

# HYPOT is the Euclidean distance itself, for gaps whose squares are outside float64's range.
EUCLIDEAN, COSINE, MANHATTAN, HYPOT = range(4)

_BYTE_RUN = 2**15  # this many squared bytes fit in an int32


@jit_leaf
def float_gaps(absolute: bool, A: np.ndarray, i: int, B: np.ndarray, j: int) -> float:
    width = A.shape[1]
    whole, sums = width - width % LANES, splat(0.0)
    for k in range(0, whole, LANES):
        gaps = load(A, i * width + k) - load(B, j * width + k)
        sums += abs(gaps) if absolute else gaps * gaps
    distance = total(sums)
    for k in range(whole, width):
        gap = np.float64(A[i, k]) - np.float64(B[j, k])
        distance += abs(gap) if absolute else gap * gap
    return distance


@jit_leaf
def _byte_gaps(absolute: bool, A: np.ndarray, i: int, B: np.ndarray, j: int) -> float:
    distance = 0
    for first in range(0, A.shape[1], _BYTE_RUN):
        run = np.int32(0)
        for k in range(np.uint64(first), np.uint64(min(first + _BYTE_RUN, A.shape[1]))):
            gap = np.int32(np.int32(A[i, k]) - np.int32(B[j, k]))
            run = np.int32(run + (abs(gap) if absolute else gap * gap))
        distance += int(run)
    return float(distance)


@jit_leaf
def _integer_gaps(absolute: bool, A: np.ndarray, i: int, B: np.ndarray, j: int) -> float:
    """Subtracts before converting, as float64 cannot hold every int64. Exact up to 2**53."""
    distance = 0.0
    for k in range(A.shape[1]):
        a, b = np.int64(A[i, k]), np.int64(B[j, k])
        gap = float(np.uint64(max(a, b)) - np.uint64(min(a, b)))
        distance += gap if absolute else gap * gap
    return distance


def _gaps(absolute: bool, A: np.ndarray, i: int, B: np.ndarray, j: int) -> float:
    """The sum of absolute or squared differences. Kernels pick its body by element type."""
    raise NotImplementedError


@overload(_gaps, jit_options={"forceinline": True, "_nrt": False}, strict=False)
def _choose_gaps(absolute: Any, A: Any, i: Any, B: Any, j: Any) -> Any:
    if A.dtype == B.dtype == types.uint8:
        return _byte_gaps.py_func  # type: ignore[attr-defined]
    whole = isinstance(A.dtype, types.Integer) and isinstance(B.dtype, types.Integer)
    return (_integer_gaps if whole else float_gaps).py_func  # type: ignore[attr-defined]


@jit_leaf
def products(A: np.ndarray, i: int, B: np.ndarray, j: int) -> tuple[float, float, float]:
    """a . a, a . b and b . b."""
    width = A.shape[1]
    whole = width - width % LANES
    aa = ab = bb = splat(0.0)
    for k in range(0, whole, LANES):
        a, b = load(A, i * width + k), load(B, j * width + k)
        aa, ab, bb = aa + a * a, ab + a * b, bb + b * b
    xx, xy, yy = total(aa), total(ab), total(bb)
    for k in range(whole, width):
        x, y = np.float64(A[i, k]), np.float64(B[j, k])
        xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
    return xx, xy, yy


@jit_leaf
def _unit(peak: float) -> float:
    """A power of two that makes `peak` safe to square. Multiplying by it rounds nothing."""
    return 2.0**-600 if peak > 2.0**200 else 2.0**700 if peak < 2.0**-200 else 1.0


@jit_leaf
def _hypot(A: np.ndarray, i: int, B: np.ndarray, j: int) -> float:
    peak = squares = 0.0
    for k in range(A.shape[1]):
        peak = max(peak, abs(np.float64(A[i, k]) - np.float64(B[j, k])))
    unit = _unit(peak)
    for k in range(A.shape[1]):
        gap = (np.float64(A[i, k]) - np.float64(B[j, k])) * unit
        squares += gap * gap
    return np.sqrt(squares) / unit


@jit_leaf
def _rescaled_products(A: np.ndarray, i: int, B: np.ndarray, j: int) -> tuple[float, float, float]:
    a_peak = b_peak = aa = ab = bb = 0.0
    for k in range(A.shape[1]):
        a_peak, b_peak = (
            max(a_peak, abs(np.float64(A[i, k]))),
            max(b_peak, abs(np.float64(B[j, k]))),
        )
    for k in range(A.shape[1] if a_peak > 0 and b_peak > 0 else 0):
        a, b = A[i, k] / a_peak, B[j, k] / b_peak
        aa, ab, bb = aa + a * a, ab + a * b, bb + b * b
    return aa, ab, bb


@jit_leaf
def _cosine(A: np.ndarray, i: int, B: np.ndarray, j: int) -> float:
    aa, ab, bb = products(A, i, B, j)
    if min(aa, bb) < 1e-150 or max(aa, bb) > 1e150:
        aa, ab, bb = _rescaled_products(A, i, B, j)
    norms = np.sqrt(aa * bb)  # one root makes a row's distance to itself exactly 0
    return min(max(1.0 - ab / norms, 0.0), 2.0) if norms > 0 else 1.0


@jit_leaf
def direct(metric: int, A: np.ndarray, i: int, B: np.ndarray, j: int) -> float:
    """The distance from `A[i]` to `B[j]`; for EUCLIDEAN, its square."""
    if metric == COSINE:
        return _cosine(A, i, B, j)
    if metric == HYPOT:
        return _hypot(A, i, B, j)
    return _gaps(metric == MANHATTAN, A, i, B, j)
