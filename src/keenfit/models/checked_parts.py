"""The checks of `inputs`, made on each part where and when it is used."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator

from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import Parts
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_weights, require_weight
from keenfit.evaluate.labels import unite
from keenfit.models.inputs import as_matrix, require_finite
from keenfit.models.targets import as_labels, as_targets

_COUNTED_ROWS = 2**20


def checked(parts: Parts, *, sparse: bool = False, finite: bool = True) -> Parts:
    """These parts, with X as `as_matrix` gives it and weights as `as_weights` does.

    All of one part's weights may be 0: give their total to `require_weight`. A sparse X is CSR.
    With `finite=False`, call `name_not_finite` if a pass meets a NaN.
    """
    return parts.changed(partial(_checked, parts.n_columns, parts.names, sparse, finite))


def with_targets(parts: Parts, *, several: bool = True) -> Parts:
    """These parts, with y as `as_targets` gives it."""
    return parts.changed(partial(_with_y, partial(as_targets, several=several)))


def with_codes(parts: Parts, classes: np.ndarray) -> Parts:
    """These parts, with each label replaced by its index in the sorted `classes`."""
    return parts.changed(partial(_with_y, partial(_codes, classes)))


def name_not_finite(parts: Parts) -> None:
    """One pass, which names the first NaN or infinity in X, if there is one."""
    for _ in checked(parts, sparse=True).each(len):
        pass


class ClassCount(NamedTuple):
    """The sorted classes of some rows, and how many rows and how much weight each has.

    >>> first, second = (Block(np.ones((2, 1)), np.array(y)) for y in (["b", "b"], ["a", "b"]))
    >>> ClassCount.of(first).merge(ClassCount.of(second)).rows
    array([1, 3])
    """

    classes: np.ndarray
    rows: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, block: Block) -> Self:
        with in_a_part():
            classes, codes = as_labels(_present(block.y), block.X.shape[0])
        rows = np.bincount(codes)
        weights = rows.astype(float) if block.weights is None else np.bincount(codes, block.weights)
        return cls(classes, rows, weights)

    def merge(self, later: Self) -> Self:
        classes, *places = unite(self.classes, later.classes)
        rows, weights = np.zeros(len(classes), np.int64), np.zeros(len(classes))
        for side, at in zip((self, later), places, strict=True):
            rows[at] += side.rows
            weights[at] += side.weights
        return type(self)(classes, rows, weights)


def count_classes(parts: Parts) -> ClassCount:
    """One pass over checked parts."""
    count = parts.map_merge(ClassCount.of, _COUNTED_ROWS)
    require_weight(count.weights.sum())
    return count


@contextmanager
def in_a_part() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        place = " Rows are counted from the start of their part." * (" row " in str(error))
        raise InputError(f"{error}{place}") from None


def _checked(
    columns: int, names: tuple[str, ...] | None, sparse: bool, finite: bool, part: Block
) -> Block:
    X, y, weights = part
    if X.ndim != 2 or X.shape[1] != columns:
        raise InputError(f"Each part of X must have {columns} columns, but one is {X.shape}.")
    if not (rows := X.shape[0]):
        return part
    if issparse(X) and not sparse:
        raise InputError("This model needs dense parts. Convert each with toarray().")
    reader = BaseEstimator()
    with in_a_part():
        X = as_matrix(reader, X, fitting=True, sparse=sparse, finite=False)
        weights = as_weights(weights, rows, some=False)
        if names is not None:
            reader.feature_names_in_ = names
        if finite or (weights is not None and not weights.all()):  # a pass may skip those rows
            require_finite(reader, X)
    return Block(X.tocsr() if issparse(X) else X, y, weights)


def _present(y: np.ndarray) -> np.ndarray | None:
    return None if np.shape(y)[1:] == (0,) else y


def _with_y(convert: Callable[[np.ndarray | None, int], np.ndarray], part: Block) -> Block:
    if not (rows := part.X.shape[0]):
        return part
    with in_a_part():
        return part._replace(y=convert(_present(part.y), rows))


def _codes(classes: np.ndarray, y: np.ndarray | None, rows: int) -> np.ndarray:
    own, codes = as_labels(y, rows)
    union, _, places = unite(classes, own)
    if len(union) > len(classes):
        stranger = np.setdiff1d(own, classes).tolist()[0]
        raise InputError(f"y holds the label {stranger!r}, which is not among the classes.")
    return places.take(codes)
