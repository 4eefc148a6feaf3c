"""What `fit` and `predict` do first with X: turn it into a matrix, or say what is wrong."""

from contextlib import suppress
from datetime import date
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import validate_data

from keenfit.compute.arrays import survey
from keenfit.compute.dask import computed
from keenfit.errors import InputError
from keenfit.evaluate.inputs import refuse_masked
from keenfit.models.base import require_fitted

_NATIVE = frozenset(map(np.dtype, ["f8", "f4", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8"]))
_PANDAS = _NATIVE | {np.dtype(bool)}
_POLARS = {"Boolean", "Float32", "Float64"} | {
    f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)
}
_FORMATS = ("csr", "csc")
_WORTH_A_KERNEL = 2**16
_MOST_BLUR = 1e-4  # of a column's range


def as_matrix(
    model: Any,
    X: Any,
    *,
    fitting: bool = False,
    sparse: bool = False,
    finite: bool = True,
    rounds: bool = True,
) -> Any:
    """X as a matrix of native integers, float32 or float64, in any layout, copied only if need be.

    When `fitting`, the model notes the columns; otherwise they must be those that it noted. With
    `sparse`, a CSR or CSC matrix may come back. Pass `finite=False` if a later pass will notice a
    NaN anyway, and call `require_finite` then. Pass `rounds=False` if the model never converts
    large integers to floats.
    """
    if not fitting:
        require_fitted(model)
    given, (X, names) = X, _plain(X, sparse)
    if X is not None and fitting:
        model.n_features_in_ = X.shape[1]
        if names:
            model.feature_names_in_ = np.array(names, object)
    elif X is None or (X.shape[1], names) != _noted(model):
        X = _validated(model, given, fitting, sparse)
    if X.dtype not in _NATIVE or issparse(X):
        X = _native(X)
    if finite:
        require_finite(model, X)
    if fitting and not issparse(X):
        converted = X.dtype == np.float64 and X is not given  # perhaps from mixed types
        if converted or (rounds and X.dtype in (np.int64, np.uint64)):
            _refuse_blurred(model, X, given)
    return X


def _noted(model: Any) -> tuple[int, list[str]]:
    return model.n_features_in_, list(getattr(model, "feature_names_in_", ()))


def _plain(X: Any, sparse: bool) -> tuple[Any, list[str]]:
    """A matrix and its columns' names, or None if X needs scikit-learn's checks.

    On a small X those take far longer than a prediction.
    """
    names: list[str] = []
    if type(X) is list:
        with suppress(ValueError):
            X = np.array(X)
    elif type(X).__name__ == "DataFrame":
        X, names = _plain_frame(X)
    known = type(X) is np.ndarray or (sparse and issparse(X) and X.format in _FORMATS)
    if known and X.ndim == 2 and all(X.shape) and X.dtype.kind in "biuf":
        return X, names
    return None, []


def _plain_frame(X: Any) -> tuple[np.ndarray | None, list[str]]:
    library = type(X).__module__.partition(".")[0]
    if library == "polars" and all(kind.__name__ in _POLARS for kind in set(map(type, X.dtypes))):
        return X.to_numpy(), X.columns
    if library == "pandas" and (kinds := set(X.dtypes.tolist())) <= _PANDAS:
        names = X.columns.tolist()
        if set(map(type, names)) == {str} and len(set(names)) == len(names):
            return X.to_numpy(np.result_type(*kinds)), names
    return None, []


def _refuse_blurred(model: Any, X: np.ndarray, given: Any) -> None:
    """Floats lose the differences between huge, close integers, such as times in nanoseconds."""
    for column in np.flatnonzero(np.abs(X[0].astype(np.float64)) >= 2**53).tolist():
        values = _column_as_given(given, X, column)
        if values.dtype not in (np.int64, np.uint64):
            continue
        gaps, floats = (values - values.min()).view(np.uint64), values.astype(np.float64)
        if np.abs(floats - floats.min() - gaps).max() > _MOST_BLUR * gaps.max():
            raise InputError(
                f"Column {_column_name(model, column)} of X holds integers too large and too close "
                f"together for float64 to tell apart. Subtract {values.min()} from it."
            )


def _column_as_given(given: Any, X: np.ndarray, column: int) -> np.ndarray:
    if isinstance(given, list | tuple):
        given = np.array(given, object)
    elif not (isinstance(given, np.ndarray) or hasattr(given, "columns")):
        given = X
    values = np.asarray(getattr(given, "iloc", given)[:, column]).ravel()
    if values.dtype.kind in "mM":  # Polars gives times as their counts
        return values.view(np.int64)
    return np.array(values.tolist()) if values.dtype == object else values


def _column_name(model: Any, column: Any) -> str:
    names = getattr(model, "feature_names_in_", None)
    return str(column) if names is None else repr(names[column])


def _validated(model: Any, X: Any, fitting: bool, sparse: bool) -> Any:
    refuse_masked(X, "X")
    X = computed(X, "X")
    formats = _FORMATS if sparse else False
    try:
        matrix = validate_data(
            model, X, reset=fitting, accept_sparse=formats, ensure_all_finite=False
        )
        X = matrix.astype(np.float64) if matrix.dtype == object else matrix
    except ValueError as error:
        _require_number_columns(X)
        raise InputError(str(error)) from None
    except TypeError:
        _require_number_columns(X)
        raise
    if X.dtype.kind not in "biuf":
        raise InputError(f"X must hold numbers, not {X.dtype}. Convert it to numbers first.")
    return X


def _native(X: Any) -> Any:
    if issparse(X):
        X = X if X.dtype in (np.float32, np.float64) else X.astype(np.float64)
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        return X
    if X.dtype == bool:
        return X.view(np.uint8)
    native = X.dtype.newbyteorder("=")
    return X.astype(native if native in _NATIVE else np.float64, copy=False)


def _require_number_columns(X: Any) -> None:
    """Name the first column of a frame that holds text or dates."""
    for name in getattr(X, "columns", ()) if hasattr(X, "to_numpy") else ():
        values = np.asarray(X[name])
        objects = values.flat if values.dtype == object else ()
        if values.dtype.kind in "mMU" or any(isinstance(value, str | date) for value in objects):
            raise InputError(
                f"Column {name!r} of X holds text or dates, but X must hold numbers. "
                "Drop the column, or put keenfit.TableEncoder before the model in a pipeline."
            ) from None


def require_finite(model: Any, X: Any) -> None:
    """Name the first NaN or infinity in X, if it has one."""
    values = X.data if issparse(X) else X
    if values.dtype.kind != "f":
        return
    if np.isfinite(survey(values)[0] if values.size > _WORTH_A_KERNEL else values).all():
        return
    if issparse(X):
        entries = X.tocoo()
        at = np.isfinite(entries.data).argmin()
        row, column, value = entries.row[at], entries.col[at], entries.data[at]
    else:
        row, column = divmod(np.isfinite(X).argmin(), X.shape[1])
        value = X[row, column]
    place = f"row {row}, column {_column_name(model, column)}"
    what = "NaN (a missing value)" if np.isnan(value) else "infinity"
    raise InputError(f"X contains {what} in {place}. Drop or fill that row.")


def input_names(model: Any) -> list[str]:
    """The columns' names as fitted, or else x for a lone column and x0, x1, ... for several."""
    if hasattr(model, "feature_names_in_"):
        return list(model.feature_names_in_)
    count = model.n_features_in_
    return ["x"] if count == 1 else [f"x{j}" for j in range(count)]
