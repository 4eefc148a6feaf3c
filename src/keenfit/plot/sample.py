"""The rows that a figure draws: checked, named, and thinned when there are too many."""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import issparse

from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_array, as_column, as_numbers, check_rows
from keenfit.plot.text import shorten

MOST_POINTS = 4000  # a browser draws and hovers over this many without a pause


@dataclass(frozen=True)
class Inputs:
    """A model's input columns as float64, with their names and the frame they came in, if any."""

    values: np.ndarray
    names: list[str]
    frame: Any

    @classmethod
    def of(cls, X: Any, count: int, names: Any = None, model: Any = None) -> Inputs:
        values: Any = X if issparse(X) else as_array(X, "X")
        if prod(values.shape[1:]) != count:
            raise InputError(
                f"This figure shows {count} input column{'s' * (count > 1)}, but X has shape "
                f"{values.shape}. Choose the columns to show, and fit the model on those."
            )
        values = as_numbers(values.toarray() if issparse(values) else values, "X")
        if names is None:
            names = own_names(X) or getattr(model, "feature_names_in_", None)
        if names is None:
            names = ["x"] if count == 1 else [f"x{j}" for j in range(count)]
        frame = X if hasattr(X, "columns") else None
        return cls(values.reshape(-1, count), as_names(names, count, "names"), frame)

    def for_model(self, model: Any, points: np.ndarray) -> Any:
        """`points` in a frame, if the model was fitted on one."""
        if not hasattr(model, "feature_names_in_"):
            return points
        if self.frame is not None:
            return type(self.frame)(dict(zip(self.frame.columns, points.T, strict=True)))
        return pl.DataFrame(points, list(model.feature_names_in_), orient="row")

    def predict(self, model: Any, points: np.ndarray) -> np.ndarray:
        require(model, "predict", "a fitted model")
        return as_column(model.predict(self.for_model(model, points)), "The model's prediction")


def require(model: Any, attribute: str, what: str) -> Any:
    if not hasattr(model, attribute):
        raise InputError(f"Pass {what}: this {type(model).__name__} has no {attribute}.")
    return getattr(model, attribute)


def own_names(data: Any) -> list[str]:
    """The names of a frame's columns or of a series, if they are text."""
    names: list[Any] = (
        list(data.columns) if hasattr(data, "columns") else [getattr(data, "name", None)]
    )
    return names if all(isinstance(name, str) and name for name in names) else []


def as_names(names: Any, count: int, option: str) -> list[str]:
    listed = [names] if isinstance(names, str) or not np.iterable(names) else list(names)
    if len(listed) != count:
        raise InputError(f"{option} must list {count} names, not {len(listed)}.")
    return [str(name) for name in listed]


def target_name(target: Any, y: Any, model: Any = None) -> str:
    if target is None:
        target = (own_names(y) or getattr(model, "target_names_", ["y"]))[0]
    return shorten(target)


def number_column(values: Any, name: str, rows: int | None = None) -> np.ndarray:
    column = as_numbers(as_column(values, name), name)
    check_rows(len(column) if rows is None else rows, column, name)
    return column


def thin(*columns: np.ndarray, groups: Any = (), most: int = MOST_POINTS) -> np.ndarray:
    """The rows to draw, in order: all, or a fixed random sample.

    A sample holds each column's extremes, and a row of each of the `groups`.
    """
    count = len(columns[0])
    if count <= most:
        return np.arange(count)
    extremes = [end for column in columns for end in (column.argmin(), column.argmax())]
    extremes += np.unique(groups, return_index=True)[1].tolist()
    drawn = np.random.default_rng(0).choice(count, most, replace=False)
    return np.sort(list(dict.fromkeys([*extremes, *drawn]))[:most])


def thinning_note(shown: int, count: int, things: str = "rows") -> str:
    return f"Showing {shown:,} of {count:,} {things}." if shown < count else ""


def span(values: np.ndarray, margin: float = 0.0) -> tuple[float, float]:
    """From the least value to the greatest, widened by a share of that, and never empty."""
    low, high = float(values.min()), float(values.max())
    room = margin * (high - low) if high > low else abs(low) / 10 or 1.0
    return low - room, high + room


def grid(across: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Every pair as a row, in the order that reshapes to (len(up), len(across))."""
    return np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
