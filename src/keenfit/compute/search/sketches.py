"""Short byte codes whose distances bound the true ones.

A row's *fine* code F is its place on a grid, clipped and rounded (see `grid`). Rounding moves it by
e at most, and both together by E. Clipping brings no two points further apart, so

    |F(q) - F(x)| - e(q) - e(x)  <=  |q - x| / step  <=  |F(q) - F(x)| + E(q) + E(x).       (1)

Bytes are their own fine codes, with step 1 and e = E = 0. Where a few directions hold most of the
spread, F is multiplied by a matrix W of small integers, and the product is put on a second grid
as the *coarse* code C. With s the largest singular value of W, the same argument gives

    |C(q) - C(x)| - e'(q) - e'(x)  <=  |F(q) - F(x)| s / step'.                             (2)

A still shorter code of the same kind, the *gate*, may come first. The wrapping tile may understate
a gap between codes, so where it runs, upper bounds come only from the fine codes, compared exactly.

Float32 only helps to choose W, and any W is right: s comes from W's exact Gram matrix, in float64.
Float32 rows are widened exactly, and every sum over codes is an exact integer. What remains is
float64's rounding. That of the places on the grid is part of e and E. The direct formula, as a
length, is off by 4e-12 of itself at most in 2**15 columns, plus what underflows. A radius that
passes between true and direct lengths twice is therefore widened by MARGIN and by `Reach.floor`.

For cosine, (1) is applied to rows scaled to length 1, whose squared gap is twice their distance.
With d columns and unit roundoff u, scaling and the direct formula blur that square by less than
16 (d + 8) u, which the floor covers. A row of zeros stays 0. It is at distance 1 from every row, so
the lower bound holds, and its E is infinite. For Manhattan, (1) holds in absolute sums, with e and
E times the root of d.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from keenfit.compute.jit import frozen
from keenfit.compute.search.codes import Packed, one_panel, scores_against
from keenfit.compute.search.costs import wraps
from keenfit.compute.search.distances import COSINE, MANHATTAN
from keenfit.compute.search.grid import Grid, coarsened, encode, grid_for
from keenfit.compute.threads import run_all, spans

MARGIN = 1e-9

_UNDERFLOW = 1e-300  # of a sum of squares
_BLOCK_CELLS = 2**22


class Level(NamedTuple):
    codes: np.ndarray  # (rows, columns) uint8
    rounding: np.ndarray  # e: infinite for a row that could not be placed


class Sketch(NamedTuple):
    X: np.ndarray
    error: np.ndarray  # E
    fine: Level
    levels: list[Level]  # one for each projection, or else the fine codes with no more rounding


class Projection(NamedTuple):
    panel: Packed  # W
    grid: Grid
    stretch: float  # s / step'


class Reach(NamedTuple):
    """Lengths are in steps of the fine grid."""

    squares: bool  # a length is the root of a sum of squares, not an absolute sum
    scale: float  # from a direct distance, after that root
    floor: float
    stretches: tuple[float, float]  # of the gate and the coarse codes


def reach_for(metric: int, columns: int, grid: Grid | None, projections: list[Projection]) -> Reach:
    step, stretches = grid.step if grid else 1.0, [own.stretch for own in projections] or [1.0]
    scale, blur = (sqrt(2), (columns + 8) * 2.0**-49) if metric == COSINE else (1, _UNDERFLOW)
    floor = 2 * sqrt(blur) / step
    return Reach(metric != MANHATTAN, scale / step, floor, (stretches[0], stretches[-1]))


def projection_on(directions: np.ndarray, sample: np.ndarray) -> Projection:
    """`directions` (count, columns) should be orthonormal. The grid is fitted to `sample`."""
    # A rotation gives every coordinate a like range, so that one step suits them all.
    count = len(directions)
    rotation = np.cos(np.outer(np.arange(count) + 0.5, np.arange(count)) * (np.pi / count))
    rotation[:, 0] *= np.sqrt(0.5)
    mixed = rotation @ directions
    W = np.rint(mixed * (127 / max(abs(mixed).max(), 1e-30)))
    largest = np.sqrt(np.linalg.eigvalsh(W @ W.T)[-1]) * (1 + MARGIN)
    panel = one_panel((127 - W).astype(np.uint8))
    panel.starts[:] = 0
    scores = scores_against(panel, sample)
    grid = coarsened(grid_for(scores), scores) if wraps(count, projected=True) else grid_for(scores)
    return Projection(panel, grid, max(float(largest), 1.0) / grid.step)


def sketch(
    metric: int, grid: Grid | None, projections: list[Projection], X: np.ndarray, n_jobs: int | None
) -> Sketch:
    fine, error = _fine(metric, grid, X, n_jobs)
    if not projections:
        return Sketch(X, error, fine, [Level(fine.codes, np.zeros(len(X)))])
    widths = (len(own.grid.origin) for own in projections)
    levels = [Level(np.empty((len(X), width), np.uint8), np.empty(len(X))) for width in widths]

    def project(span: slice) -> None:
        for (panel, own_grid, _), (codes, rounding) in zip(projections, levels, strict=True):
            coded = encode(own_grid, scores_against(panel, fine.codes[span]), 1)
            codes[span], rounding[span] = coded.codes, coded.rounding

    run_all(project, spans(len(X), _BLOCK_CELLS // X.shape[1]), n_jobs)
    return Sketch(X, error, fine, levels)


def _fine(
    metric: int, grid: Grid | None, X: np.ndarray, n_jobs: int | None
) -> tuple[Level, np.ndarray]:
    if grid is None:
        return Level(frozen(X), np.zeros(len(X))), np.zeros(len(X))
    codes, _, rounding, error = encode(grid, X, n_jobs)
    unplaced, factor = np.isnan(error), sqrt(X.shape[1]) if metric == MANHATTAN else 1
    rounding[unplaced] = error[unplaced] = np.inf
    return Level(frozen(codes), factor * rounding), factor * error
