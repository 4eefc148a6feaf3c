"""The problem from its columns, for data whose Gram matrix would be too large."""

from functools import cached_property

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.rows.blocks import Block
from keenfit.errors import warn
from keenfit.models.linear.least_squares.normal_equations import MOST_COLUMNS
from keenfit.models.linear.penalised.columns import Columns, Statistics, statistics
from keenfit.models.linear.penalised.conjugate_gradients import conjugate_gradients
from keenfit.models.linear.penalised.dual import Dual
from keenfit.models.linear.penalised.optimality import Limits, Path
from keenfit.models.linear.penalised.scaling import Scaling, Setting
from keenfit.models.linear.penalised.working_sets import needs_few_columns, working_set_path
from keenfit.models.linear.regression import LinearRegression

_RANGE = 1e8
_OUTLYING = 8.0  # times the usual column's length
_FEW_ROWS = 1000  # of a sparse X: beyond this, iterating is quicker than factorising


class NotFinite(Exception):
    """X holds a NaN or an infinity, or a value whose square is one."""


class Wide:
    """X is float64, dense or sparse. A fold is the same X, with no weight on the rows held out."""

    def __init__(self, data: Block, setting: Setting) -> None:
        X, Y, weights = self.data = data
        self.setting, (n, p) = setting, X.shape
        self._dual: Dual | None = None
        self.count = n if weights is None else int(np.count_nonzero(weights))
        weight = n if weights is None else weights.sum()
        shares = np.full(n, 1 / n) if weights is None else weights / weight
        both = statistics(X, shares, setting.n_jobs), statistics(Y, shares, 1)
        means, remainder, deviations = map(np.concatenate, zip(*both, strict=True))
        if not np.isfinite(deviations).all():
            raise NotFinite
        self.scaling = scaling = Scaling.of(weight, means, remainder, deviations, p, setting)
        varies = (deviations != 0) | (means != scaling.centre)
        centre = Statistics(scaling.centre[:p], scaling.remainder[:p], deviations[:p])
        self.Z = Columns.of(X, shares, centre, varies[:p] / scaling.x_lengths, setting.n_jobs)
        centred = (Y - scaling.centre[p:] - scaling.remainder[p:]) / scaling.y_lengths
        self.targets = np.ascontiguousarray(centred.T * self.Z.roots)

    def unpenalised(self) -> np.ndarray:
        model = LinearRegression(fit_intercept=self.setting.fit_intercept)
        return model.set_params(n_jobs=self.setting.n_jobs).fit(*self.data).coef_

    def slopes(self, coefs: np.ndarray) -> np.ndarray:
        return self.Z.against(self.targets - self.Z.times(coefs)) if coefs.any() else self._sides

    @cached_property
    def _sides(self) -> np.ndarray:
        return self.Z.against(self.targets)

    def needs_few_columns(self, level: np.ndarray) -> bool:
        """Whether the first output seems to, at these penalties (l1, l2)."""
        return needs_few_columns(
            self.Z, self.targets[0], self._sides[0], self.scaling.factors, level
        )

    def path(self, output: int, levels: np.ndarray, limits: Limits) -> Path:
        problem = self.targets[output], self._sides[output], self.scaling.factors
        self.Z = self.Z.by_columns()
        return working_set_path(self.Z, *problem, levels, limits)

    def dual(self, l2s: np.ndarray) -> Dual:
        """The dual for these penalties. It is kept, as it seldom depends on them."""
        self.Z, factors, n = self.Z.by_columns(), self.scaling.factors, len(self.Z.roots)
        sizes = np.sort((self.Z.scales != 0) / factors)[::-1]
        # Beside both the penalty and the n-th column, a far larger one is as good as free. Holding
        # its size down changes no digit of the fit, and keeps it from drowning the others.
        usual = max(sizes[n - 1] if n <= len(sizes) else 0.0, np.sqrt(l2s.max()))
        factors = np.maximum(factors, 1 / (_RANGE * usual)) if usual else factors
        if self._dual is None or not np.array_equal(self._dual.factors, factors):
            self._dual = Dual.of(self.Z, self.targets, factors, self.setting.fit_intercept)
        return self._dual

    def ridge(self, l2s: np.ndarray) -> np.ndarray:
        n = len(self.Z.roots)
        if self._dual is None and n > (_FEW_ROWS if issparse(self.data.X) else MOST_COLUMNS):
            return np.array([self._iterated(l2) for l2 in l2s])
        return self.dual(l2s).coefs(l2s)

    def _iterated(self, l2: float) -> list[np.ndarray]:
        penalties, steps = l2 * self.scaling.factors**2, 20_000
        Z = self.Z._replace(X=self.Z.X.tocsr()) if issparse(self.Z.X) else self.Z
        sides, sizes = self._sides, None
        if len(penalties) > len(Z.roots) and l2:
            # In the units that share one penalty, the steps stay in the span of the few rows.
            # Scaling would lead them out of it, so only columns far above the usual are scaled.
            squares = self.scaling.factors**2
            sizes = np.maximum(squares / np.median(squares), _OUTLYING**-2)
        found = [conjugate_gradients(Z, penalties, side, 1e-12, steps, sizes) for side in sides]
        if not all(converged for _, converged in found):
            warn(f"Ridge did not converge in {steps:,} steps. Raise alpha.")
        return [coefs for coefs, _ in found]
