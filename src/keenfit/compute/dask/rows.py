"""X, y and weights as Dask arrays with one chunk for each part, and the same rows in it."""

from numbers import Real
from typing import Any

import dask.array as da
import numpy as np
from dask.task_spec import Task, TaskRef

from keenfit.compute.dask import is_dask
from keenfit.compute.dask.tasks import new_name
from keenfit.errors import InputError


def column_names(X: Any) -> tuple[str, ...] | None:
    names = tuple(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def as_rows(X: Any) -> da.Array:
    """A matrix of numbers, cut between rows only."""
    if X.ndim != 2:
        raise InputError(
            f"X must have two dimensions, rows and columns, not {X.ndim}. For a single input, "
            "give X[:, None] of an array, or X.to_frame() of a series."
        )
    require_numbers(X)
    return _whole_rows(X)


def require_numbers(X: Any) -> None:
    for name, dtype in getattr(X, "dtypes", {}).items():
        if dtype.kind in "mMU" or dtype.name in ("category", "string", "str"):
            raise InputError(
                f"Column {name!r} of X holds text or dates, but X must hold numbers. "
                "Drop the column, or encode it first."
            )


def lined_up(X: da.Array, values: Any, name: str) -> da.Array:
    """y or weights in X's chunks. Where `needs_counts`, X must know their sizes."""
    if isinstance(values, Real):
        return X.map_blocks(_filled, float(values), drop_axis=1, meta=np.empty(0))
    if is_dask(values):
        values = _whole_rows(values)
        if _are_paired(X, values):
            return values
        values = counted(values)
    else:
        values = _plain(values)
    if values.shape[:1] != X.shape[:1]:
        raise InputError(f"{name} has the shape {values.shape}, but X has {X.shape[0]} rows.")
    chunks = (X.chunks[0], *values.shape[1:])
    if is_dask(values):
        return values.rechunk(chunks, method="tasks")
    return da.from_array(values, chunks, name=False)


def needs_counts(X: da.Array, values: Any) -> bool:
    if values is None or isinstance(values, Real):
        return False
    return not (is_dask(values) and _are_paired(X, _whole_rows(values)))


def counted(array: da.Array) -> da.Array:
    """With the sizes of its chunks, which costs a pass if they are unknown."""
    return array.copy().compute_chunk_sizes() if np.isnan(array.size) else array


def _are_paired(X: da.Array, values: da.Array) -> bool:
    """Chunks of unknown size are taken to match if they are as many. Each part checks that."""
    unknown = np.isnan(X.shape[0]) and np.isnan(values.shape[0])
    return bool(unknown and X.numblocks[0] == values.numblocks[0])


def _whole_rows(values: Any) -> da.Array:
    if not isinstance(values, da.Array):
        return _from_frame(values)
    if not values.ndim:
        raise InputError("y and sample_weight must have a value for each row, not a single one.")
    if np.isnan(values.shape[1:]).any():
        values = counted(values)
    return values.rechunk(dict.fromkeys(range(1, values.ndim), -1), method="tasks")


def _from_frame(frame: Any) -> da.Array:
    """Not optimised: X and y of one frame would each read it, and be partitioned differently."""
    name, rest = new_name("values"), (0,) * (frame.ndim - 1)
    graph, keys = dict(frame.__dask_graph__()), frame.__dask_keys__()
    for number, key in enumerate(keys):
        graph[name, number, *rest] = Task((name, number, *rest), _plain, TaskRef(key))
    chunks = ((np.nan,) * len(keys), *((len(frame.columns),) for _ in rest))
    return da.Array(graph, name, chunks, meta=np.empty((0, *rest)))


def _plain(values: Any) -> np.ndarray:
    """A NumPy array. A frame's mixed or nullable numbers become float64 rather than objects."""
    if np.ma.is_masked(values):
        raise InputError("y or sample_weight has masked values. Drop or fill their rows.")
    if hasattr(values, "columns") and hasattr(values, "iloc"):
        kinds = set(values.dtypes)
        is_plain = len(kinds) == 1 and isinstance(next(iter(kinds)), np.dtype)
        if not is_plain and all(dtype.kind in "biuf" for dtype in kinds):
            return values.to_numpy(np.float64, na_value=np.nan)
    array = np.asarray(values)
    # NumPy would spell a stray NaN in a list as "nan".
    return np.array(values, object) if array.dtype.kind == "U" and type(values) is list else array


def _filled(X: Any, value: float) -> np.ndarray:
    return np.full(X.shape[0], value)
