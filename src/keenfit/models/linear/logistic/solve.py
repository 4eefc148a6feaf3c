"""A whole fit: where it starts, which columns it works on, and in which frame."""

from typing import NamedTuple

import numpy as np

from keenfit.models.linear.logistic.budget import GLANCE
from keenfit.models.linear.logistic.objective import Frame, Objective, Plane, Terms
from keenfit.models.linear.logistic.rotation import rotation
from keenfit.models.linear.logistic.rows import Rows, Spread, spread_of
from keenfit.models.linear.logistic.separation import separation
from keenfit.models.linear.logistic.small import problem_of
from keenfit.models.linear.logistic.working_sets import minimise_by_working_sets
from keenfit.optimize.quasi_newton import Minimum, minimise

_REHEARSAL = 17  # one row in so many: a prime, since rows often come in cycles
_FRAMES = 12


class Limits(NamedTuple):
    tol: float
    max_steps: int


class Solution(NamedTuple):
    plane: Plane
    frame: Frame
    value: float
    gap: float
    steps: int
    converged: bool
    separable: str = ""  # "completely" or "in part", if there is no optimum
    singular: bool = False  # the Hessian was, so the gap may have missed a direction
    objective: Objective | None = None  # unless the columns were rotated
    blurred: bool = False


def solve(
    rows: Rows, spread: Spread, terms: Terms, limits: Limits, start: Plane, lightest: float
) -> Solution:
    """`lightest` is the least weight above 0: a loss well under that has every row right."""
    found = _solve(rows, spread, terms, limits, start, lightest)
    doubtful = found.singular and found.separable != "completely"
    if not doubtful or (turned := rotation(rows, spread, terms)) is None:
        return found
    rows, size = turned.rows, turned.n_columns
    start = Plane(np.zeros((size, rows.scores)), np.zeros(size), np.zeros(rows.scores))
    again = _solve(rows, spread_of(rows), turned.terms, limits, start, lightest)
    steps = min(found.steps + again.steps, limits.max_steps)
    plane, blurred = turned.restored(again.plane), turned.blurred
    return again._replace(
        plane=plane, frame=found.frame, steps=steps, objective=None, blurred=blurred
    )


def _solve(
    rows: Rows, spread: Spread, terms: Terms, limits: Limits, start: Plane, lightest: float
) -> Solution:
    objective = Objective(rows, terms, Frame.of(spread, terms))
    x, (tol, max_steps), steps = objective.variables(start), limits, 0
    weight = spread.weight
    if not start.slopes.any():
        x = _rehearsed(objective, x)
    enough = 0.0 if terms.penalised else 1e-6 * lightest
    if not terms.penalised:  # rows that can be separated must be seen to be
        tol = min(tol, 1e-7 / weight)
    for frames in range(1, _FRAMES + 1):
        found, singular, glance = _minimum(objective, x, Limits(tol, max_steps - steps), enough)
        plane, steps, separable = objective.plane(found.x), steps + found.steps, ""
        if not terms.penalised:
            complete = found.value < lightest * np.log(2)
            separable = "completely" if complete else separation(objective, found.x, weight)
        if separable or steps >= max_steps or frames == _FRAMES:
            break
        unsure = _narrower_spread(objective, found, spread, glance)
        if unsure is None:
            break
        objective, spread = Objective(rows, terms, Frame.of(unsure, terms)), unsure
        tol = max(min(tol, found.gap) / 1000, 1e-28)  # so that those rows must lose their hold
        x = objective.variables(plane)
    converged = found.gap <= limits.tol and not separable
    return Solution(
        plane,
        objective.frame,
        found.value,
        found.gap,
        steps,
        converged,
        separable,
        singular,
        objective,
    )


def _narrower_spread(
    objective: Objective, found: Minimum, spread: Spread, glance: Spread | None
) -> Spread | None:
    """The spread of the rows still in doubt, if some column's is far less than it was.

    Far-out rows that are already well classified can hold nearly all of a column's curvature, and
    so make a point look optimal. The rows that still matter then set a new frame.
    """
    variance, floor = spread.squares / spread.weight, 1000 * objective.terms.l2
    if (variance * found.value <= 20 * floor).all():  # the loss is above the total curvature
        return None
    for share in (GLANCE, 1) if glance or objective.rows.entries > 1 << 15 else (1,):
        # Some rows' squares are a lower bound.
        unsure = glance if glance and share < 1 else objective.spread(found.x, np.asarray, share)
        if (
            unsure.weight
            and (variance * unsure.weight / share <= 20 * (unsure.squares + floor)).all()
        ):
            return None
    return unsure if unsure.weight else None


def _rehearsed(objective: Objective, x: np.ndarray) -> np.ndarray:
    """On tall data, the rough optimum of a sample of the rows. A light ridge keeps it finite."""
    rows, terms, frame = objective.rows, objective.terms, objective.frame
    if rows.parts or rows.count < _REHEARSAL * max(20 * x.size, 2000):
        return x
    ridge = np.divide(
        1, frame.unit[:-1] ** 2, out=np.zeros(rows.columns), where=frame.unit[:-1] > 0
    )
    lighter = Terms(terms.l1 / _REHEARSAL, terms.l2 / _REHEARSAL + ridge / 4, terms.intercept)
    sample = Objective(rows.part(every=_REHEARSAL), lighter, frame)
    return minimise(problem_of(sample), x, 1e-3, 12).x


def _minimum(
    objective: Objective, x: np.ndarray, limits: Limits, enough: float
) -> tuple[Minimum, bool, Spread | None]:
    """Also whether the Hessian was singular there, and any glance at the rows in doubt."""
    rows = objective.rows
    wide = rows.sparse or rows.count < 10 * rows.columns
    if objective.l1 is not None and rows.columns > 100 and wide and not rows.parts:
        return minimise_by_working_sets(objective, x, *limits), False, None
    problem = problem_of(objective)
    return minimise(problem, x, *limits, enough), problem.singular, problem.doubtful
