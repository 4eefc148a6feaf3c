"""Plain full-batch descent that finds its own rate at every step.

The change in the gradient over the last step measures the curvature, and its inverse is the next
rate (Barzilai and Borwein). A rate that does not lower the cost is cut until it does.
"""

from collections.abc import Iterator

import numpy as np

from keenfit.compute.threads import checkpoint
from keenfit.models.linear.descent.learners import LinearLearner
from keenfit.optimize.curvature import Unfactored
from keenfit.optimize.l1_step import l1_step
from keenfit.optimize.penalties import shrink
from keenfit.optimize.schedules import Schedule
from keenfit.optimize.training import Stint

_ROUNDING = 1e-15
_FASTEST_GROWTH = 1e8
_LEAP = 8  # epochs from one leap to the next


class SearchLearner(LinearLearner):
    """Under an L1 penalty, give it one output's `hessian`, or it crawls on correlated columns."""

    hessian: np.ndarray | None = None
    _here: tuple[float, np.ndarray] | None = None  # the cost and its gradient
    _first_cost = 0.0

    def run_epoch(self, schedule: Schedule, singly: bool) -> Iterator[Stint]:
        w, rate = self.parameters, schedule.rate
        cost, gradient = self._here = self._here or self.objective.cost_and_gradient(w)
        self._first_cost = self._first_cost or cost
        self._step(schedule, cost, gradient)
        self.steps += 1
        if self.hessian is not None and (self.settled or self.steps % _LEAP == 0):
            self._leap(self.hessian, *self._here)
        yield Stint(1.0, cost, rate)

    def _step(self, schedule: Schedule, cost: float, gradient: np.ndarray) -> None:
        w, rate = self.parameters, schedule.rate
        while not self.settled:
            trial = w - rate * gradient
            if self.state.penalty.has_l1:
                shrink(self.state.penalty, trial, np.full_like(w, rate))
            move = trial - w
            promise = move @ move / rate  # the fall in the cost that the slope promises
            if self._is_rounding(promise, cost):
                self.settled = True
            elif self._takes(trial, cost - 1e-4 * promise):
                assert self._here
                schedule.rate = _next_rate(rate, move, self._here[1] - gradient)
                return
            rate /= 4

    def _leap(self, hessian: np.ndarray, cost: float, gradient: np.ndarray) -> None:
        """Go to the least of the penalty plus a quadratic model of the loss, if that is lower."""
        w, size = self.parameters, len(hessian)
        width, step = len(self.objective.scaling.scale), np.zeros_like(w)
        for start in range(0, len(w), width):
            own = slice(start, start + size)
            l1 = self.state.penalty.l1[own]
            step[own] = l1_step(Unfactored(hessian[None], 1), [], w[own], gradient[own], l1)
        if any(self._takes(w + share * step, cost * (1 - 1e-12)) for share in (1, 1 / 8)):
            self.settled = False

    def _is_rounding(self, promise: float, cost: float) -> bool:
        return not promise > _ROUNDING * max(cost, _ROUNDING * self._first_cost)

    def _takes(self, trial: np.ndarray, most: float) -> bool:
        """Move to `trial` if its cost is no more than `most`."""
        there = self.objective.cost_and_gradient(trial)
        if taken := there[0] <= most:
            self.parameters[:], self._here = trial, there
        else:
            checkpoint()
        return taken


def _next_rate(rate: float, move: np.ndarray, turn: np.ndarray) -> float:
    """The long rate, unless the short one is far shorter: then curvatures are still mixed."""
    bend = move @ turn
    if not bend > 0:
        return 4 * rate
    long, short = move @ move / bend, bend / (turn @ turn)
    return float(min(short if short < long / 2 else long, _FASTEST_GROWTH * rate))
