"""Rows rounded to a grid of up to 256 levels a column, with a record of how far that moved them.

Any grid gives right answers. A poor one only leaves more distances to be measured directly.
"""

from typing import NamedTuple

import numpy as np

from keenfit.compute.jit import frozen, jit, jit_leaf
from keenfit.compute.threads import run_all, spans
from keenfit.compute.tiles.wrapping_tile import TOP
from keenfit.compute.vector import (
    LANES,
    fma,
    greater,
    lesser,
    load,
    load_first,
    splat,
    store,
    total,
)

MOST_COLUMNS = 2**15  # half a squared distance between codes fits in an int32

_SAMPLE, _SAMPLE_CELLS = 128, 2**17
_TASK_CELLS = 2**21
_WHOLE = 2.0**52  # adding this rounds away the fraction
_SLACK = 1e-6  # covers float64's rounding of the places on the grid, and of the distances moved


class Grid(NamedTuple):
    """A row's place is `(row - origin) / step`. Its code is that, clipped to 0..top and rounded."""

    origin: np.ndarray  # padded with zeros to whole vectors
    step: float
    directions: bool = False  # each row is first scaled to length 1, unless it is all zero
    top: int = 255


class Coded(NamedTuple):
    """Codes, and lengths in steps of the grid."""

    codes: np.ndarray  # uint8, padded with zeros to whole vectors
    offsets: np.ndarray  # |code|² - 254 sum(code)
    rounding: np.ndarray  # at least the distance from the clipped place to the code
    error: np.ndarray  # at least the distance from the place to the code; not finite if X is not


def grid_for(X: np.ndarray, directions: bool = False) -> Grid:
    """A grid that spans a sample of the rows, less any far outlier."""
    size = min(max(_SAMPLE_CELLS // X.shape[1], _SAMPLE // 4), _SAMPLE)
    sample = X[:: max(1, len(X) // size)].T.astype(np.float64, order="C")
    if directions:
        lengths = np.sqrt(np.einsum("ij,ij->j", sample, sample))
        sample /= np.where(lengths > 0, lengths, 1.0)
    least, low, high, most = np.sort(sample)[:, [0, 1, -2, -1]].T
    origin = np.zeros(X.shape[1] + -X.shape[1] % LANES)
    with np.errstate(invalid="ignore", over="ignore"):  # the caller checks the errors
        width = min((most - least).max(), 4 * (high - low).max() or np.inf)
        # A column's floor is coded as 0, which the tile skips.
        origin[: X.shape[1]] = np.where(least == low, low, (low + high - width) / 2)
    return Grid(origin, max(float(width) / 255, 1e-140), directions)


def coarsened(grid: Grid, X: np.ndarray) -> Grid:
    """A grid for the wrapping tile, with a step at which few sums between rows of X wrap."""
    sample = np.ascontiguousarray(X[:: max(1, len(X) // _SAMPLE)])
    codes = encode(grid, sample, 1).codes.astype(np.float32)
    factor, pairs = 255 / TOP, np.triu_indices(len(codes), 1)
    for half in np.moveaxis(codes.reshape(len(codes), -1, 2, 2), 2, 0):
        own = half.reshape(len(codes), -1)
        squares = np.sort(squared_gaps(own, own)[pairs]).astype(np.float64)
        # One far row would set the greatest, so the tail is also judged from the bulk.
        middle, high = np.maximum(squares[[len(squares) // 2, len(squares) * 9 // 10]], 1)
        factor = max(factor, np.sqrt(min(middle * (high / middle) ** 3, 1.1 * squares[-1]) / 2**17))
    origin = grid.origin.copy()
    origin[: X.shape[1]] -= (TOP * factor - 255) * grid.step / 2
    return Grid(origin, float(grid.step * factor), grid.directions, TOP)


def squared_gaps(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Roughly, between each row of A and each of B."""
    return np.einsum("ij,ij->i", A, A)[:, None] + np.einsum("ij,ij->i", B, B) - 2 * (A @ B.T)


def encode(grid: Grid, X: np.ndarray, n_jobs: int | None) -> Coded:
    codes, lengths = np.empty((len(X), len(grid.origin)), np.uint8), np.empty((3, len(X)))
    X = frozen(X)

    def encode_span(span: slice) -> None:
        _encode(grid, X[span], codes[span], *lengths[:, span])

    run_all(encode_span, spans(len(X), _TASK_CELLS // codes.shape[1]), n_jobs)
    return Coded(codes, *lengths)


@jit_leaf
def _inverse_length(X: np.ndarray, row: int) -> float:
    """0 for a row of zeros, and NaN if its squares are out of float64's range."""
    columns, squares, sums = X.shape[1], splat(0.0), splat(0.0)
    for k in range(0, columns, LANES):
        at, left = row * columns + k, columns - k
        values = load(X, at) if left >= LANES else load_first(X, at, left)
        squares, sums = fma(values, values, squares), sums + abs(values)
    square = total(squares)
    return 1 / np.sqrt(square) if 1e-270 < square < np.inf else np.nan if total(sums) else 0.0


@jit
def _encode(
    grid: Grid,
    X: np.ndarray,
    codes: np.ndarray,
    offsets: np.ndarray,
    rounding: np.ndarray,
    error: np.ndarray,
) -> None:
    columns, scale = X.shape[1], splat(1 / grid.step)
    for i in range(len(X)):
        offset = rounded = moved = splat(0.0)
        unit = _inverse_length(X, i) if grid.directions else 1.0
        for k in range(0, columns, LANES):
            at, left = i * columns + k, columns - k
            values = load(X, at) if left >= LANES else load_first(X, at, left)
            place = fma(values, splat(unit), splat(-0.0) - load(grid.origin, k)) * scale
            clipped = lesser(splat(grid.top), greater(splat(0.0), place))
            code = (clipped + splat(_WHOLE)) - splat(_WHOLE)
            store(codes, i * codes.shape[1] + k, code)
            offset = fma(code, code - splat(254.0), offset)
            rounded = fma(clipped - code, clipped - code, rounded)
            moved = fma(place - code, place - code, moved)
        offsets[i] = total(offset)
        rounding[i] = np.sqrt(total(rounded)) + _SLACK
        error[i] = np.sqrt(total(moved)) * (1 + _SLACK) + _SLACK if unit else np.inf
