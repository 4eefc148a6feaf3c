"""Whether an unpenalised fit has run off towards infinity on some of its rows.

Near the infimum, each class that a direction separates from a row has a vanishing probability
there. So the classes are separable in part if the rows and classes that are still in doubt leave
some direction free that the whole data does not.
"""

import numpy as np

from keenfit.models.linear.logistic.hessians import loss_hessian
from keenfit.models.linear.logistic.objective import Frame, Objective

_SURE = 1e-5
_MOST_VARIABLES = 2048  # past this, only single columns are looked at


def separation(objective: Objective, x: np.ndarray, weight: float) -> str:
    """Either "in part" or "", for rows of this total `weight`."""
    rows, terms = objective.rows, objective.terms
    doubtful = objective.spread(x, _unsure)
    if rows.scores == 1 and doubtful.weight == weight:
        return ""
    if doubtful.weight == 0:
        return "in part"
    frame = Frame.of(doubtful, terms)
    if ((frame.unit == 0) & (objective.frame.unit > 0)).any():
        return "in part"
    if x.size > _MOST_VARIABLES:
        return ""
    reframed = Objective(rows, terms, frame)
    there = reframed.variables(objective.plane(x))
    for sample in sorted({min(20 * x.size, rows.count), rows.count}):  # a few rows often settle it
        pinned = _rank(loss_hessian(reframed, there, sample, _in_doubt))
        if pinned == np.count_nonzero(frame.unit) * max(rows.scores - 1, 1):
            return ""
    return "in part" if pinned < _rank(loss_hessian(objective, x, rows.count, np.ones_like)) else ""


def _unsure(bends: np.ndarray) -> np.ndarray:
    return bends > _SURE


def _in_doubt(odds: np.ndarray) -> np.ndarray:
    return (odds > _SURE) / odds.shape[1]


def _rank(gram: np.ndarray) -> int:
    unit = np.where(gram.diagonal() > 0, gram.diagonal(), 1) ** -0.5
    return int(np.count_nonzero(np.linalg.eigvalsh(gram * unit * unit[:, None]) > 1e-11))
