"""Where each column's values lie: a summary that merges."""

from typing import NamedTuple, Self

import numpy as np

from keenfit.compute.arrays import Strided, strided
from keenfit.compute.blocks import Block
from keenfit.compute.exact.moments import rounding_of
from keenfit.compute.jit import frozen, jit


class Extent(NamedTuple):
    """Of the rows with weight. A NaN or infinity in any row shows in `total`."""

    low: np.ndarray
    high: np.ndarray
    total: np.ndarray
    weight: float
    rounding: float  # the relative error that the values may carry

    @classmethod
    def of(cls, block: Block) -> Self:
        X, _, weights = block
        low, high, total = _measure(
            strided(X), frozen(np.empty(0) if weights is None else weights.copy())
        )
        weight = float(len(X) if weights is None else weights.sum())
        return cls(low, high, total, weight, rounding_of(X.dtype))

    def merge(self, later: Self) -> Self:
        low, high = np.minimum(self.low, later.low), np.maximum(self.high, later.high)
        total, weight = self.total + later.total, self.weight + later.weight
        return type(self)(low, high, total, weight, max(self.rounding, later.rounding))

    def faded(self, factor: float) -> Self:
        return self._replace(total=self.total * factor, weight=self.weight * factor)


class Distinct(NamedTuple):
    """The least few values of a lone column, among the rows with weight."""

    values: np.ndarray
    most: int

    @classmethod
    def of(cls, most: int, block: Block) -> Self:
        X, _, weights = block
        return cls(np.unique(X if weights is None else X[weights > 0])[:most], most)

    def merge(self, later: Self) -> Self:
        return self._replace(values=np.union1d(self.values, later.values)[: self.most])


@jit
def _measure(X: Strided, weights: np.ndarray) -> np.ndarray:
    found = np.empty((3, X.columns))
    for j in range(X.columns):
        low, high, total = np.inf, -np.inf, 0.0
        for i in range(X.rows):
            weight = weights[i] if len(weights) else 1.0
            value = np.float64(X.flat[np.uint64(i * X.down + j * X.across)])
            total += weight * value
            if weight > 0 and not low <= value <= high:
                low, high = min(low, value), max(high, value)
        found[0, j], found[1, j], found[2, j] = low, high, total
    return found
