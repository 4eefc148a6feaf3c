"""Weighted sums that merge."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from keenfit.compute.rows.blocks import Block
from keenfit.evaluate.inputs import summarise

_NARROW = 32  # columns


def gaps(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """`some - others` in float64, stored by column if those are few: short rows sum slowly."""
    order: Any = "F" if some[:1].size < _NARROW else "K"
    return np.subtract(some, others, dtype=np.float64, order=order)


class Total(NamedTuple):
    """The weighted sum of each column, and the sum of the weights."""

    sum: Any
    weight: float

    @classmethod
    def of(cls, values: np.ndarray, weights: np.ndarray | None) -> Total:
        if weights is None:
            return cls(values.sum(axis=0), len(values))
        return cls((values.T * weights).sum(axis=-1), weights.sum())  # not BLAS: its bits vary

    def merge(self, later: Total) -> Total:
        return Total(self.sum + later.sum, self.weight + later.weight)

    @property
    def mean(self) -> Any:
        return self.sum / self.weight


def total(row_values: Callable[[Block], np.ndarray], whole: Block) -> Total:
    """The total of a value that each row has."""
    return summarise(lambda block: Total.of(row_values(block), block.weights), whole)


class Spread(NamedTuple):
    """The weighted squares of each column of `y` about its mean, which is `origin + offset`.

    The origin is one of the rows, so the squares of a constant column are exactly 0.
    """

    squares: Any
    weight: float
    origin: Any
    offset: Any

    @classmethod
    def of(cls, block: Block) -> Spread:
        origin = block.y[0 if block.weights is None else block.weights.argmax()].astype(np.float64)
        shifted = gaps(block.y, origin)
        first = Total.of(shifted, block.weights)
        if first.weight == 0:
            return cls(0.0, 0.0, origin, 0.0)
        shifted -= first.mean
        shifted *= shifted
        return cls(Total.of(shifted, block.weights).sum, first.weight, origin, first.mean)

    def scaled(self, factor: float) -> Spread:
        squares = self.squares * factor**2
        return Spread(squares, self.weight, self.origin * factor, self.offset * factor)

    def merge(self, later: Spread) -> Spread:
        if self.weight == 0 or later.weight == 0:
            return later if self.weight == 0 else self
        weight = self.weight + later.weight
        gap = (later.origin - self.origin) + (later.offset - self.offset)
        share = later.weight / weight
        squares = self.squares + later.squares + gap**2 * self.weight * share
        return Spread(squares, weight, self.origin, self.offset + gap * share)
