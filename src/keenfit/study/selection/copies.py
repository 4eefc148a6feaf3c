"""A hash of each row, and whether equal rows are copies or agree by chance.

A kernel calls `mix`, and naming keenfit.compute.jit here makes its cache watch this file.
"""

from collections.abc import Iterable
from math import prod

import numpy as np

_FEWEST_DISTINCT = 20  # rows: fewer are the cells of a small design
_BEYOND_CHANCE = 5  # times the equal pairs that independent columns would give
_COUNTED_ROWS = 20_000


def mix(words: np.ndarray) -> np.ndarray:
    """SplitMix64's step, by which each bit of a uint64 affects all of the result's."""
    words = words + np.uint64(0x9E3779B97F4A7C15)
    words ^= words >> np.uint64(30)
    words *= np.uint64(0xBF58476D1CE4E5B9)
    words ^= words >> np.uint64(27)
    words *= np.uint64(0x94D049BB133111EB)
    words ^= words >> np.uint64(31)
    return words


def hash_rows(columns: Iterable[np.ndarray], earlier: np.ndarray | None = None) -> np.ndarray:
    """A uint64 for each row of these columns of numbers. It depends on that row alone.

    `earlier` is that of the columns before these.

    >>> first, second, third = hash_rows([np.array([0.0, -0.0, 1.0])])
    >>> bool(first == second != third)
    True
    """
    hashes = np.zeros(1, np.uint64) if earlier is None else earlier
    for column in columns:
        values = np.add(column, 0.0, dtype=np.float64)  # one zero,
        values[np.isnan(values)] = np.nan  # and one NaN
        hashes = mix(hashes ^ values.view(np.uint64))
    return hashes


def counted_rows(rows: int) -> np.ndarray:
    """Enough of so many rows to tell how often a column's values match."""
    return np.arange(0, rows, rows // _COUNTED_ROWS + 1)


def are_copies(inputs: np.ndarray, target: np.ndarray, counted: Iterable[np.ndarray]) -> bool:
    """Whether equal rows are one record entered several times. `inputs` is a hash of each row's,
    and `counted` has their columns for the `counted_rows`.

    Rows of a few coarse columns repeat by chance. They are separate cases, and to keep them on one
    side would hide whole kinds of row from training.
    """
    hashes = hash_rows([target], inputs)
    counts = np.unique(hashes, return_counts=True)[1]
    rows, repeats = len(hashes), len(hashes) - len(counts)
    if not repeats or len(counts) < _FEWEST_DISTINCT:
        return False
    of_targets = _chance_of_a_match(target[counted_rows(rows)])
    chance = prod(map(_chance_of_a_match, counted)) * of_targets
    if (counts * (counts - 1)).sum() < _BEYOND_CHANCE * chance * rows * (rows - 1):
        return False
    # Related columns match more often than independent ones, but then the targets often differ.
    same_inputs = rows - len(np.unique(inputs))
    return repeats >= 0.8 * same_inputs or of_targets < 0.05


def _chance_of_a_match(column: np.ndarray) -> float:
    counts = np.unique(column, return_counts=True)[1]
    return float(np.square(counts / counts.sum()).sum())
