"""Logistic and softmax regression by gradient descent."""

import warnings
from typing import Any

from keenfit.compute.parameters import check_option
from keenfit.errors import KeenfitWarning
from keenfit.models.linear.classifier import LinearClassifier
from keenfit.models.linear.descent.aim import Aim
from keenfit.models.linear.descent.base import GradientDescent
from keenfit.models.linear.descent.rows import Rows
from keenfit.models.linear.descent.settings import Settings
from keenfit.models.stepwise.estimators import StepwiseClassifier
from keenfit.optimize.losses import BINARY, CATEGORICAL
from keenfit.optimize.training import Outcome

_NO_LOSS = 1e-8


class GradientDescentClassifier(GradientDescent, StepwiseClassifier, LinearClassifier):
    """Minimise the mean cross-entropy, plus a penalty on the weights, by gradient descent.

    Two classes share one score, the log-odds of the second. More have a score each, and a softmax.
    The parameters are `GradientDescentRegressor`'s, with `class_weight` for `epsilon`.

    >>> hours, passed = [[1], [2], [3], [4], [5], [6]], ["no", "no", "yes", "no", "yes", "yes"]
    >>> model = GradientDescentClassifier().fit(hours, passed)
    >>> model.predict_proba([[3.5], [6]]).round(2)
    array([[0.5 , 0.5 ],
           [0.05, 0.95]])
    """

    loss: str

    def __init__(
        self,
        loss: str = "log_loss",
        *,
        class_weight: Any = None,
        penalty: str | None = "auto",
        alpha: float | None = None,
        l1_ratio: float = 0.15,
        fit_intercept: bool = True,
        standardize: bool = True,
        batch_size: int | str | None = "auto",
        optimizer: str = "sgd",
        learning_rate: str = "auto",
        learning_rate_init: float | None = None,
        power_t: float = 0.5,
        momentum: float = 0.9,
        rho: float = 0.99,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        max_iter: int = 1000,
        tol: float | None = 1e-6,
        n_iter_no_change: int = 10,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        shuffle: bool = True,
        warm_start: bool = False,
        history: str = "epoch",
        keep_weights: bool = False,
        random_state: Any = 0,
        verbose: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def _rows(self, X: Any, y: Any, sample_weight: Any, fitting: bool = False) -> Rows:
        return Rows.of(X, *self._classes_and_weights(y, sample_weight, X.shape[0], fitting))

    def _aim(self) -> Aim:
        check_option("loss", self.loss, ("log_loss", "cross_entropy"))
        return Aim(BINARY) if len(self.classes_) == 2 else Aim(CATEGORICAL, len(self.classes_))

    def _comment(self, settings: Settings, outcome: Outcome) -> None:
        if outcome.costs[-1] < _NO_LOSS and not (settings.l1 or settings.l2):
            warnings.warn(
                "The classes are separable, so no finite weights are best and the probabilities "
                "are overconfident. Set alpha, to add a penalty.",
                KeenfitWarning,
                stacklevel=5,
            )
        else:
            super()._comment(settings, outcome)
