"""Summaries that merge: `summarise(block)`, `merge`, then solve.

A model that fits from `Blocks` does not know where the rows are kept. Block bounds and the order
of merging are fixed, so its result does not depend on the number of threads.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, Protocol, Self

import numpy as np
lazy from scipy.sparse import issparse, vstack

from keenfit.compute.progress import progress
from keenfit.compute.threads import ordered_map, spans


class Block(NamedTuple):
    """Consecutive rows: inputs (n, p), targets (n, ...), and weights (n,) or None."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray | None = None


def end_to_end(blocks: Sequence[Block]) -> Block:
    """Their rows as one block. At least one must have some."""
    Xs, ys, weights = zip(*(block for block in blocks if block.X.shape[0]), strict=True)
    X = vstack(Xs, "csr") if issparse(Xs[0]) else np.concatenate(Xs)
    if all(each is None for each in weights):
        return Block(X, np.concatenate(ys))
    filled = [np.ones(len(y)) if w is None else w for y, w in zip(ys, weights, strict=True)]
    return Block(X, np.concatenate(ys), np.concatenate(filled))


class Mergeable(Protocol):
    def merge(self, later: Self) -> Self:
        """The summary of these rows followed by those of `later`. Changes neither."""


def merge_all[Summary: Mergeable](summaries: Iterable[Summary]) -> Summary:
    """In order. There must be at least one."""
    return reduce(lambda earlier, later: earlier.merge(later), summaries)


class Blocks(Protocol):
    """Rows that can be passed over again."""

    @property
    def n_columns(self) -> int: ...

    def map_merge[Summary: Mergeable](
        self, summarise: Callable[[Block], Summary], rows: int
    ) -> Summary:
        """One pass: summarise each block of `rows` rows, and merge the summaries in order."""


@dataclass(frozen=True)
class ArrayBlocks:
    """Rows in memory: all of them, or those whose numbers are `chosen`. X may be a CSR matrix."""

    whole: Block
    n_jobs: int | None = None
    chosen: np.ndarray | None = None

    @property
    def n_columns(self) -> int:
        return self.whole.X.shape[1]

    @property
    def count(self) -> int:
        return self.whole.X.shape[0] if self.chosen is None else len(self.chosen)

    def map_merge[Summary: Mergeable](
        self, summarise: Callable[[Block], Summary], rows: int
    ) -> Summary:
        count = self.count
        if count <= rows:
            return summarise(self.whole if self.chosen is None else self.block(slice(count)))
        with progress("Fitting", count) as advance:

            def summarise_span(span: slice) -> Summary:
                summary = summarise(self.block(span))
                advance(span.stop - span.start)
                return summary

            summaries = ordered_map(summarise_span, spans(count, rows), self.n_jobs)
            return merge_all(summaries)

    def block(self, span: slice) -> Block:
        X, y, weights = self.whole
        rows: slice | np.ndarray = span
        if self.chosen is not None:
            rows = numbers = self.chosen[span]
            if len(numbers) and (np.diff(numbers) == 1).all():  # a slice needs no copy
                rows = slice(numbers[0], numbers[-1] + 1)
        return Block(X[rows], y[rows], None if weights is None else weights[rows])
