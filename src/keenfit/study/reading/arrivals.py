"""The rows that an update brings: read once, and kept for scoring and then for learning."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import LocalParts
from keenfit.compute.rows.spill import Spill, Stored
from keenfit.errors import InputError
from keenfit.evaluate.labels import distinct
from keenfit.prepare.samples import DIGESTED_ROWS, digest, digested_rows, long_digest
from keenfit.study.reading.batches import Batch, Batches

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
        return long_digest(self._take, len(self))

    def begins_like(self, digests: Sequence[str]) -> list[str]:
        """Those of these digests that are of no more rows, and of the same first ones."""
        X, y = self._take(np.arange(min(len(self), DIGESTED_ROWS)))
        counts = {count for count in map(digested_rows, digests) if count <= len(self)}
        starts = tuple(digest(X[:n], y[:n], n) for n in counts)
        return [known for known in digests if known.startswith(starts)]

    def known(self, digests: Sequence[str]) -> int:
        """How many of the first rows are those of one of these digests, at most."""
        alike = self.begins_like(digests)
        for count in sorted(set(map(digested_rows, alike)), reverse=True):
            if long_digest(self._take, count).startswith(tuple(alike)):  # a streamed fit's is short
                return count
        return 0

    def after(self, rows: int) -> Self:
        """All but the first so many rows."""
        counts, loaders = [], []
        for count, load in zip(self.counts, self.parts.loaders, strict=True):
            if count > rows:
                counts.append(count - rows)
                loaders.append(partial(_without_first, rows, load))
            rows = max(0, rows - count)
        return replace(self, parts=replace(self.parts, loaders=loaders), counts=counts)

    def _take(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """X and y, for row numbers that ascend."""
        starts = np.cumsum([0, *self.counts[:-1]])
        wanted = np.split(rows, np.searchsorted(rows, starts[1:]))
        taken = [
            [side[own - start] for side in load()[:2]]
            for own, start, load in zip(wanted, starts, self.parts.loaders, strict=True)
            if len(own)
        ]
        X, y = map(np.concatenate, zip(*taken, strict=True))
        return X, y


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
