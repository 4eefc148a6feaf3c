"""The nearest centre from byte codes, with a direct measurement only where they leave doubt.

The tile gives the distance D between the codes of a row x and a centre c. By the triangle
inequality, and as clipping brings no two points further apart, in steps of the grid:

    D - rounding(x) - rounding(c)  <=  |x - c|  <=  D + error(x) + error(c)
"""

from typing import Any, NamedTuple

import numpy as np

from keenfit.compute.arrays import aligned_zeros
from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.picked_tile import WORDS, picked_tile, places_in_use
from keenfit.compute.search.distances import EUCLIDEAN, direct
from keenfit.compute.search.grid import Coded, Grid, encode
from keenfit.compute.tile import BYTE_CODE, ROWS, VECTORS
from keenfit.compute.vector import prefetch
from keenfit.models.cluster.bounds import Bounds, expired_rows, settle

_FAR = np.int32(2**31 - 1)
_WORDS_A_LINE = 16


class Panel(NamedTuple):
    """The centres for the tile. D² is a row's offset plus twice its score, or one more."""

    centres: np.ndarray
    words: np.ndarray  # (depth, width): 127 - code, which a signed byte holds
    starts: np.ndarray  # (width,): |code|² / 2, rounded down
    error: np.ndarray
    rounding: float  # the greatest of any centre
    step: float


def panel_for(grid: Grid, centres: np.ndarray) -> Panel:
    coded, width = encode(grid, centres, 1), len(centres) + -len(centres) % WORDS
    codes: np.ndarray = coded.words.view(BYTE_CODE)
    words, starts = aligned_zeros((coded.words.shape[1], width), np.int32), np.full(width, _FAR)
    words[:, : len(centres)] = (127 - codes).view(np.int32).T
    starts[: len(centres)] = (coded.offsets + 254 * codes.sum(axis=1, dtype=np.int32)) // 2
    return Panel(centres, words, starts, coded.error, coded.rounding.max(), grid.step)


@jit_leaf
def _least(scores: np.ndarray) -> np.int32:
    least = _FAR
    for j in range(len(scores)):
        least = min(least, scores[j])
    return least


@jit_leaf
def _place_of(scores: np.ndarray, score: np.int32) -> Any:
    place = _FAR
    for j in range(len(scores)):  # with no early exit, this is vectorised
        place = min(place, np.int32(j) if scores[j] == score else _FAR)
    return place


@jit_leaf
def _choose(
    X: np.ndarray, coded: Coded, row: int, panel: Panel, scores: np.ndarray, bounds: Bounds
) -> None:
    """Take the centres in order of score, until the rest are provably further than the best."""
    offset, blur = coded.offsets[row], coded.rounding[row] + panel.rounding
    score = _least(scores)
    label = _place_of(scores, score)
    own = (np.sqrt(offset + 2.0 * score + 1) + coded.error[row] + panel.error[label]) * panel.step
    scores[label] = _FAR
    best, second, measured = np.inf, np.inf, False
    while True:
        score = _least(scores)
        rest = (np.sqrt(max(offset + 2.0 * score, 0.0)) - blur) * panel.step
        if rest > own or score == _FAR:
            settle(bounds, row, label, own, min(np.sqrt(second), rest))
            return
        rival = _place_of(scores, score) if measured else label
        square = direct(EUCLIDEAN, X, row, panel.centres, rival)
        scores[rival], second, measured = _FAR, min(second, max(best, square)), True
        if square < best or (square == best and rival < label):
            best, label, own = square, rival, np.sqrt(square)


@jit
def screen_rows(
    X: np.ndarray, coded: Coded, panel: Panel, bounds: Bounds, first: int, stop: int
) -> int:
    """Label afresh those of the rows `first:stop` whose bounds have expired, and count them."""
    picks, count = expired_rows(bounds, first, stop, 3 * ROWS)
    depth, width = panel.words.shape
    places, scores = np.empty(depth, np.int32), np.empty((ROWS, width), np.int32)
    _screen_picks(X, coded, panel, bounds, picks, count, places, scores)
    return count


@jit_leaf
def _screen_picks(
    X: np.ndarray,
    coded: Coded,
    panel: Panel,
    bounds: Bounds,
    picks: np.ndarray,
    count: int,
    places: np.ndarray,
    scores: np.ndarray,
) -> None:
    for start in range(0, count, ROWS):
        strip = picks[start : start + ROWS]
        used = places[: places_in_use(coded.words, strip, places)]
        for coming in range(start + 2 * ROWS, start + 3 * ROWS):
            for k in range(0, len(places), _WORDS_A_LINE):
                prefetch(coded.words, picks[coming] * len(places) + k)
        for column in range(0, scores.shape[1], VECTORS * WORDS):
            picked_tile(coded.words, strip, used, panel.words, panel.starts, scores, column)
        for i in range(min(ROWS, count - start)):
            _choose(X, coded, strip[i], panel, scores[i], bounds)
