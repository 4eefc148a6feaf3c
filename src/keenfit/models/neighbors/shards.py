"""Training rows that are searched a part at a time: on other machines, or in a large mapped file.

Each part finds its own nearest rows, and their lists are merged. A root, or an integer's rounding,
can make unequal distances look equal. So each comes with the sum that ranked it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from keenfit.compute.jit import frozen, jit
from keenfit.compute.rows import mapped
from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import LocalParts, Parts
from keenfit.compute.search.best import Best
from keenfit.compute.search.distances import COSINE, EUCLIDEAN, direct
from keenfit.compute.search.nearest import nearest, within
from keenfit.compute.search.sparse import nearest_sparse, within_sparse
from keenfit.compute.search.sparse_rows import SparseRows
from keenfit.compute.threads import spans
from keenfit.models.neighbors.rows import extended, matched

Near = tuple[np.ndarray, np.ndarray]  # one query's distances, and their rows

_BLOCK_NEIGHBOURS = 2**19


class _Ranked(NamedTuple):
    """Each of shape (queries, k), nearest first."""

    distances: np.ndarray
    sums: np.ndarray  # complex: the rounded sum, and what rounding lost
    indices: np.ndarray


@dataclass(frozen=True, eq=False)
class Shards:
    """Parts whose X is `narrowed`. `starts` has each one's first row number, and then the total."""

    parts: Parts
    starts: np.ndarray
    n_jobs: int | None = 1  # within a part

    @classmethod
    def of(cls, rows: np.ndarray, n_jobs: int | None) -> Shards:
        """A large map, with one piece in memory at a time, on which all the threads work."""
        cuts = list(spans(len(rows), mapped.piece_rows(rows)))
        parts = LocalParts([partial(_piece, rows, cut) for cut in cuts], rows.shape[1], n_jobs=1)
        return cls(parts, np.array([0, *(cut.stop for cut in cuts)]), n_jobs)

    def __len__(self) -> int:
        return int(self.starts[-1])

    def nearest(self, queries: np.ndarray, k: int, metric: int) -> Best:
        best = Best(np.empty((len(queries), k)), np.empty((len(queries), k), np.intp))
        for span in spans(len(queries), _BLOCK_NEIGHBOURS // k):
            shape, search = best.indices[span].shape, partial(_nearest, queries[span], k, metric)
            merged = _Ranked(np.full(shape, np.inf), np.zeros(shape, complex), best.indices[span])
            for found in self.parts.each(partial(search, self.n_jobs), self._firsts):
                if found is not None:
                    _absorb(merged, found)
            best.distances[span] = merged.distances
        return best

    def within(self, queries: np.ndarray, radius: float, metric: int) -> Iterator[Near]:
        search = partial(_within, queries, radius, metric, self.n_jobs)
        for lists in zip(*filter(None, self.parts.each(search, self._firsts)), strict=True):
            distances, indices = zip(*lists, strict=True)
            yield np.concatenate(distances), np.concatenate(indices)

    def take(self, indices: np.ndarray) -> np.ndarray:
        wanted, places = np.unique(mapped.row_numbers(indices, len(self)), return_inverse=True)
        own = np.split(wanted, wanted.searchsorted(self.starts[1:-1]))
        rows = np.zeros((0, self.parts.n_columns), np.uint8)
        for found in self.parts.each(_take, own, self._firsts):
            rows = extended(rows, found)
        return rows[places].reshape(*np.shape(indices), rows.shape[1])

    def gathered(self) -> np.ndarray:
        """All the rows, on this machine's disk if they are many."""
        rows = np.zeros((0, self.parts.n_columns), np.uint8)
        for number in range(len(self.parts)):
            rows = extended(rows, self.parts.load(number).X, spill=True)
        return rows

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled model outlives its cluster, so it takes the rows along, as a saved one does."""
        return np.asarray, (np.asarray(self.gathered()),)

    @property
    def _firsts(self) -> list[int]:
        return self.starts[:-1].tolist()


Rows = np.ndarray | SparseRows | Shards


def nearest_of(rows: Rows, queries: np.ndarray, k: int, metric: int, n_jobs: int | None) -> Best:
    """`nearest`, wherever the rows are, for finite queries of any type."""
    if isinstance(rows := _in_reach(rows, n_jobs), Shards):
        return rows.nearest(queries, k, metric)
    if isinstance(rows, SparseRows):
        return nearest_sparse(rows, SparseRows.of(queries), k, metric, n_jobs)
    return nearest(*matched(None, rows, queries), k, metric, n_jobs, lasting=True)


def within_of(
    rows: Rows, queries: np.ndarray, radius: float, metric: int, n_jobs: int | None
) -> Iterator[Near]:
    if isinstance(rows := _in_reach(rows, n_jobs), Shards):
        return rows.within(queries, radius, metric)
    if isinstance(rows, SparseRows):
        return within_sparse(rows, SparseRows.of(queries), radius, metric, n_jobs)
    return within(*matched(None, rows, queries), radius, metric, n_jobs)


def rows_of(rows: Rows, indices: np.ndarray) -> np.ndarray:
    if isinstance(rows, SparseRows):
        numbers = np.ravel(mapped.row_numbers(indices, len(rows)))
        return rows.matrix[numbers].toarray().reshape(*np.shape(indices), rows.width)
    return rows.take(indices) if isinstance(rows, Shards) else mapped.take(rows, indices)


def _in_reach(rows: Rows, n_jobs: int | None) -> Rows:
    if isinstance(rows, np.ndarray) and mapped.is_large_map(rows):
        return Shards.of(rows, n_jobs)
    return rows


def _piece(rows: np.ndarray, cut: slice) -> Block:
    mapped.release(rows)  # the piece before
    return Block(rows[cut], rows[cut, :0])


def _take(part: Block, indices: np.ndarray, first: int) -> np.ndarray:
    return part.X[indices - first]


def _nearest(
    queries: np.ndarray, k: int, metric: int, n_jobs: int | None, part: Block, first: int
) -> _Ranked | None:
    if not len(part.X):
        return None
    rows, queries = map(frozen, matched(None, part.X, queries))
    distances, indices = nearest(rows, queries, min(k, len(rows)), metric, n_jobs)
    sums = distances.astype(complex)
    if metric == EUCLIDEAN:
        _measure(rows, queries, indices, sums)
    if rows.dtype.kind != "f" and queries.dtype.kind != "f" and metric != COSINE:
        for query, place in np.argwhere(sums.real >= 2.0**53):
            gaps = abs(rows[indices[query, place]].astype(object) - queries[query].astype(object))
            exact = (gaps * gaps if metric == EUCLIDEAN else gaps).sum()
            sums[query, place] = complex(exact, exact - int(float(exact)))
    return _Ranked(distances, sums, indices + first)


def _within(
    queries: np.ndarray, radius: float, metric: int, n_jobs: int | None, part: Block, first: int
) -> list[Near]:
    if not len(part.X):
        return []
    found = within(*matched(None, part.X, queries), radius, metric, n_jobs)
    return [(distances, indices + first) for distances, indices in found]


def _absorb(best: _Ranked, later: _Ranked) -> None:
    """The sort is stable, so equal distances stay with the lower row."""
    changed = np.flatnonzero(later.distances[:, 0] <= best.distances[:, -1])
    both = _Ranked(*(np.hstack([a[changed], b[changed]]) for a, b in zip(best, later, strict=True)))
    order = np.lexsort((both.sums, both.distances))[:, : best.indices.shape[1]]
    for kept, values in zip(best, both, strict=True):
        kept[changed] = np.take_along_axis(values, order, axis=1)


@jit
def _measure(rows: np.ndarray, queries: np.ndarray, indices: np.ndarray, sums: np.ndarray) -> None:
    for query in range(len(indices)):
        for place in range(indices.shape[1]):
            sums[query, place] = direct(EUCLIDEAN, rows, indices[query, place], queries, query)
