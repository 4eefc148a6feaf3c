"""A fitted model's scores on rows with known targets."""

import warnings
from math import nan
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from keenfit.errors import KeenfitWarning
from keenfit.evaluate.registry import get_metric
from keenfit.prepare.samples import Samples
from keenfit.report.results import Scored


def score(model: Any, samples: Samples) -> Scored:
    """Predict `samples` once, and give every score of the model's task. An undefined one is NaN."""
    if not is_classifier(model):
        predicted = np.ravel(model.predict(samples.X))
        return Scored(samples, predicted, regression_scores(samples.y, predicted))
    chances = model.predict_proba(samples.X) if hasattr(model, "predict_proba") else None
    if chances is not None and hasattr(getattr(model, "estimator_", model), "kneighbors"):
        predicted = model.classes_[chances.argmax(axis=1)]  # the same vote, and no second search
    else:
        predicted = model.predict(samples.X)
    scores = classification_scores(samples.y, predicted, model.classes_)
    for name in ("roc_auc", "log_loss"):
        scores[name] = nan if chances is None else _metric(name, samples.y, chances, model.classes_)
    return Scored(samples, predicted, scores)


def regression_scores(y: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    return {name: _metric(name, y, predicted) for name in ("rmse", "mae", "r2")} | {"total": len(y)}


def classification_scores(y: np.ndarray, predicted: np.ndarray, classes: Any) -> dict[str, float]:
    correct = int(np.count_nonzero(y == predicted))
    f1 = _metric("f1", y, predicted, classes)
    return {"correct": correct, "total": len(y), "accuracy": correct / len(y), "f1": f1}


def _metric(name: str, y: np.ndarray, answer: np.ndarray, classes: Any = None) -> float:
    with warnings.catch_warnings(action="ignore", category=KeenfitWarning):
        return float(get_metric(name)(y, answer, classes=classes))
