"""The sums that `products` makes, in plain float64: a quarter of the work, for half the digits."""

import numpy as np

from keenfit.compute.arrays import Strided, aligned_zeros, strided
from keenfit.compute.exact.product_tile import DEPTH, RUN, SHORT, TALL
from keenfit.compute.exact.products import HIGH, LOW, ORIGIN, SCALE, Products, gather_chunk
from keenfit.compute.exact.rounded_tile import FINE, UNROLL, WIDE, add_rounded_products
from keenfit.compute.jit import frozen, jit, jit_part
from keenfit.compute.progress import progress
from keenfit.compute.rows.blocks import ArrayBlocks, Block
from keenfit.compute.threads import ordered_map, run_all, spans
from keenfit.compute.vector import LANES, greater, load, splat, store

_BAND = 168  # rows of sums that one task makes, when there are too many for the cache
_NARROW = 3 * _BAND  # up to this many columns, threads share out the rows instead
_BLOCK = 2**20  # values of X in a task of a narrow X
_COPIED = 2**18  # the same, for scattered rows
_TURN = 2**24  # values of X that the bands take at a time: they must return for Ctrl-C


def sum_rounded_products(blocks: ArrayBlocks, origin: np.ndarray) -> Products:
    """One pass, about this origin for each column of X and Y. No column is scaled."""
    columns, count = len(origin) + 1, blocks.count
    size = columns + -columns % LANES
    frame, sums = np.zeros((4, size)), aligned_zeros((2, size, size))
    frame[ORIGIN, : len(origin)], frame[SCALE] = origin, 1.0

    def add(block: Block, bands: list[slice], into: np.ndarray) -> np.ndarray:
        roots = np.empty(0) if block.weights is None else np.sqrt(block.weights)
        sources, peaks = (strided(block.X), strided(block.y), roots), np.zeros((len(bands), size))

        def add_band(number: int) -> None:
            band, panels = bands[number], aligned_zeros((size // LANES, DEPTH, LANES))
            _add_band(*sources, frozen(frame), band.start, band.stop, panels, into, peaks[number])

        run_all(add_band, range(len(bands)), blocks.n_jobs)
        return peaks[0]

    def sum_rows(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        own = aligned_zeros((size, size))
        return own, add(blocks.block(rows), [slice(0, columns)], own)

    peaks = np.zeros(size)
    with progress("Fitting", count) as advance:
        if columns <= _NARROW:
            copied = blocks.chosen is not None and np.ptp(blocks.chosen) >= count
            step = _even(count, max((_COPIED if copied else _BLOCK) // columns, 4 * columns))
            for own, highs in ordered_map(sum_rows, spans(count, step), blocks.n_jobs):
                sums[0] += own
                peaks = np.maximum(peaks, highs)
                advance(step)
        else:
            for rows in spans(count, _even(count, _TURN // columns)):
                bands = list(spans(columns, _BAND))[::-1]
                peaks = np.maximum(peaks, add(blocks.block(rows), bands, sums[0]))
                advance(rows.stop - rows.start)
    frame[LOW], frame[HIGH] = -peaks, peaks
    return Products(sums, frame)


def _even(rows: int, most: int) -> int:
    """Whole chunks, so that the tasks are equal, and even in number unless there is just one."""
    tasks = 1 if 4 * rows <= most else 2 * -(-rows // (2 * most))
    return DEPTH * -(-rows // (tasks * DEPTH))


@jit_part
def _shift(
    panels: np.ndarray,
    columns: int,
    depth: int,
    frame: np.ndarray,
    roots: np.ndarray,
    peaks: np.ndarray,
) -> None:
    for j in range(0, columns, LANES):
        origin, peak = load(frame, ORIGIN * frame.shape[1] + j), load(peaks, j)
        for k in range(depth):
            value = load(panels, j * DEPTH + k * LANES)
            peak, value = greater(peak, abs(value)), value - origin
            store(panels, j * DEPTH + k * LANES, value * splat(roots[k]) if len(roots) else value)
        for k in range(depth, depth + -depth % UNROLL):
            store(panels, j * DEPTH + k * LANES, splat(0.0))
        store(peaks, j, peak)


@jit
def _add_band(
    X: Strided,
    Y: Strided,
    roots: np.ndarray,
    frame: np.ndarray,
    top: int,
    bottom: int,
    panels: np.ndarray,
    sums: np.ndarray,
    peaks: np.ndarray,
) -> None:
    """Add to rows `top:bottom` of the lower triangle of `sums`, and raise the columns' `peaks`."""
    by_columns = X.across > X.down
    gap = X.across if by_columns else RUN // X.flat.itemsize
    lines = (min(bottom, X.columns) * 8 if by_columns else X.down * X.flat.itemsize) * DEPTH // 64
    pace = 0  # for each row and panel of a tile; it is known once a chunk's have been counted
    for first in range(0, X.rows, DEPTH):
        depth = min(DEPTH, X.rows - first)
        gather_chunk(X, Y, first, depth, bottom, panels)
        _shift(panels, bottom, depth, frame, roots[first : first + depth], peaks)
        ahead, done, depth = (first + DEPTH) * X.down, 0, depth + -depth % UNROLL
        for j in range(0, bottom, WIDE * LANES):
            i = max(top, j)
            while i < bottom:
                rows = SHORT if bottom - i <= SHORT else TALL
                width = min((i - j) // LANES + 1, WIDE)
                asked, own = done * DEPTH * pace, rows * width * pace
                add_rounded_products(
                    panels, sums, i, j, rows, width, depth, X.flat, ahead, gap, asked, own
                )
                i, done = i + rows, done + rows * width
        pace = FINE * lines // (DEPTH * done) if bottom <= _NARROW else 0
