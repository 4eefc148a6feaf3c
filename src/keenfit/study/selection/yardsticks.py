"""The two rows of a ranking that are never chosen: the baseline, and boosted trees."""

from functools import cache
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier, DummyRegressor
from threadpoolctl import ThreadpoolController
lazy from sklearn import ensemble

from keenfit.models.table_model import TableModel
from keenfit.prepare.code_encoder import CodeEncoder
from keenfit.report.results import BASELINE, REFERENCE
from keenfit.study.fitting.candidates import Candidate
from keenfit.study.reading.training_data import TrainingData
from keenfit.study.selection.contest import Contest

_FEWEST_ROWS, _MOST_INPUTS, _MOST_CLASSES = 20, 2_000, 30
_MOST_WORK = 1e7  # rows × inputs × trees a step


def baseline(data: TrainingData, contest: Contest) -> Candidate:
    """Always the mean, or the commonest class."""
    estimator = DummyRegressor() if contest.judge.classes is None else DummyClassifier()
    return Candidate("baseline", TableModel(estimator, data.schema), {}, role=BASELINE)


def reference(data: TrainingData, contest: Contest) -> Candidate | None:
    """scikit-learn's histogram boosting, in few and long steps. None if it would be slow."""
    classes, rows = contest.judge.classes, len(contest.samples)
    trees = 1 if classes is None or len(classes) == 2 else len(classes)
    is_slow = data.width > _MOST_INPUTS or rows * data.width * trees > _MOST_WORK
    if rows < _FEWEST_ROWS or trees > _MOST_CLASSES or is_slow:
        return None
    kind = "Regressor" if classes is None else "Classifier"
    booster = getattr(ensemble, f"HistGradientBoosting{kind}")(
        learning_rate=0.2 if trees == 1 else 0.3,
        max_iter=max(12, (60 if rows > 5_000 else 30) // trees),
        max_leaf_nodes=int(np.clip(rows // 400, 6, 31)),
        min_samples_leaf=int(np.clip(rows // 40, 2, 20)),
        max_bins=255 if rows > 5_000 else 63,
        early_stopping=False,
    )
    encoder = None if data.has_one_scale else CodeEncoder(data.schema.used, True, False)
    model = TableModel(_OnOneThread(booster), data.schema, encoder)
    return Candidate("boosting", model, {}, role=REFERENCE)


@cache
def _openmp() -> Any:
    return ThreadpoolController().select(user_api="openmp")


class _OnOneThread(BaseEstimator):
    """The folds have the cores. OpenMP's limit holds for one thread, so each fold sets its own."""

    def __init__(self, booster: Any) -> None:
        self.booster = booster

    def fit(self, X: np.ndarray, y: np.ndarray) -> Any:
        with _openmp().limit(limits=1):
            self.classes_ = getattr(self.booster.fit(X, y), "classes_", None)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        with _openmp().limit(limits=1):
            return self.booster.predict(X)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        with _openmp().limit(limits=1):
            return self.booster.predict_proba(X)
