"""Splitting itemsets into rules. A hash table finds the count of each part."""

from typing import NamedTuple

import numpy as np

from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.threads import ordered_map, spans
from keenfit.models.rules.itemsets import Itemsets
from keenfit.models.rules.limits import TooLargeError

_SPLITS_A_TASK = 1 << 18


class _Index(NamedTuple):
    itemsets: Itemsets
    keys: np.ndarray  # by item. An itemset's hash is the sum of its items' keys.
    table: np.ndarray  # rows of `itemsets`, or -1. Its length is a power of two.


def split_itemsets(
    itemsets: Itemsets, min_confidence: float, longest: int, max_size: int, n_jobs: int | None
) -> np.ndarray:
    """A column for each rule: the rows of its whole itemset, its antecedent and its consequent."""
    keys = np.random.default_rng(0).integers(1 << 31, size=itemsets.items.max(initial=0) + 1)
    table = np.full(1 << (2 * len(itemsets.counts)).bit_length(), -1, np.int32)
    index = _Index(itemsets, keys, table)
    tasks = []
    for length in range(1, len(itemsets.rows) - 1):
        first, end = itemsets.rows[length : length + 2].tolist()
        splits = min(length**longest if longest < length else 2**length, 2**length)
        for span in spans(end - first, _SPLITS_A_TASK // splits):
            _enter(index, length, first + span.start, first + span.stop)
            tasks.append((length, first + span.start, first + span.stop, splits))

    def split(task: tuple[int, int, int, int]) -> tuple[int, np.ndarray]:
        length, first, end, splits = task
        rules, scratch = np.empty(((end - first) * splits, 3), np.int32), np.empty((3, length), int)
        most = min(longest, length - 1)
        found = _split(index, length, first, end, min_confidence, most, scratch, rules)
        return found * length, rules[:found].copy()

    parts = [np.empty((0, 3), np.int32)]
    threads = n_jobs if len(itemsets.items) > _SPLITS_A_TASK // 8 else 1
    for size, rules in ordered_map(split, [task for task in tasks if task[0] > 1], threads):
        if (max_size := max_size - size) < 0:
            raise TooLargeError
        parts.append(rules)
    return np.concatenate(parts).T


@jit_leaf
def _start(itemsets: Itemsets, length: int, row: int) -> int:
    return itemsets.places[length] + (row - itemsets.rows[length]) * length


@jit
def _enter(index: _Index, length: int, first: int, end: int) -> None:
    for row in range(first, end):
        start, slot = _start(index.itemsets, length, row), 0
        for i in range(length):
            slot += index.keys[index.itemsets.items[start + i]]
        while index.table[slot & (len(index.table) - 1)] >= 0:
            slot += 1
        index.table[slot & (len(index.table) - 1)] = row


@jit_leaf
def _row_of(index: _Index, items: np.ndarray, length: int) -> int:
    """The row of `items[:length]`, which is there: every part of a frequent itemset is frequent."""
    itemsets, slot = index.itemsets, 0
    for i in range(length):
        slot += index.keys[items[i]]
    while True:
        row = index.table[slot & (len(index.table) - 1)]
        if itemsets.rows[length] <= row < itemsets.rows[length + 1]:
            start, same = _start(itemsets, length, row), 0
            while same < length and itemsets.items[start + same] == items[same]:
                same += 1
            if same == length:
                return row
        slot += 1


@jit
def _split(
    index: _Index,
    length: int,
    first: int,
    end: int,
    min_confidence: float,
    longest: int,
    scratch: np.ndarray,
    rules: np.ndarray,
) -> int:
    """Grow each consequent while the rule holds: moving an item over never raises confidence."""
    moved, antecedent, consequent = scratch[0], scratch[1], scratch[2]
    items, counts, found = index.itemsets.items, index.itemsets.counts, 0
    for row in range(first, end):
        start, size, candidate = _start(index.itemsets, length, row), 0, 0
        while size or candidate < length:
            if candidate == length or size == longest:
                size -= 1
                candidate = moved[size] + 1
                continue
            moved[size], taken = candidate, 0
            for i in range(length):
                if taken <= size and moved[taken] == i:
                    consequent[taken] = items[start + i]
                    taken += 1
                else:
                    antecedent[i - taken] = items[start + i]
            left = _row_of(index, antecedent, length - taken)
            if counts[row] / counts[left] >= min_confidence:
                rules[found, 0], rules[found, 1] = row, left
                rules[found, 2] = _row_of(index, consequent, taken)
                found, size = found + 1, size + 1
            candidate += 1
    return found
