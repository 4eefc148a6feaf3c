"""All that an encoder learns from coded rows, but for their medians, as a summary that merges."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from keenfit.prepare.calendar import Calendar
from keenfit.prepare.column import CATEGORY, DATE, Column
from keenfit.prepare.standardizer import Spread


class Counts(NamedTuple):
    """Sorted distinct `values`, with NaN last, and the rows that have each."""

    values: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        return cls(*np.unique(values, return_counts=True))

    def merge(self, later: Counts) -> Self:
        values, places = np.unique(np.r_[self.values, later.values], return_inverse=True)
        return type(self)(values, np.bincount(places, np.r_[self.rows, later.rows]).astype(int))


@dataclass(frozen=True, eq=False)
class Statistics:
    """The `spread` of every column, and by their places the dates' and the categories' own.

    >>> columns = [Column("age"), Column("sex", CATEGORY)]
    >>> first, second = (Statistics.of(np.array([row]), columns) for row in ([20, 1], [40., 1]))
    >>> both = first.merge(second)
    >>> float(both.spread.mean[0]), both.counts[1].rows.tolist()
    (30.0, [2])
    """

    rows: int
    spread: Spread
    calendars: dict[int, Calendar]
    counts: dict[int, Counts]

    @classmethod
    def of(cls, X: np.ndarray, columns: Sequence[Column], moments: bool = True) -> Self:
        """X has at least one row. Without `moments` there are no means and deviations."""
        X, kinds = np.asarray(X, np.float64), [column.kind for column in columns]
        calendars = {j: Calendar.of(X[:, j]) for j, kind in enumerate(kinds) if kind == DATE}
        counts = {j: Counts.of(X[:, j]) for j, kind in enumerate(kinds) if kind == CATEGORY}
        return cls(len(X), Spread.of(X, moments), calendars, counts)

    def merge(self, later: Self) -> Self:
        return type(self)(
            self.rows + later.rows,
            self.spread.merge(later.spread),
            {j: own.merge(later.calendars[j]) for j, own in self.calendars.items()},
            {j: own.merge(later.counts[j]) for j, own in self.counts.items()},
        )

    def take(self, places: Sequence[int]) -> Self:
        """Those of some of the columns."""
        calendars = {i: self.calendars[j] for i, j in enumerate(places) if j in self.calendars}
        counts = {i: self.counts[j] for i, j in enumerate(places) if j in self.counts}
        return type(self)(self.rows, self.spread.take(places), calendars, counts)
