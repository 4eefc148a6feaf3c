"""Polynomials by least squares."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin

from keenfit.compute.blocks import ArrayBlocks
from keenfit.compute.exact.extended import Extended
from keenfit.compute.exact.moments import PEAK, Moments, block_rows
from keenfit.errors import InputError
from keenfit.evaluate.folds import fold_count, make_folds
from keenfit.evaluate.inputs import warn
from keenfit.evaluate.regression import safe_unit
from keenfit.models.base import Regressor, afresh, require_fitted
from keenfit.models.inputs import (
    as_matrix,
    as_targets,
    as_weights,
    input_names,
    note_target_name,
    require_finite,
)
from keenfit.models.lazy import lazy
from keenfit.models.linear.equation import chosen_names, target_names
from keenfit.models.linear.least_squares.inference import Uncertainty
from keenfit.models.linear.least_squares.model import LeastSquares
from keenfit.models.linear.least_squares.normal_equations import (
    MOST_COLUMNS,
    NormalEquations,
    rounding_of,
)
from keenfit.models.linear.least_squares.passes import blocks_of, moments_by_fold
from keenfit.models.linear.monomials.basis import Monomials, count_terms
from keenfit.models.linear.monomials.degree import (
    degrees_to_try,
    mean_squared_errors,
    nested_fits,
    simplest_of_the_best,
)
from keenfit.models.linear.monomials.expansion import evaluate, expand, moments_of_monomials
from keenfit.models.linear.monomials.extent import Extent
from keenfit.models.linear.monomials.wording import term_names, write_polynomial
from keenfit.models.parameters import check_flag, check_whole

if TYPE_CHECKING:
    from keenfit.evaluate.curves import ValidationCurve

MOST_DEGREE = 100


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
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """`groups` keeps related rows in one fold when the degree is "auto"."""
        X = as_matrix(self, X, fitting=True, finite=False)
        targets, weights = as_targets(y, len(X)), as_weights(sample_weight, len(X))
        note_target_name(self, y)
        blocks = blocks_of(X, targets, weights, self.n_jobs)
        extent = blocks.map_merge(Extent.of, block_rows(2 * X.shape[1]))
        if not np.isfinite(extent.total).all():
            require_finite(self, X)
            raise InputError("X or the sample weights are too large to sum. Use larger units.")
        basis = Monomials.over(extent, 1, check_flag("fit_intercept", self.fit_intercept))
        if self.degree == "auto":
            self.degree_ = self._choose_degree(blocks, basis, groups)
        else:
            self.degree_ = _checked_degree("degree, unless 'auto',", self.degree, 0, X.shape[1])
        self.basis_ = basis = replace(basis, degree=self.degree_)
        moments = moments_of_monomials(basis, blocks, self.n_jobs)
        self.normal_equations_ = _equations(basis, moments, X.dtype)
        self._solve(flat=targets.ndim == 1)
        self._check_resolution(X, weights)
        return self

    def _solve(self, flat: bool) -> None:
        equations = self.normal_equations_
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

    def _check_resolution(self, X: np.ndarray, weights: np.ndarray | None) -> None:
        """Too few distinct values explain a missing term. Anything else is a loss of precision."""
        if self.dependent_columns_ and X.shape[1] == 1:
            values = np.unique(X if weights is None else X[weights > 0])
            possible = len(values) - 1 if self.fit_intercept else np.count_nonzero(values)
            if self.rank_ < possible:
                warn(
                    f"On these values, {self.dependent_columns_[0]} cannot be told from lower "
                    "powers even in 31 digits, and was left out. Lower the degree."
                )

    def _choose_degree(self, blocks: ArrayBlocks, basis: Monomials, groups: Any) -> int:
        X, Y, _ = blocks.whole
        if len(X) < 2:
            raise InputError("degree='auto' needs two rows or more, but X has 1 sample.")
        cv = fold_count(len(X), groups) if self.cv is None else self.cv
        folds = make_folds(cv, X, None, groups, shuffle=True)
        inputs, rows = X.shape[1], min(len(train) for train, _ in folds)
        degrees = degrees_to_try(inputs, rows, _checked_degree("max_degree", self.max_degree, 1, 1))
        basis = replace(basis, degree=_checked_degree("degree", degrees[-1], 1, inputs))
        counts = [count_terms(inputs, degree) for degree in degrees]
        summarise = partial(moments_of_monomials, basis, n_jobs=self.n_jobs)
        errors, unit = [], safe_unit(Y)
        for sides in moments_by_fold(blocks, folds, summarise):
            if all(side.rows for side in sides):
                fits = nested_fits(_equations(basis, sides[0], X.dtype), counts, self.n_jobs)
                errors.append([mean_squared_errors(fits, side, unit) for side in sides])
        if not errors:
            raise InputError("degree='auto' needs rows with weight on both sides of some fold.")
        self.degrees_ = np.array(degrees)
        train, validation = both = np.transpose(errors, (1, 2, 0))
        with np.errstate(over="ignore"):
            self.train_errors_, self.validation_errors_ = both * unit * unit
        rounding = 4 * rounding_of(np.dtype(float)) * max(Y.max(), -Y.min()) / unit
        floor = np.square(rounding) + 1e-20 * train[0].mean()
        return degrees[simplest_of_the_best(validation, floor)]

    @property
    def cv_curve_(self) -> "ValidationCurve":
        """Each degree's mean squared errors, as a result that prints, plots and gives a frame."""
        from keenfit.evaluate.curves import ValidationCurve

        if not hasattr(self, "degrees_"):
            raise AttributeError("Only a model fitted with degree='auto' has a cv_curve_.")
        errors = self.train_errors_, self.validation_errors_
        return ValidationCurve("mse", False, *errors, "degree", self.degrees_.tolist())

    @property
    def powers_(self) -> np.ndarray:
        """Shape (terms, inputs): the exponent of each input in each term of `coef_`."""
        require_fitted(self)
        return self.basis_.terms.powers[1:].astype(np.int64)

    @lazy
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


def _checked_degree(name: str, value: Any, least: int, inputs: int) -> int:
    degree = check_whole(name, value, least)
    if degree > MOST_DEGREE or count_terms(inputs, degree) > MOST_COLUMNS:
        raise InputError(
            f"Degree {degree} in {inputs} variable(s) is past the limit of degree {MOST_DEGREE} "
            f"and {MOST_COLUMNS:,} terms. Lower the degree, or use fewer columns."
        )
    return degree


def _equations(basis: Monomials, moments: Moments, dtype: np.dtype) -> NormalEquations:
    terms = len(basis.terms.parents) - 1
    return NormalEquations.of(moments, terms, basis.intercept, basis.rounding(rounding_of(dtype)))
