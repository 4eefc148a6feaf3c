"""What the choice of loss means for a linear model: its units, its curvature, its first cost."""

from collections.abc import Callable
from math import log
from typing import NamedTuple

import numpy as np

from keenfit.models.linear.descent.columns import Columns
from keenfit.models.linear.descent.rows import PartRows, Rows
from keenfit.optimize.losses import ABSOLUTE, BINARY, CATEGORICAL, HUBER, SQUARED, Loss

_MAD_TO_DEVIATION = 1.482602218505602  # for a normal distribution
_USUAL_EPSILON = 0.1  # of y's spread


class Aim(NamedTuple):
    """A loss in the user's units, and the y that it is measured against."""

    kind: int
    outputs: int = 1
    epsilon: float = 0.0
    centre: float = 0.0
    spread: float = 1.0

    @property
    def classifies(self) -> bool:
        return self.kind in (BINARY, CATEGORICAL)

    @property
    def rough(self) -> bool:
        """Has it a corner, or nearly one? Then even full-batch steps jitter."""
        return self.kind == ABSOLUTE or (self.kind == HUBER and self.epsilon < self.spread / 100)

    def loss(self, unit: float = 1.0) -> Loss:
        """For targets that are counted in `unit`s."""
        return Loss(self.kind, self.epsilon / unit)

    def cost_unit(self, unit: float) -> float:
        return unit if self.kind == ABSOLUTE else unit * unit

    def reach(self, unit: float) -> float:
        """A good rate for one standard column: the inverse of the loss's curvature."""
        if self.kind == ABSOLUTE:
            return self.spread / unit / 2
        if self.kind == HUBER:
            return max(1.0, self.spread / self.epsilon / 2)
        return {SQUARED: 1.0, BINARY: 4.0, CATEGORICAL: 2.0}[self.kind]

    def flatness(self, cost: float) -> float:
        """How many times its `reach` would suit a model: cross-entropy flattens as it falls."""
        return self.cost_of_missing(0, 1) / max(cost, 1e-9) if self.classifies else 1.0

    def cost_of_missing(self, miss: float, unit: float) -> float:
        """The cost of missing every target by `miss`, or of guessing among the classes."""
        if self.classifies:
            return log(max(self.outputs, 2))
        miss, epsilon = miss / unit, self.epsilon / unit
        if self.kind == ABSOLUTE:
            return miss
        return miss * min(miss / 2, epsilon if self.kind == HUBER else np.inf)


def aim_at(aim: Aim, columns: Columns, centred: bool, rows: Rows | PartRows | None = None) -> Aim:
    """Locate y. Given all its `rows`, a robust loss uses medians, which outliers don't move."""
    if aim.classifies:
        return aim
    centre = float(columns.mean[-1]) if centred else 0.0
    spread = columns.target_spread(centre)
    if aim.kind != SQUARED and rows is not None:
        centre = _median(rows.sample, lambda y: y) if centred else 0.0
        spread = _MAD_TO_DEVIATION * _median(rows.sample, lambda y: np.abs(y - centre)) or spread
    spread = spread or abs(centre) or 1.0
    epsilon = (aim.epsilon or _USUAL_EPSILON * spread) if aim.kind == HUBER else 0.0
    return aim._replace(epsilon=epsilon, centre=centre, spread=spread)


def _median(rows: Rows, of: Callable[[np.ndarray], np.ndarray]) -> float:
    weights = None if rows.weights is None else rows.weights[rows.picks]
    return float(np.quantile(of(rows.y[rows.picks]), 0.5, weights=weights, method="inverted_cdf"))
