"""A training set, ready to be fitted with any penalty."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from keenfit.models.linear.logistic.earlier_rows import EarlierRows
from keenfit.models.linear.logistic.intake import Intake
from keenfit.models.linear.logistic.objective import Frame, Objective, Plane, Terms
from keenfit.models.linear.logistic.row_space import RowSpace, is_wide
from keenfit.models.linear.logistic.rows import answers
from keenfit.models.linear.logistic.solve import Limits, Solution, solve

_NEVER = 800.0  # a score this far below the others is a probability of 0


class Penalty(NamedTuple):
    C: float
    l1_ratio: float


class Training:
    def __init__(self, model: Any, intake: Intake) -> None:
        self.rows, self.spread, self.totals, self.weight, self._lightest, self._shift = intake
        self.intercept, self.present = bool(model.fit_intercept), self.totals > 0
        self._scale = self.spread.scale(model.standardize)

    def terms(self, penalty: Penalty) -> Terms:
        strength = 1 / (penalty.C * self.weight)
        return Terms.of(strength, penalty.l1_ratio, self._scale, self.intercept)

    def earlier_rows(self, found: Solution) -> EarlierRows | None:
        """What `partial_fit` needs, if a quadratic can stand for these rows."""
        if found.objective is None or found.separable or not self.present.all():
            return None
        return EarlierRows.of(found.objective, self.spread, self.weight, self._shift)

    def solve(self, penalty: Penalty, limits: Limits, start: Plane | None = None) -> Solution:
        terms, steps = self.terms(penalty), 0
        if np.inf > penalty.C and penalty.l1_ratio == 0 and is_wide(self.rows):
            strength = 1 / (penalty.C * self.weight)
            start, steps = self._row_space.optimum(strength, limits.tol / 10, limits.max_steps)
        left = Limits(limits.tol, max(limits.max_steps - steps, 0))
        found = solve(self.rows, self.spread, terms, left, start or self._null(), self._lightest)
        return found._replace(steps=steps + found.steps)

    @cached_property
    def _row_space(self) -> RowSpace:
        return RowSpace(self.rows, self.spread, self._scale, self._null(), self.intercept)

    def _null(self) -> Plane:
        """The best fit that uses no column."""
        logs = np.log(self.totals[self.present]) * self.intercept
        level = logs[1:] - logs[0] if self.rows.scores == 1 else logs - logs.mean()
        return Plane(np.zeros((self.rows.columns, self.rows.scores)), self.spread.mean, level)

    def for_user(self, plane: Plane) -> Plane:
        """The solver's plane on the columns as given, with a score for every class."""
        slopes, origin = plane.slopes, plane.origin + self._shift
        level = plane.at(origin - self._shift)  # that sum was rounded
        level = Plane(slopes, origin, level).balanced().level
        if self.present.all():
            return Plane(slopes, origin, level)
        every = np.zeros((len(slopes) + 1, len(self.present)))
        every[-1] = level.min() - _NEVER
        every[:, self.present] = np.vstack([slopes, level])
        return Plane(every[:-1], origin, every[-1])

    def as_start(self, plane: Plane) -> Plane | None:
        """A user's plane as the solver's, if it fits these rows better than using no column."""
        if plane.slopes.shape != (self.rows.columns, self.rows.scores):
            return None
        start = Plane(plane.slopes, plane.origin - self._shift, plane.level)
        terms = self.terms(Penalty(np.inf, 0))
        objective = Objective(self.rows, terms, Frame.of(self.spread, terms))
        asked = (objective.ask_value(objective.variables(p)) for p in (start, self._null()))
        (new, _), (null, _) = answers(self.rows, *asked)
        return start if new < null else None
