"""Matrices in the types that the search takes. No conversion here changes a value or a ranking."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.arrays import READABLE, copied, survey
from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.mapped import is_immutable, is_large_map, pieces
from keenfit.compute.search.nearest import LARGEST
from keenfit.compute.threads import spans
from keenfit.errors import InputError
from keenfit.models.inputs import require_finite
from keenfit.models.neighbors.growth import appended, converted

MOST_SPARSE_CELLS = 2**29

_SMALL = 2**14  # cells; such floats are all searched as float64, so fewer kernels are compiled
_BLOCK_CELLS = 2**24
_WORTH_SPARSE = 2**20  # cells
_SHARED = 1 / 300  # of the columns, in which two rows both have a value


def dense(X: Any) -> np.ndarray:
    if not issparse(X):
        return X
    if X.shape[0] * X.shape[1] > MOST_SPARSE_CELLS:
        raise InputError(
            f"Sparse X is made dense to fit this model, and {X.shape[0]:,} x {X.shape[1]:,} is "
            f"over the limit of {MOST_SPARSE_CELLS:,} cells. Reduce the columns first, "
            "for example with scikit-learn's TruncatedSVD."
        )
    return X.toarray(order="C")


def dense_blocks(X: Any, cells_a_row: int) -> Iterator[np.ndarray]:
    """Consecutive rows, few enough that `cells_a_row` numbers can be held for each."""
    if issparse(X):
        X, cells_a_row = X.tocsr(), max(cells_a_row, X.shape[1])
    for span in spans(X.shape[0], _BLOCK_CELLS // cells_a_row):
        yield X[span].toarray() if issparse(X) else X[span]


def refuse_weights(part: Block) -> None:
    if part.weights is not None:
        raise InputError("This model takes no sample weights. Give parts that have none.")


def stays_sparse(X: Any) -> bool:
    """Whether X is searched sooner by its nonzero values, or is too large to be made dense."""
    if not issparse(X) or (cells := X.shape[0] * X.shape[1]) <= _WORTH_SPARSE:
        return False
    shares = np.bincount(X.tocsr().indices) / X.shape[0]
    return cells > MOST_SPARSE_CELLS or shares @ shares <= _SHARED * X.shape[1]


def in_range(model: Any, X: Any) -> Any:
    """X, sparse or dense, once it is known to be finite and not too large."""
    require_finite(model, X)
    _narrowest(model, X.data if issparse(X) else X, narrow_floats=True)
    return X


def rows_to_keep(model: Any, X: Any) -> np.ndarray:
    """Training rows in their narrowest type, safe from later changes to X."""
    rows = dense(X)
    if is_large_map(rows):
        return _mapped_rows(model, rows)
    kind = _narrowest(model, rows, narrow_floats=rows.size > _SMALL)
    if rows.dtype.kind == "f" and rows.size <= _SMALL:
        kind = np.float64
    shareable = issparse(X) or (is_immutable(rows) and rows.flags.aligned)
    if shareable and rows.dtype == kind and rows.flags.c_contiguous:
        return rows
    return copied(rows, kind, model.n_jobs) if rows.size > _SMALL else rows.astype(kind, order="C")


def _mapped_rows(model: Any, X: np.ndarray) -> np.ndarray:
    """A read-only map serves as it is, if the search takes it. Any other is copied to disk."""
    is_plain = X.dtype in READABLE and X.flags.c_contiguous
    shared, rows = is_plain and X.flags.aligned and is_immutable(X), np.zeros_like(X[:0], np.uint8)
    start = 0
    for piece in pieces(X):
        try:
            if shared:
                _narrowest(model, piece, narrow_floats=False)
            else:
                rows = extended(rows, narrowed(model, piece), spill=True)
        except InputError as error:
            place = f" Rows are counted from row {start} of X." * (start and " row " in str(error))
            raise InputError(f"{error}{place}") from None
        start += len(piece)
    return X if shared else rows


def narrowed(model: Any, X: np.ndarray) -> np.ndarray:
    """Rows in the narrowest type that the search takes, copied only if need be."""
    return np.require(X, _narrowest(model, X, narrow_floats=X.size > _SMALL), ["C", "A"])


def extended(rows: np.ndarray, more: np.ndarray, spill: bool = False) -> np.ndarray:
    """Kept rows and then `narrowed` ones. The type is widened only if it cannot hold these."""
    if not len(more):
        return rows
    if (kind := _common_type(rows, more)) != rows.dtype:
        rows = converted(rows, lambda piece: piece.astype(kind), spill)
    return appended(rows, more, spill)


def _common_type(rows: np.ndarray, more: np.ndarray) -> np.dtype:
    if rows.dtype != more.dtype and np.int64 in (rows.dtype, more.dtype):
        are_whole = all(
            _could_be_int64(piece) for piece in pieces(more if rows.dtype == np.int64 else rows)
        )
        return np.dtype(np.int64 if are_whole else np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        fits = np.can_cast(more.dtype, rows.dtype) or (more.astype(rows.dtype) == more).all()
    return rows.dtype if fits else more.dtype


def matched(model: Any, rows: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Kept rows and new queries, in types that can be compared exactly."""
    kind = _narrowest(model, queries, narrow_floats=rows.dtype == np.uint8)
    if kind == np.int64 and rows.dtype.kind == "f" and _could_be_int64(rows):
        rows = rows.astype(np.int64)
    elif rows.dtype == np.int64 and queries.dtype.kind != "f" and kind != np.uint8:
        kind = np.int64
    elif rows.dtype == np.float64 and queries.size <= _SMALL:
        kind = np.float64
    return rows, np.require(queries, kind, ["C", "A"])


def _narrowest(model: Any, X: np.ndarray, narrow_floats: bool) -> type:
    if X.dtype == np.uint8:
        return np.uint8
    if X.dtype.kind == "f":
        peak, bytes_hold = survey(X) if narrow_floats or X.size > _SMALL else (abs(X).max(), False)
        if not float(peak) <= LARGEST:
            require_finite(model, X)
            raise InputError(f"X holds {peak:.3g}, over the limit of {LARGEST:g}. Scale it down.")
        return np.uint8 if bytes_hold and narrow_floats else X.dtype.type
    peak, bytes_hold = survey(X)
    if X.dtype == np.uint64 and X.max() >= 2**63:
        raise InputError("X holds integers of 2**63 or more. Subtract an offset, or use floats.")
    sums_are_exact = peak <= 2**24 and X.shape[1] * (2 * peak) ** 2 <= 2**53
    return np.uint8 if bytes_hold else np.float32 if sums_are_exact else np.int64


def _could_be_int64(rows: np.ndarray) -> bool:
    return bool((rows == np.floor(rows)).all() and abs(rows).max() < 2.0**63)
