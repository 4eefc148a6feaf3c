"""How far a regression misses new rows, judged from its errors on held-out ones."""

from math import ceil

import numpy as np

from keenfit.report.results import Scored

_ENOUGH_ROWS, _TOO_MANY_MISSED = 200, 0.2


def error_margin(tested: Scored | None) -> float | None:
    """The split-conformal bound: a new row's error is within it with probability 95% or more.

    That takes 19 rows. With fewer, or for classes, there is none.
    """
    if tested is None or "rmse" not in tested.scores:
        return None
    errors = np.sort(np.abs(tested.samples.y - tested.predicted))
    rank = ceil(19 * (len(errors) + 1) / 20)
    return float(errors[rank - 1]) if rank <= len(errors) else None


def revised_margin(margin: float, scored: Scored) -> float:
    """That of these new rows, if they are enough to be trusted or they prove the old one wrong."""
    missed = np.abs(scored.samples.y - scored.predicted) > margin
    is_telling = len(missed) >= _ENOUGH_ROWS or missed.mean() > _TOO_MANY_MISSED
    found = error_margin(scored) if is_telling else None
    return margin if found is None else found
