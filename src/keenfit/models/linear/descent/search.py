"""Plain full-batch descent that finds its own rate at every step.

The change in the gradient over the last step measures the curvature, and its inverse is the next
rate (Barzilai and Borwein). A rate that does not lower the cost is cut until it does.
"""

from collections.abc import Iterator

import numpy as np

from keenfit.compute.threads import checkpoint
from keenfit.models.linear.descent.learners import LinearLearner
from keenfit.optimize.penalties import shrink
from keenfit.optimize.schedules import Schedule
from keenfit.optimize.training import Stint

_ROUNDING = 1e-15
_FASTEST_GROWTH = 1e8


class SearchLearner(LinearLearner):
    _here: tuple[float, np.ndarray] | None = None  # the cost and its gradient
    _first_cost = 0.0

    def run_epoch(self, schedule: Schedule, singly: bool) -> Iterator[Stint]:
        w, rate = self.parameters, schedule.rate
        cost, gradient = self._here = self._here or self.objective.cost_and_gradient(w)
        self._first_cost = self._first_cost or cost
        direction = self._preconditioned(gradient)
        while not self.settled:
            trial = w - rate * direction
            if self.state.penalty.has_l1:
                shrink(self.state.penalty, trial, np.full_like(w, rate))
            move = trial - w
            # The fall in the cost that the slope promises.
            promise = -move @ gradient if len(self.state.whitener) else move @ move / rate
            if not promise > _ROUNDING * max(cost, _ROUNDING * self._first_cost):
                self.settled = True
                break
            new_cost, new_gradient = self.objective.cost_and_gradient(trial)
            if new_cost <= cost - 1e-4 * promise:
                w[:], self._here = trial, (new_cost, new_gradient)
                schedule.rate = self._next_rate(rate, move, promise, new_gradient - gradient)
                break
            rate /= 4
            checkpoint()
        self.steps += 1
        yield Stint(1.0, cost, rate)

    def _preconditioned(self, gradient: np.ndarray) -> np.ndarray:
        whitener = self.state.whitener
        if not len(whitener):
            return gradient
        return (gradient.reshape(-1, len(whitener)) @ whitener @ whitener).ravel()

    def _next_rate(self, rate: float, move: np.ndarray, promise: float, turn: np.ndarray) -> float:
        """The long rate, unless the short one is far shorter: then curvatures are still mixed."""
        bend = move @ turn
        if not bend > 0:
            return 4 * rate
        long, short = rate * promise / bend, bend / (turn @ self._preconditioned(turn))
        return float(min(short if short < long / 2 else long, _FASTEST_GROWTH * rate))
