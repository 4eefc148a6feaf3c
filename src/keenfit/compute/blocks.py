"""Summaries that merge: `summarise(block)`, `merge`, then solve.

A model that fits from `Blocks` does not know where the rows are kept. Block bounds and the order
of merging are fixed, so its result does not depend on the number of threads.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from keenfit.compute.progress import progress
from keenfit.compute.threads import ordered_map, spans


class Block(NamedTuple):
    """Consecutive rows: inputs (n, p), targets (n, ...), and weights (n,) or None."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray | None = None


class Mergeable(Protocol):
    def merge(self, later: Self) -> Self:
        """The summary of these rows followed by those of `later`. Changes neither."""


Summary = TypeVar("Summary", bound=Mergeable)


class Blocks(Protocol):
    """Rows that can be passed over again."""

    @property
    def n_columns(self) -> int: ...

    def map_merge(self, summarise: Callable[[Block], Summary], rows: int) -> Summary:
        """One pass: summarise each block of `rows` rows, and merge the summaries in order."""


@dataclass(frozen=True)
class ArrayBlocks:
    """Rows in memory."""

    whole: Block
    n_jobs: int | None = None

    @property
    def n_columns(self) -> int:
        return self.whole.X.shape[1]

    def map_merge(self, summarise: Callable[[Block], Summary], rows: int) -> Summary:
        X, y, weights = self.whole
        if len(X) <= rows:
            return summarise(self.whole)
        with progress("Fitting", len(X)) as advance:

            def summarise_span(span: slice) -> Summary:
                summary = summarise(
                    Block(X[span], y[span], None if weights is None else weights[span])
                )
                advance(span.stop - span.start)
                return summary

            summaries = ordered_map(summarise_span, spans(len(X), rows), self.n_jobs)
            return reduce(lambda merged, later: merged.merge(later), summaries)
