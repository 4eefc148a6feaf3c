"""`LogisticRegression`."""

from typing import Any, Self

import numpy as np

from keenfit.compute.parameters import check_flag, check_forgetting
from keenfit.compute.threads import same_workers, serial_blas
from keenfit.errors import InputError, warn
from keenfit.models.base import afresh, is_trial, undone_on_error
from keenfit.models.classes import refuse_balancing
from keenfit.models.linear.logistic.base import LogisticModel, as_C, is_usual, shortfall
from keenfit.models.linear.logistic.earlier_rows import Continued, EarlierRows
from keenfit.models.linear.logistic.intake import (
    from_arrays,
    from_parts,
    later_rows,
    require_moderate,
)
from keenfit.models.linear.logistic.objective import MOST_KEPT, Frame, Objective, Plane, Terms
from keenfit.models.linear.logistic.rows import spread_of
from keenfit.models.linear.logistic.training import Penalty, Training
from keenfit.models.sources import as_parts
from keenfit.optimize.quasi_newton import minimise


class LogisticRegression(LogisticModel):
    """Binary or multinomial logistic regression, solved to its optimum in any units.

    It minimises, over the coefficients w and the unpenalised intercepts,

        sum(weight * cross-entropy) + (l1_ratio |w|₁ + (1 - l1_ratio) |w|₂² / 2) / C

    Set either `C` or `alpha`, which is 1 / C. `C=np.inf` means no penalty, and then `summary()` has
    tests and intervals. With `standardize`, the penalty is on the coefficients of standardised
    columns; `coef_` is still in the user's units. The fit ends once `objective_` is shown to be
    within the share `tol` of the optimum: `gap_` is that share, and `converged_` says whether it
    was reached.

    `penalty` ("l2", "l1", "elasticnet" or None) overrules `C` and `l1_ratio`. `solver`, `dual`,
    `intercept_scaling`, `random_state` and `verbose` are accepted, and change nothing.

    >>> hours = [[1], [2], [3], [4], [5], [6]]
    >>> model = LogisticRegression(C=np.inf).fit(hours, ["no", "no", "yes", "no", "yes", "yes"])
    >>> model.equation(["hours"], digits=3)
    'log_odds(yes) = -4.25 + 1.21*hours'
    >>> model.predict_proba([[3.5]]).round(3), model.summary().p_value.round(3)
    (array([[0.5, 0.5]]), array([0.21 , 0.183]))
    """

    def __init__(
        self,
        penalty: str | None = "deprecated",
        *,
        C: float = 1.0,
        alpha: float = 1.0,
        l1_ratio: float | None = 0.0,
        fit_intercept: bool = True,
        standardize: bool = False,
        class_weight: Any = None,
        tol: float = 1e-8,
        max_iter: int = 2000,
        warm_start: bool = False,
        n_jobs: int | None = None,
        solver: str = "auto",
        multi_class: str = "auto",
        dual: bool = False,
        intercept_scaling: float = 1,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.penalty = penalty
        self.C = C
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.solver = solver
        self.multi_class = multi_class
        self.dual = dual
        self.intercept_scaling = intercept_scaling
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """X is an array, a frame or a sparse matrix, and y holds the labels; or X is `Parts`."""
        start = None
        if check_flag("warm_start", self.warm_start) and hasattr(self, "coef_"):
            start = Plane(self.coef_.T, np.zeros(self.coef_.shape[1]), self.intercept_)
        return self._fit(X, y, sample_weight, start)

    @afresh
    def _fit(self, X: Any, y: Any, sample_weight: Any, start: Plane | None) -> Self:
        limits, penalty = self._limits(), self._own_penalty()
        if self.multi_class not in ("auto", "multinomial"):
            raise InputError(
                f"multi_class must be 'auto' or 'multinomial', not {self.multi_class!r}. For one "
                "model a class, wrap this one in sklearn.multiclass.OneVsRestClassifier."
            )
        with serial_blas(), same_workers():
            if (parts := as_parts(self, X, y, sample_weight)) is not None:
                training = Training(self, from_parts(self, parts))
            else:
                training = Training(self, from_arrays(self, *self._inputs(X, y, sample_weight)))
            found = training.solve(penalty, limits, start and training.as_start(start))
            self.n_iter_ = np.array([found.steps])
            self._keep(training, penalty, found)
            self.earlier_rows_ = None if is_trial.get() else training.earlier_rows(found)
        return self

    def _own_penalty(self) -> Penalty:
        if is_usual(self.C, 1):
            return self._penalty(as_C(self.alpha), self.l1_ratio)
        if not is_usual(self.alpha, 1):
            raise InputError("Set either C or alpha, which is 1 / C, but not both.")
        return self._penalty(self.C, self.l1_ratio)

    def partial_fit(
        self,
        X: Any,
        y: Any = None,
        classes: Any = None,
        sample_weight: Any = None,
        *,
        forgetting: float = 1.0,
    ) -> Self:
        """Learn from more rows, with a quadratic in place of those before, so not exactly as `fit`.

        Those count `forgetting` times as much. The first rows must hold every class.
        """
        check_forgetting(forgetting)
        refuse_balancing(self.class_weight)
        with undone_on_error(self), serial_blas(), same_workers():
            if hasattr(self, "coef_"):
                self._go_on(X, y, sample_weight, forgetting)
            else:
                self._fit(X, y, sample_weight, None)
            if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
                raise InputError(
                    f"The first rows must hold all the classes, but held {self.classes_.tolist()}."
                )
        return self

    def _go_on(self, X: Any, y: Any, sample_weight: Any, forgetting: float) -> None:
        if self.earlier_rows_ is None:
            raise InputError(
                f"This model cannot be updated: that needs at most {MOST_KEPT} coefficients, and a "
                "fit with a clear optimum. Fit it again on all the rows, or use gradient descent."
            )
        limits, penalty = self._limits(), self._own_penalty()
        rows = later_rows(self, X, y, sample_weight)
        earlier = self.earlier_rows_.faded(forgetting)
        spread = earlier.spread.merge(spread_of(rows))
        require_moderate(spread)
        scale = spread.scale(self.standardize)
        terms = Terms.of(1 / penalty.C, penalty.l1_ratio, scale, self.fit_intercept)
        objective = Objective(rows, terms, Frame.of(spread, terms, earlier.origin))
        found = minimise(Continued(objective, earlier), objective.variables(earlier.plane), *limits)
        self._set_plane(objective.plane(found.x).balanced())
        self.objective_, self.gap_ = float(found.value), float(found.gap)
        self.n_iter_, self.converged_ = np.array([found.steps]), bool(found.gap <= limits.tol)
        self.inference_ = {"obstacle": "updated"}
        self.earlier_rows_ = EarlierRows.of(objective, spread, 1.0, np.zeros(rows.columns))
        if not self.converged_:
            warn(f"The update did not converge: {shortfall(found, self.max_iter)}")
