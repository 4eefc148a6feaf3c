"""Logistic and softmax regression by gradient descent."""

import warnings
from typing import Any, Self

import numpy as np

from keenfit.errors import InputError, KeenfitWarning
from keenfit.models.base import afresh
from keenfit.models.inputs import as_labels, as_weights
from keenfit.models.linear.classifier import (
    LinearClassifier,
    require_two_classes,
    with_class_weights,
)
from keenfit.models.linear.descent.aim import Aim
from keenfit.models.linear.descent.base import GradientDescent
from keenfit.models.linear.descent.rows import Rows
from keenfit.models.linear.descent.settings import Settings
from keenfit.models.parameters import check_option
from keenfit.optimize.losses import BINARY, CATEGORICAL
from keenfit.optimize.training import Outcome

_NO_LOSS = 1e-8


class GradientDescentClassifier(GradientDescent, LinearClassifier):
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
    class_weight: Any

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

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One more epoch, on these rows. The first call must name all the `classes` to come."""
        if isinstance(self.class_weight, str):
            raise InputError("partial_fit cannot balance classes. Give class_weight as a dict.")
        named = None if classes is None else as_labels(classes, len(classes))[0]
        if not hasattr(self, "progress_"):
            self._first_fit(X, y, named, sample_weight)
        elif named is None or np.array_equal(named, self.classes_):
            self._partial_fit(X, y, sample_weight)
        else:
            raise InputError(f"classes must stay as on the first call, {self.classes_.tolist()}.")
        return self

    @afresh
    def _first_fit(self, X: Any, y: Any, classes: np.ndarray | None, sample_weight: Any) -> None:
        if classes is None:
            raise InputError("classes must be passed on the first call to partial_fit.")
        require_two_classes(classes)
        self.classes_ = classes
        self._partial_fit(X, y, sample_weight)

    def _rows(self, X: Any, y: Any, sample_weight: Any, fitting: bool = False) -> Rows:
        labels, codes = as_labels(y, X.shape[0])
        if fitting:
            self.classes_ = labels
        else:
            codes = self._numbers_of(labels)[codes]
        weights = as_weights(sample_weight, len(codes))
        weights = with_class_weights(self.class_weight, self.classes_, codes, weights)
        if fitting:
            require_two_classes(labels[np.bincount(codes, weights) > 0])
        return Rows.of(X, codes, weights)

    def _numbers_of(self, labels: np.ndarray) -> np.ndarray:
        numbers = {label: number for number, label in enumerate(self.classes_.tolist())}
        try:
            return np.array([numbers[label] for label in labels.tolist()])
        except KeyError as error:
            raise InputError(f"y holds {error}, but the classes are {list(numbers)}.") from None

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
