"""Under an L1 penalty most columns are unused, so most passes need not read them."""

import numpy as np

from keenfit.models.linear.logistic.objective import Frame, Objective, Terms
from keenfit.models.linear.logistic.small import problem_of
from keenfit.optimize.quasi_newton import Minimum, minimise


def minimise_by_working_sets(
    objective: Objective, x: np.ndarray, tol: float, max_steps: int
) -> Minimum:
    """Solve for the columns in use and those nearest to it, until no other column wants to join."""
    table, steps, passes = x.reshape(objective.shape).copy(), 0, 0
    chosen, found, asked = np.zeros(objective.rows.columns, bool), None, np.inf
    while True:
        pull, used = _pull(objective, table), table[:-1].any(axis=1)
        wanting, count = int(((pull > 1) & ~chosen).sum()), int(used.sum())
        if found and (steps >= max_steps or (asked <= tol and not wanting)):
            gap = np.inf if wanting else found.gap
            return Minimum(table.ravel(), found.value, gap, steps)
        # While many columns are still to come, a rough answer serves as well.
        asked = max(tol, 1e-2 if wanting > count / 2 else 1e-4 if wanting > count / 20 else 0)
        room = max(count + 2 * min(wanting, count) + count // 4, 50)
        chosen[:] = False
        chosen[_greatest(np.where(used, np.inf, pull), room)] = True
        problem, kept = problem_of(_narrowed(objective, chosen), passes), np.append(chosen, True)
        found = minimise(problem, table[kept].ravel(), asked, max_steps - steps)
        table[kept] = found.x.reshape(-1, table.shape[1])
        steps, passes = steps + max(found.steps, 1), problem.passes


def _pull(objective: Objective, table: np.ndarray) -> np.ndarray:
    """Each column's steepest slope over its penalty. Above 1, it gains by leaving 0."""
    assert objective.l1 is not None
    slopes = np.abs(objective.evaluate(table.ravel())[1]) / np.maximum(objective.l1, 1e-200)
    return slopes.reshape(table.shape)[:-1].max(axis=1)


def _greatest(values: np.ndarray, count: int) -> np.ndarray:
    count = min(count, len(values))
    return np.argpartition(values, -count)[-count:]


def _narrowed(objective: Objective, chosen: np.ndarray) -> Objective:
    (l1, l2, intercept), (origin, unit) = objective.terms, objective.frame
    rows = objective.rows.part(columns=np.flatnonzero(chosen))
    frame = Frame(origin[chosen], unit[np.append(chosen, True)])
    return Objective(rows, Terms(l1[chosen], l2[chosen], intercept), frame)
