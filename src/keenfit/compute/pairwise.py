"""Every distance between two sets of rows, from their differences, so no offset costs digits."""

import numpy as np

from keenfit.compute.jit import frozen, jit, jit_leaf
from keenfit.compute.threads import run_all, spans
from keenfit.compute.vector import LANES, Vector, fma, load, splat, store

QUERIES = 4  # measured at once
WIDTH = 2 * LANES  # rows in a panel

_TASK_WORK = 2**25  # columns compared


def as_panels(rows: np.ndarray) -> np.ndarray:
    """Shape (panels, columns, WIDTH), float64. Rows of zeros fill the last panel."""
    whole, left = divmod(len(rows), WIDTH)
    panels = np.zeros((whole + bool(left), rows.shape[1], WIDTH))
    by_row = panels.transpose(0, 2, 1)
    by_row[:whole] = rows[: whole * WIDTH].reshape(whole, WIDTH, rows.shape[1])
    by_row[whole:, :left] = rows[whole * WIDTH :]
    return panels


@jit_leaf
def add_squares(
    sums: tuple[Vector, Vector], left: Vector, right: Vector, value: float
) -> tuple[Vector, Vector]:
    left, right = left - splat(value), right - splat(value)
    return fma(left, left, sums[0]), fma(right, right, sums[1])


@jit_leaf
def fill_squares(queries: np.ndarray, panels: np.ndarray, out: np.ndarray) -> None:
    """out[i, j] = |queries[i] - row j|². `out` has room for whole panels."""
    columns, last = queries.shape[1], len(queries) - 1
    for panel in range(len(panels)):
        for i in range(0, len(queries), QUERIES):
            own = i, min(i + 1, last), min(i + 2, last), min(i + 3, last)
            a = b = c = d = splat(0.0), splat(0.0)
            for k in range(columns):
                at = (panel * columns + k) * WIDTH
                left, right = load(panels, at), load(panels, at + LANES)
                a = add_squares(a, left, right, queries[np.uintp(own[0]), k])
                b = add_squares(b, left, right, queries[np.uintp(own[1]), k])
                c = add_squares(c, left, right, queries[np.uintp(own[2]), k])
                d = add_squares(d, left, right, queries[np.uintp(own[3]), k])
            for query, sums in ((own[0], a), (own[1], b), (own[2], c), (own[3], d)):
                store(out, query * out.shape[1] + panel * WIDTH, sums[0])
                store(out, query * out.shape[1] + panel * WIDTH + LANES, sums[1])


@jit
def _fill_distances(queries: np.ndarray, panels: np.ndarray, out: np.ndarray) -> None:
    squares = np.empty((len(queries), len(panels) * WIDTH))
    fill_squares(queries, panels, squares)
    for i in range(len(out)):
        for j in range(out.shape[1]):
            out[i, j] = np.sqrt(squares[i, j])


def distances_to(
    panels: np.ndarray, count: int, queries: np.ndarray, n_jobs: int | None = None
) -> np.ndarray:
    """The Euclidean distance from each query to each of the `count` rows in `panels`.

    >>> distances_to(as_panels(np.array([[0, 0], [3, 4]])), 2, np.array([[3, 0]]))
    array([[3., 4.]])
    """
    out = np.empty((len(queries), count))

    def fill(span: slice) -> None:
        own = np.require(queries[span], np.float64, ["C", "A"])
        _fill_distances(frozen(own), panels, out[span])

    step = QUERIES * max(4, _TASK_WORK // (QUERIES * len(panels) * WIDTH * (panels.shape[1] + 64)))
    run_all(fill, spans(len(queries), step), n_jobs)
    return out
