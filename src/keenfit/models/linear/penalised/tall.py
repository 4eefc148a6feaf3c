"""The problem from the moments of its rows, for data with more rows than columns."""

from dataclasses import replace

import numpy as np

from keenfit.compute.exact.extended import Extended
from keenfit.compute.exact.moments import BASE, Moments
from keenfit.compute.rows.blocks import ArrayBlocks, Block
from keenfit.models.linear.least_squares.normal_equations import NormalEquations
from keenfit.models.linear.least_squares.passes import moments_of
from keenfit.models.linear.penalised.gram_descent import gram_path
from keenfit.models.linear.penalised.optimality import Limits, Path
from keenfit.models.linear.penalised.scaling import Scaling, Setting
from keenfit.models.linear.penalised.systems import Spectrum, System, solutions_of


class Tall:
    """If the moments may have been rounded, give the `blocks` to sum again where that matters."""

    def __init__(
        self, moments: Moments, p: int, setting: Setting, blocks: ArrayBlocks | None = None
    ) -> None:
        self.moments, self.setting, self.count, self._blocks = (
            moments,
            setting,
            moments.rows,
            blocks,
        )
        self._spectra: dict[bytes, list[Spectrum]] = {}
        weight, scale = moments.weight.real, moments.scale
        origin, offset = moments.columns[BASE] / scale, moments.offset.rounded / scale
        squares = np.maximum(moments.scatter.pairs.diagonal().real, 0)
        means, deviations = origin + offset, np.sqrt(squares / weight) / scale
        self.scaling = Scaling.of(weight, means, (origin - means) + offset, deviations, p, setting)
        products = self.products(moments)
        self.gram, self.correlations = products[:p, :p].copy(), products[p:, :p].copy()

    def products(self, moments: Moments) -> np.ndarray:
        """The mean products of the columns `[Z, t]`, over the rows that `moments` sums."""
        scaling, scale = self.scaling, moments.scale
        unit = 1 / (scaling.lengths * scale)
        away = moments.columns[BASE] - scaling.centre * scale
        away = (away + moments.offset.rounded - scaling.remainder * scale) * unit
        products = moments.scatter.pairs.real * unit
        products *= (unit / moments.weight.real)[:, None]
        products += away[:, None] * away
        return products

    def slopes(self, coefs: np.ndarray) -> np.ndarray:
        return self.correlations - coefs @ self.gram

    def path(self, output: int, levels: np.ndarray, limits: Limits) -> Path:
        factors, start = self.scaling.factors, np.zeros(len(self.gram))
        return gram_path(self.gram, self.correlations[output], factors, levels, start, limits)

    @property
    def system(self) -> System:
        return System(
            self.gram, self.correlations, self.scaling.factors, self._exact, self._spectra
        )

    def ridge(self, l2s: np.ndarray) -> np.ndarray:
        if len(l2s) == 1:
            solution = self.system.solve(l2s[0])
            return (solution.rounded if isinstance(solution, Extended) else solution)[None]
        return solutions_of(self.system.spectra(l2s))

    def unpenalised(self) -> np.ndarray:
        """Least squares sees columns that are dependent but for rounding, and takes a short fit."""
        inputs, (intercept, _, n_jobs) = len(self.gram), self.setting
        return NormalEquations.of(self._exact_moments(), inputs, intercept).solve(n_jobs).line.coef

    def without(self, row: Block) -> Tall:
        """The problem with one row taken out: merged in again with the opposite weight."""
        single = Moments.of(*row)
        rest = self._exact_moments().merge(replace(single, rows=-1, weight=-single.weight))
        return Tall(rest, len(self.gram), self.setting)

    def _exact_moments(self) -> Moments:
        if (blocks := self._blocks) is not None:
            self.moments, self._blocks = moments_of(blocks), None
        return self.moments

    def _exact(self) -> Extended:
        moments = self._exact_moments()
        unit = 1 / (self.scaling.lengths * moments.scale)
        sums = moments.scatter if self.setting.fit_intercept else moments.about_zero()
        return sums * unit * unit[:, None] / moments.weight
