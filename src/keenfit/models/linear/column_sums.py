"""One pass for where each column lies and how widely, in any layout."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.arrays import Strided, strided
from keenfit.compute.jit import frozen, jit, jit_part
from keenfit.compute.threads import brief_map, run_all, spans
from keenfit.compute.vector import (
    LANES,
    Vector,
    fma,
    greater,
    lesser,
    load,
    splat,
    store,
    total,
    where_less,
)
from keenfit.models.linear.sparse_lines import compressed, shared_out

_TASK = 2**20  # values
_OFFSETS, _SQUARES, _LOW, _HIGH = range(4)


class ColumnSums(NamedTuple):
    """Weighted sums about the `origin`: the heaviest row, so that a constant column gives 0."""

    origin: np.ndarray
    offsets: np.ndarray
    squares: np.ndarray
    low: np.ndarray  # among the rows with weight; not found for a sparse X
    high: np.ndarray


def column_sums(X: Any, weights: np.ndarray | None, n_jobs: int | None = 1) -> ColumnSums:
    """X is an array, or CSR or CSC. A NaN or an infinity in any row shows in the offsets."""
    heaviest, p = 0 if weights is None else int(weights.argmax()), X.shape[1]
    given = frozen(np.empty(0) if weights is None else np.ascontiguousarray(weights))
    if issparse(X):
        offsets, squares, counts = _sum_entries(X, given, origin := np.zeros(p), n_jobs)
        # Only a column with no zeros can be far from zero, and shifting it fills in nothing.
        full = counts == (X.shape[0] if weights is None else np.count_nonzero(weights))
        if full.any():
            origin = X[[heaviest]].toarray()[0] * full.astype(float)
            offsets, squares, _ = _sum_entries(X, given, origin, n_jobs)
        return ColumnSums(origin, offsets, squares, *np.zeros((2, p)))
    origin, source, sums = X[heaviest].astype(np.float64), strided(X), np.zeros((4, p))
    sums[_LOW], sums[_HIGH] = np.inf, -np.inf

    def add(columns: slice) -> None:
        _add_columns(source, given, origin, columns.start, columns.stop, sums)

    run_all(add, spans(p, max(_TASK // len(X), 64)), n_jobs)
    return ColumnSums(origin, *sums)


def _sum_entries(X: Any, weights: np.ndarray, origin: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """The offsets, the squares, and the count of each column's entries that have weight."""
    stored = *compressed(X), X.format == "csr"

    def add(lines: slice) -> np.ndarray:
        sums = np.zeros((len(origin), 3))
        _add_entries(*stored, lines.start, lines.stop, weights, origin, sums)
        return sums

    return reduce(np.add, brief_map(add, shared_out(X), n_jobs)).T


@jit
def _add_entries(
    values: np.ndarray,
    places: np.ndarray,
    starts: np.ndarray,
    by_rows: bool,
    first: int,
    stop: int,
    weights: np.ndarray,
    origin: np.ndarray,
    sums: np.ndarray,
) -> None:
    for line in range(first, stop):
        for at in range(np.uint64(starts[line]), np.uint64(starts[line + 1])):
            own, other = np.uint64(line), np.uint64(places[at])
            i, j = (own, other) if by_rows else (other, own)
            weight, offset = weights[i] if len(weights) else 1.0, values[at] - origin[j]
            sums[j, 0] += weight * offset
            sums[j, 1] += weight * offset * offset
            sums[j, 2] += 1.0 if weight > 0 else 0.0


@jit_part
def _taken(
    sums: tuple[Vector, Vector, Vector, Vector], value: Vector, origin: Vector, weight: Vector
) -> tuple[Vector, Vector, Vector, Vector]:
    offset = value - origin
    weighted, seen = weight * offset, where_less(splat(0.0), weight, value, origin)
    return (
        sums[0] + weighted,
        fma(weighted, offset, sums[1]),
        lesser(sums[2], seen),
        greater(sums[3], seen),
    )


@jit
def _add_columns(
    X: Strided, weights: np.ndarray, origin: np.ndarray, first: int, stop: int, sums: np.ndarray
) -> None:
    """Vectors run down the columns or along the rows, as X is stored. The rest go one by one."""
    p, lanes, rows_done, columns_done = X.columns, np.empty(2 * LANES), 0, first
    if X.down == 1:
        rows_done = X.rows - X.rows % LANES
        for j in range(first, stop):
            centre = splat(origin[j])
            own = splat(0.0), splat(0.0), centre, centre
            for i in range(0, rows_done, LANES):
                weight = load(weights, i) if len(weights) else splat(1.0)
                own = _taken(own, load(X.flat, j * X.across + i), centre, weight)
            store(lanes, 0, own[2])
            store(lanes, LANES, own[3])
            sums[_OFFSETS, j], sums[_SQUARES, j] = total(own[0]), total(own[1])
            for lane in range(LANES):
                sums[_LOW, j] = min(sums[_LOW, j], lanes[lane])
                sums[_HIGH, j] = max(sums[_HIGH, j], lanes[LANES + lane])
    elif X.across == 1:
        columns_done = stop - (stop - first) % LANES
        for top in range(0, X.rows, 16):
            for j in range(first, columns_done, LANES):
                own = load(sums, j), load(sums, p + j), load(sums, 2 * p + j), load(sums, 3 * p + j)
                for i in range(top, min(top + 16, X.rows)):
                    weight = splat(weights[i] if len(weights) else 1.0)
                    own = _taken(own, load(X.flat, i * X.down + j), load(origin, j), weight)
                for k, vector in enumerate(own):
                    store(sums, k * p + j, vector)
    for j in range(columns_done, stop):
        offsets, squares, low, high = sums[0, j], sums[1, j], sums[2, j], sums[3, j]
        for i in range(rows_done, X.rows):
            share = weights[i] if len(weights) else 1.0
            value = np.float64(X.flat[np.uint64(i * X.down + j * X.across)])
            offsets += share * (value - origin[j])
            squares += share * (value - origin[j]) * (value - origin[j])
            if share > 0 and not low <= value <= high:
                low, high = min(low, value), max(high, value)
        sums[0, j], sums[1, j], sums[2, j], sums[3, j] = offsets, squares, low, high
