"""A large search through sketches. Queries for which they discard too little go to the scan."""

from functools import partial

import numpy as np

from keenfit.compute.progress import progress
from keenfit.compute.search.best import Best, sort
from keenfit.compute.search.costs import scan_cost, wraps
from keenfit.compute.search.directions import PROBES, SAMPLE, affordable_counts, best_directions
from keenfit.compute.search.distances import COSINE, HYPOT, MANHATTAN
from keenfit.compute.search.grid import MOST_COLUMNS, Grid, coarsened, grid_for
from keenfit.compute.search.groups import Groups
from keenfit.compute.search.sketches import Projection, projection_on, reach_for, sketch
from keenfit.compute.threads import serial_blas, spans, thread_count
from keenfit.compute.tiles.wrapping_tile import WRAPPING

_LEAST_QUERIES, _LEAST_ROWS, _ROWS_A_NEIGHBOUR = 128, 1024, 64
_WORTH_CODING = 2**26  # what the scan would cost
_SHARD_BYTES = 2**27  # of the sketches of the rows that are searched at a time


def suits_a_sieve(rows: np.ndarray, queries: np.ndarray, k: int, metric: int) -> bool:
    return (
        len(queries) >= _LEAST_QUERIES
        and len(rows) >= max(_LEAST_ROWS, _ROWS_A_NEIGHBOUR * k)
        and len(rows) * len(queries) * scan_cost(rows, queries) >= _WORTH_CODING
        and metric != HYPOT
        and rows.shape[1] <= MOST_COLUMNS
        and np.int64 not in (rows.dtype, queries.dtype)  # the grid works in float64
    )


def _spread(X: np.ndarray, count: int) -> np.ndarray:
    return X[np.arange(count) * len(X) // count]


def _projections(
    rows: np.ndarray, queries: np.ndarray, k: int, metric: int, grid: Grid | None
) -> list[Projection]:
    counts = affordable_counts(len(rows), len(queries), rows.shape[1])
    if metric == MANHATTAN or not counts:
        return []
    samples, probes = (
        sketch(metric, grid, [], _spread(X, count), 1).fine.codes
        for X, count in ((rows, 2 * SAMPLE), (queries, PROBES))
    )
    with serial_blas():
        levels = best_directions(samples, probes, counts, len(rows), k)
        return [projection_on(directions, _spread(samples, 128)) for directions in levels]


def search_sieve(
    rows: np.ndarray, queries: np.ndarray, metric: int, best: Best, n_jobs: int | None
) -> np.ndarray:
    """Fill `best`, nearest first. Gives the queries that it could not settle."""
    columns, are_bytes = rows.shape[1], rows.dtype == queries.dtype == np.uint8
    grid = None if are_bytes and metric != COSINE else grid_for(rows, metric == COSINE)
    projections = _projections(rows, queries, best.indices.shape[1], metric, grid)
    word = np.dtype(np.int64 if metric == MANHATTAN else np.int32)
    if metric != MANHATTAN and wraps(columns, bool(projections)):
        word = WRAPPING
        if not projections:
            with serial_blas():
                grid = coarsened(grid or grid_for(rows), rows)
    elif are_bytes and not projections:  # the scan's own tile is as fast
        return np.arange(len(queries))
    sketched = partial(sketch, metric, grid, projections, n_jobs=n_jobs)
    reach = reach_for(metric, columns, grid, projections)
    groups = Groups(metric, word, reach, sketched(queries), best, thread_count(n_jobs))
    shards = -(-len(rows) * (2 * columns + 64) // _SHARD_BYTES)
    with progress("Searching", len(rows) * len(queries)) as advance:
        for shard in spans(len(rows), -(-len(rows) // shards)):
            if groups.active:
                groups.search(sketched(rows[shard]), shard.start, advance)
    sort(best)
    unsettled = np.ones(len(queries), bool)
    for group in groups.active:
        unsettled[group.numbers] = False
    return np.flatnonzero(unsettled)
