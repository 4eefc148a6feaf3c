"""The Cholesky factor R'R of some columns' Gram matrix, kept as columns come and go.

Each change costs the square of their number, where a new factor would cost its cube.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf

from keenfit.compute.jit import jit_part
from keenfit.compute.vector import LANES, fma, load, splat, store, total

# Added to the diagonal, and above its rounding, so that every Newton step is finite and downhill.
_DAMPING = 2.0**-42
_FEW, _MANY = 64, 3000  # columns. One call for more would hold up Ctrl-C.


class Factor(NamedTuple):
    upper: np.ndarray  # R, in the top left corner
    columns: np.ndarray  # the column behind each row of R
    holds: np.ndarray  # for each column, whether it is among them
    size: np.ndarray  # one number: the rows in use

    @classmethod
    def of(cls, gram: np.ndarray, chosen: np.ndarray, l2: np.ndarray) -> Factor:
        """It starts with the `chosen` columns if LAPACK is the quicker way, and else with none."""
        capacity, size = len(gram), len(chosen)
        columns, holds = np.empty(capacity, np.int64), np.zeros(capacity, np.bool_)
        factor = cls(np.empty((capacity, capacity)), columns, holds, np.zeros(1, np.int64))
        if _FEW < size <= _MANY:
            part = gram[chosen].take(chosen, axis=1)
            part.flat[:: size + 1] += l2[chosen] + _DAMPING
            lower, failed = dpotrf(part.T, lower=True, overwrite_a=True)
            if not failed and lower.diagonal().min() ** 2 >= _DAMPING:
                factor.upper[:size, :size], factor.size[0] = lower.T, size
                columns[:size], holds[chosen] = chosen, True
        return factor


@jit_part
def dot(a: np.ndarray, b: np.ndarray) -> float:
    whole, even, odd = len(a) - len(a) % (2 * LANES), splat(0.0), splat(0.0)
    for j in range(0, whole, 2 * LANES):
        even = fma(load(a, j), load(b, j), even)
        odd = fma(load(a, j + LANES), load(b, j + LANES), odd)
    result = total(even + odd)
    for j in range(whole, len(a)):
        result += a[j] * b[j]
    return result


@jit_part
def subtract(target: np.ndarray, multiple: float, source: np.ndarray) -> None:
    whole, factor = len(target) - len(target) % LANES, splat(-multiple)
    for j in range(0, whole, LANES):
        store(target, j, fma(factor, load(source, j), load(target, j)))
    for j in range(whole, len(target)):
        target[j] -= multiple * source[j]


@jit_part
def _forward(upper: np.ndarray, x: np.ndarray) -> None:
    for i in range(len(x)):
        x[i] /= upper[i, i]
        subtract(x[i + 1 :], x[i], upper[i][i + 1 :])


@jit_part
def solve(factor: Factor, x: np.ndarray) -> None:
    """Replace x by the inverse of R'R times x."""
    _forward(factor.upper, x)
    for i in range(len(x) - 1, -1, -1):
        x[i] = (x[i] - dot(x[i + 1 :], factor.upper[i][i + 1 :])) / factor.upper[i, i]


@jit_part
def append(factor: Factor, column: int, products: np.ndarray, l2: float) -> None:
    """Add a column, given its row of the Gram matrix."""
    size = factor.size[0]
    part = np.empty(size)
    for i in range(size):
        part[i] = products[factor.columns[i]]
    _forward(factor.upper, part)
    for i in range(size):
        factor.upper[i, size] = part[i]
    pivot = products[column] + l2 + _DAMPING - dot(part, part)
    factor.upper[size, size] = np.sqrt(max(pivot, _DAMPING))
    factor.columns[size], factor.holds[column], factor.size[0] = column, True, size + 1


@jit_part
def remove(factor: Factor, place: int) -> None:
    """Cut one column out of R, and rotate each later pair of rows back into a triangle."""
    upper, size = factor.upper, factor.size[0] - 1
    factor.holds[factor.columns[place]], factor.size[0] = False, size
    for i in range(size + 1):
        row = upper[i][max(place, i - 1) : size + 1]
        for j in range(len(row) - 1):
            row[j] = row[j + 1]
    for i in range(place, size):
        factor.columns[i] = factor.columns[i + 1]
        top, bottom = upper[i][i:size], upper[i + 1][i:size]
        length = np.hypot(top[0], bottom[0])
        cos, sin = top[0] / length, bottom[0] / length
        for j in range(len(top)):
            top[j], bottom[j] = cos * top[j] + sin * bottom[j], cos * bottom[j] - sin * top[j]


@jit_part
def clear(factor: Factor) -> None:
    for i in range(factor.size[0]):
        factor.holds[factor.columns[i]] = False
    factor.size[0] = 0
