"""exp and log1p for kernels, right to a few ulps.

The C library's versions are calls, and a loop with a call in it is not vectorised. These are
straight-line arithmetic, so LLVM vectorises any simple loop that uses them.
"""

from math import factorial
from typing import Any

import numpy as np
from numba import types
from numba.core.cgutils import unpack_tuple
from numba.extending import intrinsic

from keenfit.compute.emit import Emitter
from keenfit.compute.jit import jit_part
from keenfit.compute.vector import fma

_LOG2_E = 1.4426950408889634
_LN2_HIGH, _LN2_LOW = 0.6931471805599453, 2.3190468138462996e-17
_ROUNDER = 1.5 * 2.0**52 + 1023  # adding it leaves a whole number, biased, in the lowest bits
_LEAST = -708.0  # below it, exp is subnormal
_EXP_SERIES = tuple(1 / factorial(power) for power in range(13, -1, -1))
_ATANH_SERIES = tuple(1 / power for power in range(33, 0, -2))


@intrinsic
def _polynomial(_: Any, coefficients: Any, x: Any) -> Any:
    """Horner's rule, written out: an inner loop would keep the outer one from being vectorised."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        value, *rest = unpack_tuple(builder, arguments[0])
        for coefficient in rest:
            value = Emitter(context, builder).math("fma", value, arguments[1], coefficient)
        return value

    return types.float64(coefficients, types.float64), emit


@jit_part
def exp(x: float) -> float:
    """e**x for x up to 709, and 0 below -708. With x = k ln 2 + r, it is 2**k * e**r."""
    rounded = fma(x, _LOG2_E, _ROUNDER)
    k = rounded - _ROUNDER
    r = fma(-k, _LN2_LOW, fma(-k, _LN2_HIGH, x))
    two_to_k = np.int64(np.float64(rounded).view(np.int64) << 52).view(np.float64)
    value = _polynomial(_EXP_SERIES, r) * two_to_k
    return 0.0 if x < _LEAST else value


@jit_part
def log1p(x: float) -> float:
    """log(1 + x) for x from 0 to 1, as 2 atanh(x / (2 + x))."""
    s = x / (2.0 + x)
    return 2.0 * s * _polynomial(_ATANH_SERIES, s * s)
