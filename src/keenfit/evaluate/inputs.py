"""A user's values and weights as checked arrays, and as the blocks that a metric passes over."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from keenfit.compute.dask import computed
from keenfit.compute.rows.blocks import ArrayBlocks, Block, Mergeable
from keenfit.errors import InputError

BLOCK_ROWS = 1 << 17  # a block and its temporaries stay in the cache
_FEWEST_ROWS = 64  # in a block of wide rows


def refuse_masked(values: Any, name: str) -> None:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise InputError(f"{name} has masked values. Drop or fill their rows.")


def as_array(values: Any, name: str) -> np.ndarray:
    """An array with at least one row."""
    values = computed(values, name)
    refuse_masked(values, name)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"The rows of {name} must all have the same length.") from error
    if array.ndim == 0 or array.size == 0:
        raise InputError(f"{name} must be a list, array or series with at least one row.")
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        return np.array(values, dtype=object)  # NumPy would spell a stray NaN as "nan"
    return array


def as_column(values: Any, name: str) -> np.ndarray:
    """Shape (n,), from shape (n,) or (n, 1)."""
    array = as_array(values, name)
    if array.size != len(array):
        raise InputError(f"{name} must hold one value for each row, but has shape {array.shape}.")
    return array.reshape(-1)


def as_numbers(values: Any, name: str, *, finite: bool = True) -> np.ndarray:
    """Finite float64 numbers, in the shape given.

    With `finite=False` the caller must notice a NaN or infinity, and then call again to name it.
    """
    array = as_array(values, name)
    if array.dtype.kind not in "biufO":
        raise InputError(f"{name} must hold real numbers, not values like {array.flat[0]!s}.")
    try:
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold real numbers, with none missing: {error}.") from error
    if finite and not (known := np.isfinite(array)).all():
        row = np.argwhere(~known)[0, 0]
        raise InputError(f"{name} is missing or infinite in row {row}. Drop or fill that row.")
    return array


def check_rows(rows: int, values: np.ndarray, name: str) -> None:
    if len(values) != rows:
        raise InputError(f"{name} has {len(values)} rows, where {rows} were expected.")


def as_weights(sample_weight: Any, rows: int, *, some: bool = True) -> np.ndarray | None:
    """Finite weights, none negative. Unless `some` is False, they may not all be 0."""
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(rows, sample_weight)
    weights = as_numbers(as_column(sample_weight, "sample_weight"), "sample_weight")
    check_rows(rows, weights, "sample_weight")
    if weights.min() < 0:
        raise InputError(f"sample_weight is negative in row {weights.argmin()}. Use 0 or more.")
    largest = float(weights.max())
    if some:
        require_weight(largest)
    if largest > 1e290:  # only then could the sum overflow
        require_weight(largest * float((weights / largest).sum()))
    return weights


def label_block(y_true: Any, y_pred: Any, sample_weight: Any) -> Block:
    """Predicted labels as `X`, beside the true ones as `y`."""
    true, predicted = as_column(y_true, "y_true"), as_column(y_pred, "y_pred")
    check_rows(len(true), predicted, "y_pred")
    return Block(predicted, true, as_weights(sample_weight, len(true)))


def summarise[Summary: Mergeable](summary_of: Callable[[Block], Summary], whole: Block) -> Summary:
    """The merged summaries of the blocks of `whole`."""
    rows = max(_FEWEST_ROWS, BLOCK_ROWS // whole.X[:1].size)
    try:
        return ArrayBlocks(whole).map_merge(summary_of, rows)
    except InputError:
        return summary_of(whole)  # fails again, and counts the bad row from the very first


def require_weight(total: float) -> None:
    if total == 0:
        raise InputError("sample_weight is zero in every row. Give some row a positive weight.")
    if not np.isfinite(total):
        raise InputError("The sample weights are too large to sum. Divide them by the largest.")
