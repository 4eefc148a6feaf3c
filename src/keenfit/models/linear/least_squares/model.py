"""What both least-squares estimators offer once fitted: `summary` and `predict_interval`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
lazy from scipy.special import fdtrc

from keenfit.compute.exact.extended import Extended
from keenfit.compute.exact.moments import Moments
from keenfit.compute.parameters import check_option
from keenfit.compute.threads import serial_blas, spans
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_weights
from keenfit.models.base import require_fitted
from keenfit.models.inputs import as_matrix
from keenfit.models.linear.equation import chosen_names, target_names
from keenfit.models.linear.least_squares.inference import ROBUST, Uncertainty
from keenfit.models.linear.least_squares.normal_equations import NormalEquations
from keenfit.models.linear.least_squares.updates import Updatable
from keenfit.models.linear.summary import Summary, critical_value, wald_columns
from keenfit.models.row_wise import row_wise
from keenfit.models.targets import as_targets


class LeastSquares(Updatable, ABC):
    coef_: np.ndarray
    intercept_: Any
    n_jobs: int | None
    normal_equations_: NormalEquations | None

    @abstractmethod
    def _values(self, X: Any) -> np.ndarray:
        """The predictions for checked rows."""

    @abstractmethod
    def _design(self, X: Any) -> np.ndarray:
        """The columns of the normal equations, for a few checked rows."""

    @abstractmethod
    def _reported(self) -> Extended:
        """`[intercept_, *coef_]` as linear functions of the same for those columns, one a row."""

    @abstractmethod
    def _terms(self, names: list[str]) -> list[str]:
        """A name for each of `coef_`, given one for each column of X."""

    @abstractmethod
    def _dependence(self, uncertainty: Uncertainty, terms: list[str]) -> list[str]:
        """Sentences about the terms that others determine."""

    def _obstacle(self) -> str | None:
        """Why this fit has no standard errors, if it has none."""
        return None

    def summary(
        self,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        robust: bool | str = False,
        level: float = 0.95,
        names: Sequence[str] | None = None,
    ) -> Summary:
        """Each coefficient with its standard error, t, p-value and confidence interval.

        `robust` errors ("HC0" to "HC3", or True for the last) allow the noise to differ from row
        to row. They need the training rows again; the ordinary ones do not.
        """
        require_fitted(self)
        kind = "HC3" if robust is True else robust or None
        check_option("robust", kind, (None, *ROBUST))
        terms = self._terms(chosen_names(self, names))
        coef = np.column_stack([np.atleast_1d(self.intercept_), np.atleast_2d(self.coef_)])
        labels = {"term": ["intercept", *terms] * len(coef)}
        if len(coef) > 1:
            outputs = np.repeat(target_names(self, None, len(coef)), coef.shape[1])
            labels = {"output": outputs.tolist(), **labels}
        if obstacle := self._obstacle():
            return Summary("Least squares", labels | {"coef": coef.ravel()}, notes=[obstacle])

        uncertainty = self._uncertainty()
        with serial_blas():
            functions = uncertainty.of_functions(self._reported())
            if kind is None:
                errors = np.outer(uncertainty.sigma, np.hypot.reduce(functions, axis=1))
            else:
                covariance = self._robust(uncertainty, kind, X, y, sample_weight)
                errors = np.sqrt(np.abs(((functions @ covariance) * functions).sum(axis=2)))
        shown = np.tile(np.arange(coef.shape[1]) >= (not uncertainty.centred), len(coef))
        freedom = uncertainty.freedom or np.nan
        columns = wald_columns(coef.ravel()[shown], errors.ravel()[shown], level, freedom)
        texts = {key: np.array(text, object)[shown].tolist() for key, text in labels.items()}
        title = f"Least squares, with {100 * level:g}% intervals"
        title += f" and robust ({kind}) errors" if kind else ""
        statistics = _statistics(uncertainty, with_f=kind is None)
        return Summary(title, texts | columns, statistics, self._notes(uncertainty, terms))

    @row_wise
    def predict_interval(self, X: Any, level: float = 0.95, *, mean: bool = False) -> np.ndarray:
        """Lower and upper bounds for a new row's target: shape (n, 2), or (n, outputs, 2).

        With `mean`, they are the narrower bounds for the fitted function itself.
        """
        X = self._checked(X)
        uncertainty = self._uncertainty()
        if uncertainty.freedom == 0:
            raise InputError(_NO_FREEDOM)
        variance = np.empty(X.shape[0])
        with serial_blas():
            for span, design in self._designs(X):
                variance[span] = np.square(uncertainty.of_rows(design)).sum(axis=1) + (not mean)
        values = self._values(X)
        margin = critical_value(level, uncertainty.freedom) * uncertainty.sigma
        margins = np.outer(np.sqrt(variance), margin).reshape(values.shape)
        return np.stack([values - margins, values + margins], axis=-1)

    def _kept_moments(self) -> Moments | None:
        return None if self.normal_equations_ is None else self.normal_equations_.moments

    def _checked(self, X: Any) -> Any:
        return as_matrix(self, X)

    def _uncertainty(self) -> Uncertainty:
        if (obstacle := self._obstacle()) or self.normal_equations_ is None:
            raise InputError(obstacle)
        return Uncertainty(self.normal_equations_, self.n_jobs)

    def _designs(self, X: Any) -> Iterator[tuple[slice, np.ndarray]]:
        for span in spans(X.shape[0], max(2**17 // (self.coef_.size + 1), 64)):
            yield span, self._design(X[span])

    def _robust(self, fit: Uncertainty, kind: str, X: Any, y: Any, weights: Any) -> np.ndarray:
        if X is None or y is None:
            raise InputError("Robust errors need the training rows: summary(X, y, robust=True).")
        if isinstance(fit.rows, float):
            raise InputError("There are no robust errors after forgetting. Use the ordinary ones.")
        X = self._checked(X)
        rows = X.shape[0]
        y, weights = as_targets(y, rows).reshape(rows, -1), as_weights(weights, rows)
        weights = np.ones(rows) if weights is None else weights
        values = self._values(X).reshape(rows, -1)
        if np.count_nonzero(weights) != fit.rows or values.shape != y.shape:
            raise InputError(_OTHER_ROWS)
        residuals = y - values
        gap = np.abs(np.sqrt(weights @ np.square(residuals)) - fit.residual_length)
        if (gap > 1e-6 * fit.residual_length + 1e-9 * np.sqrt(weights @ np.square(y))).any():
            raise InputError(_OTHER_ROWS)
        return np.asarray(
            sum(
                fit.robust_covariance(design, residuals[span], weights[span], kind)
                for span, design in self._designs(X)
            )
        )

    def _notes(self, uncertainty: Uncertainty, terms: list[str]) -> list[str]:
        notes = self._dependence(uncertainty, terms) if len(uncertainty.aside) else []
        if uncertainty.freedom == 0:
            notes.append(_NO_FREEDOM)
        if isinstance(uncertainty.rows, float):
            notes.append(
                "Earlier rows were partly forgotten, and each counts as that much of a row. The "
                "errors allow for drift: without any, they are wider than they need be."
            )
        if not uncertainty.centred:
            notes.append("With no intercept, r2 compares the fit with 0, not with the mean.")
        return notes


_NO_FREEDOM = (
    "There are no more rows than coefficients, so the noise cannot be measured. "
    "Add rows, or fit fewer terms."
)
_OTHER_ROWS = "These are not the rows and weights that were fitted. Robust errors need those."


def _statistics(fit: Uncertainty, with_f: bool) -> dict[str, Any]:
    freedom = fit.freedom or np.nan
    by_output = {
        "residual_std": fit.sigma,
        "r2": 1 - fit.unexplained,
        "adjusted_r2": 1 - fit.unexplained * (fit.rows - fit.centred) / freedom,
    }
    if with_f:
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = (1 / fit.unexplained - 1) * freedom / (fit.rank or np.nan)
        by_output |= {"f": ratio, "f_p_value": fdtrc(fit.rank, freedom, ratio)}
    single = {name: v.item() if len(v) == 1 else v for name, v in by_output.items()}
    return {"rows": fit.rows, "degrees_of_freedom": fit.freedom, **single}
