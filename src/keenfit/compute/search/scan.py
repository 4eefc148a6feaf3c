"""The loop nest: one group of queries against one range of rows, on one thread."""

from collections.abc import Callable
from math import gcd

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from keenfit.compute.jit import jit
from keenfit.compute.search.distances import MANHATTAN, direct
from keenfit.compute.search.kept import Kept, keep
from keenfit.compute.search.screens import (
    Panel,
    Probes,
    Screen,
    Types,
    empty_panel,
    for_rows,
    pack_panel,
    pack_queries,
)
from keenfit.compute.threads import checkpoint, spans
from keenfit.compute.tiles.tile import ROWS, screen_tile

PAIR_OVERHEAD = 16  # what a pair of rows costs beyond its columns, counted in columns
_TILE_TURN = 2**32  # columns that one call screens, at most: it must return for Ctrl-C
_DIRECT_TURN = 2**26  # the same, measured directly
_WEAK = 1 / 32  # a screen that passes this share in vain costs more than a finer one

Advance = Callable[[float], None]


@jit
def _measure_all(
    metric: int, rows: np.ndarray, first: int, stop: int, queries: np.ndarray, kept: Kept
) -> None:
    for row in range(first, stop):
        for query in range(len(queries)):
            keep(kept, query, direct(metric, queries, query, rows, row), row)


def scan_directly(
    metric: int, rows: np.ndarray, span: slice, queries: np.ndarray, kept: Kept, advance: Advance
) -> None:
    """Measure every pair: for so few that packing would cost more than it saves."""
    step = _DIRECT_TURN // (len(queries) * (rows.shape[1] + PAIR_OVERHEAD))
    for part in spans(span.stop - span.start, step):
        checkpoint()
        _measure_all(metric, rows, span.start + part.start, span.start + part.stop, queries, kept)
        advance((part.stop - part.start) * len(queries))


@jit
def _screen_panels(
    screen: Screen,
    rows: np.ndarray,
    firsts: np.ndarray,
    stop: int,
    queries: np.ndarray,
    probes: Probes,
    panel: Panel,
    kept: Kept,
) -> tuple[int, int]:
    """Offer to `kept` the rows that pass, from the panels that start at `firsts`.

    Gives how many panels were done before the turn ended, and how many rows passed in vain.
    """
    width = len(panel.starts)
    scores, passes = np.empty((ROWS, width), panel.weights.dtype), np.empty(ROWS, np.uint64)
    limits = np.full(len(probes.strips.packed) * ROWS, -np.inf, panel.weights.dtype)
    for query in range(len(queries)):
        limits[query] = probes.bias[query] + probes.gain[query] * kept.distances[query, 0]
    gaps, done, measured, in_vain = screen.metric == MANHATTAN, 0, 0, 0
    while done < len(firsts) and measured * (rows.shape[1] + PAIR_OVERHEAD) < _DIRECT_TURN:
        first, done = firsts[done], done + 1
        count = min(width, stop - first)
        pack_panel(screen, rows, first, count, firsts[min(done, len(firsts) - 1)], panel)
        present = ~np.uint64(0) >> np.uint64(64 - count)
        for strip in range(len(probes.strips.packed)):
            if not screen_tile(
                gaps,
                probes.strips,
                panel.packed,
                panel.starts,
                panel.weights,
                limits,
                scores,
                passes,
                strip,
            ):
                continue
            for i in range(min(ROWS, len(queries) - strip * ROWS)):
                query, waiting = strip * ROWS + i, passes[i] & present
                while waiting:
                    j = np.intp(trailing_zeros(waiting))
                    waiting &= waiting - np.uint64(1)
                    if scores[i, j] > limits[query]:  # the limit has fallen since the tile
                        continue
                    measured += 1
                    distance = direct(screen.metric, queries, query, rows, first + j)
                    if keep(kept, query, distance, first + j):
                        worst = kept.distances[query, 0]
                        limits[query] = probes.bias[query] + probes.gain[query] * worst
                    else:
                        in_vain += 1
    return done, in_vain


def scattered(count: int) -> np.ndarray:
    """0 .. count - 1, evenly mixed. Taken in order, sorted rows would each beat the last."""
    step = round(count * 0.618)
    while gcd(step, count) != 1:
        step += 1
    return np.arange(count) * step % count


def scan_tiles(
    screens: list[tuple[Screen, Types]],
    rows: np.ndarray,
    span: slice,
    queries: np.ndarray,
    kept: Kept,
    advance: Advance,
) -> None:
    """Screen with the first of `screens`, and change to the next if it discards too little."""
    (screen, types), finer = screens[0], screens[1:]
    probes, panel = pack_queries(screen, types, queries), empty_panel(types, rows.shape[1])
    width = len(panel.starts)
    firsts = span.start + width * scattered(-(-(span.stop - span.start) // width))
    while len(firsts):
        checkpoint()
        pairs = len(queries) * width
        turn = firsts[: max(1, _TILE_TURN // (pairs * (rows.shape[1] + PAIR_OVERHEAD)))]
        done, in_vain = _screen_panels(
            for_rows(screen), rows, turn, span.stop, queries, probes, panel, kept
        )
        firsts = firsts[done:]
        advance(done * pairs)
        if finer and in_vain > _WEAK * done * pairs and len(firsts):
            screen, types = finer.pop(0)
            probes, panel = pack_queries(screen, types, queries), empty_panel(types, rows.shape[1])
            firsts = (firsts[:, None] + np.arange(0, width, len(panel.starts))).ravel()
            firsts, width = firsts[firsts < span.stop], len(panel.starts)
