"""The loop nest over sketches: the tile on coarse codes, then the fine codes of what passes.

A query's *radius*, in steps of the fine grid, is sure to hold its k nearest rows. It comes from the
k least upper bounds so far, or from the k least direct distances. A row is discarded only if it
breaks (1) or (2) of `sketches` at that radius. The rest wait in a list, and by the time that it is
measured the radius has shrunk and rules out most of them too.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from keenfit.compute.borrow import borrowed
from keenfit.compute.integer_tile import integer_tile, squared_gap
from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.search.best import Best, no_best, offer
from keenfit.compute.search.codes import Packed
from keenfit.compute.search.distances import direct
from keenfit.compute.search.sketches import MARGIN, Reach
from keenfit.compute.tile import ROWS
from keenfit.compute.vector import prefetch, prefetch_lines

_WIDEST = 2.0**31 - 2  # above every score but those of a panel's empty places
_MOST_LINES = 16  # of a row, fetched early; the CPU follows on by itself
_MOST_WAITING = 2**29  # columns: measuring them must return for Ctrl-C
_AHEAD = 4  # pairs


class Side(NamedTuple):
    """Rows or queries, by their places in `packed`."""

    packed: Packed  # coarse codes
    numbers: np.ndarray
    error: np.ndarray
    fine: np.ndarray  # by number; with no rows if the coarse codes are the fine ones


class Limits(NamedTuple):
    """For each query of a group."""

    fine_blur: np.ndarray  # e(q) + the greatest e(x)
    coarse_blur: np.ndarray  # the same of e'
    fine: np.ndarray  # the radius plus its blur
    scores: np.ndarray  # what that allows in the tile
    uppers: Best


class Room(NamedTuple):
    # The strips that have passes in the present panel:
    strips: np.ndarray
    scores: np.ndarray
    passes: np.ndarray
    # The pairs that wait to be measured:
    waiting: np.ndarray  # (1,): their count
    pairs: np.ndarray  # (room, 2): the places of the query and the row
    gaps: np.ndarray  # between their fine codes


def no_limits(strips: Packed, k: int, fine_blur: np.ndarray, coarse_blur: np.ndarray) -> Limits:
    count, word = len(fine_blur), strips.words.dtype
    scores = np.full(strips.starts.size, np.iinfo(word).min, word)
    scores[:count] = _WIDEST
    return Limits(fine_blur, coarse_blur, np.full(count, np.inf), scores, no_best(count, k))


def room_for(strips: Packed, width: int, k: int, columns: int) -> Room:
    count, queries = len(strips.words), strips.starts.size
    pairs = queries * width + min(queries * (64 + 40 * k), _MOST_WAITING // (columns + 256))
    return Room(
        np.empty(count, np.intp),
        np.empty((count, ROWS, width), strips.words.dtype),
        np.empty((count, ROWS), np.uint64),
        np.zeros(1, np.intp),
        np.empty((pairs, 2), np.int32),
        np.empty(pairs),
    )


@jit_leaf
def _shrink(reach: Reach, queries: Side, limits: Limits, query: int, radius: float) -> None:
    fine = radius * (1 + MARGIN) + reach.floor + limits.fine_blur[query]
    if fine < limits.fine[query]:
        coarse = fine * reach.stretch + limits.coarse_blur[query]
        start = queries.packed.starts.flat[query]
        score = (coarse * coarse - start) / 2 if reach.squares else coarse
        limits.fine[query], limits.scores[query] = fine, np.floor(min(score, _WIDEST))


@jit_leaf
def _tile_panel(
    rows: Side, panel: int, coming: int, strips: np.ndarray, limits: np.ndarray, room: Room
) -> int:
    """List the strips with passes, and count them. What comes next is fetched meanwhile."""
    words, starts, count, wanted = rows.packed.words[panel], rows.packed.starts[panel], 0, 0
    lines = 1 + words.nbytes // (64 * len(strips))
    share, row_lines = lines * 64 // words.itemsize, min(1 + rows.fine.shape[1] // 64, _MOST_LINES)
    prefetch_lines(rows.packed.starts, coming * len(starts), starts.nbytes // 64 + 1)
    for strip in range(len(strips)):
        prefetch_lines(rows.packed.words, coming * words.size + strip * share, lines)
        own, scores = limits[strip * ROWS :], room.scores[count]
        columns: Any = np.int64(
            integer_tile(strips[strip], words, starts, own, scores, room.passes[count])
        )
        if columns:
            room.strips[count], count = strip, count + 1
            new, wanted = columns & ~wanted, wanted | columns
            while new:
                place, new = panel * len(starts) + trailing_zeros(new), new & (new - 1)
                prefetch(rows.error, place)
                if len(rows.fine):
                    prefetch_lines(rows.fine, rows.numbers[place] * rows.fine.shape[1], row_lines)
    return count


@jit_leaf
def _check(
    reach: Reach,
    rows: Side,
    place: int,
    queries: Side,
    query: int,
    score: int,
    limits: Limits,
    room: Room,
) -> None:
    """List a pair that passed the tile, unless its fine codes rule it out."""
    gap = most = float(score)
    if reach.squares:
        square, columns = 2.0 * score + queries.packed.starts.flat[query], rows.fine.shape[1]
        if len(rows.fine):
            own, row = queries.numbers[query] * columns, rows.numbers[place] * columns
            square = squared_gap(queries.fine, own, rows.fine, row, columns)
            if square > limits.fine[query] ** 2:
                return
        gap, most = np.sqrt(max(square, 0.0)), np.sqrt(square + 1)
    if gap <= limits.fine[query]:
        at = room.waiting[0]
        room.pairs[at, 0], room.pairs[at, 1], room.gaps[at] = query, place, gap
        room.waiting[0] = at + 1
        if offer(limits.uppers, query, most + queries.error[query] + rows.error[place], place):
            _shrink(reach, queries, limits, query, limits.uppers.distances[query, 0])


@jit
def sieve(
    reach: Reach,
    rows: Side,
    panels: np.ndarray,
    queries: Side,
    limits: Limits,
    room: Room,
    allowed: int,
) -> tuple[int, int, bool]:
    """List in `room` the pairs from these `panels` that may be among the nearest.

    Stops early once `allowed` pairs have passed the tile, or when the list must be measured. Gives
    how many panels were done, how many pairs passed, and whether the list is full.
    """
    rows, queries, limits, room = borrowed((rows, queries, limits, room))
    width, done, passed = rows.packed.starts.shape[1], 0, 0
    full = len(room.gaps) - width * len(queries.numbers)
    while done < len(panels) and passed < allowed and room.waiting[0] <= full:
        panel, coming, done = panels[done], panels[min(done + 1, len(panels) - 1)], done + 1
        for slot in range(
            _tile_panel(rows, panel, coming, queries.packed.words, limits.scores, room)
        ):
            busy = 0
            for i in range(ROWS):
                busy |= (room.passes[slot, i] != 0) << i
            while busy:
                i, busy = trailing_zeros(busy), busy & (busy - 1)
                query, left = room.strips[slot] * ROWS + i, np.int64(room.passes[slot, i])
                while left:
                    j, left = trailing_zeros(left), left & (left - 1)
                    score = room.scores[slot, i, j]
                    if score <= limits.scores[query]:  # it may have fallen since the tile
                        passed += 1
                        _check(reach, rows, panel * width + j, queries, query, score, limits, room)
    return done, passed, room.waiting[0] > full


@jit_leaf
def _in_steps(reach: Reach, distance: float) -> float:
    return (np.sqrt(distance) if reach.squares else distance) * reach.scale


@jit
def measure(
    metric: int,
    reach: Reach,
    X: np.ndarray,
    rows: Side,
    first: int,
    Q: np.ndarray,
    queries: Side,
    limits: Limits,
    room: Room,
    best: Best,
) -> None:
    """Empty the list into `best`. Row i of `X` is offered as number `first + i`."""
    rows, queries, limits, room, best = borrowed((rows, queries, limits, room, best))
    pairs, gaps, count = room.pairs, room.gaps, 0
    for query in range(len(queries.numbers)):  # `best` may come from earlier shards
        _shrink(reach, queries, limits, query, _in_steps(reach, best.distances[query, 0]))
    for at in range(room.waiting[0]):
        query, place, gap = pairs[at, 0], pairs[at, 1], gaps[at]
        pairs[count, 0], pairs[count, 1], gaps[count] = query, place, gap
        count += gap <= limits.fine[query]
    lines = min(1 + X.shape[1] * X.itemsize // 64, _MOST_LINES)
    for at in range(count):
        coming = rows.numbers[pairs[min(at + _AHEAD, count - 1), 1]]
        prefetch_lines(X, coming * X.shape[1], lines)
        query, row = int(np.intp(pairs[at, 0])), rows.numbers[pairs[at, 1]]
        if gaps[at] <= limits.fine[query]:
            distance = direct(metric, Q, queries.numbers[query], X, row)
            if offer(best, query, distance, first + row):
                _shrink(reach, queries, limits, query, _in_steps(reach, best.distances[query, 0]))
    room.waiting[0] = 0
