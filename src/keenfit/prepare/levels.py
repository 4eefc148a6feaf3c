"""A category as columns of 0 and 1: one for each common level, and one for all the rare."""

from typing import NamedTuple, Self

import numpy as np

from keenfit.prepare.column import Column
from keenfit.prepare.statistics import Counts

_NONE = -1


class Levels(NamedTuple):
    """The sorted `codes` that were seen, with NaN last, and the slot of each: its column, or -1.

    An unseen code goes with the rare ones, into the slot `other`.
    """

    codes: np.ndarray
    slots: np.ndarray
    other: int

    @classmethod
    def learn(
        cls, seen: Counts, fewest: int, most: int, drop_commonest: bool, needed: bool
    ) -> Self:
        """A level is rare if it has fewer than `fewest` rows, or finds no room in `most` slots.

        An only level gets no slot, unless that is `needed` for there to be any feature.
        """
        codes, counts = seen
        ranked = np.argsort(-counts, kind="stable")
        common = ranked[: max(1, np.count_nonzero(counts >= fewest))]
        common = common[: most if len(common) == len(codes) <= most else most - 1]
        has_rare = len(common) < len(codes)
        # Of two columns, either says all that the other does.
        has_baseline = drop_commonest or len(common) + has_rare <= 2
        has_baseline &= len(codes) > 1 or not needed
        marked = np.sort(common[has_baseline:])
        other = len(marked) if has_rare else _NONE
        slots = np.full(len(codes), other)
        slots[common] = _NONE
        slots[marked] = np.arange(len(marked))
        return cls(codes, slots, other)

    @property
    def width(self) -> int:
        return int(self.slots.max()) + 1

    def mark(self, values: np.ndarray, features: np.ndarray, start: int) -> None:
        """Set each row's 1 in `features`, whose columns for this category begin at `start`."""
        slots = self._slots_of(np.ascontiguousarray(values))
        rows = np.flatnonzero(slots != _NONE)
        features[rows, start + slots[rows]] = 1

    def _slots_of(self, values: np.ndarray) -> np.ndarray:
        count = len(self.codes)
        if np.array_equal(self.codes, np.arange(count)):  # as a rule: each code is its own place
            at = np.fmin(np.fmax(values, 0), count - 1).astype(np.intp)
            return np.where(at == values, self.slots.take(at), self.other)
        at = np.searchsorted(self.codes, values).clip(max=count - 1)
        nearest = self.codes[at]
        is_seen = (nearest == values) | (np.isnan(nearest) & np.isnan(values))
        return np.where(is_seen, self.slots[at], self.other)

    def labels(self, column: Column) -> list[str]:
        """A name for each slot."""
        own = self.codes[(self.slots != _NONE) & (self.slots != self.other)]
        names = [column.label(code) or "<missing>" for code in own.tolist()]
        return names + ["<other>"] * (self.other != _NONE)
