"""Which rows are tested on, and the folds of the others."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import isfinite
from numbers import Real
from typing import Any, Self

import numpy as np

from keenfit.errors import InputError
from keenfit.evaluate.splitting.folds import Fold
from keenfit.study.selection.copies import mix

TEST_SHARE = 0.2
FEWEST_TO_TEST = 5  # rows: from fewer, none is held out unasked
MOST_TO_STRATIFY = 1_000_000  # rows: in a longer table, a row's own hash decides its side
FOLDS = 5


def check_test_size(size: float | None) -> None:
    if size is None:
        return
    if not (
        isinstance(size, Real) and isfinite(size) and (0 <= size < 1 or size == abs(int(size)))
    ):
        raise InputError(
            f"--test-size must be a share below 1, a number of rows, or 0 for no test, not {size}."
        )


def scouts_among(lines: np.ndarray, rows: int) -> np.ndarray | None:
    """Which of these `lines` stand for a long table of so many `rows`. None if it is short."""
    if rows <= MOST_TO_STRATIFY:
        return None
    return mix(lines.astype(np.uint64)) < np.uint64(2**62 * MOST_TO_STRATIFY // rows)


def greatest(keys: np.ndarray, count: int) -> np.ndarray:
    return keys if len(keys) <= count else np.partition(keys, -count)[-count:]


def too_few_to_train(size: float, rows: int) -> InputError:
    return InputError(
        f"--test-size {size:g} leaves fewer than two of the {rows:,} rows to train on. "
        "Lower it, or give 0 for no test."
    )


@dataclass(frozen=True, eq=False)
class Dealer:
    """Deals out `rows` in the order of their `keys`. Rows with one key are never parted.

    A key is a seeded hash of the row or of its `group`, or else it is the row's `time`. Those two
    are columns' names. Every part keeps the shares of the `classes`, if they are given.
    A long table has `scouts`, and they alone are sorted: the others need not be in memory.

    >>> dealer = Dealer(np.arange(5), np.array([2024, 2021, 2023, 2022, 2020]), time="year")
    >>> [part.rows.tolist() for part in dealer.hold_out(0.4)]
    [[1, 3, 4], [0, 2]]
    """

    rows: np.ndarray
    keys: np.ndarray
    classes: np.ndarray | None = None
    group: str | None = None
    time: str | None = None
    scouts: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def groups(self) -> np.ndarray | None:
        return self.keys if self.group else None

    def take(self, places: np.ndarray) -> Self:
        classes = None if self.classes is None else self.classes[places]
        scouts = None if self.scouts is None else self.scouts[places]
        rows, keys = self.rows[places], self.keys[places]
        return replace(self, rows=rows, keys=keys, classes=classes, scouts=scouts)

    def hold_out(self, size: float | None) -> tuple[Self, Self | None]:
        """The training rows and the test rows, if any, each in the order of the file."""
        rows = len(self)
        if size == 0 or (size is None and rows < FEWEST_TO_TEST):
            return self, None
        size = size or TEST_SHARE
        count = int(size) if size >= 1 else max(1, round(size * rows))
        if rows - count < 2:
            raise too_few_to_train(size, rows)
        if self.scouts is not None:
            held = self.keys >= self.cut(size, lambda count: greatest(self.keys, count))
            if held.all():
                raise too_few_to_train(size, rows)
        else:
            turns = self._turns()
            cut = np.clip(rows - count, turns.min() + 0.25, turns.max())  # neither side is empty
            held = turns >= cut
        train, test = self._with_every_class(np.flatnonzero(~held), np.flatnonzero(held))
        if not len(test):
            return self, None
        return self.take(np.sort(train)), self.take(test)

    def cut(self, size: float, last: Callable[[int], np.ndarray]) -> Any:
        """The least key of a long table's test rows. `last` gives so many of its greatest keys."""
        if size >= 1:
            return last(int(size)).min()
        if not (self.group or self.time):
            return np.uint64(min(int((1 - size) * 2**64), 2**64 - 1))
        held = replace(self._scouting(), classes=None).hold_out(size)[1]
        assert held is not None
        return held.keys.min()

    def sample(self, most: int) -> Self:
        """At most `most` rows, in the order in which they are dealt."""
        if self.scouts is not None:
            return self._scouting().sample(most)
        order = self._turns().argsort(kind="stable")
        if len(order) > most and (self.group or self.time):  # some rows of every group and age
            return self.take(order[np.linspace(0, len(order) - 1, most).astype(int)])
        return self.take(order[:most])

    def folds(self) -> list[Fold]:
        """Places in `rows`. By time, each fold trains on all that came before it."""
        if len(self) < 3:
            return []
        parts, turns = FOLDS + bool(self.time), self._turns()
        distinct, unit = np.unique(turns, return_inverse=True)
        part = unit if len(distinct) <= parts else (turns * parts / len(self)).astype(int)
        trains_for = np.less if self.time else np.not_equal
        folds = [
            self._with_every_class(np.flatnonzero(trains_for(part, i)), np.flatnonzero(part == i))
            for i in range(parts)
        ]
        return [(train, held) for train, held in folds if len(held) and self._can_teach(train)]

    def _scouting(self) -> Self:
        assert self.scouts is not None
        return replace(self.take(self.scouts), scouts=None)

    def _turns(self) -> np.ndarray:
        """For each row, how many are dealt before the middle of those that share its key."""
        _, first, unit, sizes = np.unique(self.keys, True, True, True)
        order = np.arange(len(sizes))
        if self.classes is not None and not self.time:
            order = _shares_of_class(self.classes[first], sizes).argsort(kind="stable")
        turns = np.empty(len(sizes))
        turns[order] = sizes[order].cumsum() - sizes[order] / 2
        return turns[unit]

    def _can_teach(self, train: np.ndarray) -> bool:
        return len(train) > 1 and (self.classes is None or np.ptp(self.classes[train]) > 0)

    def _with_every_class(self, train: np.ndarray, held: np.ndarray) -> Fold:
        """Give back to the training side any class that it would otherwise never see."""
        if self.classes is None or self.group or self.time:
            return train, held
        unseen = ~np.isin(self.classes[held], self.classes[train])
        return np.concatenate([train, held[unseen]]), held[~unseen]


def _shares_of_class(classes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """How far through its own class each unit of `sizes` rows stands, from 0 to 1."""
    order, totals = classes.argsort(kind="stable"), np.bincount(classes, sizes)
    middles = np.empty(len(sizes))
    middles[order] = sizes[order].cumsum() - sizes[order] / 2
    return (middles - (totals.cumsum() - totals)[classes]) / totals[classes]
