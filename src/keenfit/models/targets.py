"""What `fit` does first with y: turn it into numbers or classes, or say what is wrong."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import column_or_1d

from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_array, check_rows
from keenfit.evaluate.labels import distinct


def _given(y: Any, rows: int) -> np.ndarray:
    if y is None:
        raise InputError("This model requires y to be passed, but the target y is None.")
    array = as_array(y.toarray() if issparse(y) else y, "y")
    check_rows(rows, array, "y")
    if array.dtype.kind == "c":
        raise InputError("Complex data not supported: y must hold real values.")
    if array.ndim > 2:
        raise InputError(f"y must have one or two dimensions, but has shape {array.shape}.")
    return array


def as_targets(y: Any, rows: int, *, several: bool = True) -> np.ndarray:
    """Finite float64 targets: shape (n,) or, if `several` are allowed and given, (n, m)."""
    array = _given(y, rows)
    try:
        if array.dtype.kind not in "biufO":
            raise TypeError(f"found {array.flat[0]!s}")
        targets = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"y must hold numbers ({error}). For labels, use a classifier.") from None
    if not np.isfinite(targets).all():
        row = np.isfinite(targets).argmin() // (targets.size // rows)
        raise InputError(f"y contains NaN or infinity in row {row}. Drop or fill that row.")
    if several or targets.ndim == 1:
        return targets
    if targets.shape[1] > 1:
        raise InputError(
            f"y should be a 1d array, but has the shape {targets.shape}. Fit each column alone."
        )
    return column_or_1d(targets, warn=True)


def as_labels(y: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes of one column of labels, and each row's index among them."""
    array = _given(y, rows)
    if array.ndim > 1 and array.shape[1:] != (1,):
        raise InputError(
            f"y should be a 1d array of labels, but has the shape {array.shape}. For one-hot rows "
            "give y.argmax(axis=1), and for several labels a row fit a model to each column."
        )
    classes, codes = distinct(array if array.ndim == 1 else column_or_1d(array, warn=True), "y")
    if classes.dtype.kind == "f" and (fractional := classes != np.floor(classes)).any():
        raise InputError(
            f"Unknown label type: y is continuous, with values like {classes[fractional][0]}. "
            "A classifier needs class labels; for numbers, use a regressor."
        )
    return classes, codes.astype(np.intp, copy=False)


def note_target_name(model: Any, y: Any) -> None:
    """Keep the names of a series or a frame of targets, as `target_names_`."""
    names = list(y.columns) if hasattr(y, "columns") else [getattr(y, "name", None)]
    is_key = hasattr(y, "chunks")  # a Dask array's name is that of its tasks
    if not is_key and all(isinstance(name, str) and name for name in names):
        model.target_names_ = names
