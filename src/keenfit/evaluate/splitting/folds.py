"""The `cv` option as a list of folds."""

from numbers import Integral
from typing import Any

import numpy as np
lazy from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_column
from keenfit.evaluate.labels import distinct, encode
from keenfit.evaluate.rows import as_rows, count_rows

Fold = tuple[np.ndarray, np.ndarray]  # the numbers of the training rows and of the validation rows

MOST_SHUFFLED = 2**16  # rows; more are dealt
_MANY_FOLDS = 100
_MOST_ROW_NUMBERS = 500_000_000  # they take 4 GB


def make_folds(
    cv: Any,
    X: Any,
    y: Any = None,
    groups: Any = None,
    classifier: bool = False,
    *,
    shuffle: bool = False,
) -> list[Fold]:
    """Folds from a count (None means 5), a scikit-learn splitter, or pairs of row numbers.

    A count gives scikit-learn's folds: in row order, and stratified for a classifier. But it keeps
    `groups` whole, and it shuffles (always in the same way) if asked to, or if the rows are sorted
    by a numeric target, since each fold would then lie outside what its model has seen. So does
    None, when they are sorted by the only column of X.

    >>> make_folds(2, np.zeros((4, 1)), ["a", "a", "b", "b"], classifier=True)[0]
    (array([1, 3]), array([0, 2]))
    """
    X = as_rows(X)
    rows = count_rows(X=X, y=y, groups=groups)
    if cv is None and not classifier and _is_one_column(X):
        shuffle = shuffle or _is_sorted(np.ravel(X))
    if cv is None or isinstance(cv, Integral):
        return _counted_folds(5 if cv is None else int(cv), rows, y, groups, classifier, shuffle)
    if isinstance(cv, str) or not (hasattr(cv, "split") or np.iterable(cv)):
        raise InputError(f"cv must be a count, a splitter or pairs of row numbers, not {cv!r}.")
    pairs = cv.split(X, y, groups) if hasattr(cv, "split") else cv
    folds: list[Fold] = []
    for pair in pairs:
        folds.append(_checked(pair, rows, len(folds)))
        if len(folds) == _MANY_FOLDS and hasattr(cv, "get_n_splits"):
            _check_room(cv.get_n_splits(X, y, groups), sum(map(len, folds[-1])))
    if not folds:
        raise InputError("cv gave no folds. A generator can be used only once: pass a list.")
    return folds


def fold_count(rows: int, groups: Any) -> int:
    """Five, or as many folds as fewer rows or groups can fill."""
    parts = rows if groups is None else len(distinct(as_column(groups, "groups"), "groups")[0])
    return min(5, max(parts, 2))


def dealt(first: int, rows: int, folds: int) -> np.ndarray:
    """The folds of these rows, from their numbers alone, so that rows in parts can find theirs.

    Each run of `folds` rows goes round the folds, from a start that is scrambled.
    """
    run, place = np.divmod(np.arange(first, first + rows, dtype=np.uint64), np.uint64(folds))
    for _ in range(2):
        run *= np.uint64(0x9E3779B97F4A7C15)
        run ^= run >> np.uint64(32)
    return (run % np.uint64(folds) + place) % np.uint64(folds)


def is_partition(folds: list[Fold], rows: int) -> bool:
    """Whether each row is validated once, and trained on in every other fold."""

    def cover_once(*parts: np.ndarray) -> bool:
        seen = np.zeros(rows, bool)
        for part in parts:
            seen[part] = True
        return sum(map(len, parts)) == rows and bool(seen.all())

    return cover_once(*(fold[1] for fold in folds)) and all(cover_once(*fold) for fold in folds)


def _counted_folds(
    count: int, rows: int, y: Any, groups: Any, classifier: bool, shuffle: bool
) -> list[Fold]:
    if not 2 <= count <= rows:
        raise InputError(f"cv must be between 2 and the number of rows, {rows}, not {count}.")
    _check_room(count, rows)
    target = as_column(y, "y") if y is not None and np.size(y) == rows else None
    labels = encode(target, "y")[1] if classifier and target is not None else None
    if labels is not None and np.bincount(labels).max() < count:
        labels, shuffle = None, True  # no class can reach every fold
    if groups is not None:
        names, groups = distinct(as_column(groups, "groups"), "groups")
        if len(names) < count:
            raise InputError(f"{len(names)} groups cannot fill {count} folds. Lower cv.")
        splitter = GroupKFold(count) if labels is None else StratifiedGroupKFold(count)
    else:
        shuffle = shuffle or (labels is None and target is not None and _is_sorted(target))
        if shuffle and labels is None and rows > MOST_SHUFFLED:
            own = dealt(0, rows, count)
            return [(np.flatnonzero(own != k), np.flatnonzero(own == k)) for k in range(count)]
        kind = KFold if labels is None else StratifiedKFold
        splitter = kind(count, shuffle=shuffle, random_state=0 if shuffle else None)
    folds = list(splitter.split(np.empty((rows, 0)), labels, groups))
    if not all(len(validation) for _, validation in folds):  # stratifying a few groups can do this
        return list(GroupKFold(count).split(np.empty((rows, 0)), None, groups))
    return folds


def _check_room(count: int, rows_each: int) -> None:
    if count > _MANY_FOLDS and count * rows_each > _MOST_ROW_NUMBERS:
        raise InputError(
            f"{count:,} folds of {rows_each:,} rows are too many: past {_MANY_FOLDS} folds, the "
            f"limit is {_MOST_ROW_NUMBERS:,} rows in all. Ten folds tell nearly as much."
        )


def _is_one_column(X: Any) -> bool:
    if isinstance(X, list | tuple):
        return all(np.shape(row) == (1,) for row in X)
    return X.shape[1:] == (1,) and not hasattr(X, "tocsr")


def _is_sorted(target: np.ndarray) -> bool:
    if target.dtype.kind not in "biuf" or target[0] == target[-1]:
        return False
    return bool((target[:-1] <= target[1:]).all() or (target[:-1] >= target[1:]).all())


def _checked(pair: Any, rows: int, number: int) -> Fold:
    sides = [np.asarray(side) for side in pair] if np.iterable(pair) else []
    sides = [np.flatnonzero(s) if s.dtype == bool and s.shape == (rows,) else s for s in sides]
    if len(sides) != 2 or not all(
        s.ndim == 1 and s.size and s.dtype.kind in "iu" and 0 <= s.min() <= s.max() < rows
        for s in sides
    ):
        raise InputError(
            f"Fold {number} of cv must be a pair (training rows, validation rows), "
            f"each with one or more row numbers from 0 to {rows - 1}."
        )
    train, validation = (side.astype(np.intp, copy=False) for side in sides)
    trained = np.zeros(rows, bool)
    trained[train] = True
    if (shared := trained[validation]).any():
        raise InputError(
            f"Fold {number} of cv validates on row {validation[shared.argmax()]}, "
            "which it also trains on. Keep the two sides apart."
        )
    return train, validation
