"""Before the first step: starting weights, an earlier fit to carry on from, rows to hold out."""

from dataclasses import replace
from typing import Any

import numpy as np

from keenfit.errors import InputError
from keenfit.models.linear.descent.descent import Descent
from keenfit.models.linear.descent.rates import after_a_fit
from keenfit.models.linear.descent.rows import Rows
from keenfit.models.stepwise.estimators import hold_out

_FEW_ROWS = 30


def start_from(descent: Descent, coef: Any, intercept: Any) -> None:
    """Start from weights in the user's units. If only one part is given, the other is zero."""
    if coef is None and intercept is None:
        return
    coordinates = descent.coordinates
    outputs, p = coordinates.aim.outputs, coordinates.scaling.columns
    coef = _checked("coef_init", coef, (outputs, p))
    level = _checked("intercept_init", intercept, (outputs,)) + coef @ coordinates.centre
    descent.learner.parameters[:] = coordinates.parameters(coef, level)


def _checked(name: str, values: Any, shape: tuple[int, ...]) -> np.ndarray:
    try:
        array = np.zeros(shape) if values is None else np.asarray(values, np.float64)
    except TypeError, ValueError:
        raise InputError(f"{name} must hold numbers.") from None
    if array.squeeze().shape != tuple(length for length in shape if length > 1):
        raise InputError(f"{name} must have the shape {shape}, but has {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError(f"{name} contains NaN or infinity.")
    return array.reshape(shape)


def carry_on(descent: Descent, model: Any, progress: Any) -> None:
    """Take up the model's line, in coordinates that the latest rows have moved."""
    coordinates, learner, earlier = descent.coordinates, descent.learner, progress.columns
    coef, centre = np.atleast_2d(model.coef_), coordinates.centre
    if descent.settings.standardize and descent.settings.fit_intercept and earlier.rows < _FEW_ROWS:
        # A few rows can be close together by chance, and slopes through them far too steep.
        before, after = (
            columns.spread(columns.mean)[:-1] for columns in (earlier, descent.columns)
        )
        coef = coef * np.divide(before, after, out=np.ones_like(after), where=before < after)
        pivot = earlier.mean[:-1]
    else:
        pivot = centre
    level = np.ravel(model._scores_of(pivot[None])) + coef @ (centre - pivot)
    learner.parameters[:] = coordinates.parameters(coef, level)
    learner.steps = progress.steps
    if descent.settings.schedule == "auto":  # the rate falls with the rows seen, however they were
        descent.schedule.head_start = earlier.rows / descent.batch - progress.steps
        if descent.settings.rate is None:
            after_a_fit(descent.schedule, progress.settled, descent.columns.rows, progress.flatness)
    if progress.memory is not None and progress.rule == learner.state.rule.kind:
        learner.memory[:] = progress.memory


def held_out(model: Any, rows: Rows, stratify: bool, rng: np.random.Generator) -> tuple[Rows, Rows]:
    """Training and validation rows."""
    labels = rows.y[rows.picks] if stratify else None
    parts = hold_out(model, len(rows), labels, rng)
    training, validation = (replace(rows, picks=rows.picks[part]) for part in parts)
    return training, validation
