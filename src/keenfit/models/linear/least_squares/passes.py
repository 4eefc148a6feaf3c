"""The moments of all rows, or of each fold's rows, from one pass over the data."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.exact.moments import Moments, block_rows
from keenfit.compute.rows.blocks import ArrayBlocks, Block
from keenfit.compute.threads import ordered_map
from keenfit.errors import InputError
from keenfit.evaluate.splitting.folds import Fold, is_partition
from keenfit.models.linear.least_squares.normal_equations import MOST_COLUMNS
from keenfit.models.linear.least_squares.rows import PartRows
from keenfit.models.part_folds import PartFolds

_FILLED = 1 / 6  # past this share of stored entries, the tile is faster on a few rows made dense
_WORTH_THREADS = 2**18  # values in X


class FoldMoments(NamedTuple):
    training: list[Moments]
    validation: list[Moments]
    whole: Moments | None  # of all rows, if the folds are a partition of them


def moments_of(blocks: ArrayBlocks | PartRows) -> Moments:
    """The moments of the inputs and then the targets. A sparse X must be CSR."""
    rows = block_rows(blocks.n_columns)
    if isinstance(blocks, ArrayBlocks) and issparse(X := blocks.whole.X):
        # A block should have ten times as many products of entries as the Gram matrix has places.
        worth = int(20 * (blocks.n_columns / (X.size / X.shape[0] + 2)) ** 2)
        rows = max(rows, min(worth, -(-blocks.count // 2)))
    return blocks.map_merge(partial(_of_block, blocks.n_jobs), rows)


def _of_block(n_jobs: int | None, block: Block) -> Moments:
    X, Y, weights = block
    if not issparse(X) or X.nnz < _FILLED * X.shape[0] * X.shape[1]:  # type: ignore[attr-defined]
        return Moments.of(X, Y, weights, n_jobs=n_jobs)
    return _moments_of_filled(X, Y, weights, n_jobs)


def _moments_of_filled(
    X: Any, Y: np.ndarray, weights: np.ndarray | None, n_jobs: int | None
) -> Moments:
    def summarise(rows: Block) -> Moments:
        return Moments.of(rows.X.toarray(), *rows[1:], n_jobs=n_jobs)  # type: ignore[attr-defined]

    rows = max(2**17 // X.shape[1], X.shape[1])
    return ArrayBlocks(Block(X, Y, weights), 1).map_merge(summarise, rows)


def moments_by_fold(
    blocks: ArrayBlocks | PartRows,
    folds: list[Fold] | PartFolds,
    summarise: Callable[[ArrayBlocks], Moments] = moments_of,
) -> FoldMoments:
    """When each fold trains on the others' validation rows, every row is summed once."""
    if isinstance(folds, PartFolds):
        assert isinstance(blocks, PartRows)
        if folds.folds * blocks.n_columns**2 > MOST_COLUMNS**2:
            raise InputError(
                f"In parts, the folds times the square of the columns may be at most "
                f"{MOST_COLUMNS**2:,}. Use fewer folds or columns."
            )
        found = blocks.summarise(summarise, folds)
        validation, training = found[: folds.folds], found[folds.folds :]
    else:
        assert isinstance(blocks, ArrayBlocks)
        rows, columns = blocks.whole.X.shape
        sides = (1,) if is_partition(folds, rows) else (1, 0)
        sets = (replace(blocks, chosen=fold[side]) for side in sides for fold in folds)
        threads = blocks.n_jobs if rows * columns >= _WORTH_THREADS else 1
        found = list(ordered_map(summarise, sets, threads))
        validation, training = found[: len(folds)], found[len(folds) :]
    if training:
        return FoldMoments(training, validation, None)
    before = list(accumulate(validation, Moments.merge))
    after = list(accumulate(validation[:0:-1], Moments.merge))[::-1]
    others = [after[0], *map(Moments.merge, before[:-2], after[1:]), before[-2]]
    return FoldMoments(others, validation, before[-1])
