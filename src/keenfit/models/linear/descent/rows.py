"""The rows to learn from, and pieces of them in the forms that kernels read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, issparse

from keenfit.compute.arrays import READABLE, as_dense
from keenfit.compute.jit import frozen, jit, jit_leaf
from keenfit.compute.rows.blocks import Block, Mergeable
from keenfit.compute.threads import run_all, serial_blas, spans
from keenfit.compute.vector import prefetch
from keenfit.models.stepwise.supply import Deck, Supply

PIECE = 2**17  # values of X that are converted at a time
_NARROW = 64  # up to this many columns, dense kernels beat sparse ones
_STRIP = 64  # rows gathered together, while their next column is on its way
_MOST_COPIED = 2**26  # values


class Csr(NamedTuple):
    data: np.ndarray
    indices: np.ndarray  # unsigned, which spares each look-up its test for a negative index
    indptr: np.ndarray

    @classmethod
    def of(cls, X: Any) -> Csr:
        indices = X.indices.view(f"u{X.indices.itemsize}")
        return cls(frozen(X.data), frozen(indices), frozen(X.indptr))


class Piece(NamedTuple):
    """The rows `picks` of these arrays. `weights` is empty if every row counts alike."""

    X: Any  # a C-contiguous array, or a Csr
    y: np.ndarray
    weights: np.ndarray
    picks: np.ndarray


@jit_leaf
def weight_of(piece: Piece, row: np.intp) -> float:
    return piece.weights[row] if len(piece.weights) else 1.0


@jit_leaf
def entries_of(X: Csr, row: np.intp) -> tuple[np.uintp, np.uintp]:
    return np.uintp(X.indptr[row]), np.uintp(X.indptr[row + 1])


@dataclass(frozen=True)
class Rows:
    """The rows `picks` of X, with their targets or class numbers, and their weights."""

    X: Any
    y: np.ndarray
    weights: np.ndarray | None
    picks: np.ndarray

    @classmethod
    def of(cls, X: Any, y: np.ndarray, weights: np.ndarray | None) -> Rows:
        """All the rows that have some weight."""
        X = X.tocsr() if issparse(X) else X
        if X.shape[0] * X.shape[1] <= PIECE and not _stays_sparse(X):
            X = as_dense(X)
        picks = np.arange(len(y), dtype=np.uint32 if len(y) < 2**32 else np.uint64)
        if weights is not None:
            weights = np.ascontiguousarray(weights, np.float64)
            picks = picks[weights > 0]
        return cls(X, np.ascontiguousarray(y, np.float64), weights, picks)

    def __len__(self) -> int:
        return len(self.picks)

    @property
    def columns(self) -> int:
        return self.X.shape[1]

    @property
    def sample(self) -> Self:
        return self

    def windows(self, *_: Any) -> Iterator[Self]:
        yield self

    @cached_property
    def sparse(self) -> bool:
        return _stays_sparse(self.X)

    @cached_property
    def row_size(self) -> int:
        """The values that a kernel reads for a row, on average."""
        return self.X.nnz // self.X.shape[0] + 1 if self.sparse else self.X.shape[1]

    @cached_property
    def in_place(self) -> bool:
        """Can kernels read X as it is?"""
        X = self.X
        return self.sparse or (not issparse(X) and X.flags.c_contiguous and X.dtype in READABLE)

    def laid_by_row(self, n_jobs: int | None) -> Rows:
        """A shuffled row of a frame costs a cache miss for each column, so a copy soon pays."""
        X = self.X
        if self.in_place or issparse(X) or X.size > _MOST_COPIED:
            return self
        copy = np.empty(X.shape, X.dtype if X.dtype in READABLE else np.float64)

        def fill(task: slice) -> None:
            source, target = X[task], copy[task]
            for span in spans(len(source), max(PIECE // 4 // X.shape[1], _STRIP)):
                target[span] = source[span]

        run_all(fill, spans(len(X), max(8 * PIECE // X.shape[1], _STRIP)), n_jobs)
        return replace(self, X=copy)

    def total_weight(self) -> float:
        if self.weights is None:
            return float(len(self))
        return sum(float(self.weights[picks].sum()) for picks in cut(self.picks, PIECE))

    def with_full_columns(self, columns: np.ndarray) -> Rows:
        """Store these sparse columns' zeros too: kernels centre only stored entries."""
        X, n = self.X, self.X.shape[0]
        if (np.bincount(X.indices, minlength=X.shape[1])[columns] == n).all():
            return self
        entries = X.tocoo()
        rows = np.append(entries.row, np.repeat(np.arange(n), len(columns)))
        places = np.append(entries.col, np.tile(columns, n))
        values = np.append(entries.data, np.zeros(n * len(columns)))
        return replace(self, X=csr_array((values, (rows, places)), X.shape))

    def piece(self, picks: np.ndarray) -> Piece:
        X, y, weights = self.X, self.y, self.weights
        if not self.in_place:
            X, y, weights = _take(X, picks), y[picks], None if weights is None else weights[picks]
            picks = np.arange(len(picks), dtype=picks.dtype)
        return Piece(
            Csr.of(X) if self.sparse else frozen(X),
            frozen(y),
            frozen(np.empty(0) if weights is None else weights),
            picks,
        )


@dataclass(frozen=True)
class PartRows:
    """Rows that are not in memory. They answer as `Rows` do, a part or a window at a time."""

    supply: Supply

    def __len__(self) -> int:
        return len(self.supply)

    @property
    def columns(self) -> int:
        return self.supply.parts.n_columns

    @cached_property
    def sample(self) -> Rows:
        return Rows.of(*self.supply.sample())

    def windows(
        self, batch: int, rng: np.random.Generator | None, n_jobs: int | None
    ) -> Iterator[Rows]:
        assert isinstance(self.supply, Deck)
        return (Rows.of(*window) for window in self.supply.windows(batch, rng, n_jobs))

    @property
    def row_size(self) -> int:
        rows, _, entries, _, sparse = self.supply.stock
        return entries // rows + 1 if sparse and self.columns > _NARROW else self.columns

    def map_merge[Summary: Mergeable](self, summarise: Callable[[Rows], Summary]) -> Summary:
        return self.supply.parts.map_merge(partial(_of_block, summarise), len(self))


def _of_block[Summary: Mergeable](summarise: Callable[[Rows], Summary], block: Block) -> Summary:
    with serial_blas(), np.errstate(all="ignore"):
        return summarise(Rows.of(*block))


def cut(picks: np.ndarray, size: int) -> Iterator[np.ndarray]:
    return (picks[start : start + size] for start in range(0, len(picks), size))


def _take(X: Any, picks: np.ndarray) -> np.ndarray:
    if issparse(X) or not (X.flags.f_contiguous and X.dtype in READABLE):
        return as_dense(X[picks])
    rows = np.empty((len(picks), X.shape[1]))
    _gather(frozen(X.T), picks, rows)
    return rows


@jit
def _gather(columns: np.ndarray, picks: np.ndarray, rows: np.ndarray) -> None:
    """rows = columns.T[picks], for data that is stored by column, as frames are."""
    for first in range(0, len(picks), _STRIP):
        for j in range(len(columns)):
            for i in range(first, min(first + _STRIP, len(picks))):
                prefetch(columns, (j + 1) * columns.shape[1] + np.intp(picks[i]))
                rows[i, j] = columns[j, picks[i]]


def _stays_sparse(X: Any) -> bool:
    return issparse(X) and X.shape[1] > _NARROW
