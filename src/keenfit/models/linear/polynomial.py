"""Polynomials by least squares."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin

from keenfit.compute.exact.extended import Extended
from keenfit.compute.exact.moments import PEAK, Moments
from keenfit.compute.parameters import check_flag, check_whole
from keenfit.compute.threads import same_workers
from keenfit.errors import InputError, warn
from keenfit.evaluate.inputs import require_weight
from keenfit.evaluate.splitting.folds import fold_count
from keenfit.models.base import Regressor, afresh, require_fitted
from keenfit.models.inputs import as_matrix, input_names
from keenfit.models.linear.equation import chosen_names, target_names
from keenfit.models.linear.least_squares.inference import Uncertainty
from keenfit.models.linear.least_squares.model import LeastSquares
from keenfit.models.linear.least_squares.normal_equations import NormalEquations
from keenfit.models.linear.least_squares.rows import Rows, training_rows
from keenfit.models.linear.least_squares.updates import joined, require_enough_weight
from keenfit.models.linear.monomials.basis import Monomials, count_terms
from keenfit.models.linear.monomials.degree import (
    Contest,
    checked_degree,
    compare_degrees,
    equations_of,
    nested_fits,
)
from keenfit.models.linear.monomials.expansion import (
    LONE_ROWS,
    evaluate,
    expand,
    moments_of_monomials,
)
from keenfit.models.linear.monomials.extent import Distinct, Extent
from keenfit.models.linear.monomials.wording import term_names, write_polynomial
from keenfit.models.row_wise import row_wise
lazy from keenfit.evaluate.validation.curves import ValidationCurve


class PolynomialRegression(MultiOutputMixin, LeastSquares, Regressor):
    """The polynomial of this `degree`, in one or several variables, with the least squared error.

    `intercept_` and `coef_` are in the user's own units, and `powers_` gives each term's exponents.
    Terms that the data cannot tell from lower ones are left out, and named in `dependent_columns_`.

    `degree="auto"` tries 1 to `max_degree` on the folds of `cv` (five shuffled ones by default),
    and takes the lowest whose error is within a standard error of the best: see `degree_`,
    `train_errors_`, `validation_errors_` and `cv_curve_`.

    >>> years = np.arange(2000, 2021)[:, None]
    >>> model = PolynomialRegression("auto").fit(years, (years[:, 0] - 2010) ** 2)
    >>> model.equation("year", "cost")
    'cost = 4040100 - 4020*year + year^2'
    """

    normal_equations_: NormalEquations

    def __init__(
        self,
        degree: int | str = 2,
        *,
        fit_intercept: bool = True,
        max_degree: int = 10,
        cv: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.degree = degree
        self.fit_intercept = fit_intercept
        self.max_degree = max_degree
        self.cv = cv
        self.n_jobs = n_jobs

    @afresh
    @same_workers()
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """`groups` keeps related rows in one fold when the degree is "auto"."""
        intercept = check_flag("fit_intercept", self.fit_intercept)
        rows = training_rows(self, X, y, sample_weight, sparse=False)
        self.extent_ = self._extent(rows)
        require_weight(self.extent_.weight)
        basis, moments = Monomials.over(self.extent_, 1, intercept), None
        if self.degree == "auto":
            contest = self._compare_degrees(rows, basis, groups)
            self.degree_, self.degrees_ = contest.winner, np.array(contest.degrees)
            (self.train_errors_, self.validation_errors_), moments = contest.errors, contest.moments
        else:
            self.degree_ = checked_degree("degree, unless 'auto',", self.degree, 0, rows.n_columns)
        self.basis_ = replace(basis, degree=self.degree_)
        self._solve(moments or moments_of_monomials(self.basis_, rows), rows.flat)
        self._check_resolution(rows)
        return self

    def _start(self, X: Any, y: Any, sample_weight: Any) -> None:
        self.fit(X, y, sample_weight)

    def _update(
        self, earlier: Moments, X: Any, y: Any, sample_weight: Any, forgetting: float
    ) -> None:
        """The terms follow the rows' centre, so that the first few rows do not settle it."""
        old = self.basis_
        if self.degree not in ("auto", old.degree) or self.fit_intercept != old.intercept:
            raise InputError("partial_fit cannot change degree or fit_intercept. Call fit.")
        rows = training_rows(self, X, y, sample_weight, fitting=False, sparse=False)
        self.extent_ = self.extent_.faded(forgetting).merge(self._extent(rows))
        self.basis_ = new = Monomials.over(self.extent_, old.degree, old.intercept)
        if ((new.centre != old.centre) | (new.scale != old.scale)).any():
            earlier = earlier.combined(new.in_terms_of(old))
        moments = joined(self, earlier, moments_of_monomials(new, rows), rows)
        self._solve(moments, self.coef_.ndim == 1)

    def _extent(self, rows: Rows) -> Extent:
        extent = rows.map_merge(Extent.of, max(LONE_ROWS // rows.n_columns, 8192))
        if not np.isfinite(extent.total).all():
            rows.name_not_finite(self)
            raise InputError("X or the sample weights are too large to sum. Use larger units.")
        return extent

    def _solve(self, moments: Moments, flat: bool) -> None:
        require_enough_weight(moments)
        equations = equations_of(self.basis_, moments, self.extent_.rounding)
        self.normal_equations_ = equations
        elimination = equations.eliminate(self.n_jobs)
        self.basis_coef_ = equations.unscaled(elimination.express(equations.targets))
        coef = (self.basis_coef_ @ self.basis_.conversion()).rounded
        if not np.isfinite(coef).all():
            raise InputError("The coefficients are too large for float64. Change X's or y's units.")
        coef = coef[0] if flat else coef
        self.intercept_, self.coef_ = coef[..., 0][()], coef[..., 1:]
        self.rank_, self.dependent_columns_ = int(elimination.kept.sum()), []
        if not elimination.kept.all():
            terms = self._terms(input_names(self))
            self.dependent_columns_ = [terms[j] for j in np.flatnonzero(~elimination.kept)]

    def _check_resolution(self, rows: Rows) -> None:
        """Too few distinct values explain a missing term. Anything else is a loss of precision."""
        if self.dependent_columns_ and rows.n_columns == 1:
            values = rows.map_merge(partial(Distinct.of, self.degree_ + 2), LONE_ROWS).values
            possible = len(values) - 1 if self.fit_intercept else np.count_nonzero(values)
            if self.rank_ < possible:
                warn(
                    f"On these values, {self.dependent_columns_[0]} cannot be told from lower "
                    "powers even in 31 digits, and was left out. Lower the degree."
                )

    def _compare_degrees(self, rows: Rows, basis: Monomials, groups: Any) -> Contest:
        if rows.count < 2:
            raise InputError("degree='auto' needs two rows or more, but X has 1 sample.")
        cv = fold_count(rows.count, groups) if self.cv is None else self.cv
        basis = replace(basis, degree=checked_degree("max_degree", self.max_degree, 1, 1))
        folds = rows.folds(cv, groups, shuffle=True)
        return compare_degrees(rows, folds, basis, self.extent_.rounding)

    @property
    def cv_curve_(self) -> ValidationCurve:
        """Each degree's mean squared errors, as a result that prints, plots and gives a frame."""
        if not hasattr(self, "degrees_"):
            raise AttributeError("Only a model fitted with degree='auto' has a cv_curve_.")
        errors = self.train_errors_, self.validation_errors_
        return ValidationCurve("mse", False, *errors, "degree", self.degrees_.tolist())

    @property
    def powers_(self) -> np.ndarray:
        """Shape (terms, inputs): the exponent of each input in each term of `coef_`."""
        require_fitted(self)
        return self.basis_.terms.powers[1:].astype(np.int64)

    @row_wise
    def predict(self, X: Any) -> np.ndarray:
        return self._values(as_matrix(self, X))

    def covering_value(self, param_name: str, values: Sequence[Any]) -> int | None:
        """The degree whose fit holds the fits of all these degrees."""
        whole = all(isinstance(value, Integral) and int(value) >= 0 for value in values)
        return max(values) if param_name == "degree" and whole else None

    def predict_along(
        self, X: Any, param_name: str, values: Sequence[Any], method: str = "predict"
    ) -> Iterator[np.ndarray]:
        """The predictions that each of these lower degrees would give."""
        X = as_matrix(self, X)
        counts = [count_terms(X.shape[1], degree) for degree in values]
        fits = nested_fits(self.normal_equations_, counts, self.n_jobs)
        for number, (degree, count) in enumerate(zip(values, counts, strict=True)):
            basis = replace(self.basis_, degree=int(degree))
            yield self._shaped(evaluate(basis, fits[number, :, : count + 1], X, self.n_jobs))

    def equation(
        self,
        names: Sequence[str] | str | None = None,
        target: Sequence[str] | str | None = None,
        digits: int = 6,
    ) -> str:
        """The fit in the columns' names, a line for each output.

        Where large terms cancel it has more than `digits` digits or, past all reason, it is written
        about a centre, as in `(year - 2010)^4`.
        """
        require_fitted(self)
        names, digits = chosen_names(self, names), check_whole("digits", digits, 1)
        rows = np.column_stack([np.atleast_1d(self.intercept_), np.atleast_2d(self.coef_)])
        sizes = self.normal_equations_.moments.columns[PEAK, -len(rows) :]
        fits = zip(rows, self.basis_coef_.rounded, sizes, strict=True)
        return "\n".join(
            f"{name} = {write_polynomial(self.basis_, *fit, names, digits)}"
            for name, fit in zip(target_names(self, target, len(rows)), fits, strict=True)
        )

    def _shaped(self, values: np.ndarray) -> np.ndarray:
        if not np.isfinite(values).all():
            row = np.isfinite(values).all(axis=1).argmin()
            raise InputError(f"Row {row} of X is so far out that the polynomial overflows there.")
        return values[:, 0] if self.coef_.ndim == 1 else values

    def _values(self, X: Any) -> np.ndarray:
        return self._shaped(evaluate(self.basis_, self.basis_coef_, X, self.n_jobs))

    def _design(self, X: Any) -> np.ndarray:
        return expand(self.basis_, X)[0]

    def _reported(self) -> Extended:
        return self.basis_.conversion().T

    def _terms(self, names: list[str]) -> list[str]:
        return term_names(self.basis_, names)[1:]

    def _dependence(self, uncertainty: Uncertainty, terms: list[str]) -> list[str]:
        left_out = ", ".join(terms[j] for j in uncertainty.aside)
        return [
            f"These rows cannot tell some terms from lower ones, which leaves out {left_out}. "
            "Lower the degree, or drop a column, to get the missing standard errors."
        ]
