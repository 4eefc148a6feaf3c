"""The rate and its schedule, when the user leaves them to us."""

from dataclasses import replace
from math import sqrt

import numpy as np

from keenfit.models.linear.descent.columns import Columns
from keenfit.models.linear.descent.coordinates import Coordinates
from keenfit.models.linear.descent.objective import Objective
from keenfit.models.linear.descent.settings import Settings
from keenfit.optimize.losses import SQUARED, Loss
from keenfit.optimize.penalties import Penalty
from keenfit.optimize.schedules import Schedule
from keenfit.optimize.updates import MOMENTUM, PLAIN

_SAMPLE = 512  # rows
_ADAM_STEP = 0.2  # of the distance to the optimum
_ONLINE_SPAN = 8  # the rate ends as this over the step number
_TRUST = 100  # streamed rows for each one that was fitted, before the fit is only a start


def chosen_schedule(
    settings: Settings,
    columns: Columns,
    coordinates: Coordinates,
    objective: Objective,
    batch: int,
    whitened: bool,
) -> Schedule:
    steps = settings.max_iter * -(-len(objective.rows) // batch)
    rate, stiffness = settings.rate, 1.0
    if rate is None:
        rate, stiffness = _safe_rate(settings, columns, coordinates, objective, batch, whitened)
    if settings.schedule == "auto" and settings.rate is None:
        if settings.online:
            return Schedule(rate, "invscaling", _ONLINE_SPAN * stiffness, power=1.0)
        return Schedule(rate, "closing", steps, adaptive=True)
    if settings.schedule == "invscaling":
        return Schedule(rate, "invscaling", power=settings.power_t)
    if settings.schedule == "linear":
        return Schedule(rate, "linear", steps)
    return Schedule(rate, adaptive=settings.schedule == "adaptive")


def after_a_fit(schedule: Schedule, settled: float, rows: float, flatness: float) -> None:
    """Shorten an online schedule for a model whose fit had `settled` of its `rows`.

    A rate of 1 / t, in units of the curvature, counts every row alike. A stream needs a higher one
    to forget its poor start, but a fit is no poor start.
    """
    least, streamed = min(max(flatness, 1), _ONLINE_SPAN), rows - settled
    span = least + (_ONLINE_SPAN - least) * streamed / (streamed + _TRUST * settled)
    schedule.span *= span / _ONLINE_SPAN


def _safe_rate(
    settings: Settings,
    columns: Columns,
    coordinates: Coordinates,
    objective: Objective,
    batch: int,
    whitened: bool,
) -> tuple[float, float]:
    """The rate, and the curvature that a batch can meet: that of all rows, plus |z|² / batch."""
    aim, rule, (centre, scale, p, _, _) = coordinates.aim, settings.rule, coordinates.scaling
    reach, centre = aim.reach(coordinates.y_unit), centre[: p + 1]
    whole = batch == len(objective.rows) and not settings.online
    if whitened and whole and rule.kind == PLAIN:  # the bowl is round, and there is no noise
        return reach, 1.0
    spreads = columns.spread(centre)[:-1] * scale[:p]
    size = max(float(spreads @ spreads) + scale[p], 1e-300)
    # Only the squared loss has no bound on its slope, so only there can one far row blow up.
    peak = float(np.max(columns.peak(centre)[:-1] * scale[:p])) ** 2 * (aim.kind == SQUARED)
    curvature = (
        1.0 if whitened else size if batch == 1 else min(size, _curvature(objective) or size)
    )
    if not whitened:
        curvature += reach * objective.penalty.l2.max()
    noise = 0.0
    if not whole:
        unevenness = columns.heaviest / objective.mean_weight
        noise = unevenness * max(size, peak) / batch
    if rule.kind == PLAIN:
        return reach / (curvature + noise), curvature + noise
    if rule.kind == MOMENTUM:
        fade = 1 - rule.beta_1
        return reach / (curvature + 2 * noise / fade), fade * curvature + 2 * noise
    distance = reach if aim.classifies else aim.spread / coordinates.y_unit
    return _ADAM_STEP * distance / sqrt(max(curvature + noise, size)), curvature + noise


def _curvature(objective: Objective) -> float:
    """The largest eigenvalue of the mean of z z', by power iteration on a sample of the rows."""
    w = np.cos(np.arange(len(objective.scaling.scale)))  # no data is likely to be normal to this
    product = replace(  # with targets of zero, the gradient of the squared loss is that product
        objective,
        rows=(rows := objective.rows.sample),
        scaling=objective.scaling._replace(y_scale=0.0),
        loss=Loss(SQUARED),
        penalty=Penalty.of(w, w),
    )
    picks = rows.picks[:: len(rows) // _SAMPLE + 1].copy()
    for _ in range(10):
        w = product.loss_and_gradient(w / (np.linalg.norm(w) or 1), picks)[1]
    return float(np.linalg.norm(w))
