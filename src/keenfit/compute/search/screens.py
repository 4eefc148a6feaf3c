"""How rows are coded for the tile, and why a screen never discards a true neighbour.

A row x passes for a query q unless `score > bias[q] + gain[q] * worst`, where `worst` is the direct
distance of q's present k-th best. Rounding that limit to the score's type is harmless: rounding
keeps order, and the score is already of that type.

**Bytes** are multiplied exactly. The queries are unsigned and the rows signed, as 127 - x:

    Euclidean   score = floor(|x|^2 / 2) - q.x   <=  (distance - |q|^2) / 2
    cosine      score = -q.x / |x|                =  (distance - 1) |q|, to three float32 roundings
    Manhattan   score = distance

**Floats** are centred and scaled: a = s (q - c) and b = s (x - c), coded as A and B with unit
roundoff u in d columns. For cosine, q and x are first scaled to length 1, where the squared gap is
twice the distance. Coding moves a row by at most 2u of its length, so

    |A - B|^2  <=  |a - b|^2 + 9u (|A|^2 + |B|^2).

The tile sums (1 - e) |B|^2 / 2 - A.B, with an error of at most g (|B|^2 + |A|^2 / 2), where
g = (8/7) (d + 2) u while (d + 8) u <= 1/8; the squared lengths are off by at most g of themselves.
The slack e = 4 (d + 8) u exceeds 3g + 9u, so

    score  <=  |a - b|^2 / 2 - (1 - e) |A|^2 / 2.

Likewise, in absolute sums, the tile's -e |B| + |A - B| is at most |a - b| + e |A|. `_MARGIN` and
`Screen.floor` cover the rest: the direct formula's own rounding, underflow, and integers that
float64 cannot hold. A row that could overflow, or has no direction, scores NaN and always passes.
"""

from typing import NamedTuple

import numpy as np

from keenfit.compute.arrays import aligned_zeros
from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.search.distances import COSINE, EUCLIDEAN, MANHATTAN, products
from keenfit.compute.tiles.panels import Matrix, transpose
from keenfit.compute.tiles.tile import BYTE_CODE, ROWS, Strips, panel_width
from keenfit.compute.vector import LANES, load, prefetch_lines, splat, store, total

_MOST_BYTE_COLUMNS = 2**15  # 255 * 255 * columns fits in an int32
_MOST_FLOAT32_COLUMNS = 2**17  # past this the slack is too wide to discard much
_MARGIN = 2.0**-20
_TOO_LARGE = 2.0**100
_SAMPLE = 33
_MOST_LINES = 16  # of a row, fetched early; the CPU follows on by itself


class Screen(NamedTuple):
    """A query's code is `(query - centre) * scale`. For a row's, see `for_rows`."""

    metric: int
    bytes: bool
    centre: np.ndarray
    scale: float
    slack: float
    floor: float


class Types(NamedTuple):
    code: np.dtype
    word: np.dtype
    score: np.dtype


class Panel(NamedTuple):
    """Room for one panel of rows."""

    codes: np.ndarray  # (width, padded columns)
    words: np.ndarray  # the same memory, as words
    packed: np.ndarray  # (depth, width)
    starts: np.ndarray
    weights: np.ndarray


class Probes(NamedTuple):
    """Queries, and the terms of their limits."""

    strips: Strips
    bias: np.ndarray
    gain: np.ndarray


def screens_for(metric: int, rows: np.ndarray, queries: np.ndarray) -> list[tuple[Screen, Types]]:
    """The screens that suit this search, fastest first. Each is finer than the one before."""
    columns = rows.shape[1]
    if rows.dtype == queries.dtype == np.uint8 and columns <= _MOST_BYTE_COLUMNS:
        code, word = (np.uint8, np.int64) if metric == MANHATTAN else (BYTE_CODE, np.int32)
        types = Types(np.dtype(code), np.dtype(word), np.dtype(np.float32))
        return [(Screen(metric, True, np.zeros(columns), 1.0, 0.0, 0.0), types)]
    centre, scale = _frame(metric, rows)
    floor = _floor(metric, centre, scale, np.int64 in (rows.dtype, queries.dtype))
    kinds = ["f4", "f8"] if columns <= _MOST_FLOAT32_COLUMNS else ["f8"]
    return [
        (
            Screen(
                metric, False, centre, scale, 2.0 * (columns + 8) * float(np.finfo(kind).eps), floor
            ),
            Types(kind, kind, kind),
        )
        for kind in map(np.dtype, kinds)
    ]


def _frame(metric: int, rows: np.ndarray) -> tuple[np.ndarray, float]:
    """A centre and a power of two that bring most rows near 1. Any would be right."""
    sample = rows[:: max(1, len(rows) // _SAMPLE)].astype(np.float64)
    if metric == COSINE:
        lengths = np.sqrt(np.einsum("ij,ij->i", sample, sample))
        sample /= np.where(lengths > 0, lengths, 1.0)[:, None]
    centre = np.sort(sample, axis=0)[len(sample) // 2]
    exponent = np.frexp(np.abs(sample - centre).max())[1]
    return centre, 2.0 ** -min(max(int(exponent), -400), 400)


def _floor(metric: int, centre: np.ndarray, scale: float, large_integers: bool) -> float:
    """The absolute allowance in a score. It also covers underflow in the direct formula."""
    columns = len(centre)
    blur = 2.0**-52 * scale * float(np.abs(centre).sum()) if large_integers else 0.0
    if metric == MANHATTAN:
        return columns * 2.0**-120 + 2 * blur
    if metric == COSINE:
        return columns * 2.0**-120 + (columns + 8) * 2.0**-49 * scale**2
    return columns * 2.0**-120 + 4 * blur * blur / _MARGIN


def for_rows(screen: Screen) -> Screen:
    """The rows' codes are negated, so that the tile's sum subtracts the product."""
    if screen.metric == MANHATTAN:
        return screen
    return screen._replace(centre=screen.centre + 127 * screen.bytes, scale=-screen.scale)


def empty_panel(types: Types, columns: int, width: int | None = None) -> Panel:
    width = width or panel_width(types.word)
    depth = -(-columns * types.code.itemsize // types.word.itemsize)
    # An odd number of cache lines a row keeps the rows out of each other's cache sets.
    lines = -(-depth * types.word.itemsize // 64) | 1
    words = aligned_zeros((width, lines * 64 // types.word.itemsize), types.word)
    packed = aligned_zeros((words.shape[1], width), types.word)[:depth]  # `transpose` needs room
    starts, weights = np.zeros(width, types.word), np.ones(width, types.score)
    return Panel(words.view(types.code), words, packed, starts, weights)


@jit_leaf
def _encode(
    screen: Screen, rows: np.ndarray, row: int, codes: np.ndarray, slot: int
) -> tuple[float, float]:
    """Write one row's code. Gives the code's squared length and absolute sum, or NaN."""
    columns, unit = rows.shape[1], 1.0
    if screen.metric == COSINE and not screen.bytes:
        length = products(rows, row, rows, row)[0]
        unit = 1.0 / np.sqrt(length) if 1e-270 < length < np.inf else np.nan
    whole, first = columns - columns % LANES, slot * codes.shape[1]
    squares = sums = splat(0.0)
    for k in range(0, whole, LANES):
        centred = load(rows, row * columns + k) * splat(unit) - load(screen.centre, k)
        lanes = centred * splat(screen.scale)
        store(codes, first + k, lanes)
        squares, sums = squares + lanes * lanes, sums + abs(lanes)
    square, absolute = total(squares), total(sums)
    for k in range(whole, columns):
        code = (rows[row, k] * unit - screen.centre[k]) * screen.scale
        codes[slot, k] = np.int32(code) if screen.bytes else code
        square, absolute = square + code * code, absolute + abs(code)
    return (square, absolute) if square < _TOO_LARGE else (np.nan, np.nan)


@jit_leaf
def pack_panel(
    screen: Screen, rows: np.ndarray, first: int, count: int, coming: int, panel: Panel
) -> None:
    """Fill `panel` from `rows[first : first + count]`. Columns past `count` hold leftovers.

    The rows from `coming` on are asked for.
    """
    lines = min(1 + rows.shape[1] * rows.itemsize // 64, _MOST_LINES)
    for j in range(count):
        prefetch_lines(rows, (coming + j) * rows.shape[1], lines)
        square, absolute = _encode(screen, rows, first + j, panel.codes, j)
        if screen.metric == MANHATTAN:
            panel.starts[j] = -screen.slack * absolute
        elif not screen.bytes:
            panel.starts[j] = (1 - screen.slack) * square / 2
        elif screen.metric == EUCLIDEAN:
            panel.starts[j] = np.floor(products(rows, first + j, rows, first + j)[0] / 2)
        else:
            panel.weights[j] = 1 / np.sqrt(products(rows, first + j, rows, first + j)[0])
    (depth, width), words = panel.packed.shape, Matrix(panel.words, panel.words.shape[1], 1)
    transpose(Matrix(panel.packed, width, 1), words, width, depth)


@jit_leaf
def _pack_strip(words: np.ndarray, keep_zeros: bool, strips: Strips, strip: int) -> None:
    """Zeros add nothing to a product, and images and counts are mostly zeros."""
    length = 0
    for k in range(strips.packed.shape[1]):
        needed = keep_zeros
        for i in range(ROWS):
            strips.packed[strip, length, i] = words[i, k]
            needed |= words[i, k] != 0
        strips.places[strip, length] = k
        length += needed
    strips.lengths[strip] = length


@jit
def _pack_strips(screen: Screen, queries: np.ndarray, strip: Panel, probes: Probes) -> None:
    bias, gain = probes.bias, probes.gain
    for query in range(len(queries)):
        square, absolute = _encode(screen, queries, query, strip.codes, query % ROWS)
        if screen.metric == MANHATTAN:
            bias[query] = screen.slack * absolute + screen.floor
            gain[query] = screen.scale * (1 + _MARGIN)
        elif not screen.bytes:
            bias[query] = screen.floor - (1 - screen.slack) * square / 2
            gain[query] = (
                screen.scale**2 * (1 + 2 * _MARGIN) / (1 if screen.metric == COSINE else 2)
            )
        else:
            probes.strips.offsets[query] = -127 * absolute
            if screen.metric == EUCLIDEAN:
                bias[query], gain[query] = -square / 2, 0.5
            else:
                bias[query], gain[query] = (_MARGIN - 1) * np.sqrt(square), np.sqrt(square)
        if query % ROWS == ROWS - 1 or query == len(queries) - 1:
            _pack_strip(strip.words, screen.metric == MANHATTAN, probes.strips, query // ROWS)


def pack_queries(screen: Screen, types: Types, queries: np.ndarray) -> Probes:
    strip = empty_panel(types, queries.shape[1], ROWS)
    count, depth = -(-len(queries) // ROWS), len(strip.packed)
    strips = Strips(
        np.empty((count, depth, ROWS), types.word),
        np.empty((count, depth), np.int32),
        np.empty(count, np.int64),
        np.zeros(count * ROWS, np.int32),
    )
    probes = Probes(strips, np.empty(len(queries)), np.empty(len(queries)))
    _pack_strips(screen, queries, strip, probes)
    return probes
