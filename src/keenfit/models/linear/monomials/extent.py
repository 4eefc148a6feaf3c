"""Where each column's values lie: a summary that merges."""

from typing import NamedTuple, Self

import numpy as np

from keenfit.compute.exact.moments import rounding_of
from keenfit.compute.rows.blocks import Block
from keenfit.models.linear.column_sums import column_sums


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
        origin, offsets, _, low, high = column_sums(X, weights)
        weight = float(len(X) if weights is None else weights.sum())
        if not weight:
            low, high = np.full_like(low, np.inf), np.full_like(low, -np.inf)
        with np.errstate(over="ignore", invalid="ignore"):
            return cls(low, high, weight * origin + offsets, weight, rounding_of(X.dtype))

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
