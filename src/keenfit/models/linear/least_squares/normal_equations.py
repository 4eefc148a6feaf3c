"""Least squares from moments: solve (X'X) w = X'y in double-double."""

from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np

from keenfit.compute.exact.elimination import Elimination
from keenfit.compute.exact.extended import Extended
from keenfit.compute.exact.moments import PEAK, Moments
from keenfit.compute.threads import serial_blas
from keenfit.models.linear.least_squares.conditioned import WELL_CONDITIONED, Cholesky

MOST_COLUMNS = 10_000  # their Gram matrix takes 1.6 GB
RESOLUTION = 1e-14  # of a column's length: double-double cannot tell a smaller remainder from 0


class Line(NamedTuple):
    """A fit in the user's units, as `LinearModel._set_line` takes it."""

    coef: np.ndarray  # (outputs, inputs)
    centre: np.ndarray
    level: np.ndarray
    spread: np.ndarray
    intercept: np.ndarray | None = None


class Solution(NamedTuple):
    line: Line
    rank: int | None
    dependent: np.ndarray  # for each input: whether other coefficients would fit as well


@dataclass(frozen=True)
class NormalEquations:
    """A least-squares problem. Its coefficients are in the scaled units of its moments."""

    moments: Moments  # of the inputs, and then the targets
    noise: np.ndarray  # for each input, the length of the error that it may hold
    centred: bool  # whether there is an intercept

    @classmethod
    def of(cls, moments: Moments, inputs: int, centred: bool, rounding: Any = None) -> Self:
        """Each input is taken to be right to `rounding` of its size: by default, its type's."""
        rounding = moments.rounding if rounding is None else rounding
        squares = np.abs(moments.scatter.pairs.diagonal().real[:inputs])
        means = moments.mean.rounded[:inputs]
        about_zero = squares + moments.weight.real * means * means
        floor = RESOLUTION * np.sqrt(squares if centred else about_zero)
        return cls(moments, np.maximum(rounding * np.sqrt(about_zero), floor), centred)

    @property
    def inputs(self) -> int:
        return len(self.noise)

    @property
    def targets(self) -> np.ndarray:
        return np.arange(self.inputs, len(self.moments.scale))

    @property
    def gram(self) -> Extended:
        return self.moments.scatter if self.centred else self.moments.about_zero()

    def eliminate(self, n_jobs: int | None = None) -> Elimination:
        return Elimination.of(self.gram, self.noise, n_jobs)

    def dependencies(self, elimination: Elimination) -> Extended:
        """A row for each column that was set aside: its coefficients on the kept ones."""
        aside = np.flatnonzero(~elimination.kept)
        rows = elimination.express(aside).pairs
        # A share within the noise is rounding, not dependence.
        noise = self.noise[aside] + np.abs(rows.real) @ self.noise
        lengths = np.sqrt(np.abs(self.gram.pairs.diagonal().real[: self.inputs]))
        return Extended(np.where(np.abs(rows.real) * lengths <= noise[:, None], 0, rows))

    def intercept(self, coef: Extended) -> Extended:
        """For `coef` of shape (..., outputs, inputs)."""
        shape, mean = coef.pairs.shape[:-1], self.moments.mean * float(self.centred)
        rows = Extended(coef.pairs.reshape(prod(shape), self.inputs))
        at_mean = rows @ mean[: self.inputs, None]
        return mean[self.inputs :] - Extended(at_mean.pairs.reshape(shape))

    def unscaled(self, coef: Extended) -> Extended:
        """The intercept and then `coef`, in the columns' own units."""
        both = np.concatenate([self.intercept(coef).pairs[..., None], coef.pairs], axis=-1)
        scale = self.moments.scale
        return Extended(both) * (np.append(1.0, scale[: self.inputs]) / scale[self.inputs :, None])

    def line(self, coef: Extended) -> Line:
        moments, inputs = self.moments, self.inputs
        of_inputs, of_targets = moments.scale[:inputs], moments.scale[inputs:]
        centre, intercept = moments.mean.rounded[:inputs], self.intercept(coef)
        level = intercept + (coef @ centre[:, None])[:, 0]
        return Line(
            coef.rounded * of_inputs / of_targets[:, None],
            centre / of_inputs,
            level.rounded / of_targets,
            moments.columns[PEAK, inputs:],
            intercept.rounded / of_targets,
        )

    def solve_if_conditioned(self) -> Solution | None:
        """The fit by Cholesky's factorisation and one refinement, if float64 proves enough.

        Even rounded moments will then do: no column is nearly explained by others, nor any target.
        """
        inputs, gram = self.inputs, self.gram
        real = gram.pairs.real
        squares, sides = real.diagonal(), real[inputs:, :inputs]
        with serial_blas():
            factor = Cholesky.of(real[:inputs, :inputs], squares[:inputs], WELL_CONDITIONED)
            if not factor or (self.noise * factor.unit).sum() ** 2 * factor.condition > 0.01:
                return None
            coef = factor.solve(sides)
            left = squares[inputs:] - (coef * sides).sum(axis=1)
            if not (left * WELL_CONDITIONED > squares[inputs:]).all():
                return None
            missed = gram[inputs:, :inputs] - (Extended.of(coef) @ gram[:inputs])[:, :inputs]
            refined = Extended.of(coef) + factor.solve(missed.rounded)
        return Solution(self.line(refined), inputs, np.zeros(inputs, bool))

    def solve(self, n_jobs: int | None = None) -> Solution:
        """The best fit or, of several that are equally good, the one with the shortest `coef`."""
        elimination = self.eliminate(n_jobs)
        coef, dependent = elimination.express(self.targets), ~elimination.kept
        if dependent.any():
            dependencies = self.dependencies(elimination)
            coef = _shortest(coef, dependencies, np.flatnonzero(dependent), n_jobs)
            dependent |= dependencies.pairs.any(axis=0)
        return Solution(self.line(coef), int(elimination.kept.sum()), dependent)

    def root(self, elimination: Elimination) -> np.ndarray:
        """R, a row for each kept column, such that R'R is the Gram matrix's fitted part."""
        kept = np.flatnonzero(elimination.kept)
        upper = np.triu(elimination.table.real)[kept]
        return upper / np.sqrt(elimination.remainders.rounded[kept])[:, None]


def _shortest(basic: Extended, T: Extended, aside: np.ndarray, n_jobs: int | None) -> Extended:
    """Giving t to the columns set aside leaves `basic - t T` to the kept ones, and the same fit.

    The whole is shortest where (I + T T') t = T basic.
    """
    useful = T.pairs.any(axis=1)  # a constant column needs no share
    T, aside, count = T[useful], aside[useful], int(useful.sum())
    both = Extended(np.concatenate([T.pairs, basic.pairs]))
    system = both @ both.T + np.eye(len(both.pairs))
    noise = RESOLUTION * np.sqrt(system.pairs.diagonal().real[:count])
    shares = Elimination.of(system, noise, n_jobs).express(np.arange(count, len(both.pairs)))
    coef = basic - shares @ T
    coef.pairs[:, aside] = shares.pairs
    return coef
