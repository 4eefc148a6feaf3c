"""A hash of each row, and whether equal rows are copies or agree by chance."""

from collections.abc import Iterable, Sequence
from math import prod

import numpy as np

_FEWEST_DISTINCT = 20  # rows: fewer are the cells of a small design
_BEYOND_CHANCE = 5  # times the equal pairs that independent columns would give
_COUNTED_ROWS = 20_000


def mix(words: np.ndarray) -> np.ndarray:
    """SplitMix64's step, by which each bit of a uint64 affects all of the result's."""
    words = words + np.uint64(0x9E3779B97F4A7C15)
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))


def hash_rows(columns: Iterable[np.ndarray]) -> np.ndarray:
    """A uint64 for each row of these columns of numbers. It depends on that row alone.

    >>> first, second, third = hash_rows([np.array([0.0, -0.0, 1.0])])
    >>> bool(first == second != third)
    True
    """
    hashes = np.zeros(1, np.uint64)
    for column in columns:
        values = np.where(np.isnan(column), np.nan, column + 0.0)  # one NaN, and one zero
        hashes = mix(hashes ^ values.astype(np.float64, copy=False).view(np.uint64))
    return hashes


def are_copies(hashes: np.ndarray, inputs: Sequence[np.ndarray], target: np.ndarray) -> bool:
    """Whether the rows with equal `hashes` are one record entered several times.

    Rows of a few coarse columns repeat by chance. They are separate cases, and to keep them on one
    side would hide whole kinds of row from training.
    """
    counts = np.unique(hashes, return_counts=True)[1]
    rows, repeats = len(hashes), len(hashes) - len(counts)
    if not repeats or len(counts) < _FEWEST_DISTINCT:
        return False
    chance = prod(map(_chance_of_a_match, [*inputs, target]))
    if (counts * (counts - 1)).sum() < _BEYOND_CHANCE * chance * rows * (rows - 1):
        return False
    # Related columns match more often than independent ones, but then the targets often differ.
    same_inputs = rows - len(np.unique(hash_rows(inputs)))
    return repeats >= 0.8 * same_inputs or _chance_of_a_match(target) < 0.05


def _chance_of_a_match(column: np.ndarray) -> float:
    counts = np.unique(column[:: len(column) // _COUNTED_ROWS + 1], return_counts=True)[1]
    return float(np.square(counts / counts.sum()).sum())
