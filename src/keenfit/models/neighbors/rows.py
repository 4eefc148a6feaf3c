"""Matrices in the types that the search takes. No conversion here changes a value or a ranking."""

from collections.abc import Iterator
from mmap import mmap
from typing import Any

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.arrays import survey
from keenfit.compute.blocks import Block
from keenfit.compute.search.nearest import LARGEST
from keenfit.compute.threads import run_all, spans
from keenfit.errors import InputError
from keenfit.models.inputs import require_finite

MOST_SPARSE_CELLS = 2**29

_SMALL = 2**14  # cells; such floats are all searched as float64, so fewer kernels are compiled
_BLOCK_CELLS = 2**24
_COPIED_CELLS = 2**22  # in one task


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


def rows_to_keep(model: Any, X: Any) -> np.ndarray:
    """Training rows in their narrowest type, safe from later changes to X."""
    rows = dense(X)
    kind = _narrowest(model, rows, narrow_floats=rows.size > _SMALL)
    if rows.dtype.kind == "f" and rows.size <= _SMALL:
        kind = np.float64
    shareable = issparse(X) or (_is_immutable(rows) and rows.flags.aligned)
    if shareable or rows.size <= _COPIED_CELLS:
        return rows.astype(kind, order="C", copy=not shareable)
    # Most of a large copy's time is the first touch of new memory, which threads can share.
    kept: np.ndarray = np.empty(rows.shape, kind)
    parts = spans(len(rows), _COPIED_CELLS // rows.shape[1])
    run_all(lambda part: np.copyto(kept[part], rows[part], "unsafe"), parts, model.n_jobs)
    return kept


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


def _is_immutable(array: np.ndarray) -> bool:
    """An array's own flag proves nothing: it may be a view of memory that another can write."""
    owner: Any = array
    while isinstance(owner, np.ndarray) and not owner.flags.writeable:
        owner = owner.base
    return isinstance(owner, bytes | mmap) and memoryview(owner).readonly
