"""Relabel the rows whose `floors` leave few rivals to their centre, comparing codes pair by pair.

Each stage takes a whole batch of rows, so that the CPU can overlap their work.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from keenfit.compute.borrow import borrowed
from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.search.costs import check_cost, tile_cost
from keenfit.compute.search.grid import Coded
from keenfit.compute.tiles.integer_tile import squared_gap
from keenfit.compute.vector import prefetch_lines
from keenfit.models.cluster.bounds import Bounds
from keenfit.models.cluster.floors import (
    CAP,
    RUN,
    Floors,
    bar_for,
    floor_of,
    low_floors,
    set_ceiling,
)
from keenfit.models.cluster.screen import Panel, choose, reach_of

_BATCH = 128  # rows, whose floors and codes stay in the cache
_MOST_LINES = 16  # of a row, fetched early; the CPU follows on by itself


class _Batch(NamedTuple):
    rows: np.ndarray  # (2, _BATCH): of this batch and of the next, whose codes are asked for
    reaches: np.ndarray  # above each one's distance from its own centre
    own_squares: np.ndarray
    ends: np.ndarray  # of each one's list: its own centre and then its rivals, or nothing
    centres: np.ndarray
    scores: np.ndarray
    runs: np.ndarray  # of one row: the first centre of a run, then a bit for each rival in it


def sift_rows(
    X: np.ndarray, coded: Coded, panel: Panel, bounds: Bounds, floors: Floors, picks: np.ndarray
) -> np.ndarray:
    """Gives those of the picked rows that have too many rivals, and are left for the tile."""
    columns, width = X.shape[1], len(floors.marks)
    most = 1 + int(2 * panel.packed.starts.size * tile_cost(columns) / check_cost(columns))
    rows, (own_squares, ends) = np.empty((2, 2, _BATCH), np.intp)
    centres, scores = np.empty((2, _BATCH * most + width + 1), np.int32)
    runs = np.empty(width, np.intp)
    batch = _Batch(rows, np.empty(_BATCH), own_squares, ends, centres, scores, runs)
    return picks[: _sift(X, coded, panel, bounds, floors, picks, most, batch)]


@jit_leaf
def _list_doubtful(floors: Floors, labels: np.ndarray, picks: np.ndarray, out: np.ndarray) -> int:
    count = 0
    for i in range(len(picks)):
        row, low = np.uintp(picks[i]), 0
        bar = bar_for(floors, floors.ceilings[row] + floors.travelled[np.uintp(labels[row])])
        for first in range(0, len(floors.marks), RUN):
            low |= low_floors(floors.floors[row], floors.marks, first, bar)
        out[np.uintp(count)] = row
        count += low != 0
    return count


@jit_leaf
def _list_rivals(floors: Floors, row: int, label: int, bar: int, batch: _Batch, end: int) -> int:
    """List a row's centre and its rivals from `end` on, with no branch on each. Gives the end."""
    runs, count, at = batch.runs, np.uintp(0), np.uintp(0)
    for first in range(0, len(floors.marks), RUN):
        low = low_floors(floors.floors[np.uintp(row)], floors.marks, first, bar)
        runs[count] = first << RUN | low
        count += np.uintp(low != 0)
    batch.centres[end], end = label, end + 1
    while at < count:
        centre, rest = (runs[at] >> RUN) + trailing_zeros(runs[at]), runs[at] & (runs[at] - 1)
        batch.centres[np.uintp(end)], runs[at] = centre, rest
        end, at = end + (centre != label), at + np.uintp(rest % 2**RUN == 0)
    return end


@jit_leaf
def _square(coded: Coded, row: int, panel: Panel, centre: int) -> int:
    columns = coded.codes.shape[1]
    return squared_gap(coded.codes, row * columns, panel.codes, centre * columns, columns)


@jit
def _sift(
    X: np.ndarray,
    coded: Coded,
    panel: Panel,
    bounds: Bounds,
    floors: Floors,
    picks: np.ndarray,
    most: int,
    batch: _Batch,
) -> int:
    picks, (lists, reaches, own_squares, ends, centres, scores, _) = borrowed((picks, batch))
    columns, labels, left = coded.codes.shape[1], bounds.labels, 0
    lines, scale = min(1 + columns // 64, _MOST_LINES), panel.step * floors.scale
    rows, coming, listed = lists[0], lists[1], 0
    for start in range(0, len(picks) + _BATCH, _BATCH):
        rows, coming, count, end = coming, rows, listed, 0
        listed = _list_doubtful(floors, labels, picks[start : start + _BATCH], coming)
        for i in range(count):
            own_squares[i] = _square(coded, rows[i], panel, labels[rows[i]])
        for i in range(count):
            reaches[i] = reach_of(coded, rows[i], panel, labels[rows[i]], own_squares[i])
        for i in range(count):
            bar, first = bar_for(floors, reaches[i]), end
            end = _list_rivals(floors, rows[i], labels[rows[i]], min(bar, CAP - 1), batch, first)
            scores[first] = own_squares[i]
            ends[i] = end = first if bar == CAP or end - first > most else end
        for i in range(count):
            for at in range(np.uintp(ends[i - 1] + 1 if i else 1), np.uintp(ends[i])):
                scores[at] = _square(coded, rows[i], panel, centres[at])
        for i in range(max(count, listed)):
            if i < listed:
                prefetch_lines(coded.codes, coming[i] * columns, lines)
            if i >= count:
                continue
            row, first, end = rows[i], ends[i - 1] if i else 0, ends[i]
            if first == end:
                picks[left], left = row, left + 1
                continue
            if first + 1 == end:
                set_ceiling(floors, row, labels[row], reaches[i])
                continue
            offset, blur = int(coded.offsets[row]), coded.rounding[row] + panel.rounding
            for at in range(np.uintp(first), np.uintp(end)):
                j = np.uintp(centres[at])
                floors.floors[np.uintp(row), j] = floor_of(scores[at], blur, scale, floors.marks[j])
                scores[at] = (scores[at] - offset) >> 1  # as the tile would give it
            label, own, _ = choose(X, coded, row, panel, scores[first:end], centres[first:end])
            labels[row], bounds.expiry[row] = label, 0.0
            set_ceiling(floors, row, label, own)
    return left
