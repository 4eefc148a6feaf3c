"""Matrices of uint8 codes: packed for the tiles, and multiplied exactly."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from keenfit.compute.arrays import aligned_zeros
from keenfit.compute.borrow import borrowed
from keenfit.compute.jit import frozen, jit, jit_leaf
from keenfit.compute.tiles.strip_tile import WORDS, places_in_use, strip_tile
from keenfit.compute.tiles.tile import BYTE_CODE, ROWS, VECTORS
from keenfit.compute.tiles.wrapping_tile import OFFSET, TOP, WRAPPING, start_word
from keenfit.compute.vector import prefetch_lines

_AHEAD = 8  # rows: memory is asked for this early


class Packed(NamedTuple):
    """Codes by depth. The places after the last row hold zeros, and a start that nothing passes.

    With a *row's* start, the int32 tile scores floor(|x|² / 2) + q . (127 - x), so that |q - x|²
    is the *query's* start plus twice the score, or one more. The int64 tile scores the sum of
    |q - x|, and its starts are 0. The wrapping tile has its own starts in `words`. There a row's
    start is a floor for its scores, and a query's is OFFSET.
    """

    words: np.ndarray  # (panels, depth, width)
    starts: np.ndarray  # (panels, width)


def no_panels(count: int, columns: int, width: int, word: DTypeLike) -> Packed:
    panels, line = -(-count // width), _line(columns, word).view(word)
    starts = np.full((panels, width), np.iinfo(np.int32).max, f"i{line.itemsize}")
    return Packed(aligned_zeros((panels, len(line), width), word), starts)


def _line(columns: int, word: DTypeLike) -> np.ndarray:
    """Room for one code, in whole words."""
    code = np.dtype(BYTE_CODE if word == np.int32 else np.uint8)
    size = np.dtype(word).itemsize // code.itemsize
    return np.zeros(columns + -columns % size + size * (word == WRAPPING), code)


def pack(codes: np.ndarray, order: np.ndarray, as_rows: bool, out: Packed) -> Packed:
    """Fill `out` with `codes[order]`, as rows or as queries."""
    line = _line(codes.shape[1], out.words.dtype)
    word = out.words.dtype
    _pack(frozen(codes), frozen(order), as_rows, word == WRAPPING, line, line.view(word), *out)
    return out


@jit
def _pack(
    codes: np.ndarray,
    order: np.ndarray,
    as_rows: bool,
    wraps: bool,
    line: np.ndarray,
    line_words: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
) -> None:
    columns, products = codes.shape[1], words.itemsize == 4
    base, sign = (TOP // 2 if wraps else 127, -1) if as_rows and products else (0, 1)
    for i in range(len(order)):
        prefetch_lines(codes, order[min(i + _AHEAD, len(order) - 1)] * columns, 1 + columns // 64)
        row, square, total = np.uintp(order[i]), np.int32(0), np.int32(0)
        for k in range(columns):
            code = np.int32(codes[row, k])
            line[k] = base + sign * code
            square, total = np.int32(square + code * code), np.int32(total + code)
        panel, j = np.uintp(i // words.shape[2]), np.uintp(i % words.shape[2])
        starts[panel, j] = products * (square // 2 if as_rows else square - 254 * total)
        if wraps:
            line_words[-1] = start_word(codes, row, as_rows)
            starts[panel, j] = -(2**16) if as_rows else OFFSET
        for k in range(len(line_words)):
            words[panel, k, j] = line_words[k]


def one_panel(codes: np.ndarray) -> Packed:
    """A few rows, for `scores_against`."""
    room = no_panels(len(codes), codes.shape[1], len(codes) + -len(codes) % WORDS, np.int32)
    return pack(codes, np.arange(len(codes)), True, room)


class Scorer(NamedTuple):
    """`one_panel`, and one thread's room for a strip."""

    words: np.ndarray
    starts: np.ndarray
    strip: np.ndarray
    strip_words: np.ndarray  # the same memory
    places: np.ndarray


def scorer_for(panel: Packed) -> Scorer:
    (words,), (starts,) = panel
    strip, places = np.zeros((ROWS, len(words)), np.int32), np.arange(len(words), dtype=np.int32)
    return Scorer(words, starts, strip.view(BYTE_CODE), strip, places)


@jit_leaf
def score_strip(scorer: Scorer, codes: np.ndarray, picks: np.ndarray, scores: np.ndarray) -> None:
    """Score the first ROWS of the picked codes, as queries. Later ones are asked for."""
    words, starts, strip, strip_words, places = scorer
    columns = codes.shape[1]
    for i in range(min(ROWS, len(picks))):
        prefetch_lines(codes, picks[min(i + 2 * ROWS, len(picks) - 1)] * columns, 1 + columns // 64)
        row = np.uintp(picks[i])
        for k in range(columns):
            strip[i, k] = codes[row, k]
    # A zero adds nothing to a score.
    used = places[: places_in_use(strip_words, places)] if len(places) > 64 else places
    for column in range(0, len(starts), VECTORS * WORDS):
        strip_tile(strip_words, used, words, starts, scores, column)


def scores_against(panel: Packed, codes: np.ndarray) -> np.ndarray:
    """The tile's score for each of `codes`, as a query, against each place in `one_panel`."""
    scores = np.empty((len(codes) + -len(codes) % ROWS, panel.starts.size), np.int32)
    _score(scorer_for(panel), frozen(codes), np.arange(len(codes)), scores)
    return scores[: len(codes)]


@jit
def _score(scorer: Scorer, codes: np.ndarray, picks: np.ndarray, scores: np.ndarray) -> None:
    picks, scores = borrowed((picks, scores))
    for first in range(0, len(codes), ROWS):
        score_strip(scorer, codes, picks[first:], scores[first:])
