"""Which kept rows are trained and tested on: the very ones that would be in memory.

The scouts' marks are dealt here. In a short table every row is a scout. In a long one they only
set the rule by which each other row finds its own side.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import Parts
from keenfit.study.selection.copies import mix
from keenfit.study.selection.dealer import greatest, scouts_among
from keenfit.study.selection.keys import Keying
from keenfit.study.streaming.packing import Packing

TRAIN, TEST, LEFT_OUT = range(3)

Sides = Callable[[np.ndarray], np.ndarray]  # from rows' marks to each one's side


@dataclass(frozen=True, eq=False)
class Listed:
    """The sorted `lines` of the rows that are not trained on, and their `sides`."""

    lines: np.ndarray
    sides: np.ndarray

    def __call__(self, marks: np.ndarray) -> np.ndarray:
        own = marks["line"]
        found = np.full(len(own), TRAIN, np.int8)
        if len(own):
            here = slice(*np.searchsorted(self.lines, [own[0], own[-1] + 1]))
            found[np.searchsorted(own, self.lines[here])] = self.sides[here]
        return found


@dataclass(frozen=True, eq=False)
class Cut:
    """The test has the rows whose keys are at least `least`, but none of the `spared` classes."""

    keying: Keying
    least: Any
    spared: tuple[int, ...] = ()

    def __call__(self, marks: np.ndarray) -> np.ndarray:
        held = self.keying(marks) >= self.least
        if self.spared:
            held &= ~np.isin(marks["target"], self.spared)
        return held.view(np.int8)


class Scouts(NamedTuple):
    """Some of the kept rows' `marks`, in order. Those of part i end at `ends[i]`."""

    parts: Parts
    packing: Packing
    marks: np.ndarray
    ends: np.ndarray

    def fetch(self, places: np.ndarray) -> np.ndarray:
        """One pass: the codes of the scouts at these sorted places."""
        lines = np.split(self.marks["line"][places], np.searchsorted(places, self.ends[:-1]))
        return np.concatenate(list(self.parts.each(partial(_on_lines, self.packing), lines)))

    def rows(self, places: np.ndarray, read: tuple[int, ...]) -> np.ndarray:
        """Their numbers in the table, which had so many rows `read` in each part."""
        starts = np.cumsum([0, *read])
        return starts[np.searchsorted(self.ends, places, "right")] + self.marks["row"][places]


def find_scouts(
    parts: Parts, packing: Packing, rows: int, sides: Sides | None = None, share: float = 0
) -> Scouts:
    """One pass. Given the `sides`, this `share` of the test rows are scouts too."""
    found = list(parts.each(partial(_scouts, rows, sides, share)))
    return Scouts(parts, packing, np.concatenate(found), np.cumsum(list(map(len, found))))


def are_drawn(lines: np.ndarray, share: float) -> np.ndarray:
    """A mask of about this share of the rows, by their lines alone."""
    return mix(lines.astype(np.uint64)) <= share * 2.0**64


def last_keys(parts: Parts, keying: Keying, count: int) -> np.ndarray:
    """One pass: the `count` greatest keys."""
    found = parts.each(partial(_last_keys, keying, count))
    return reduce(lambda kept, more: greatest(np.r_[kept, more], count), found)


def _scouts(rows: int, sides: Sides | None, share: float, part: Block) -> np.ndarray:
    if (chosen := scouts_among(part.y["line"], rows)) is None:
        return part.y.copy()
    if sides is not None:
        chosen |= (sides(part.y) == TEST) & are_drawn(part.y["line"], share)
    return part.y[chosen]


def _on_lines(packing: Packing, part: Block, lines: np.ndarray) -> np.ndarray:
    return np.array(packing.rows(part.X, np.searchsorted(part.y["line"], lines)))


def _last_keys(keying: Keying, count: int, part: Block) -> np.ndarray:
    return greatest(keying(part.y), count).copy()
