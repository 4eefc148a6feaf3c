"""The moments of u, u², ... and y, the short way: the sum of u^i u^j depends only on i + j."""

from functools import lru_cache

import numpy as np

from keenfit.compute.arrays import aligned_zeros
from keenfit.compute.blocks import Block
from keenfit.compute.exact.extended import add, exact_sum, multiply
from keenfit.compute.exact.moments import Moments
from keenfit.compute.exact.products import HIGH, LOW, ORIGIN, SCALE, Products, reframe
from keenfit.compute.jit import frozen, jit, jit_part
from keenfit.models.linear.monomials.basis import Monomials

_WIDTH = 64  # rows taken side by side, each with running sums of its own
_TIDY = 64  # a running sum's low part is folded into its high part after this many terms
_U, _POWER, _Y, _SUMS = 0, 2, 4, 6  # where the work space's pairs of rows begin


def moments_of_powers(basis: Monomials, block: Block) -> Moments:
    """For one input and one target, with an intercept."""
    degree = basis.degree
    x, y, weights = (
        frozen(np.ascontiguousarray(part, np.float64).ravel())
        for part in (block.X, block.y, () if block.weights is None else block.weights)
    )
    frame = np.zeros((4, degree + 2))
    frame[LOW], frame[HIGH], frame[SCALE] = -1.0, 1.0, 1.0
    frame[LOW, degree], frame[HIGH, degree] = y.min(), y.max()
    work = aligned_zeros((_SUMS + 2 * (3 * degree + 3), _WIDTH))
    sums = _sum_powers(x, y, weights, float(basis.centre[0]), float(basis.scale[0]), frame, work)
    return Moments.from_products(len(x), degree + 1, Products(sums.take(_places(degree), 1), frame))


@lru_cache
def _places(degree: int) -> np.ndarray:
    """For each pair of the columns u, ..., u^degree, y, 1: where `_sum_powers` puts its sum."""
    powers = np.array([*range(1, degree + 1), 2 * degree + 1, 0])
    places = powers[:, None] + powers
    places[degree, degree] = 3 * degree + 2
    return places


@jit_part
def _pair(work: np.ndarray, row: int, i: int) -> complex:
    return complex(work[row * _WIDTH + i], work[(row + 1) * _WIDTH + i])


@jit_part
def _put(work: np.ndarray, row: int, i: int, value: complex) -> None:
    work[row * _WIDTH + i], work[(row + 1) * _WIDTH + i] = value.real, value.imag


@jit_part
def _accumulate(sums: np.ndarray, i: int, value: complex) -> None:
    leading = exact_sum(sums[i], value.real)
    sums[i], sums[_WIDTH + i] = leading.real, sums[_WIDTH + i] + (leading.imag + value.imag)


@jit
def _sum_powers(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    centre: float,
    scale: float,
    frame: np.ndarray,
    space: np.ndarray,
) -> np.ndarray:
    """The weighted sums of u^k up to twice the degree, of y u^k up to the degree, and of y².

    Gives high parts and low parts, and sets y's origin and scale in `frame`.
    """
    degree, count, work = frame.shape[1] - 2, (len(space) - _SUMS) // 2, space.ravel()
    reframe(frame, degree + 1, True)
    origin, unit = frame[ORIGIN, degree], frame[SCALE, degree]
    sums = work[_SUMS * _WIDTH :].reshape(count, 2 * _WIDTH)
    for first in range(0, len(x), _WIDTH):
        rows = min(_WIDTH, len(x) - first)
        xs, ys, ws = x[first:], y[first:], weights[first:]
        for i in range(rows):
            _put(work, _U, i, exact_sum(xs[i] * scale, -centre * scale))
            work[_Y * _WIDTH + i] = (ys[i] - origin) * unit
        for i in range(_WIDTH):
            _put(work, _POWER, i, complex(1.0 if i < rows else 0.0))
        for i in range(rows if len(ws) else 0):
            work[_POWER * _WIDTH + i] = ws[i]
        of_squares = sums[count - 1]
        for i in range(_WIDTH):
            target = complex(work[_Y * _WIDTH + i])
            _accumulate(of_squares, i, multiply(multiply(_pair(work, _POWER, i), target), target))
        for k in range(2 * degree + 1):
            if k <= degree:
                with_y = sums[2 * degree + 1 + k]
                for i in range(_WIDTH):
                    target = complex(work[_Y * _WIDTH + i])
                    _accumulate(with_y, i, multiply(_pair(work, _POWER, i), target))
            plain = sums[k]
            for i in range(_WIDTH):
                power = _pair(work, _POWER, i)
                _accumulate(plain, i, power)
                _put(work, _POWER, i, multiply(power, _pair(work, _U, i)))
        if first % (_TIDY * _WIDTH) == 0:
            for k in range(count):
                for i in range(_WIDTH):
                    _put(sums[k], 0, i, exact_sum(sums[k, i], sums[k, _WIDTH + i]))
    totals = np.empty((2, count))
    for k in range(count):
        total = 0j
        for i in range(_WIDTH):
            total = add(total, _pair(sums[k], 0, i))
        totals[0, k], totals[1, k] = total.real, total.imag
    return totals
