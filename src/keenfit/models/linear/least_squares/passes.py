"""The moments of all rows, or of each fold's rows, from one pass over the data."""

from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.blocks import ArrayBlocks, Block, Blocks
from keenfit.compute.exact.moments import Moments, block_rows
from keenfit.compute.threads import ordered_map
from keenfit.evaluate.folds import Fold

_FILLED = 1 / 6  # past this share of stored entries, the tile is faster on a few rows made dense
_WORTH_THREADS = 2**18  # values in X


def blocks_of(X: Any, y: np.ndarray, weights: np.ndarray | None, n_jobs: int | None) -> ArrayBlocks:
    """Checked rows as blocks, with a column for each target."""
    X = X.tocsr() if issparse(X) else X
    return ArrayBlocks(Block(X, y if y.ndim == 2 else y[:, None], weights), n_jobs)


def moments_of(blocks: Blocks, n_jobs: int | None = None) -> Moments:
    """The moments of the inputs and then the targets."""

    def summarise(block: Block) -> Moments:
        X, Y, weights = block
        if not issparse(X) or X.nnz < _FILLED * X.shape[0] * X.shape[1]:  # type: ignore[attr-defined]
            return Moments.of(X, Y, weights, n_jobs=n_jobs)
        return _moments_of_filled(X, Y, weights, n_jobs)

    return blocks.map_merge(summarise, block_rows(blocks.n_columns))


def _moments_of_filled(
    X: Any, Y: np.ndarray, weights: np.ndarray | None, n_jobs: int | None
) -> Moments:
    def summarise(rows: Block) -> Moments:
        return Moments.of(rows.X.toarray(), *rows[1:], n_jobs=n_jobs)  # type: ignore[attr-defined]

    rows = max(2**17 // X.shape[1], X.shape[1])
    return ArrayBlocks(Block(X, Y, weights), 1).map_merge(summarise, rows)


def moments_by_fold(
    blocks: ArrayBlocks,
    folds: list[Fold],
    summarise: Callable[[ArrayBlocks], Moments] | None = None,
) -> list[tuple[Moments, Moments]]:
    """The moments of each fold's training rows and of its validation rows.

    When each fold trains on the others' validation rows, every row is read once.
    """
    rows, columns = blocks.whole.X.shape

    def moments(chosen: np.ndarray) -> Moments:
        part = replace(blocks, chosen=chosen)
        return summarise(part) if summarise else moments_of(part, blocks.n_jobs)

    threads = blocks.n_jobs if rows * columns >= _WORTH_THREADS else 1
    validation = list(ordered_map(moments, (fold[1] for fold in folds), threads))
    if not _is_partition(folds, rows):
        training = ordered_map(moments, (fold[0] for fold in folds), threads)
        return list(zip(training, validation, strict=True))
    before = list(accumulate(validation[:-1], Moments.merge))
    after = list(accumulate(validation[:0:-1], Moments.merge))[::-1]
    others = [after[0], *map(Moments.merge, before[:-1], after[1:]), before[-1]]
    return list(zip(others, validation, strict=True))


def _is_partition(folds: list[Fold], rows: int) -> bool:
    def cover_once(*parts: np.ndarray) -> bool:
        seen = np.zeros(rows, bool)
        for part in parts:
            seen[part] = True
        return sum(map(len, parts)) == rows and bool(seen.all())

    return cover_once(*(fold[1] for fold in folds)) and all(cover_once(*fold) for fold in folds)
