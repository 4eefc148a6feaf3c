"""Sums of products of a block's columns, about an origin from which they subtract exactly.

The columns are X, then Y, then a column of ones, whose products are the sums and the total weight.
"""

from typing import NamedTuple

import numpy as np

from keenfit.compute.arrays import Strided, aligned_zeros, strided
from keenfit.compute.exact.product_tile import DEPTH, RUN, SHORT, TALL, TILE_COLUMNS, add_products
from keenfit.compute.jit import frozen, jit, jit_part
from keenfit.compute.threads import run_all, spans
from keenfit.compute.vector import (
    LANES,
    fma,
    greater,
    lesser,
    load,
    load_first,
    splat,
    store,
    transpose,
)

LOW, HIGH, ORIGIN, SCALE = range(4)  # the rows of a frame; it has a column for each column

_BAND = 256  # rows of sums that one task makes: they should stay in cache
_TURN = 2**33  # products in one task, at most: it must return for Ctrl-C
_NO_WEIGHTS = frozen(np.empty(0))
_NO_LOW_PARTS = strided(np.empty((0, 0)))


class Products(NamedTuple):
    sums: np.ndarray  # (2, padded size, padded size): high and low parts of the lower triangle
    frame: np.ndarray  # the sums are those of (column - frame[ORIGIN]) * frame[SCALE]


def sum_products(
    X: np.ndarray,
    Y: np.ndarray,
    weights: np.ndarray | None = None,
    X_low: np.ndarray | None = None,
    n_jobs: int | None = None,
) -> Products:
    """One pass over X (n, p), which `X_low` may extend to double-double, and Y (n, m)."""
    columns = X.shape[1] + Y.shape[1] + 1
    size = columns + -columns % LANES
    sums = aligned_zeros((2, size, size))
    sources = (
        strided(X),
        _NO_LOW_PARTS if X_low is None else strided(X_low),
        strided(np.asarray(Y, np.float64)),
        _NO_WEIGHTS if weights is None else frozen(np.ascontiguousarray(weights)),
    )
    planes = 1 if weights is None and X_low is None else 4
    frame = np.empty((4, size))

    def sum_band(band: slice) -> None:
        panels = aligned_zeros((planes, size // LANES, DEPTH, LANES))
        frame[:] = _sum_band(*sources, band.start, band.stop, panels, sums)  # each finds the same

    if columns <= _BAND:
        sum_band(slice(0, columns))
    else:
        band = min(_BAND, _TURN // (len(X) * size)) // LANES * LANES
        run_all(sum_band, list(spans(columns, max(band, LANES)))[::-1], n_jobs)
    return Products(sums, frame)


@jit_part
def scale_for(magnitude: float) -> float:
    """1 for any ordinary column; else a power of 2**128 that keeps its squares in range."""
    scale = 1.0
    for _ in range(7):
        if magnitude * scale > 2.0**64:
            scale *= 2.0**-128
        elif 0 < magnitude * scale < 2.0**-64:
            scale *= 2.0**128
    return scale


@jit_part
def reframe(frame: np.ndarray, columns: int, afresh: bool) -> bool:
    """Fit each column's origin and scale to its extent. Says whether any had to change.

    Two numbers within a factor of two subtract exactly. A column that spans more than that is
    not far from zero for its spread, and needs no origin.
    """
    changed = False
    for j in range(columns):
        low, high, origin = frame[LOW, j], frame[HIGH, j], frame[ORIGIN, j]
        near, far = (low, high) if low > 0 else (-high, -low)
        if afresh or (origin != 0 and not (abs(origin) <= 2 * near and far <= 2 * abs(origin))):
            frame[ORIGIN, j] = low + (high - low) / 2 if 0 < far <= 2 * near else 0.0
        scale = scale_for(max(-low, high))
        changed |= scale != frame[SCALE, j] or origin != frame[ORIGIN, j]
        frame[SCALE, j] = scale
    return changed


@jit_part
def _gather(
    source: Strided, first: int, depth: int, columns: int, plane: np.ndarray, offset: int
) -> None:
    """Copy `depth` rows of the first `columns` into the panels of `plane`, from `offset` on.

    The lanes that follow them in their last panel may be zeroed.
    """
    by_rows, by_columns = source.across == 1 and offset == 0, source.down == 1 and depth == DEPTH
    whole = columns // LANES if offset == 0 and (by_rows or by_columns) else 0
    rest = columns - whole * LANES
    for k in range(depth if by_rows and columns else 0):
        row = (first + k) * source.down
        for panel in range(whole):
            store(plane, (panel * DEPTH + k) * LANES, load(source.flat, row + panel * LANES))
        if rest:
            lanes = load_first(source.flat, row + whole * LANES, rest)
            store(plane, (whole * DEPTH + k) * LANES, lanes)
    for panel in range(0 if by_rows else whole):
        for k in range(0, DEPTH, LANES):
            square, corner = (panel * DEPTH + k) * LANES, panel * LANES * source.across + first + k
            for j in range(LANES):
                store(plane, square + j * LANES, load(source.flat, corner + j * source.across))
            transpose(plane, square)
    for j in range(whole * LANES, 0 if by_rows else columns):
        home, lane = np.uint64((offset + j) // LANES), np.uint64((offset + j) % LANES)
        at = first * source.down + j * source.across
        for k in range(depth):
            plane[home, k, lane] = source.flat[np.uint64(at + k * source.down)]


@jit_part
def gather_chunk(
    X: Strided, Y: Strided, first: int, depth: int, columns: int, plane: np.ndarray
) -> None:
    """Copy `depth` rows of at least the first `columns` of [X, Y, 1] into the panels."""
    _gather(X, first, depth, min(columns, X.columns), plane, 0)
    if columns > X.columns:
        _gather(Y, first, depth, Y.columns, plane, X.columns)
        home, lane = divmod(np.uint64(X.columns + Y.columns), np.uint64(LANES))
        for k in range(depth):
            plane[home, k, lane] = 1.0


@jit_part
def _widen_extent(plane: np.ndarray, depth: int, frame: np.ndarray) -> None:
    size = frame.shape[1]
    for j in range(0, size, LANES):
        low, high = load(frame, LOW * size + j), load(frame, HIGH * size + j)
        for k in range(depth):
            values = load(plane, j * DEPTH + k * LANES)
            low, high = lesser(low, values), greater(high, values)
        store(frame, LOW * size + j, low)
        store(frame, HIGH * size + j, high)


@jit_part
def _prepare(
    panels: np.ndarray, depth: int, frame: np.ndarray, weights: np.ndarray, lengths: np.ndarray
) -> None:
    """Shift and scale the panels, weight the left operand, and measure each column's length."""
    size = frame.shape[1]
    plane, split = size * DEPTH, len(panels) > 1
    for j in range(0, size, LANES):
        origin, scale = load(frame, ORIGIN * size + j), load(frame, SCALE * size + j)
        squares = splat(0.0)
        for k in range(depth):
            at = j * DEPTH + k * LANES
            weighted = value = (load(panels, at) - origin) * scale
            store(panels, at, value)
            if split:
                weight = splat(weights[k] if len(weights) else 1.0)
                low, weighted = load(panels, plane + at) * scale, weight * value
                lost = fma(weight, value, splat(0.0) - weighted)
                store(panels, plane + at, low)
                store(panels, 2 * plane + at, weighted)
                store(panels, 3 * plane + at, fma(weight, low, lost))
            squares += weighted * value
        store(lengths, j, squares)
    for j in range(size):
        lengths[j] = np.sqrt(lengths[j])


@jit
def _sum_band(
    X: Strided,
    X_low: Strided,
    Y: Strided,
    weights: np.ndarray,
    top: int,
    bottom: int,
    panels: np.ndarray,
    sums: np.ndarray,
) -> np.ndarray:
    """Fill rows `top:bottom` of `sums`, and give the frame.

    The frame is guessed from the first rows. If later ones break it, the block is summed again.
    """
    columns, size, split = X.columns + Y.columns, sums.shape[1], len(panels) > 1
    frame, lengths = np.empty((4, size)), np.empty(size)
    for j in range(size):
        frame[LOW, j], frame[HIGH, j], frame[ORIGIN, j], frame[SCALE, j] = np.inf, -np.inf, 0, 1
    gap = X.across if X.across > X.down else RUN // X.flat.itemsize
    for attempt in range(2):
        sums[:, top:bottom] = 0.0
        for first in range(0, X.rows, DEPTH):
            depth = min(DEPTH, X.rows - first)
            gather_chunk(X, Y, first, depth, size, panels[0])
            _gather(X_low, first, depth, X_low.columns, panels[int(split)], 0)
            _widen_extent(panels[0], depth, frame)
            if attempt == first == 0:
                reframe(frame, columns, True)
            _prepare(panels, depth, frame, weights[first : first + depth], lengths)
            ahead = (first + DEPTH) * X.down  # the next rows, from here to `last`
            last = ahead + (DEPTH - 1) * X.down + (X.columns - 2) * X.across
            for j in range(0, bottom, TILE_COLUMNS):
                i = max(top, j - j % SHORT)
                while i < bottom:
                    rows = SHORT if split or bottom - i <= SHORT else TALL
                    add_products(
                        panels, lengths, sums, i, j, rows, depth, split, X.flat, ahead, gap
                    )
                    i, ahead = i + rows, min(ahead + 2 * gap, last)
        if not reframe(frame, columns, False):
            break
    return frame
