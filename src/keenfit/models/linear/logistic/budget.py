"""Which model of the curvature to use: the closest that the passes made so far can pay for.

Easy problems end before a costly model is built, and hard ones get ever better models, at a cost
in proportion to the work already done. Costs are counted in multiplications, never by a clock, so
a fit is the same on every run.

A pass over parts is a read of a file or a round trip to a cluster. It is dear, so it pays for more,
and it brings back the next model together with the gradient.
"""

from functools import partial

import numpy as np

from keenfit.models.linear.logistic.hessians import ask_by_class, ask_whole
from keenfit.models.linear.logistic.objective import MOST_KEPT, Objective
from keenfit.models.linear.logistic.rows import Question, Spread, answer, answers
from keenfit.optimize.curvature import Curvature, Diagonal, Factored

_CALL = 1e7  # the overhead of a pass
_COPY = 100  # to gather and scale an element
_BLAS_SIZE = 1000  # variables, from which products run four times as fast as a pass does
_UNSURE = 16  # rows that hold the curvature, for each unit of the objective
_OVERSHOT = 5  # passes in one line search
_LARGEST = 1 << 24  # elements in a model
_LARGEST_SENT = 1 << 22  # in one that each part sends back
_LOAD, _PART = 100, 5e7  # to load an element of a part, and to ask a part for anything
GLANCE = 1 / 8  # the share of the rows in a first look at those still in doubt


class Budgeted:
    """An objective as `quasi_newton.minimise` takes it."""

    def __init__(self, objective: Objective, passes: int = 0) -> None:
        self.objective, self.l1, self.passes = objective, objective.l1, passes
        rows, (size, scores) = objective.rows, objective.shape
        each = 50 + 10 * scores if rows.sparse else 8 + 2.5 * scores
        self._pass = _CALL + each * rows.entries + scores * (200 * rows.count + 300 * size)
        if self.l1 is not None:  # a step by coordinate descent costs as much as many passes
            self._pass += 2 * _CALL + 20_000 * size * scores
        if rows.parts:
            self._pass += _LOAD * rows.entries + _PART * rows.parts
        self._model: Curvature | None = None
        self._ready: Curvature | None = None  # a model that came with the last gradient
        self.doubtful: Spread | None = None  # likewise a glance at the rows in doubt
        self._value = np.inf
        self._fast, self._whole, self._steepness = False, False, 0.0
        self._due, self._asked, self._damped = 0.0, passes, False

    @property
    def singular(self) -> bool:
        """Was the last model blind in some direction?"""
        return isinstance(self._model, Factored) and self._model.singular

    def evaluate(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        self.passes += 1
        objective = self.objective
        if not objective.rows.parts:
            self._value, gradient = objective.evaluate(x)
            return self._value, gradient
        questions = [objective.ask_value(x), objective.ask_spread(x, np.asarray, GLANCE)]
        if self._wants_model():
            questions.append(self._best(x))
        self._ready = None
        value, self.doubtful, *model = answers(objective.rows, *questions)
        self._ready = model[0] if model else None
        return value

    def curvature(self, x: np.ndarray, gradient: np.ndarray, fast: bool) -> Curvature:
        # When nearly all rows are sure of their class, a model can promise steps far too long.
        overshot, self._asked = self.passes - self._asked > _OVERSHOT, self.passes
        if overshot and self.l1 is None and not self._damped:
            self._damped, self._model, self._ready = True, None, None
        if self._damped:
            self._steepness = float(np.linalg.norm(gradient) / (1 + np.linalg.norm(x)))
        self._fast, parts = fast, self.objective.rows.parts
        if self._model is None or (self._ready is not None if parts else self._wants_model()):
            self._model = None  # its successor needs the room
            self._model = self._ready or answer(self.objective.rows, self._best(x))
            self._ready, self._due = None, self.passes + min(4 + self.passes / 2, 50)
        return self._model

    def _wants_model(self) -> bool:
        if self._model is None or self._model.exact or (self.objective.rows.parts and self._whole):
            return True
        return self.passes >= self._due and not self._fast

    def _best(self, x: np.ndarray) -> Question:
        objective, (size, scores) = self.objective, self.objective.shape
        count, parts, passes = objective.rows.count, objective.rows.parts, 2 + self.passes / 4
        budget, largest = passes * self._pass, _LARGEST_SENT if parts else _LARGEST
        each = x.size / 2 if x.size < _BLAS_SIZE else x.size / 8
        sample = int((budget - x.size**2 * each / 3) / (x.size * (each + _COPY)))
        unsure = max(x.size, _UNSURE * self._value)
        self._whole = x.size**2 <= largest and sample >= min(count, 8 * x.size, unsure)
        if self._whole:
            if sample >= count:  # Newton's own steps do better undamped
                return ask_whole(objective, x, count, 0.0)
            ample = count if parts else int(16 * passes**2 * max(x.size, 50))
            # With one score a block for each class is the whole, and it may be in float32.
            large = scores == 1 and x.size > MOST_KEPT and self.l1 is None and not parts
            ask = ask_by_class if large else ask_whole
            return ask(objective, x, min(sample, ample), self._steepness)
        sample = int((budget / scores - size**3 / 12) / (size * (size / 4 + _COPY)))
        if scores > 1 and scores * size**2 <= 2 * largest and sample >= min(count, 1.5 * size):
            return ask_by_class(objective, x, sample, self._steepness)
        return objective.ask_spread(x, np.asarray)._replace(read=partial(_diagonal, objective))


def _diagonal(objective: Objective, spread: Spread) -> Diagonal:
    """The Hessian's diagonal, averaged over the classes."""
    rows, (origin, unit), l2 = objective.rows, objective.frame, objective.l2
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
