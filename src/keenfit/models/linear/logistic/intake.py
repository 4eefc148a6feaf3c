"""Arrays or parts as the solver sees them: only classes with weight, and a mean weight of 1."""

from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, issparse

from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import Parts
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_weights, require_weight
from keenfit.models.checked_parts import ClassCount, checked, name_not_finite, with_codes
from keenfit.models.classes import (
    class_factors,
    numbers_of,
    require_two_classes,
    times_factors,
    with_class_weights,
)
from keenfit.models.inputs import as_matrix, require_finite
from keenfit.models.linear.logistic.rows import Rows, Spread, spread_of, weights_of
from keenfit.models.linear.logistic.sparse import SparseRows
from keenfit.models.sources import as_parts
from keenfit.models.targets import as_labels

_FAR = 100  # a sparse column that is full of values this large is shifted towards zero
_CENSUS_ROWS = 1 << 16


class Intake(NamedTuple):
    rows: Rows
    spread: Spread
    totals: np.ndarray  # each class's weight, as the user gave it
    weight: float  # the user's mean weight, over the rows that have any
    lightest: float  # the solver's least weight above 0
    shift: np.ndarray  # taken from each column


def from_arrays(model: Any, X: Any, codes: np.ndarray, weights: np.ndarray | None) -> Intake:
    weights = with_class_weights(model.class_weight, model.classes_, codes, weights)
    totals = np.bincount(codes, weights, len(model.classes_))
    numbers, scores = _numbering(model.classes_, totals)
    codes = codes if totals.all() else numbers[codes]
    weight, lightest = 1.0, 1.0
    if weights is not None:
        require_finite(model, X)  # rows without weight may be passed over below
        weight = float(weights.sum() / np.count_nonzero(weights))
        weights = weights / weight
        lightest = float(weights.min(where=weights > 0, initial=1))
    shift = _shift_of(X.tocsr()) if issparse(X) and model.fit_intercept else np.zeros(X.shape[1])
    rows = Rows.of(Block(_less(X, shift), codes, weights), scores, model.n_jobs)
    spread = spread_of(rows)
    if not _is_moderate(spread):
        require_finite(model, X)
        require_moderate(spread)
    return Intake(rows, spread, totals, weight, lightest, shift)


def from_parts(model: Any, parts: Parts) -> Intake:
    """One pass, or two with class weights. It sets the model's `classes_`."""
    sound = checked(parts, sparse=True, finite=False)
    census = sound.map_merge(_Census.of, _CENSUS_ROWS)
    model.classes_, _, totals = census.classes
    require_weight(totals.sum())
    if not _is_moderate(census.spread):
        name_not_finite(parts)
        require_moderate(census.spread)
    factors = class_factors(model.class_weight, model.classes_, totals)
    totals = totals * factors
    numbers, scores = _numbering(model.classes_, totals)
    weight = float(totals.sum() / census.weighted)
    lightest = min(census.lightest * float(factors[totals > 0].min()) / weight, 1.0)
    (total, mean, squares), sparse = census.spread, census.filled is not None
    shift = np.zeros(parts.n_columns)
    if sparse and model.fit_intercept:
        shift = np.where((census.filled == census.rows) & (np.abs(mean) > _FAR), mean, 0.0)
    parts = with_codes(sound, model.classes_)
    if weight != 1 or model.class_weight is not None:
        parts = parts.changed(partial(times_factors, factors / weight))
    parts = parts.changed(partial(_stored, numbers, shift if sparse else None))
    rows = Rows(parts, census.rows, census.entries, sparse, scores, model.n_jobs, len(parts))
    spread = Spread(total / weight, mean - shift, squares / weight)
    spread = spread if model.class_weight is None else spread_of(rows)
    return Intake(rows, spread, totals, weight, lightest, shift)


def later_rows(model: Any, X: Any, y: Any, sample_weight: Any) -> Rows:
    """The rows of an update, in the fitted model's classes and with the user's own weights."""
    classes = model.classes_
    scores = 1 if len(classes) == 2 else len(classes)
    if (parts := as_parts(model, X, y, sample_weight, fitting=False)) is None:
        X = as_matrix(model, X, sparse=True)
        labels, codes = as_labels(y, X.shape[0])
        codes, weights = numbers_of(labels, classes)[codes], as_weights(sample_weight, len(codes))
        weights = with_class_weights(model.class_weight, classes, codes, weights)
        return Rows.of(Block(X, codes, weights), scores, model.n_jobs)
    census = checked(parts, sparse=True).map_merge(_Census.of, _CENSUS_ROWS)
    require_weight(census.classes.weights.sum())
    parts = with_codes(checked(parts, sparse=True, finite=False), classes)
    if model.class_weight is not None:
        factors = class_factors(model.class_weight, classes, np.ones(len(classes)))
        parts = parts.changed(partial(times_factors, factors))
    shift = np.zeros(parts.n_columns) if (sparse := census.filled is not None) else None
    parts = parts.changed(partial(_stored, np.arange(len(classes)), shift))
    return Rows(parts, census.rows, census.entries, sparse, scores, model.n_jobs, len(parts))


class _Census(NamedTuple):
    classes: ClassCount
    spread: Spread
    rows: int
    entries: int
    weighted: int  # rows
    lightest: float  # of those
    filled: np.ndarray | None  # each column's entries, if the rows are sparse

    @classmethod
    def of(cls, block: Block) -> Self:
        X: Any = block.X
        weights = weights_of(block)
        stored: Any = SparseRows.of(X) if issparse(X) else X
        return cls(
            ClassCount.of(block),
            Spread.of(block._replace(X=stored), weights),
            X.shape[0],
            X.size,
            int(np.count_nonzero(weights)),
            float(weights.min(where=weights > 0, initial=np.inf)),
            np.bincount(X.indices, minlength=X.shape[1]) if issparse(X) else None,
        )

    def merge(self, later: _Census) -> _Census:
        filled = [side.filled for side in (self, later) if side.filled is not None]
        with np.errstate(invalid="ignore", over="ignore"):
            return _Census(
                self.classes.merge(later.classes),
                self.spread.merge(later.spread),
                self.rows + later.rows,
                self.entries + later.entries,
                self.weighted + later.weighted,
                min(self.lightest, later.lightest),
                np.sum(filled, axis=0) if filled else None,
            )


def _numbering(classes: np.ndarray, totals: np.ndarray) -> tuple[np.ndarray, int]:
    """Each class's number among those with weight, and how many scores a row has."""
    present = totals > 0
    require_two_classes(classes[present])
    return (np.cumsum(present) - 1).clip(0), 1 if len(classes) == 2 else int(present.sum())


def _is_moderate(spread: Spread) -> bool:
    return bool(((np.abs(spread.mean) < 1e150) & (spread.squares < 1e300)).all())


def require_moderate(spread: Spread) -> None:
    if not _is_moderate(spread):
        raise InputError("X has values too large to square (over 1e140). Rescale them.")


def _shift_of(X: Any) -> np.ndarray:
    """A value of each full column of large ones, such as times, in a CSR matrix.

    Sparse rows are centred only after they are multiplied, which would cancel those digits.
    """
    shortest, shift = X[[np.diff(X.indptr).argmin()]], np.zeros(X.shape[1])
    if (large := np.abs(shortest.data) > _FAR).any():
        full = np.bincount(X.indices, minlength=X.shape[1])[shortest.indices] == X.shape[0]
        shift[shortest.indices[large & full]] = shortest.data[large & full]
    return shift


def _less(X: Any, shift: np.ndarray) -> Any:
    if not shift.any():
        return X
    X = X.tocsr()
    return csr_array((X.data - shift[X.indices], X.indices, X.indptr), X.shape)


def _stored(numbers: np.ndarray, shift: np.ndarray | None, part: Block) -> Block:
    """With the classes' `numbers` for y; and as sparse rows less `shift`, if there is one."""
    X: Any = part.X
    if not X.shape[0]:
        return part
    if shift is not None:
        X = SparseRows.of(_less(X if issparse(X) else csr_array(X, dtype=np.float64), shift))
    return Block(X, numbers.take(part.y), part.weights)
