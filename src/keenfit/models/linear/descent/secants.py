"""Full-batch descent whose coordinates follow the cost's shape as it goes.

Decorrelated columns make the squared loss a round bowl, but not the others. So the last few steps,
and the changes that they made in the gradient, correct each direction, as in L-BFGS.
"""

from functools import cached_property

import numpy as np

from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.vector import LANES, fma, load, splat, store, total
from keenfit.models.linear.descent.search import SearchLearner
from keenfit.models.linear.descent.steps import add_whitened
from keenfit.optimize.schedules import Schedule

_MOST_PAIRS = 24
_MEMORY = 2**19  # numbers in the steps that are kept


class SecantLearner(SearchLearner):
    _seen = 0  # pairs of a step and a change

    @cached_property
    def _pairs(self) -> np.ndarray:
        size = len(self.parameters)
        return np.zeros((min(max(_MEMORY // size, 2), _MOST_PAIRS), 2, size))

    def _step(self, schedule: Schedule, cost: float, gradient: np.ndarray) -> None:
        w, pairs, whitener = self.parameters, self._pairs, self.state.whitener
        move = np.empty(len(w))
        promise, rate = _turn(gradient, move, pairs, self._seen, whitener, schedule.rate)
        while not self._is_rounding(promise, cost):
            if self._takes(w + move, cost - 1e-4 * promise):
                assert self._here
                self._seen += _remember(pairs, self._seen, move, gradient, self._here[1])
                schedule.rate = rate
                return
            move, promise, rate = move / 4, promise / 4, rate / 4
        self.settled, self._seen = not self._seen, 0  # only a plain step can prove that


@jit_leaf
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    products = splat(0.0)
    for j in range(0, len(a), LANES):
        products = fma(load(a, j), load(b, j), products)
    return total(products)


@jit_leaf
def _add(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for j in range(0, len(target), LANES):
        store(target, j, fma(splat(factor), load(source, j), load(target, j)))


@jit
def _remember(
    pairs: np.ndarray, seen: int, move: np.ndarray, before: np.ndarray, after: np.ndarray
) -> int:
    """Replace the oldest pair, if the cost bent upwards. Pairs are scaled to a product of 1."""
    bend = 0.0
    for j in range(len(move)):
        bend += move[j] * (after[j] - before[j])
    if not bend > 1e-290:
        return 0
    pair, unit = pairs[seen % len(pairs)], 1 / np.sqrt(bend)
    for j in range(len(move)):
        pair[0, j], pair[1, j] = unit * move[j], unit * (after[j] - before[j])
    return 1


@jit
def _whitened(vector: np.ndarray, whitener: np.ndarray) -> np.ndarray:
    result = np.zeros(len(vector))
    if not len(whitener):
        _add(result, 1.0, vector)
    else:
        add_whitened(whitener, vector.copy(), result)
    return result


@jit
def _turn(
    gradient: np.ndarray,
    move: np.ndarray,
    pairs: np.ndarray,
    seen: int,
    whitener: np.ndarray,
    rate: float,
) -> tuple[float, float]:
    """Turn minus the gradient into a step, `move`. Gives the fall promised, and the rate."""
    shares, oldest = np.empty(len(pairs)), max(seen - len(pairs), 0)
    for j in range(len(move)):
        move[j] = -gradient[j]
    for age in range(seen - 1, oldest - 1, -1):
        i = age % len(pairs)
        shares[i] = _dot(pairs[i, 0], move)
        _add(move, -shares[i], pairs[i, 1])
    if seen:
        change = _whitened(pairs[(seen - 1) % len(pairs), 1], whitener)
        rate = 1 / _dot(change, change)
    direction = _whitened(_whitened(move, whitener), whitener)
    for j in range(len(move)):
        move[j] = rate * direction[j]
    for age in range(oldest, seen):
        i = age % len(pairs)
        _add(move, shares[i] - _dot(pairs[i, 1], move), pairs[i, 0])
    return -_dot(gradient, move), rate
