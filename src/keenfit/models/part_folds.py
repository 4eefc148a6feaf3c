"""The `cv` option for `Parts`: the folds of the in-memory call, found where each part is."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from keenfit.evaluate.splitting.folds import MOST_SHUFFLED, dealt, is_partition, make_folds


class PartFolds(NamedTuple):
    """`pick(rows, beside[i])` gives row numbers in part i for each fold's validation rows, and
    then, unless each fold trains on all the other rows, for each fold's training rows."""

    pick: Callable[[int, Any], list[np.ndarray]]
    beside: Sequence[Any]
    folds: int
    fewest_training: int


def make_part_folds(cv: Any, sizes: Sequence[int], groups: Any, shuffle: bool) -> PartFolds:
    """For parts of these sizes. Only a count of folds needs no number for each row."""
    *firsts, rows = starts = [0, *accumulate(sizes)]
    counted = isinstance(cv, Integral) and 2 <= int(cv) <= rows and groups is None
    if counted and not (shuffle and rows <= MOST_SHUFFLED):
        pick = partial(_dealt, cv) if shuffle else partial(_runs, cv, rows)
        return PartFolds(pick, firsts, cv, rows + -rows // cv)
    folds = make_folds(cv, np.empty((rows, 0)), None, groups, shuffle=shuffle)
    sides = (1,) if is_partition(folds, rows) else (1, 0)
    sets = [np.sort(fold[side]) for side in sides for fold in folds]
    beside = [
        [numbers[slice(*numbers.searchsorted(span))] - span[0] for numbers in sets]
        for span in pairwise(starts)
    ]
    return PartFolds(_listed, beside, len(folds), min(len(train) for train, _ in folds))


def _runs(folds: int, total: int, rows: int, first: int) -> list[np.ndarray]:
    """Consecutive rows, with the longer runs first, as in KFold."""
    size, longer = divmod(total, folds)
    bounds = [min(max(k * size + min(k, longer) - first, 0), rows) for k in range(folds + 1)]
    return [np.arange(*span) for span in pairwise(bounds)]


def _dealt(folds: int, rows: int, first: int) -> list[np.ndarray]:
    own = dealt(first, rows, folds)
    return [np.flatnonzero(own == fold) for fold in range(folds)]


def _listed(rows: int, sets: list[np.ndarray]) -> list[np.ndarray]:
    return sets
