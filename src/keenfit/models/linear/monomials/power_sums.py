"""The moments of u, u², ... and y, the short way: the sum of u^i u^j depends only on i + j.

Products are summed from an anchor, as `product_tile` explains.
"""

from functools import lru_cache

import numpy as np

from keenfit.compute.arrays import aligned_zeros
from keenfit.compute.exact.extended import add, exact_sum
from keenfit.compute.exact.moments import Moments
from keenfit.compute.exact.products import HIGH, LOW, ORIGIN, SCALE, Products, reframe
from keenfit.compute.jit import frozen, jit, jit_part
from keenfit.compute.rows.blocks import Block
from keenfit.compute.vector import LANES, Vector, fma, greater, load, load_first, splat, store
from keenfit.models.linear.monomials.basis import Monomials

Pair = tuple[Vector, Vector]  # high parts and low parts

_STEPS = 32  # vectors of rows that share their anchors
_U, _POWER, _Y, _WEIGHT, _WORK = 0, 2 * LANES, 4 * LANES, 5 * LANES, 6 * LANES  # a step's values
_EVEN = 1e6  # the greatest ratio of weights: each anchor must allow for the heaviest row


def suits_powers(basis: Monomials, block: Block) -> bool:
    X, Y, weights = block
    if not (X.shape[1] == Y.shape[1] == 1 and basis.intercept and len(X)):
        return False
    return weights is None or bool(weights.max() <= _EVEN * weights.min())


def moments_of_powers(basis: Monomials, block: Block) -> Moments:
    degree = basis.degree
    x, y, weights = (
        frozen(np.ascontiguousarray(part, np.float64).ravel())
        for part in (block.X, block.y, () if block.weights is None else block.weights)
    )
    frame = np.zeros((4, degree + 2))
    frame[LOW], frame[HIGH], frame[SCALE] = -1.0, 1.0, 1.0
    frame[LOW, degree], frame[HIGH, degree] = y.min(), y.max()
    work, lanes = aligned_zeros((_STEPS, _WORK)), aligned_zeros((3 * degree + 4, 2, LANES))
    centre, scale = float(basis.centre[0]), float(basis.scale[0])
    sums = _sum_powers(x, y, weights, centre, scale, frame, work, lanes)
    return Moments.from_products(len(x), degree + 1, Products(sums.take(_places(degree), 1), frame))


@lru_cache
def _places(degree: int) -> np.ndarray:
    """For each pair of the columns u, ..., u^degree, y, 1: where `_sum_powers` puts its sum."""
    powers = np.array([*range(1, degree + 1), 2 * degree + 2, 0])
    places = powers[:, None] + powers
    places[degree, degree] = 3 * degree + 3
    return places


@jit_part
def _exact_sum(a: Vector, b: Vector) -> Pair:
    high = a + b
    b_taken = high - a
    return high, (a - (high - b_taken)) + (b - b_taken)


@jit_part
def _scaled(pair: Pair, factor: Vector) -> Pair:
    high = pair[0] * factor
    return high, fma(pair[1], factor, fma(pair[0], factor, splat(0.0) - high))


@jit_part
def _plus(running: Pair, a: Pair, b: Vector) -> Pair:
    after = fma(a[0], b, running[0])
    return after, running[1] + fma(a[1], b, fma(a[0], b, running[0] - after))


@jit_part
def _bank(lanes: np.ndarray, place: int, running: Pair, anchor: Vector) -> None:
    at = 2 * LANES * place
    high, low = _exact_sum(load(lanes, at), running[0] - anchor)
    high, low = _exact_sum(high, low + (load(lanes, at + LANES) + running[1]))
    store(lanes, at, high)
    store(lanes, at + LANES, low)


@jit_part
def _add_power(
    work: np.ndarray, steps: int, weighted: bool, anchors: tuple[Vector, Vector, Vector]
) -> tuple[Pair, Pair, Pair]:
    """With p the power in `work`, sum w p p, w p p u and w p y; and multiply p by u."""
    zero = splat(0.0)
    even, odd, with_y = (anchors[0], zero), (anchors[1], zero), (anchors[2], zero)
    for at in range(0, steps * _WORK, _WORK):
        power = load(work, at + _POWER), load(work, at + _POWER + LANES)
        left = _scaled(power, load(work, at + _WEIGHT)) if weighted else power
        high, low = _scaled(power, load(work, at + _U))
        low = fma(power[0], load(work, at + _U + LANES), low)
        store(work, at + _POWER, high)
        store(work, at + _POWER + LANES, low)
        even, odd = _plus(even, left, power[0]), _plus(odd, left, high)
        even, odd = (even[0], fma(left[0], power[1], even[1])), (odd[0], fma(left[0], low, odd[1]))
        with_y = _plus(with_y, left, load(work, at + _Y))
    return even, odd, with_y


@jit
def _sum_powers(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    centre: float,
    scale: float,
    frame: np.ndarray,
    work: np.ndarray,
    lanes: np.ndarray,
) -> np.ndarray:
    """The weighted sums of u^k up to twice the degree and one, of y u^k up to the degree, and of
    y². Gives high parts and low parts, and sets y's origin and scale in `frame`."""
    degree, zero, ones = frame.shape[1] - 2, splat(0.0), np.ones(LANES)
    reframe(frame, degree + 1, True)
    origin, unit = splat(frame[ORIGIN, degree]), splat(frame[SCALE, degree])
    for first in range(0, len(x), _STEPS * LANES):
        steps = min(_STEPS, -((first - len(x)) // LANES))
        most_u = most_y = most_weight = zero
        for step in range(steps):
            at, row = step * _WORK, first + step * LANES
            present = load_first(ones, 0, len(x) - row)
            xs, ys = load_first(x, row, len(x) - row), load_first(y, row, len(x) - row)
            high, low = _exact_sum(xs * splat(scale), splat(-centre * scale) * present)
            ys = (ys - origin * present) * unit
            weight = load_first(weights, row, len(x) - row) if len(weights) else present
            for k, vector in enumerate((high, low, present, zero, ys, weight)):
                store(work, at + k * LANES, vector)
            most_u, most_y = greater(most_u, abs(high)), greater(most_y, abs(ys))
            most_weight = greater(most_weight, weight)
        anchor = splat(4.0 * steps) * most_weight
        squares = anchor * most_y * most_y, zero
        for at in range(0, steps * _WORK, _WORK):
            ys = load(work, at + _Y)
            squares = _plus(squares, _scaled((ys, zero), load(work, at + _WEIGHT)), ys)
        _bank(lanes, 3 * degree + 3, squares, anchor * most_y * most_y)
        most_power = splat(1.0)
        for k in range(degree + 1):
            bound = anchor * most_power
            anchors = bound * most_power, bound * most_power * most_u, bound * most_y
            even, odd, with_y = _add_power(work, steps, len(weights) > 0, anchors)
            _bank(lanes, 2 * k, even, anchors[0])
            _bank(lanes, 2 * k + 1, odd, anchors[1])
            _bank(lanes, 2 * degree + 2 + k, with_y, anchors[2])
            most_power *= most_u
    totals = np.empty((2, len(lanes)))
    for k in range(len(lanes)):
        total = 0j
        for lane in range(LANES):
            total = add(total, exact_sum(lanes[k, 0, lane], lanes[k, 1, lane]))
        totals[0, k], totals[1, k] = total.real, total.imag
    return totals
