"""Which model of the curvature to use: the closest that the passes made so far can pay for.

Easy problems end before a costly model is built, and hard ones get ever better models, at a cost
in proportion to the work already done. Costs are counted in multiplications, never by a clock, so
a fit is the same on every run.
"""

import numpy as np

from keenfit.models.linear.logistic.hessians import class_curvature, whole_curvature
from keenfit.models.linear.logistic.objective import Objective
from keenfit.optimize.curvature import Curvature, Diagonal, Factored

_CALL = 1e7  # the overhead of a pass
_COPY = 100  # to gather and scale an element
_OVERSHOT = 5  # passes in one line search
_LARGEST = 1 << 24  # elements in a model


class Budgeted:
    """An objective as `quasi_newton.minimise` takes it."""

    def __init__(self, objective: Objective, passes: int = 0) -> None:
        self.objective, self.l1, self.passes = objective, objective.l1, passes
        rows, (size, scores) = objective.rows, objective.shape
        each = 50 + 10 * scores if rows.sparse else 8 + 2.5 * scores
        self._pass = _CALL + each * rows.entries + scores * (200 * rows.count + 300 * size)
        if self.l1 is not None:  # a step by coordinate descent costs as much as many passes
            self._pass += 2 * _CALL + 20_000 * size * scores
        self._model: Curvature | None = None
        self._due, self._asked, self._damped = 0.0, passes, False

    @property
    def singular(self) -> bool:
        """Was the last model blind in some direction?"""
        return isinstance(self._model, Factored) and self._model.singular

    def evaluate(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        self.passes += 1
        return self.objective.evaluate(x)

    def curvature(self, x: np.ndarray, gradient: np.ndarray, fast: bool) -> Curvature:
        # When nearly all rows are sure of their class, a model can promise steps far too long.
        overshot, self._asked = self.passes - self._asked > _OVERSHOT, self.passes
        if overshot and self.l1 is None and not self._damped:
            self._damped, self._model = True, None
        if self._model is None or self._model.exact or (self.passes >= self._due and not fast):
            allowed = 2 + self.passes / 4
            damping = self._damped * float(np.linalg.norm(gradient) / (1 + np.linalg.norm(x)))
            self._model = None  # its successor needs the room
            self._model = self._best(x, allowed, damping)
            self._due = self.passes + min(2 * allowed, 50)
        return self._model

    def _best(self, x: np.ndarray, passes: float, damping: float) -> Curvature:
        count, (size, scores) = self.objective.rows.count, self.objective.shape
        budget = passes * self._pass
        sample = int((budget - x.size**3 / 6) / (x.size * (x.size / 2 + _COPY)))
        if x.size**2 <= _LARGEST and sample >= min(count, 8 * x.size):
            ample = int(16 * passes**2 * max(x.size, 50))
            if sample >= count:  # Newton's own steps do better undamped
                return whole_curvature(self.objective, x, count, 0.0)
            return whole_curvature(self.objective, x, min(sample, ample), damping)
        sample = int((budget / scores - size**3 / 12) / (size * (size / 4 + _COPY)))
        if scores > 1 and scores * size**2 <= 2 * _LARGEST and sample >= min(count, 1.5 * size):
            return class_curvature(self.objective, x, sample, damping)
        return _diagonal(self.objective, x)


def _diagonal(objective: Objective, x: np.ndarray) -> Diagonal:
    """The Hessian's diagonal, averaged over the classes."""
    rows, (origin, unit), l2 = objective.rows, objective.frame, objective.l2
    spread = objective.spread(x, np.asarray)
    squares = spread.squares + spread.weight * (spread.mean - origin) ** 2
    bends = np.append(squares, spread.weight) * unit * unit / rows.scores
    bends += 1e-12 * spread.weight + 1e-100
    # With an L2 penalty, `least` gives the duality gap. A column far larger than its penalty
    # could never show so small a gradient, and is taken to be not all but collinear.
    least = np.maximum(l2, bends * (1e-6 if objective.l1 is None else 1e-3))
    least[-1] = bends[-1] * 1e-2
    if rows.count < rows.columns and objective.l1 is None and (live := l2 > 0).any():
        # The optimum is a combination of the rows. Steps stay so if columns are treated alike,
        # so only those that stand out are not.
        usual = np.median(bends[live] / l2[live]) * live.sum() / rows.count
        bends = np.maximum(bends, usual * l2)
    return Diagonal(np.repeat(l2 + bends, rows.scores), np.repeat(least, rows.scores))
