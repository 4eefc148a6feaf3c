"""A fitted model's methods on Dask arrays and frames: lazy answers, and merged scores."""

from collections.abc import Callable
from copy import copy, deepcopy
from functools import partial, wraps
from typing import Any, cast

import numpy as np
lazy import pandas as pd

from keenfit.compute.dask import is_dask
lazy from keenfit.compute.dask.answers import map_rows, map_rows_here
lazy from keenfit.compute.dask.rows import as_rows, require_numbers


def row_wise[Method: Callable[..., Any]](method: Method) -> Method:
    """For a method that answers each row of X by itself: on Dask, it gives Dask arrays."""

    @wraps(method)
    def dispatch(model: Any, *arguments: Any, **options: Any) -> Any:
        if not is_dask(X := arguments[0] if arguments else options.get("X")):
            return method(model, *arguments, **options)
        options.pop("X", None)
        return _lazily(model, method.__name__, X, arguments[1:], options)

    return cast(Method, dispatch)


def _lazily(model: Any, name: str, X: Any, arguments: Any, options: Any) -> Any:
    is_table = hasattr(X, "columns") and hasattr(model, "schema")
    if not hasattr(X, "columns"):
        X = as_rows(X)
    elif not is_table:
        require_numbers(X)
    # Later learning must not change the answers. Training rows are too many to copy.
    has_rows = hasattr(estimator := getattr(model, "estimator_", model), "kneighbors")
    answer = partial(_call, copy(model) if has_rows else deepcopy(model), name, arguments, options)
    # One row gives the answers' shape and type, and any error about the columns comes at once.
    if is_table:
        row = np.zeros((1, len(model.schema.inputs)))
    elif hasattr(X, "columns"):
        row = pd.DataFrame(np.ones((1, len(X.columns))), columns=X.columns)
    else:
        row = np.ones((1, X.shape[1]), X.dtype)
    if getattr(estimator, "is_sharded", False):  # a worker must not wait for the others
        return map_rows_here(answer, X, answer(row))
    return map_rows(answer, X, answer(row), has_rows)


def _call(model: Any, name: str, arguments: Any, options: Any, rows: Any) -> Any:
    return getattr(model, name)(rows, *arguments, **options)
