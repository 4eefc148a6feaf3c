"""Rows that are gone, kept as the second-order expansion of their loss about the last fit.

`partial_fit` minimises that quadratic, plus the new rows' loss and the penalty, by Newton's method.
It is Laplace's approximation: close while the coefficients move little.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from keenfit.compute.rows.blocks import ArrayBlocks
from keenfit.models.linear.logistic.hessians import loss_hessian, whole_model
from keenfit.models.linear.logistic.objective import MOST_KEPT, Objective, Plane
from keenfit.models.linear.logistic.rows import Spread
from keenfit.optimize.curvature import Curvature

_SAMPLE = 12  # rows for each variable, if the fit left no Hessian


class EarlierRows(NamedTuple):
    """In the user's units and weights. The variables are the slopes, and the scores at `origin`."""

    origin: np.ndarray
    point: np.ndarray
    loss: float
    gradient: np.ndarray
    hessian: np.ndarray
    weight: float
    mean: np.ndarray
    squares: np.ndarray

    @classmethod
    def of(
        cls, objective: Objective, spread: Spread, weight: float, shift: np.ndarray
    ) -> EarlierRows | None:
        """From the last pass over rows that were divided by `weight`, and had `shift` taken off."""
        x, value, gradient = objective.last_pass
        if x.size > MOST_KEPT:
            return None
        if (hessian := objective.last_hessian) is None:
            rows = objective.rows
            if isinstance(rows.blocks, ArrayBlocks):  # each thread would hold several Hessians
                rows = replace(rows, blocks=replace(rows.blocks, n_jobs=1))
            alone = Objective(rows, objective.terms, objective.frame)
            hessian = loss_hessian(alone, x, min(_SAMPLE * x.size, rows.count))
        unit, pull = _units(objective), np.repeat(objective.l2, objective.rows.scores) * x
        scale = np.divide(1, unit, out=np.zeros_like(unit), where=unit > 0)
        return cls(
            objective.frame.origin + shift,
            x * unit,
            float(value - x @ pull / 2) * weight,
            (gradient - pull) * scale * weight,
            hessian * (scale * weight) * scale[:, None],
            spread.weight * weight,
            spread.mean + shift,
            spread.squares * weight,
        )

    @property
    def spread(self) -> Spread:
        return Spread(self.weight, self.mean, self.squares)

    @property
    def plane(self) -> Plane:
        table = self.point.reshape(len(self.origin) + 1, -1)
        return Plane(table[:-1], self.origin, table[-1])

    def faded(self, factor: float) -> EarlierRows:
        sums = ("loss", "gradient", "hessian", "weight", "squares")
        return self._replace(**{name: getattr(self, name) * factor for name in sums})


class Continued:
    """An objective plus the earlier rows' loss, as `quasi_newton.minimise` takes it."""

    def __init__(self, objective: Objective, earlier: EarlierRows) -> None:
        self.objective, self.l1, self._earlier = objective, objective.l1, earlier
        self._unit = unit = _units(objective)
        self._hessian = earlier.hessian * unit * unit[:, None]

    def evaluate(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        earlier, (value, gradient) = self._earlier, self.objective.evaluate(x)
        move = x * self._unit - earlier.point
        turn = earlier.hessian @ move
        value += earlier.loss + float(move @ (earlier.gradient + turn / 2))
        gradient = gradient + (earlier.gradient + turn) * self._unit
        self.objective.last_pass = x, value, gradient
        return value, gradient

    def curvature(self, x: np.ndarray, gradient: np.ndarray, fast: bool) -> Curvature:
        count = self.objective.rows.count
        hessian = loss_hessian(self.objective, x, count) + self._hessian
        return whole_model(self.objective, hessian, count, 0.0)


def _units(objective: Objective) -> np.ndarray:
    return np.repeat(objective.frame.unit, objective.rows.scores)
