"""Many lists of whole numbers in two arrays: the items of each basket, or the reverse."""

from typing import NamedTuple

import numpy as np

from keenfit.compute.jit import jit


class Lists(NamedTuple):
    """List i is `entries[starts[i]:starts[i + 1]]`, and every entry is below `width`."""

    starts: np.ndarray  # int64
    entries: np.ndarray  # int32
    width: int

    @classmethod
    def of(cls, lengths: np.ndarray, entries: np.ndarray, width: int) -> Lists:
        starts = np.zeros(len(lengths) + 1, np.int64)
        starts[1:] = np.cumsum(lengths, dtype=np.int64)
        return cls(starts, np.require(entries, np.int32, ["C", "W"]), int(width))

    def lengths(self) -> np.ndarray:
        return self.starts[1:] - self.starts[:-1]

    def numbers(self) -> np.ndarray:
        """0, 1, ... for each list."""
        return np.arange(len(self.starts) - 1, dtype=np.uint32)

    def row(self, number: int) -> np.ndarray:
        return self.entries[self.starts[number] : self.starts[number + 1]]

    def transposed(self, rows: np.ndarray | None = None) -> Lists:
        """For each value, the places in `rows` of the lists that hold it: ascending, once each.

        >>> lists = Lists.of(np.array([3, 1]), np.array([1, 0, 1, 1]), width=2)
        >>> lists.transposed().row(1).tolist()
        [0, 1]
        """
        rows = (self.numbers() if rows is None else rows).astype(np.int64)
        starts, latest = np.zeros(self.width + 2, np.int64), np.full(self.width, -1, np.int32)
        _measure(self, rows, latest, starts)
        entries = np.empty(starts[-1], np.int32)
        latest[:] = -1
        _scatter(self, rows, latest, starts, entries)
        return Lists(starts[:-1], entries, len(rows))


@jit
def _measure(lists: Lists, rows: np.ndarray, latest: np.ndarray, starts: np.ndarray) -> None:
    """Leave in `starts[value + 1]` where that value's list begins."""
    for place in range(len(rows)):
        for at in range(lists.starts[rows[place]], lists.starts[rows[place] + 1]):
            value = np.uint32(lists.entries[at])
            starts[value + 2] += latest[value] != place
            latest[value] = place
    for later in range(1, len(starts)):
        starts[later] += starts[later - 1]


@jit
def _scatter(
    lists: Lists, rows: np.ndarray, latest: np.ndarray, starts: np.ndarray, entries: np.ndarray
) -> None:
    """Fill the lists, which moves each `starts[value + 1]` on to its list's end."""
    for place in range(len(rows)):
        for at in range(lists.starts[rows[place]], lists.starts[rows[place] + 1]):
            value = np.uint32(lists.entries[at])
            if latest[value] != place:
                latest[value] = place
                entries[starts[value + 1]] = place
                starts[value + 1] += 1
