"""How many baskets hold each of some known itemsets."""

import numpy as np

from keenfit.compute.arrays import aligned_zeros
from keenfit.compute.jit import jit
from keenfit.compute.threads import checkpoint, ordered_map, spans
from keenfit.models.rules.bitsets import intersect
from keenfit.models.rules.itemsets import Itemsets
from keenfit.models.rules.lists import Lists

_WORDS = 64  # of each item's bitset, for one block of baskets
_ROWS = 1 << 18


def count_in(holders: Lists, itemsets: Itemsets, n_jobs: int | None) -> np.ndarray:
    """The itemsets' counts in these baskets."""
    used = np.flatnonzero(np.bincount(itemsets.items))
    column_of = np.zeros(len(holders.starts), np.uint32)
    column_of[used] = range(len(used))
    contents = holders.transposed(used)
    levels = [column_of[level] for level in itemsets.levels()]
    pieces = [level[rows] for level in levels for rows in spans(len(level), _ROWS)]

    def count(block: slice) -> np.ndarray:
        bits = aligned_zeros(((len(used) + 1) * _WORDS,), np.int64)
        _set_bits(contents, block.start, block.stop, bits)
        counts, done = np.empty_like(itemsets.counts), 0
        for piece in pieces:
            checkpoint()
            _count(bits, piece, counts[done:])
            done += len(piece)
        return counts

    blocks = ordered_map(count, spans(holders.width, 64 * _WORDS), n_jobs)
    return sum(blocks, np.zeros_like(itemsets.counts))


@jit
def _set_bits(contents: Lists, first: int, end: int, bits: np.ndarray) -> None:
    for bit in range(end - first):
        for at in range(contents.starts[first + bit], contents.starts[first + bit + 1]):
            bits[contents.entries[at] * _WORDS + (bit >> 6)] |= 1 << (bit & 63)


@jit
def _count(bits: np.ndarray, level: np.ndarray, counts: np.ndarray) -> None:
    """The last bitset is scratch."""
    scratch, length = len(bits) // _WORDS - 1, level.shape[1]
    for row in range(len(level)):
        count = intersect(bits, _WORDS, level[row, 0], level[row, length - 1], scratch)
        for i in range(1, length - 1):
            count = count and intersect(bits, _WORDS, scratch, level[row, i], scratch)
        counts[row] = count
