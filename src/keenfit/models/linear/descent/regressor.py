"""Linear regression by gradient descent."""

from typing import Any, Self

from keenfit.compute.parameters import check_number, check_option
from keenfit.evaluate.inputs import as_weights
from keenfit.models.base import afresh
from keenfit.models.linear.base import LinearRegressor
from keenfit.models.linear.descent.aim import Aim
from keenfit.models.linear.descent.base import GradientDescent
from keenfit.models.linear.descent.rows import PartRows, Rows
from keenfit.models.targets import as_targets, note_target_name
from keenfit.optimize.losses import ABSOLUTE, HUBER, SQUARED

_LOSSES = {
    "squared_error": SQUARED,
    "squared": SQUARED,
    "absolute_error": ABSOLUTE,
    "absolute": ABSOLUTE,
    "huber": HUBER,
}


class GradientDescentRegressor(GradientDescent, LinearRegressor):
    """Minimise the mean loss of r = Xw + b - y, plus a penalty on w, by gradient descent.

    `loss` is "squared_error" (r² / 2), "absolute_error" or "huber", which turns from one to the
    other at |r| = `epsilon`. `batch_size` is a number of rows, or None for all of them, and
    `optimizer` is "sgd", "momentum", "rmsprop" or "adam". The rate is chosen and adapted, unless
    `learning_rate_init` sets it. docs/gradient-descent.md has every parameter and formula.

    >>> X, y = [[50], [100], [150], [200]], [157, 307, 457, 607]
    >>> print(GradientDescentRegressor().fit(X, y).equation())
    y = 7 + 3*x

    With `standardize=False` a step is the textbook's, `w -= rate * gradient`:

    >>> model = GradientDescentRegressor(
    ...     standardize=False, learning_rate_init=0.1, max_iter=1, tol=None
    ... )
    >>> print(model.fit([[1], [2]], [2, 4], coef_init=[0], intercept_init=0).equation())
    y = 0.3 + 0.5*x
    """

    loss: str
    epsilon: float | None

    def __init__(
        self,
        loss: str = "squared_error",
        *,
        epsilon: float | None = None,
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

    def partial_fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, forgetting: float = 1.0
    ) -> Self:
        """One more epoch, on these rows. Those before count `forgetting` times as much."""
        learn = GradientDescent._partial_fit
        (learn if hasattr(self, "progress_") else afresh(learn))(
            self, X, y, sample_weight, forgetting
        )
        return self

    def _source(self, X: Any, y: Any, weights: Any, first: bool, fitting: bool) -> Rows | PartRows:
        if first:
            note_target_name(self, y)
        return super()._source(X, y, weights, first, fitting)

    def _rows(self, X: Any, y: Any, sample_weight: Any, fitting: bool = False) -> Rows:
        targets = as_targets(y, X.shape[0], several=False)
        return Rows.of(X, targets, as_weights(sample_weight, len(targets)))

    def _aim(self) -> Aim:
        check_option("loss", self.loss, tuple(_LOSSES))
        if self.epsilon is None:
            return Aim(_LOSSES[self.loss])
        return Aim(_LOSSES[self.loss], epsilon=check_number("epsilon", self.epsilon, above=True))
