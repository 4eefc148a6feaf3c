"""A fitted model's scores on rows with known targets."""

import warnings
from contextlib import suppress
from math import nan
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from keenfit.errors import InputError, KeenfitWarning
from keenfit.evaluate.intervals import confidence_interval
from keenfit.evaluate.registry import METRICS
from keenfit.models.table_model import TableModel
from keenfit.prepare.samples import Samples
from keenfit.report.results import Scored

_USUAL = {False: ("rmse", "mae", "r2"), True: ("accuracy", "f1", "roc_auc", "log_loss")}


def score(
    model: TableModel, samples: Samples, metric: str | None = None, groups: Any = None
) -> Scored:
    """Predict `samples` once, and give each score of the task with its 95% interval."""
    predicted, chances = model.predict_with_chances(samples.X)
    predicted, classes = np.ravel(predicted), model.classes_ if is_classifier(model) else None
    scores = all_scores(samples.y, predicted, chances, classes, model.positive, metric)
    known, intervals = {"groups": groups, "labels": classes, "pos_label": model.positive}, {}
    for name in filter(METRICS.get, scores):
        answer = predicted if METRICS[name].method == "predict" else chances
        with _quietly(), suppress(InputError):  # an undefined score has no interval
            found = confidence_interval(name, samples.y, answer, **known)
            intervals[name] = found.low, found.high
    return Scored(samples, predicted, scores, chances, intervals)


def all_scores(
    y: np.ndarray,
    predicted: np.ndarray,
    chances: np.ndarray | None,
    classes: np.ndarray | None,
    positive: Any,
    metric: str | None,
) -> dict[str, float]:
    """The task's usual scores and `metric`, by name. An undefined one is NaN."""
    scores: dict[str, float] = {"total": len(y)}
    if classes is not None:
        scores["correct"] = int(np.count_nonzero(y == predicted))
    for name in dict.fromkeys([*_USUAL[classes is not None], *filter(None, [metric])]):
        answer = predicted if METRICS[name].method == "predict" else chances
        with _quietly():
            scorer, known = METRICS[name], {"classes": classes, "pos_label": positive}
            scores[name] = nan if answer is None else float(scorer(y, answer, **known))
    return scores


def _quietly() -> warnings.catch_warnings:
    return warnings.catch_warnings(action="ignore", category=KeenfitWarning)
