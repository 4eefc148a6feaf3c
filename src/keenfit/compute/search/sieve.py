"""The loop nest over sketches: tiles on the gate and the coarse codes, then the fine codes.

A query's *radius*, in steps of the fine grid, comes from the k least upper bounds so far, or from
the k least direct distances. A row is discarded only if it breaks (1) or (2) of `sketches` at that
radius. The rest wait in a list, and by the time that it is measured (see `waiting`) the radius has
shrunk and rules out most of them too.

If the sides' errors are whole, the radius is sure to hold the k nearest rows. If they are
understated, it is a guess. A radius only shrinks, so no near row was lost if, at the end, the k-th
least direct distance lies within it. The guess is then *proven*.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from keenfit.compute.borrow import borrowed
from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.search.codes import Packed
from keenfit.compute.search.sketches import MARGIN, Reach
from keenfit.compute.tiles.integer_tile import any_passes, passing_columns, squared_gap
from keenfit.compute.tiles.tile import ROWS
from keenfit.compute.vector import prefetch, prefetch_lines

_WIDEST = 2.0**31 - 2  # above every score but those of a panel's empty places
_MOST_LINES = 16  # of a row, fetched early; the CPU follows on by itself
_MOST_WAITING = 2**29  # columns: measuring them must return for Ctrl-C
_REST = 2  # panels
_BINS = 512  # they span two thirds of the grid


class Side(NamedTuple):
    """Rows or queries, by their places in the packed codes."""

    levels: tuple[Packed, Packed]  # the gate and the coarse codes; the same if there is no gate
    numbers: np.ndarray
    error: np.ndarray
    fine: np.ndarray  # by number; with no rows if the tile gives their gaps exactly


class Limits(NamedTuple):
    """For each query of a group."""

    blurs: np.ndarray  # (3, queries): e(q) + the greatest e(x), at each level and in fine codes
    fine: np.ndarray  # the radius plus its blur
    scores: np.ndarray  # (2, places): what that allows in the tile
    proven: np.ndarray  # as of the last direct distances
    # The upper bounds so far, counted in bins:
    counts: np.ndarray  # (queries, _BINS)
    tops: np.ndarray  # the bin of the k-th least, or _BINS
    missing: np.ndarray  # k, less the count in the bins below the top
    bins_a_step: float


class Room(NamedTuple):
    # The strips that have passes in the present panel:
    strips: np.ndarray
    scores: np.ndarray
    passes: np.ndarray
    # The pairs that wait to be measured:
    waiting: np.ndarray  # (1,): their count
    pairs: np.ndarray  # (room, 2): the places of the query and the row
    gaps: np.ndarray  # between their fine codes


def no_limits(strips: Packed, k: int, blurs: np.ndarray, diagonal: float) -> Limits:
    """`diagonal` is that of one cell of the fine grid. Rounding blurs a gap by about that much."""
    count, word = blurs.shape[1], strips.starts.dtype
    scores = np.full((2, strips.starts.size), np.iinfo(word).min, word)
    scores[:, :count] = _WIDEST
    bins = np.zeros((count, _BINS), np.int32), np.full(count, _BINS), np.full(count, k)
    return Limits(blurs, np.full(count, np.inf), scores, np.zeros(count, bool), *bins, 3 / diagonal)


def room_for(strips: Packed, width: int, k: int, columns: int) -> Room:
    count, queries = len(strips.words), strips.starts.size
    pairs = queries * width + min(queries * (64 + 40 * k), _MOST_WAITING // (columns + 256))
    return Room(
        np.empty(count, np.intp),
        np.empty((count, ROWS, width), strips.starts.dtype),
        np.empty((count, ROWS), np.uint64),
        np.zeros(1, np.intp),
        np.empty((pairs, 2), np.int32),
        np.empty(pairs),
    )


@jit_leaf
def shrink(reach: Reach, queries: Side, limits: Limits, query: int, radius: float) -> bool:
    """Says whether this radius is within the query's present one."""
    fine = radius * (1 + MARGIN) + reach.floor + limits.blurs[2, query]
    if fine < limits.fine[query]:
        limits.fine[query] = fine
        for level in range(2):
            gap = fine * reach.stretches[level] + limits.blurs[level, query]
            start = queries.levels[level].starts.flat[query]
            score = (gap * gap - start) / 2 if reach.squares else gap
            limits.scores[level, query] = np.floor(min(score, _WIDEST))
    return fine <= limits.fine[query]


@jit_leaf
def _count_upper(limits: Limits, query: int, upper: float) -> bool:
    """Says whether the k-th least upper bound fell to a lower bin."""
    own, place = np.uintp(query), upper * limits.bins_a_step
    if not place < limits.tops[own]:
        return False
    limits.counts[own, np.uintp(place)] += 1
    limits.missing[own] -= 1
    if limits.missing[own]:
        return False
    while not limits.missing[own]:
        limits.tops[own] -= 1
        limits.missing[own] = limits.counts[own, np.uintp(limits.tops[own])]
    return True


@jit_leaf
def _fetch_share(rows: Packed, panel: int, part: int, lines: int) -> None:
    """Each tile asks for a few lines of the next panel: all at once would stall."""
    words = rows.words[np.uintp(panel)]
    first = part * lines * (16 if words.itemsize == 4 else 8)  # a division would show
    if first < words.size:
        prefetch_lines(words, first, lines)


@jit_leaf
def _fetch_entries(by_place: np.ndarray, panel: int, width: int) -> None:
    prefetch_lines(by_place, panel * width, 1 + width * by_place.itemsize // 64)


@jit_leaf
def _through_gate(
    rows: Packed, panel: int, coming: int, strips: np.ndarray, limits: np.ndarray, room: Room
) -> int:
    """List the strips that the gate does not rule out, and count them."""
    words, starts, count = rows.words[panel], rows.starts[panel], 0
    lines = 1 + words.nbytes // (64 * len(strips))
    _fetch_entries(rows.starts, coming, len(starts))
    for strip in range(len(strips)):
        _fetch_share(rows, coming, strip, lines)
        room.strips[count] = strip
        count += any_passes(strips[strip], words, starts, limits[strip * ROWS :])
    return count


@jit_leaf
def _through_tile(
    rows: Side,
    panel: int,
    coming: int,
    strips: np.ndarray,
    listed: int,
    limits: np.ndarray,
    room: Room,
) -> int:
    """Keep the `listed` strips that have passes, and count them. Their rows are asked for."""
    words, starts, count, wanted = rows.levels[1].words[panel], rows.levels[1].starts[panel], 0, 0
    lines = min(1 + words.nbytes // (64 * listed), 32)
    row_lines = min(1 + rows.fine.shape[1] // 64, _MOST_LINES)
    _fetch_entries(rows.levels[1].starts, coming, len(starts))
    _fetch_entries(rows.numbers, coming, len(starts))
    for at in range(listed):
        _fetch_share(rows.levels[1], coming, at, lines)
        strip, slot = np.uintp(room.strips[at]), np.uintp(count)
        own, scores, passes = limits[strip * np.uintp(ROWS) :], room.scores[slot], room.passes[slot]
        columns = passing_columns(strips[strip], words, starts, own, scores, passes)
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
        square, columns = 2.0 * score + queries.levels[1].starts.flat[query], rows.fine.shape[1]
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
        if _count_upper(limits, query, most + queries.error[query] + rows.error[place]):
            shrink(reach, queries, limits, query, (limits.tops[query] + 1) / limits.bins_a_step)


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
    (gate, strips), width = queries.levels, rows.levels[1].starts.shape[1]
    full, count = len(room.gaps) - width * len(queries.numbers), len(strips.words)
    # The gate pays while it lets fewer strips through than this. Otherwise it rests for a while.
    paying = count * (1 - (gate.words.shape[1] + 2) / (strips.words.shape[1] + 2))
    done = passed = resting = 0
    while done < len(panels) and passed < allowed and room.waiting[0] <= full:
        panel, coming, done = panels[done], panels[min(done + 1, len(panels) - 1)], done + 1
        if paying and not resting:
            listed = _through_gate(
                rows.levels[0], panel, coming, gate.words, limits.scores[0], room
            )
            resting = _REST * (listed > paying)
        else:
            listed, resting = count, resting - 1
            for strip in range(count):
                room.strips[strip] = strip
        if listed:
            listed = _through_tile(
                rows, panel, coming, strips.words, listed, limits.scores[1], room
            )
        for slot in range(listed):
            busy = 0
            for i in range(ROWS):
                busy |= (room.passes[slot, i] != 0) << i
            while busy:
                i, busy = trailing_zeros(busy), busy & (busy - 1)
                query, left = room.strips[slot] * ROWS + i, np.int64(room.passes[slot, i])
                while left:
                    j, left = trailing_zeros(left), left & (left - 1)
                    score = room.scores[slot, i, j]
                    if score <= limits.scores[1, query]:  # it may have fallen since the tile
                        passed += 1
                        _check(reach, rows, panel * width + j, queries, query, score, limits, room)
    return done, passed, room.waiting[0] > full
