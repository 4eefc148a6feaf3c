"""Minimise a smooth convex function plus an L1 penalty, to a certified distance from the optimum.

Each step minimises a quadratic model, whose Hessian is the problem's own model of it, corrected by
the latest steps as in L-BFGS. Where the problem's model is exact, this is Newton's method.
"""

from collections import deque
from collections.abc import Iterator
from math import log
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg.blas import daxpy

from keenfit.compute.progress import progress
from keenfit.optimize.curvature import Curvature, Diagonal, Factored, Unfactored
from keenfit.optimize.l1_step import Pair, l1_step, least_subgradient

_NEWTON_TOLERANCE = 1e-10  # Newton's last digits are nearly free
_ROUNDING = 1e-13  # of a sum of losses
_PATIENCE = 100  # steps with no gain, before rounding is taken to have stopped them
_SHORT = 1 << 14  # variables, up to which many past steps cost little beside a pass
_MEMORY = 1 << 22  # numbers kept of past steps


class Problem(Protocol):
    @property
    def l1(self) -> np.ndarray | None:
        """Each variable's L1 penalty."""

    def evaluate(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        """The smooth part, which must be positive, and its gradient."""

    def curvature(self, x: np.ndarray, gradient: np.ndarray, fast: bool) -> Curvature:
        """A model of the smooth part's Hessian. While progress is `fast`, the last may do."""


class Point(NamedTuple):
    x: np.ndarray
    value: float  # with the L1 penalty
    gradient: np.ndarray  # without it


class Minimum(NamedTuple):
    x: np.ndarray
    value: float
    gap: float  # the most that `value` is above the optimum, as a share of it
    steps: int


def point_at(problem: Problem, x: np.ndarray) -> Point:
    value, gradient = problem.evaluate(x)
    return Point(x, value if problem.l1 is None else value + problem.l1 @ np.abs(x), gradient)


def minimise(
    problem: Problem, start: np.ndarray, tol: float, max_steps: int, enough: float = 0.0
) -> Minimum:
    """Step until the gap is under `tol`, the value is down to `enough`, or nothing is gained."""
    with progress("Fitting", 1) as advance:
        done, marked = 0.0, None
        for reached in _descent(problem, start, tol, max_steps, enough):
            if marked is None or _has_gained(marked, reached):
                marked = reached
            elif reached.steps > marked.steps + _PATIENCE and reached.gap > tol:
                break
            digits = log(min(max(reached.gap, tol), 1)) / log(min(tol, 0.1))  # of those wanted
            advance(max(digits - done, 0))
            done = max(digits, done)
    return reached


def _has_gained(before: Minimum, after: Minimum) -> bool:
    return after.gap < before.gap / 2 or after.value < before.value * (1 - 100 * _ROUNDING)


def _descent(
    problem: Problem, start: np.ndarray, tol: float, max_steps: int, enough: float
) -> Iterator[Minimum]:
    here, l1, gap, fast = point_at(problem, start), problem.l1, np.inf, False
    slope = 0.0
    most = 40 if l1 is None and len(start) <= _SHORT else 12
    pairs: deque[Pair] = deque(maxlen=min(max(_MEMORY // len(start), 3), most))
    for steps in range(max_steps + 1):
        if here.value <= enough:
            break
        curvature = problem.curvature(here.x, here.gradient, fast)
        if curvature.exact:
            pairs.clear()
        step, foreseen, left = _proposal(curvature, pairs, here, l1)
        slope, fast = foreseen, foreseen > slope / 10
        gap = -slope / here.value / (2 if curvature.exact else 1)
        if gap <= tol or steps == max_steps:  # only now is the certificate worth its cost
            gap = max(gap, curvature.gap(left) / here.value)
        if curvature.exact and gap <= min(tol, _NEWTON_TOLERANCE):
            yield Minimum(here.x + step, here.value + slope / 2, gap, steps + 1)
            return
        if (gap <= tol and not curvature.exact) or steps == max_steps:
            break
        yield Minimum(here.x, here.value, gap, steps)
        there = _line_search(problem, here, step, slope)
        if there is None:
            if not pairs:
                gap = max(gap, curvature.gap(left) / here.value)
                break
            pairs.clear()
            continue
        if curvature.exact and l1 is None:
            there = _further(problem, here, there, slope)
        moved, change = there.x - here.x, there.gradient - here.gradient
        if (bend := float(moved @ change)) > 0:
            pairs.append(Pair(moved, change, bend))
        here = there
    yield Minimum(here.x, here.value, gap, steps)


def _proposal(
    curvature: Curvature, pairs: deque[Pair], here: Point, l1: np.ndarray | None
) -> tuple[np.ndarray, float, np.ndarray]:
    """A step, its first-order change in the value, and the gradient that an optimum would lack."""
    x, _, gradient = here
    if l1 is None:
        assert not isinstance(curvature, Unfactored)
        step = _smooth_step(curvature, pairs, gradient)
        return step, float(gradient @ step), gradient
    assert not isinstance(curvature, Factored)
    step = l1_step(curvature, list(pairs), x, gradient, l1)
    slope = float(gradient @ step + l1 @ (np.abs(x + step) - np.abs(x)))
    return step, slope, least_subgradient(x, gradient, l1)


def _smooth_step(
    curvature: Diagonal | Factored, pairs: deque[Pair], gradient: np.ndarray
) -> np.ndarray:
    """-H⁻¹ gradient, by the two loops of L-BFGS."""
    step, shares = -gradient, []
    for moved, change, bend in reversed(pairs):
        shares.append(moved @ step / bend)
        step = daxpy(change, step, a=-shares[-1])
    step = curvature.solve(step)
    if pairs:
        step *= pairs[-1].bend / (pairs[-1].change @ curvature.solve(pairs[-1].change))
    for moved, change, bend in pairs:
        step = daxpy(moved, step, a=shares.pop() - change @ step / bend)
    return step


def _further(problem: Problem, here: Point, there: Point, slope: float) -> Point:
    """Go on past a step that ended still steep, as Newton's do while the curvature is falling."""
    move = there.x - here.x
    steepness = float(there.gradient @ move) / slope
    if steepness < 0.2:
        return there
    beyond = point_at(problem, there.x + min(4 * steepness, 1.5) * move)
    return beyond if beyond.value < there.value else there


def _line_search(problem: Problem, here: Point, step: np.ndarray, slope: float) -> Point | None:
    """The step's end if that is lower by enough. Otherwise a point on the way, near the lowest."""
    short, length, long, best = 0.0, 1.0, 1.0, None
    while slope < 0 and length > 1e-20:
        there = point_at(problem, here.x + (step if length == 1 else length * step))
        rise, bend = there.value - here.value, there.gradient @ step - here.gradient @ step
        if abs(rise) <= _ROUNDING * here.value:  # the gradients still tell the difference
            rise = length * (slope + bend / 2)
        if rise <= 1e-4 * length * slope:
            short, best = length, there
            if length == 1 or bend > -slope / 10:
                break
        else:
            long = length
        if best is None:
            lowest = -slope * length / (2 * (rise - slope * length))  # of the parabola through both
            length *= min(lowest, 0.5) if lowest > 0.2 else 0.2
        elif long > 1.2 * short:
            length = (short + long) / 2
        else:
            break
    return best
