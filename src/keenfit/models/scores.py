"""Labels and probabilities from raw scores."""

from typing import Any

import numpy as np
lazy from scipy.special import expit, log_expit, log_softmax, softmax

from keenfit.compute.threads import run_all, spans
from keenfit.models.base import Classifier
from keenfit.models.row_wise import row_wise
lazy from keenfit.optimize import losses

_TASK = 2**16  # scores: more are worth a kernel, and threads


class ScoringClassifier(Classifier):
    """Two classes share one score, the log-odds of the second. More have one each."""

    classes_: np.ndarray

    def _scores(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    @row_wise
    def decision_function(self, X: Any) -> np.ndarray:
        """The scores: (n,) for two classes, otherwise (n, classes)."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    @row_wise
    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_.take(scores > 0 if scores.ndim == 1 else scores.argmax(axis=1))

    @row_wise
    def predict_proba(self, X: Any) -> np.ndarray:
        """(n, classes), in the order of `classes_`. Small probabilities keep their digits."""
        scores = self._scores(X)
        if scores.size <= _TASK:
            return expit(scores * [-1, 1]) if scores.shape[1] == 1 else softmax(scores, axis=1)
        return _many_chances(scores, getattr(self, "n_jobs", None))

    @row_wise
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Finite even where `predict_proba` rounds to 0."""
        scores = self._scores(X)
        return log_expit(scores * [-1, 1]) if scores.shape[1] == 1 else log_softmax(scores, axis=1)


def _many_chances(scores: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """It may overwrite the scores."""
    if scores.shape[1] == 1:
        chances = np.empty((len(scores), 2))
        with np.errstate(over="ignore"):
            for span in spans(len(scores), _TASK // 4):
                for column, sign in enumerate((1.0, -1.0)):
                    np.divide(1, 1 + np.exp(sign * scores[span, 0]), out=chances[span, column])
        return chances
    chances = np.ascontiguousarray(scores, np.float64)
    blocks = (chances[span] for span in spans(len(chances), _TASK // chances.shape[1]))
    run_all(losses.softmax, blocks, n_jobs)
    return chances
