"""Labels and probabilities from raw scores."""

from typing import Any

import numpy as np
from scipy.special import expit, log_expit, log_softmax, softmax

from keenfit.models.base import Classifier
from keenfit.models.lazy import lazy


class ScoringClassifier(Classifier):
    """Two classes share one score, the log-odds of the second. More have one each."""

    classes_: np.ndarray

    def _scores(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    @lazy
    def decision_function(self, X: Any) -> np.ndarray:
        """The scores: (n,) for two classes, otherwise (n, classes)."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    @lazy
    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_.take(scores > 0 if scores.ndim == 1 else scores.argmax(axis=1))

    @lazy
    def predict_proba(self, X: Any) -> np.ndarray:
        """(n, classes), in the order of `classes_`. Small probabilities keep their digits."""
        scores = self._scores(X)
        return expit(scores * [-1, 1]) if scores.shape[1] == 1 else softmax(scores, axis=1)

    @lazy
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Finite even where `predict_proba` rounds to 0."""
        scores = self._scores(X)
        return log_expit(scores * [-1, 1]) if scores.shape[1] == 1 else log_softmax(scores, axis=1)
