"""The problem from its columns, for data whose Gram matrix would be too large."""

from functools import cache, reduce

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.blocks import Block
from keenfit.compute.exact.extended import Extended
from keenfit.compute.exact.moments import Moments
from keenfit.compute.threads import ordered_map
from keenfit.evaluate.inputs import warn
from keenfit.models.linear.least_squares.normal_equations import MOST_COLUMNS
from keenfit.models.linear.penalised.column_descent import conjugate_gradients
from keenfit.models.linear.penalised.columns import Columns, Statistics, statistics
from keenfit.models.linear.penalised.optimality import Limits, Path
from keenfit.models.linear.penalised.scaling import Scaling, Setting
from keenfit.models.linear.penalised.systems import System, solutions_of
from keenfit.models.linear.penalised.working_sets import working_set_path

_FEW_ROWS = 1000  # of a sparse X: beyond this, iterating is quicker than factorising


class NotFinite(Exception):
    """X holds a NaN or an infinity, or a value whose square is one."""


class Wide:
    """X is float64, dense or CSC. A fold is the same X, with no weight on the rows held out."""

    def __init__(self, data: Block, setting: Setting) -> None:
        X, Y, weights = self.data = data
        self.setting, (n, p) = setting, X.shape
        self._dual: System | None = None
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

    def rows(self) -> Block:
        return self.data

    def slopes(self, coefs: np.ndarray) -> np.ndarray:
        return self.Z.against(self.targets - self.Z.times(coefs) if coefs.any() else self.targets)

    def path(self, output: int, levels: np.ndarray, limits: Limits) -> Path:
        return working_set_path(self.Z, self.targets[output], self.scaling.factors, levels, limits)

    @property
    def _evenly_penalised(self) -> Columns:
        return self.Z._replace(scales=self.Z.scales / self.scaling.factors)

    def dual(self) -> System:
        """(K + c r r' + l2 I) a = t, where K = E E' for the columns E = Z / f.

        Then v = E'a / f. Centring leaves K singular along the roots r of the rows' shares, and
        c r r' fills that gap without changing a, since t has no part along r.
        """
        if self._dual is not None:
            return self._dual
        E, roots = self._evenly_penalised, self.Z.roots
        kernel = E.kernel()
        filler = kernel.trace() / len(kernel) if self.setting.fit_intercept else 0.0

        @cache
        def exact() -> Extended:
            def square(span: slice) -> Extended:
                block = E.take(span).formed().T
                moments = Moments.of(block, block[:, :0])
                return moments.about_zero() / np.outer(moments.scale, moments.scale)

            start = Extended.of(roots[:, None]) * roots * filler
            total = reduce(Extended.__add__, ordered_map(square, E.blocks(), E.n_jobs), start)
            corner = np.zeros((len(self.targets),) * 2)
            return Extended(np.block([[total.pairs, self.targets.T], [self.targets, corner]]))

        kernel += filler * np.outer(roots, roots)
        self._dual = System(kernel, self.targets, np.ones(len(kernel)), exact)
        return self._dual

    def ridge(self, l2s: np.ndarray) -> np.ndarray:
        n, p = self.data.X.shape
        if self._dual is None and n > (_FEW_ROWS if issparse(self.data.X) else MOST_COLUMNS):
            return np.array([self._iterated(l2) for l2 in l2s])
        system, E = self.dual(), self._evenly_penalised
        if len(l2s) > 1 and system.cholesky(l2s.min()):
            coefs = E.against(solutions_of(system.spectra(l2s)).reshape(-1, n))
        else:
            coefs = np.vstack([_against(E, system.solve(l2)) for l2 in l2s])
        return coefs.reshape(len(l2s), -1, p) / self.scaling.factors

    def _iterated(self, l2: float) -> list[np.ndarray]:
        penalties, steps = l2 * self.scaling.factors**2, 20_000
        sides = self.Z.against(self.targets)
        found = [conjugate_gradients(self.Z, penalties, side, 1e-12, steps) for side in sides]
        if not all(converged for _, converged in found):
            warn(f"Ridge did not converge in {steps:,} steps. Raise alpha.")
        return [coefs for coefs, _ in found]


def _against(E: Columns, duals: np.ndarray | Extended) -> np.ndarray:
    """E'a, to as many digits as a has: a large column is all but orthogonal to it."""
    if not isinstance(duals, Extended):
        return E.against(duals)
    parts = ordered_map(lambda span: (duals @ E.take(span).formed()).rounded, E.blocks(), E.n_jobs)
    return np.hstack(list(parts))
