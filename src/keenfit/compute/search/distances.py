"""The direct formulas, which alone decide who is nearest.

Bytes are summed as integers. Floats are summed in float64, in eight interleaved lanes and then the
leftover columns, on every CPU. Both matrices are C-contiguous and equally wide.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from keenfit.compute.jit import jit_part
from keenfit.compute.vector import LANES, load, splat, total

EUCLIDEAN, COSINE, MANHATTAN = range(3)

_BYTE_RUN = 2**15  # this many squared bytes fit in an int32


@jit_part
def _float_gaps(absolute: bool, A: np.ndarray, i: int, B: np.ndarray, j: int) -> float:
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


@jit_part
def _byte_gaps(absolute: bool, A: np.ndarray, i: int, B: np.ndarray, j: int) -> float:
    distance = 0
    for first in range(0, A.shape[1], _BYTE_RUN):
        run = np.int32(0)
        for k in range(np.uint64(first), np.uint64(min(first + _BYTE_RUN, A.shape[1]))):
            gap = np.int32(np.int32(A[i, k]) - np.int32(B[j, k]))
            run = np.int32(run + (abs(gap) if absolute else gap * gap))
        distance += int(run)
    return float(distance)


@jit_part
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


@overload(_gaps, jit_options={"forceinline": True}, strict=False)
def _choose_gaps(absolute: Any, A: Any, i: Any, B: Any, j: Any) -> Any:
    if A.dtype == B.dtype == types.uint8:
        return _byte_gaps.py_func  # type: ignore[attr-defined]
    whole = isinstance(A.dtype, types.Integer) and isinstance(B.dtype, types.Integer)
    return (_integer_gaps if whole else _float_gaps).py_func  # type: ignore[attr-defined]


@jit_part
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


@jit_part
def _cosine(A: np.ndarray, i: int, B: np.ndarray, j: int) -> float:
    aa, ab, bb = products(A, i, B, j)
    # One root makes a row's distance to itself exactly 0; two avoid overflow.
    norms = np.sqrt(aa * bb) if 1e-300 < aa * bb < 1e300 else np.sqrt(aa) * np.sqrt(bb)
    return min(max(1.0 - ab / norms, 0.0), 2.0) if norms > 0 else 1.0


@jit_part
def direct(metric: int, A: np.ndarray, i: int, B: np.ndarray, j: int) -> float:
    """The distance from `A[i]` to `B[j]`; for EUCLIDEAN, its square."""
    if metric == COSINE:
        return _cosine(A, i, B, j)
    return _gaps(metric == MANHATTAN, A, i, B, j)
