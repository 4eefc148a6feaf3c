"""Where each column lies, how widely, and whether it is mostly at its least value."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.arrays import readable
from keenfit.compute.jit import frozen, jit
from keenfit.compute.rows.blocks import ArrayBlocks, Block
from keenfit.models.neural.scaling import Scaling

_BLOCK = 2**19  # values
_RARE = 0.4  # of the weight


class Profile(NamedTuple):
    standard: Scaling  # the means and standard deviations
    floor: np.ndarray
    raised: np.ndarray  # the weight of the rows above the floor

    @classmethod
    def of(cls, X: Any, weights: np.ndarray, picks: np.ndarray, n_jobs: int | None) -> Profile:
        """Of these rows."""
        blocks = ArrayBlocks(Block(X, weights, weights), n_jobs, picks)
        return blocks.map_merge(cls._of_block, max(256, _BLOCK * X.shape[0] // max(X.size, 1)))

    @classmethod
    def _of_block(cls, block: Block) -> Self:
        assert block.weights is not None
        X: Any = block.X if issparse(block.X) else frozen(readable(block.X))
        weight, add_up = float(block.weights.sum()), _sparse_sums if issparse(X) else _dense_sums
        floor, top = _sparse_ends(X) if issparse(X) else _dense_ends(X)
        reach, shares = top - floor, block.weights / weight
        gain = 1 / np.maximum(reach, 1e-300)  # so that no square overflows or vanishes
        raised, mean, _ = add_up(X, shares, floor, gain, np.zeros(len(floor)))
        variance = add_up(X, shares, floor, gain, mean)[2]
        standard = Scaling(floor + reach * mean, reach * np.sqrt(variance), weight)
        return cls(standard, floor, raised * weight)

    def merge(self, later: Profile) -> Profile:
        floor = np.minimum(self.floor, later.floor)
        raised = [np.where(p.floor > floor, p.standard.weight, p.raised) for p in (self, later)]
        return Profile(self.standard.merge(later.standard), floor, raised[0] + raised[1])

    def scaling(self, keep_floors: bool) -> Scaling:
        """With `keep_floors`, a column like a rare flag is measured from its floor, and by the rows
        that are above it. Standardised, their values would be huge.
        """
        mean, spread, weight = self.standard
        height, share = mean - self.floor, self.raised / weight
        if keep_floors and (rare := (share > 0) & (share < _RARE)).any():
            typical = np.hypot(spread, height) / np.sqrt(np.where(rare, share, 1))
            height, spread = np.where(rare, 0, height), np.where(rare, typical, spread)
        # With few digits in the centre, x - centre is exact even for Unix times.
        fraction, exponent = np.frexp(height)
        centre = self.floor + np.ldexp(np.rint(np.ldexp(fraction, 12)), exponent - 12)
        return Scaling(centre, spread, weight)


@jit
def _dense_ends(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.empty(X.shape[1]), np.empty(X.shape[1])
    for j in range(X.shape[1]):
        low[j] = high[j] = X[0, j]
    for i in range(len(X)):
        for j in range(X.shape[1]):
            x = np.float64(X[i, j])
            low[j], high[j] = x if x < low[j] else low[j], x if x > high[j] else high[j]
    return low, high


def _sparse_ends(X: Any) -> tuple[np.ndarray, np.ndarray]:
    full = np.bincount(X.indices, minlength=X.shape[1]) == X.shape[0]
    low, high = np.where(full, np.inf, 0), np.where(full, -np.inf, 0)
    values = X.data.astype(np.float64, copy=False)
    np.minimum.at(low, X.indices, values)
    np.maximum.at(high, X.indices, values)
    return low, high


@jit
def _dense_sums(
    X: np.ndarray, shares: np.ndarray, floor: np.ndarray, gain: np.ndarray, about: np.ndarray
) -> np.ndarray:
    """With h = (x - floor) * gain, the weighted means of h > 0, of h and of (h - about)²."""
    sums = np.empty((3, X.shape[1]))
    sums.fill(0)
    for i in range(len(X)):
        share = shares[i]
        for j in range(X.shape[1]):
            height = (X[i, j] - floor[j]) * gain[j]
            sums[0, j] += share if height > 0 else 0.0
            sums[1, j] += share * height
            sums[2, j] += share * (height - about[j]) ** 2
    return sums


def _sparse_sums(
    X: Any, shares: np.ndarray, floor: np.ndarray, gain: np.ndarray, about: np.ndarray
) -> list[np.ndarray]:
    """As `_dense_sums`."""
    columns, held, size = X.indices.astype(np.intp), shares.repeat(np.diff(X.indptr)), X.shape[1]
    gappy = np.bincount(columns, minlength=size) < X.shape[0]
    zeros = np.maximum(1 - np.bincount(columns, held, size), 0) * gappy
    heights, level = (X.data - floor[columns]) * gain[columns], -floor * gain * gappy
    of_entries = heights > 0, heights, (heights - about[columns]) ** 2
    of_zeros = level > 0, level, (level - about) ** 2
    pairs = zip(of_entries, of_zeros, strict=True)
    return [np.bincount(columns, held * entry, size) + zeros * zero for entry, zero in pairs]
