"""The rows of a fit, dense or sparse, and the passes that need no model of curvature."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import issparse, vstack

from keenfit.compute.jit import frozen
from keenfit.compute.rows.blocks import ArrayBlocks, Block, Blocks, Mergeable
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
    parts: int = 0  # if the rows are not in memory: then a pass is dear, and no row may be kept
    _held: dict[bytes, tuple[Block, list[np.ndarray]]] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, whole: Block, scores: int, n_jobs: int | None) -> Self:
        X: Any = whole.X
        stored: Any = SparseRows.of(X) if issparse(X) else X
        blocks = ArrayBlocks(Block(stored, whole.y, whole.weights), n_jobs)
        return cls(blocks, len(stored), X.size, issparse(X), scores, n_jobs)

    @property
    def columns(self) -> int:
        return self.blocks.n_columns

    def map_merge[Summary: Mergeable](
        self, summarise: Callable[[Block], Summary], least: int = 1
    ) -> Summary:
        """One pass, in even blocks of `least` rows or more, and large beside their gradients."""
        large = 1 << (16 if self.sparse else 18)
        each = max(self.entries, 1) / self.count
        rows = min(min(max(self.entries // 16, large), 8 * large) / each, (1 << 16) / self.scores)
        rows = max(rows, least, 128, 8 * self.columns / each)
        blocks = max(int(self.count / rows), 1)
        blocks += blocks % 2 if blocks > 1 else 0  # cores come in pairs
        return self.blocks.map_merge(summarise, -(-self.count // blocks))

    def held(self, origin: np.ndarray) -> tuple[Block, list[np.ndarray]]:
        """The dense rows that have weight, with X as (columns + 1, rows): less `origin`, then 1.

        With them comes a list in which one fit can leave arrays for the next.
        """
        if (key := origin.tobytes()) not in self._held:
            assert isinstance(self.blocks, ArrayBlocks)
            whole = self.blocks.whole
            weights = weights_of(whole)
            kept = slice(None) if weights.all() else np.flatnonzero(weights)
            labels = frozen(whole.y[kept])
            columns = np.empty((self.columns + 1, len(labels)))
            columns[:-1], columns[-1] = whole.X[kept].T, 1
            columns[:-1] -= origin[:, None]
            self._held.clear()
            self._held[key] = Block(columns, labels, frozen(weights[kept])), []
        return self._held[key]

    def part(self, every: int = 1, columns: np.ndarray | None = None) -> Rows:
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

    def merge(self, later: Pieces) -> Pieces:
        return Pieces(self.pieces + later.pieces)

    def joined(self) -> list[Any]:
        return [
            vstack(parts, "csr") if issparse(parts[0]) else np.concatenate(parts)
            for parts in zip(*self.pieces, strict=True)
        ]


class Sums(NamedTuple):
    number: float
    array: np.ndarray

    def merge(self, later: Sums) -> Sums:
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

    def scale(self, standardize: bool) -> np.ndarray:
        """Of each column, as the penalty sees it."""
        variance = self.squares / self.weight
        return np.sqrt(variance, out=np.ones(len(variance)), where=(variance > 0) & standardize)

    def merge(self, later: Spread) -> Spread:
        if self.weight == 0 or later.weight == 0:
            return self if self.weight else later
        weight, gap = self.weight + later.weight, later.mean - self.mean
        share = later.weight / weight
        squares = self.squares + later.squares + self.weight * share * gap * gap
        return Spread(weight, self.mean + share * gap, squares)


def spread_of(rows: Rows) -> Spread:
    with np.errstate(invalid="ignore", over="ignore"):
        return rows.map_merge(_block_spread)


def _block_spread(block: Block) -> Spread:
    return Spread.of(block, weights_of(block))


class Together(NamedTuple):
    """Several summaries from one pass."""

    summaries: tuple[Any, ...]

    @classmethod
    def of(cls, summarisers: Sequence[Callable[[Block], Any]], block: Block) -> Self:
        return cls(tuple(summarise(block) for summarise in summarisers))

    def merge(self, later: Together) -> Together:
        pairs = zip(self.summaries, later.summaries, strict=True)
        return Together(tuple(first.merge(second) for first, second in pairs))


class Question(NamedTuple):
    """What to ask of each block of `least` rows or more, and how to `read` the merged answers."""

    summarise: Callable[[Block], Any]
    read: Callable[[Any], Any] = lambda summary: summary
    least: int = 1


def answers(rows: Rows, *questions: Question) -> list[Any]:
    """All from one pass."""
    summarise = partial(Together.of, [question.summarise for question in questions])
    merged = rows.map_merge(summarise, max(question.least for question in questions))
    return [ask.read(summary) for ask, summary in zip(questions, merged.summaries, strict=True)]


def answer(rows: Rows, question: Question) -> Any:
    return question.read(rows.map_merge(question.summarise, question.least))
