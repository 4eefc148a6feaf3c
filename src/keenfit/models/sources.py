"""What `fit` does first with rows that are not in memory."""

from typing import Any

import numpy as np

from keenfit.compute.dask import is_dask
from keenfit.compute.rows.parts import Parts
from keenfit.errors import InputError
lazy from keenfit.compute.dask.keeping import dask_parts


def as_parts(
    model: Any,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    fitting: bool = True,
    once: bool = False,
) -> Parts | None:
    """The rows as `Parts`, with their columns noted in the model; None if they are in memory.

    Unless `fitting`, the columns must be those that the model noted before. A Dask array or frame
    is computed once and kept while the parts live, unless the caller passes over it only `once`.
    """
    if is_dask(X):
        X = dask_parts(X, y, sample_weight, keep=not once, n_jobs=getattr(model, "n_jobs", None))
    elif not isinstance(X, Parts):
        return None
    elif y is not None or sample_weight is not None:
        raise InputError("Parts hold their own targets and weights. Pass them alone.")
    if not fitting:
        _require_noted_columns(model, X)
        return X
    model.n_features_in_ = X.n_columns
    if X.names is not None:
        model.feature_names_in_ = np.array(X.names, object)
    return X


def _require_noted_columns(model: Any, parts: Parts) -> None:
    if parts.n_columns != model.n_features_in_:
        raise InputError(
            f"X has {parts.n_columns} columns, but the model has {model.n_features_in_}. "
            "Give those that it was fitted on."
        )
    names = tuple(getattr(model, "feature_names_in_", ()))
    if names and parts.names not in (None, names):
        raise InputError(f"The columns of X must be {', '.join(names)}, in that order.")
