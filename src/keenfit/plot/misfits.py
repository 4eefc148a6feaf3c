"""How far a regressor's predictions lie from the truth."""

from typing import Any

import numpy as np

from keenfit.plot.figure import Figure, Trace, axis, compose
from keenfit.plot.fits import error_note, errors, points
from keenfit.plot.lines import guide
from keenfit.plot.sample import number_column, own_names, span, thin, thinning_note
from keenfit.plot.style import RED
from keenfit.plot.text import hover, shorten

_ROWS_IN_A_BIN, _MOST_BINS = 25, 20


def residuals(y_true: Any, y_pred: Any, *, target: str | None = None) -> Figure:
    """What the predictions miss, against the predictions. A good fit leaves a level, even band.

    >>> residuals([1, 2, 4], [1.5, 2, 3]).to_frame()["residual"].to_list()
    [-0.5, 0.0, 1.0]
    """
    numbers, rows, notes = _compare(y_true, y_pred)
    predicted, residual = numbers["predicted"], numbers["residual"]
    traces = [
        points(predicted, residual, rows, "predicted", "residual"),
        guide(span(predicted), (0, 0)),
    ]
    if len(residual) >= 3 * _ROWS_IN_A_BIN:
        traces.append(_trend(predicted, residual))
    return compose(
        traces,
        numbers,
        "Residuals",
        [*notes, "A good fit leaves a level band of even width."],
        xaxis=axis(f"predicted {_name(target, y_true)}"),
        yaxis=axis("true − predicted"),
    )


def predicted_vs_true(y_true: Any, y_pred: Any, *, target: str | None = None) -> Figure:
    """Predictions against the truth, on equal scales, with the line where the two agree.

    >>> predicted_vs_true([1, 2], [1.5, 2]).to_frame().rows()
    [(1.0, 1.5, -0.5), (2.0, 2.0, 0.0)]
    """
    numbers, rows, notes = _compare(y_true, y_pred)
    true, predicted, name = numbers["true"], numbers["predicted"], _name(target, y_true)
    ends = span(np.concatenate([true[rows], predicted[rows]]), 0.04)
    return compose(
        [points(true, predicted, rows, "true", "predicted"), guide(ends, ends)],
        numbers,
        "Predicted against true",
        [*notes, "Points on the line are predicted exactly."],
        xaxis=axis(f"true {name}", range=ends, constrain="domain", constraintoward="left"),
        yaxis=axis(f"predicted {name}", range=ends, constrain="domain", scaleanchor="x"),
    )


def _compare(y_true: Any, y_pred: Any) -> tuple[dict[str, np.ndarray], np.ndarray, list[str]]:
    """The figure's numbers, the rows to draw, and its first notes."""
    true = number_column(y_true, "y_true")
    predicted = number_column(y_pred, "y_pred", len(true))
    numbers = {"true": true, "predicted": predicted, "residual": true - predicted}
    rows = thin(*numbers.values())
    return (
        numbers,
        rows,
        [error_note(*errors(true, predicted)), thinning_note(len(rows), len(true))],
    )


def _name(target: str | None, y_true: Any) -> str:
    return shorten(target or (own_names(y_true) or ["value"])[0], 30)


def _trend(predicted: np.ndarray, residual: np.ndarray) -> Trace:
    """The mean residual in bins of about equal size. Equal predictions share a bin."""
    count = min(_MOST_BINS, len(predicted) // _ROWS_IN_A_BIN)
    bins = np.quantile(predicted, np.arange(1, count) / count).searchsorted(predicted)
    sizes = np.bincount(bins)
    x, y = (np.bincount(bins, each)[sizes > 0] / sizes[sizes > 0] for each in (predicted, residual))
    return {
        "name": "local mean",
        "x": x,
        "y": y,
        "mode": "lines",
        "line": {"color": RED, "width": 2.5},
        "hovertemplate": hover(("predicted", "x"), ("mean residual", "y")),
    }
