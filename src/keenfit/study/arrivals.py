"""The rows that an update brings: read once, and kept for scoring and then for learning."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from keenfit.compute.blocks import Block
from keenfit.compute.parts import LocalParts
from keenfit.compute.spill import Spill, Stored
from keenfit.errors import InputError
from keenfit.evaluate.labels import distinct
from keenfit.prepare.samples import DIGESTED_ROWS, digest, digested_rows
from keenfit.study.batches import Batch, Batches

Loader = Callable[[], Block]


@dataclass(frozen=True)
class Arrivals:
    """Coded rows in parts, and how many each has. Where there is no target, y is 0."""

    source: str
    parts: LocalParts
    counts: Sequence[int]

    @classmethod
    def read(cls, batches: Batches, spill: Spill, threads: int) -> Self:
        """Rows that do not fit in memory go to the `spill`."""

        def read(batches: Batches) -> list[tuple[int, Loader]]:
            kept = list(batches.each(partial(_kept, spill if batches.is_streamed else None)))
            batches.warn()
            return [(count, load) for count, load in kept if count]

        if not (kept := batches.run(read)):
            raise InputError(f"{batches.source} has no rows to learn from. Give a file with some.")
        counts, loaders = zip(*kept, strict=True)
        parts = LocalParts(loaders, loaders[0]().X.shape[1], n_jobs=threads)
        return cls(batches.source, parts, counts)

    def __len__(self) -> int:
        return sum(self.counts)

    def digest(self) -> str:
        return digest(*self._first()[:2], len(self))

    def known(self, digests: Sequence[str]) -> int:
        """How many of the first rows are those of one of these digests, at most."""
        X, y, _ = self._first()
        counts = {count for count in map(digested_rows, digests) if count <= len(self)}
        return max((n for n in counts if digest(X[:n], y[:n], n) in digests), default=0)

    def after(self, rows: int) -> Self:
        """All but the first so many rows."""
        counts, loaders = [], []
        for count, load in zip(self.counts, self.parts.loaders, strict=True):
            if count > rows:
                counts.append(count - rows)
                loaders.append(partial(_without_first, rows, load))
            rows = max(0, rows - count)
        return replace(self, parts=replace(self.parts, loaders=loaders), counts=counts)

    def _first(self) -> Block:
        needed = 1 + int(np.searchsorted(np.cumsum(self.counts), DIGESTED_ROWS))
        X, y, _ = zip(*(load() for load in self.parts.loaders[:needed]), strict=True)
        return Block(*(np.concatenate([own[:DIGESTED_ROWS] for own in side]) for side in (X, y)))


def _kept(spill: Spill | None, batch: Batch) -> tuple[int, Loader]:
    X, y = batch.X, batch.y
    if y is None:  # and a row that holds nothing is no row
        X = X[~np.isnan(X).all(axis=1)] if X.dtype.kind == "f" else X
        y = np.zeros(len(X))
    if spill is None:
        return len(X), partial(Block, X, y)
    labels, y = distinct(y, "y") if y.dtype == object else (None, y)
    return len(X), partial(_from_spill, spill.put(X), spill.put(y), labels)


def _from_spill(X: Stored, y: Stored, labels: np.ndarray | None) -> Block:
    return Block(X(), y() if labels is None else labels[y()])


def _without_first(rows: int, load: Loader) -> Block:
    X, y, _ = load()
    return Block(X[rows:], y[rows:])
