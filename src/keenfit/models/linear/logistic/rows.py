"""The rows of a fit, dense or sparse, and the passes that need no model of curvature."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import issparse, vstack

from keenfit.compute.blocks import ArrayBlocks, Block, Blocks, Summary
from keenfit.compute.jit import frozen
from keenfit.models.linear.logistic.dense import DenseRows
from keenfit.models.linear.logistic.sparse import SparseRows


@dataclass(frozen=True)
class Rows:
    """Blocks whose `y` is class numbers."""

    blocks: Blocks
    count: int
    entries: int  # stored in X
    sparse: bool
    scores: int  # for each row: 1 if the model is binary, else one for each class
    n_jobs: int | None

    @classmethod
    def of(cls, whole: Block, scores: int, n_jobs: int | None) -> Self:
        X: Any = whole.X
        stored: Any = SparseRows.of(X) if issparse(X) else X
        blocks = ArrayBlocks(Block(stored, whole.y, whole.weights), n_jobs)
        return cls(blocks, len(stored), X.size, issparse(X), scores, n_jobs)

    @property
    def columns(self) -> int:
        return self.blocks.n_columns

    def map_merge(self, summarise: Callable[[Block], Summary], least: int = 1) -> Summary:
        """One pass, in even blocks of `least` rows or more, and large beside their gradients."""
        large = 1 << (16 if self.sparse else 18)
        each = max(self.entries, 1) / self.count
        rows = min(min(max(self.entries // 16, large), 8 * large) / each, (1 << 16) / self.scores)
        rows = max(rows, least, 128, 8 * self.columns / each)
        parts = max(int(self.count / rows), 1)
        parts += parts % 2 if parts > 1 else 0  # cores come in pairs
        return self.blocks.map_merge(summarise, -(-self.count // parts))

    def part(self, every: int = 1, columns: np.ndarray | None = None) -> "Rows":
        """A copy of one row in `every`, in the `columns` given."""

        def take(block: Block) -> Pieces:
            X, kept = as_scipy(block.X), slice(None, None, every)
            X = X[kept] if every > 1 else X
            X = X if columns is None else X[:, columns]
            return Pieces([(X, block.y[kept], weights_of(block)[kept])])

        return Rows.of(Block(*self.map_merge(take).joined()), self.scores, self.n_jobs)


def weights_of(block: Block) -> np.ndarray:
    return frozen(np.ones(len(block.y)) if block.weights is None else block.weights)


def passes_over(block: Block, origin: np.ndarray) -> DenseRows | SparseRows:
    """Dense rows are measured from `origin`. Sparse rows must stay sparse, so theirs is zero."""
    return block.X if isinstance(block.X, SparseRows) else DenseRows(block.X, origin)


def as_scipy(X: Any) -> Any:
    return X.matrix() if isinstance(X, SparseRows) else X


class Pieces(NamedTuple):
    """Arrays taken from each block."""

    pieces: list[tuple[Any, ...]]

    def merge(self, later: "Pieces") -> "Pieces":
        return Pieces(self.pieces + later.pieces)

    def joined(self) -> list[Any]:
        return [
            vstack(parts, "csr") if issparse(parts[0]) else np.concatenate(parts)
            for parts in zip(*self.pieces, strict=True)
        ]


class Sums(NamedTuple):
    number: float
    array: np.ndarray

    def merge(self, later: "Sums") -> "Sums":
        return Sums(self.number + later.number, self.array + later.array)


class Spread(NamedTuple):
    """The total weight, and each column's weighted mean and sum of squares about that mean."""

    weight: float
    mean: np.ndarray
    squares: np.ndarray

    @classmethod
    def of(cls, block: Block, weights: np.ndarray) -> Self:
        zeros, weight = np.zeros(block.X.shape[1]), float(weights.sum())
        if weight == 0:
            return cls(0.0, zeros, zeros)
        with np.errstate(invalid="ignore", over="ignore"):  # `spread_of`'s caller looks for those
            return cls(weight, *passes_over(block, zeros).moments(frozen(weights)))

    def merge(self, later: "Spread") -> "Spread":
        if self.weight == 0:
            return later
        weight, gap = self.weight + later.weight, later.mean - self.mean
        share = later.weight / weight
        squares = self.squares + later.squares + self.weight * share * gap * gap
        return Spread(weight, self.mean + share * gap, squares)


def spread_of(rows: Rows) -> Spread:
    with np.errstate(invalid="ignore", over="ignore"):
        return rows.map_merge(lambda block: Spread.of(block, weights_of(block)))
