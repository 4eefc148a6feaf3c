"""Each query's k best rows so far: a heap with the worst of them in column 0."""

from typing import NamedTuple

import numpy as np

from keenfit.compute.jit import jit, jit_leaf

_NOBODY = np.iinfo(np.intp).max


class Best(NamedTuple):
    distances: np.ndarray  # (queries, k)
    indices: np.ndarray


def no_best(queries: int, k: int) -> Best:
    return Best(np.full((queries, k), np.inf), np.full((queries, k), _NOBODY))


@jit_leaf
def _nearer(distance: float, index: int, other_distance: float, other_index: int) -> bool:
    return (distance < other_distance) | ((distance == other_distance) & (index < other_index))


@jit_leaf
def _replace_worst(best: Best, query: int, size: int, distance: float, index: int) -> None:
    distances, indices = best
    hole = 0
    while 2 * hole + 1 < size:
        left, right = 2 * hole + 1, min(2 * hole + 2, size - 1)
        child = left + _nearer(
            distances[query, left],
            indices[query, left],
            distances[query, right],
            indices[query, right],
        )
        if not _nearer(distance, index, distances[query, child], indices[query, child]):
            break
        distances[query, hole], indices[query, hole] = (
            distances[query, child],
            indices[query, child],
        )
        hole = child
    distances[query, hole], indices[query, hole] = distance, index


@jit_leaf
def offer(best: Best, query: int, distance: float, index: int) -> bool:
    """Keep this row if it beats the query's worst. Says whether it did."""
    taken = _nearer(distance, index, best.distances[query, 0], best.indices[query, 0])
    if taken:
        _replace_worst(best, query, best.distances.shape[1], distance, index)
    return taken


@jit
def absorb(best: Best, other: Best) -> None:
    """Merge into `best` what was found among other rows."""
    for query in range(len(best.distances)):
        for j in range(other.distances.shape[1]):
            offer(best, query, other.distances[query, j], other.indices[query, j])


@jit
def sort(best: Best) -> None:
    """Turn each heap into a list, nearest first."""
    distances, indices = best
    for query in range(len(distances)):
        for last in range(distances.shape[1] - 1, 0, -1):
            distance, index = distances[query, last], indices[query, last]
            distances[query, last], indices[query, last] = distances[query, 0], indices[query, 0]
            _replace_worst(best, query, last, distance, index)
