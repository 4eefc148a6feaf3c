"""What `LogisticRegression` and `LogisticRegressionCV` share."""

from numbers import Real
from typing import Any

import numpy as np

from keenfit.compute.parameters import check_flag, check_number, check_option, check_whole
from keenfit.compute.threads import thread_count
from keenfit.errors import InputError, warn
from keenfit.evaluate.inputs import as_weights
from keenfit.models.base import require_fitted
from keenfit.models.classes import require_two_classes
from keenfit.models.inputs import as_matrix
from keenfit.models.linear.classifier import LinearClassifier
from keenfit.models.linear.dependence import BLURRED
from keenfit.models.linear.logistic.inference import infer, summarise
from keenfit.models.linear.logistic.objective import Plane
from keenfit.models.linear.logistic.solve import Limits, Solution
from keenfit.models.linear.logistic.training import Penalty, Training
from keenfit.models.linear.summary import Summary
from keenfit.models.targets import as_labels
from keenfit.optimize.quasi_newton import Minimum

_NEWTONS = ("newton-cd", "newton-cd-gram", "newton-cg", "newton-cholesky")
_SOLVERS = ("auto", "lbfgs", "liblinear", *_NEWTONS, "sag", "saga")
_PENALTIES = ("deprecated", "l2", "l1", "elasticnet", "none", None)


class LogisticModel(LinearClassifier):
    def _limits(self) -> Limits:
        """Check the parameters that both estimators have."""
        check_flag("fit_intercept", self.fit_intercept)
        check_flag("standardize", self.standardize)
        check_option("solver", self.solver, _SOLVERS)
        check_option("penalty", self.penalty, _PENALTIES)
        thread_count(self.n_jobs)
        tol = max(check_number("tol", self.tol), 1e-16)  # float64 can show no smaller gap
        return Limits(tol, check_whole("max_iter", self.max_iter, 0))

    def _penalty(self, C: Any, l1_ratio: Any) -> Penalty:
        """A `penalty` that is given by name overrules the numbers, as it does in scikit-learn."""
        infinite = isinstance(C, float | np.floating) and np.inf == C
        strength = np.inf if infinite else check_number("C", C, above=True)
        if l1_ratio is None and self.penalty == "elasticnet":
            raise InputError("penalty='elasticnet' needs the share of L1, such as l1_ratio=0.5.")
        share = 0.0 if l1_ratio is None else check_number("l1_ratio", l1_ratio, 0, 1)
        if self.penalty in ("none", None):
            return Penalty(np.inf, 0.0)
        return Penalty(max(strength, 1e-100), {"l1": 1.0, "l2": 0.0}.get(self.penalty, share))

    def _inputs(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, np.ndarray, Any]:
        X = as_matrix(self, X, fitting=True, sparse=True, finite=False)
        self.classes_, codes = as_labels(y, X.shape[0])
        require_two_classes(self.classes_)
        return X, codes, as_weights(sample_weight, X.shape[0])

    def _set_plane(self, plane: Plane) -> None:
        self._set_line(np.ascontiguousarray(plane.slopes.T), plane.origin, plane.level)

    def _keep(self, training: Training, penalty: Penalty, found: Solution) -> None:
        self._set_plane(training.for_user(found.plane))
        self.objective_, self.gap_ = float(found.value * training.weight), float(found.gap)
        self.converged_ = bool(found.converged)
        self.inference_ = infer(training, penalty, found, self.class_weight is not None)
        if found.separable:
            warn(
                f"The classes are separable {found.separable}, so without a penalty there is no "
                "finite optimum: some coefficients grow without limit, and their size means "
                "nothing. Use a finite C, such as C=1."
            )
        elif found.blurred:
            warn(BLURRED)
        elif not found.converged:
            warn(f"The fit did not converge: {shortfall(found, self.max_iter)}")

    @property
    def solver_(self) -> str:
        """There is one solver, whichever was asked for."""
        require_fitted(self)
        return "quasi-newton"

    def summary(self, level: float = 0.95) -> Summary:
        """The coefficients and odds ratios; without a penalty, their tests and intervals too."""
        require_fitted(self)
        return summarise(self, level)


def as_C(alpha: Any) -> float:
    alpha = check_number("alpha", alpha)
    return 1 / alpha if alpha else np.inf


def is_usual(value: Any, usual: int) -> bool:
    """Was it left alone, here or in a scikit-learn estimator whose parameters were copied?"""
    return isinstance(value, Real | str) and value in (usual, "deprecated")


def shortfall(found: Solution | Minimum, max_iter: int) -> str:
    if found.steps >= max_iter:
        return f"after {found.steps} steps it is not shown to be within tol. Raise max_iter."
    return (
        f"rounding stopped it up to {found.gap:.1g} of the objective short of the optimum. "
        "Raise tol, lower C, or drop columns that are almost copies of others."
    )
