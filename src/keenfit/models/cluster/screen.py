"""The nearest centre from byte codes, with a direct measurement only where they leave doubt.

The tile gives the distance D between the codes of a row x and a centre c. By the triangle
inequality, and as clipping brings no two points further apart, in steps of the grid:

    D - rounding(x) - rounding(c)  <=  |x - c|  <=  D + error(x) + error(c)
"""

from typing import Any, NamedTuple

import numpy as np

from keenfit.compute.borrow import borrowed
from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.search.codes import Packed, Scorer, one_panel, score_strip, scorer_for
from keenfit.compute.search.distances import EUCLIDEAN, direct
from keenfit.compute.search.grid import Coded, Grid, encode
from keenfit.compute.tiles.tile import ROWS
from keenfit.models.cluster.bounds import Bounds, settle
from keenfit.models.cluster.floors import Floors, floor_of, set_ceiling

_FAR = np.int32(2**31 - 1)


class Panel(NamedTuple):
    """The centres for the tile. D² is a row's offset plus twice its score, or one more."""

    centres: np.ndarray
    codes: np.ndarray
    packed: Packed
    error: np.ndarray
    rounding: float  # the greatest of any centre
    step: float


def panel_for(grid: Grid, centres: np.ndarray) -> Panel:
    codes, _, rounding, error = encode(grid, centres, 1)
    return Panel(centres, codes, one_panel(codes), error, rounding.max(), grid.step)


def screen_rows(
    X: np.ndarray, coded: Coded, panel: Panel, bounds: Bounds, floors: Floors, picks: np.ndarray
) -> None:
    """Label the picked rows afresh, comparing them with every centre."""
    width = panel.packed.starts.size
    scores, names = np.empty((ROWS, width), np.int32), np.arange(width, dtype=np.int32)
    _screen(X, coded, panel, bounds, floors, picks, scorer_for(panel.packed), scores, names)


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
def reach_of(coded: Coded, row: int, panel: Panel, centre: int, square: float) -> float:
    """A bound above the distance from a row to a centre whose codes have this squared gap."""
    return (np.sqrt(square) + coded.error[row] + panel.error[centre]) * panel.step


@jit_leaf
def choose(
    X: np.ndarray, coded: Coded, row: int, panel: Panel, scores: np.ndarray, names: np.ndarray
) -> tuple[int, float, float]:
    """Take the named centres in order of score, until the rest are provably further than the best.

    Gives that one, a bound above its distance, and one below that of the others.
    """
    offset, blur = coded.offsets[row], coded.rounding[row] + panel.rounding
    score = _least(scores)
    place = _place_of(scores, score)
    label, scores[place] = names[place], _FAR
    own = reach_of(coded, row, panel, label, offset + 2.0 * score + 1)
    best, second, measured = np.inf, np.inf, False
    while True:
        score = _least(scores)
        rest = (np.sqrt(max(offset + 2.0 * score, 0.0)) - blur) * panel.step
        if rest > own or score == _FAR:
            return label, own, min(np.sqrt(second), rest)
        place = _place_of(scores, score) if measured else place
        rival, scores[place], measured = names[place], _FAR, True
        square = direct(EUCLIDEAN, X, row, panel.centres, rival)
        second = min(second, max(best, square))
        if square < best or (square == best and rival < label):
            best, label, own = square, rival, np.sqrt(square)


@jit
def _screen(
    X: np.ndarray,
    coded: Coded,
    panel: Panel,
    bounds: Bounds,
    floors: Floors,
    picks: np.ndarray,
    scorer: Scorer,
    scores: np.ndarray,
    names: np.ndarray,
) -> None:
    picks, scores, floors = borrowed((picks, scores, floors))
    for start in range(0, len(picks), ROWS):
        score_strip(scorer, coded.codes, picks[start:], scores)
        for i in range(min(ROWS, len(picks) - start)):
            row, own_scores = picks[start + i], scores[i]
            if len(floors.floors):
                offset, blur = np.int32(coded.offsets[row]), coded.rounding[row] + panel.rounding
                own_floors, scale = floors.floors[row], panel.step * floors.scale
                for j in range(len(panel.centres)):
                    square = np.int32(offset + np.int32(2) * own_scores[j])
                    own_floors[j] = floor_of(square, blur, scale, floors.marks[j])
            label, own, others = choose(X, coded, row, panel, own_scores, names)
            settle(bounds, row, label, own, others)
            if len(floors.floors):
                set_ceiling(floors, row, label, own)
