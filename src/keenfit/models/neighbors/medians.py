"""Each class's exact median in each column: by sorting, or in a few passes over rows in parts.

A pass counts the values in bins across the range that is known to hold a middle value, and the
range shrinks to one bin. It ends when the range holds one distinct value.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from keenfit.compute.jit import frozen, jit
from keenfit.compute.rows.blocks import Block, Blocks
from keenfit.compute.threads import checkpoint
from keenfit.models.neighbors.rows import dense

_MOST_COUNTS, _BLOCK_CELLS = 2**20, 2**22
_SIGN, _LAST = np.uint64(2**63), np.uint64(2**64 - 1)


def sorted_medians(X: np.ndarray, codes: np.ndarray) -> np.ndarray:
    counts = np.bincount(codes)
    medians = np.empty((len(counts), X.shape[1]))
    for code, members in enumerate(np.split(codes.argsort(), counts.cumsum()[:-1])):
        columns = np.ascontiguousarray(X[members].T)
        columns.sort(kind="stable" if X.itemsize == 1 else None)  # for bytes, a radix sort
        middle = [(len(members) - 1) // 2, len(members) // 2]
        medians[code] = columns[:, middle].mean(axis=1, dtype=np.float64)
    return medians


class _Histogram(NamedTuple):
    """Of the keys in each range. The axes are class, column, lower or upper middle, and bin."""

    counts: np.ndarray
    least: np.ndarray
    most: np.ndarray

    def merge(self, later: _Histogram) -> _Histogram:
        least, most = np.minimum(self.least, later.least), np.maximum(self.most, later.most)
        return _Histogram(self.counts + later.counts, least, most)


def binned_medians(blocks: Blocks, counts: np.ndarray) -> np.ndarray:
    """From finite rows whose targets are class codes, of which each class has `counts`."""
    shape = len(counts), blocks.n_columns, 2
    bins = int(np.clip(_MOST_COUNTS // np.prod(shape), 16, 4096))
    ranks = np.stack([(counts - 1) // 2, counts // 2], axis=-1).astype(np.int64)[:, None]
    low, high = np.zeros(shape, np.uint64), np.full(shape, _LAST)
    while (low < high).any():
        checkpoint()
        width = (high - low) // np.uint64(bins) + np.uint64(1)
        count = partial(_histogram, low, high, width, bins)
        found = blocks.map_merge(count, max(1, _BLOCK_CELLS // blocks.n_columns))
        passed = found.counts.cumsum(axis=-1) <= ranks[..., None]
        ranks = ranks - (found.counts * passed).sum(axis=-1)
        start = low + passed.sum(axis=-1).astype(np.uint64) * width
        low = np.maximum(start, found.least)
        high = start + np.minimum(width - np.uint64(1), found.most - start)
    return np.where(low >= _SIGN, low ^ _SIGN, ~low).view(np.float64).mean(axis=-1)


def _histogram(
    low: np.ndarray, high: np.ndarray, width: np.ndarray, bins: int, block: Block
) -> _Histogram:
    bits = np.require(dense(block.X), np.float64, ["C", "A"]).view(np.uint64)
    found = _Histogram(np.zeros((*low.shape, bins), np.int64), high.copy(), low.copy())
    codes = frozen(np.ascontiguousarray(block.y))
    _count(frozen(bits), codes, frozen(low), frozen(high), frozen(width), found)
    return found


@jit
def _count(
    bits: np.ndarray,
    codes: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    width: np.ndarray,
    found: _Histogram,
) -> None:
    for i in range(len(bits)):
        for j in range(bits.shape[1]):
            key = ~bits[i, j] if bits[i, j] >= _SIGN else bits[i, j] | _SIGN  # ordered as floats
            for middle in range(2):
                at = codes[i], j, middle
                if low[at] <= key <= high[at]:
                    found.counts[codes[i], j, middle, (key - low[at]) // width[at]] += 1
                    found.least[at] = min(found.least[at], key)
                    found.most[at] = max(found.most[at], key)
