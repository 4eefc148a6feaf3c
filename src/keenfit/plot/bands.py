"""A fit of one input, with its uncertainty."""

from typing import Any

import numpy as np

from keenfit.plot.figure import Figure, axis, compose
from keenfit.plot.fits import equation_note, points
from keenfit.plot.lines import band, line
from keenfit.plot.sample import (
    Inputs,
    number_column,
    require,
    span,
    target_name,
    thin,
    thinning_note,
)
from keenfit.plot.style import ORANGE, RED, translucent
from keenfit.plot.text import hover

_STEPS = 200


def interval(
    model: Any,
    x: Any,
    y: Any,
    *,
    level: float = 0.95,
    name: str | None = None,
    target: str | None = None,
) -> Figure:
    """A least-squares fit of one input in two bands: for a new row, and for the fit itself.

    >>> from keenfit import LinearRegression
    >>> X, y = [[0], [1], [2], [3]], [0, 2, 1, 3]
    >>> interval(LinearRegression().fit(X, y), X, y).to_frame().columns
    ['x', 'predicted', 'lower', 'upper', 'mean_lower', 'mean_upper']
    """
    bounds_of = require(model, "predict_interval", "a LinearRegression or PolynomialRegression")
    inputs, target = Inputs.of(x, 1, name, model), target_name(target, y, model)
    x = inputs.values[:, 0]
    y = number_column(y, "y", len(x))

    def bounds(places: np.ndarray, mean: bool = False) -> np.ndarray:
        X = inputs.for_model(model, places[:, None])
        return bounds_of(X, level, mean=mean).reshape(-1, 2).T

    along = np.linspace(*span(x, 0.04), _STEPS)
    fitted = inputs.predict(model, along[:, None])
    wide, narrow, (low, high) = bounds(along), bounds(along, mean=True), bounds(x)
    inside = np.count_nonzero((low <= y) & (y <= high))
    rows, share = thin(x, y), f"{100 * level:g}%"
    details = hover(("fitted", "y"), ("from", "customdata[0]:.5g"), ("to", "customdata[1]:.5g"))
    return compose(
        [
            band(along, wide, translucent(ORANGE, 0.16)) | {"name": f"{share} for a new row"},
            band(along, narrow, translucent(ORANGE, 0.45)) | {"name": f"{share} for the fit"},
            points(x, y, rows, inputs.names[0], target),
            line(along, fitted, line={"color": RED}, customdata=wide.T, hovertemplate=details),
        ],
        {
            "x": along,
            "predicted": fitted,
            "lower": wide[0],
            "upper": wide[1],
            "mean_lower": narrow[0],
            "mean_upper": narrow[1],
        },
        "The fit and its uncertainty",
        [
            equation_note(model, inputs.names, target),
            f"The wide band holds {inside:,} of {len(y):,} rows.",
            thinning_note(len(rows), len(y)),
        ],
        height=410,
        legend={"traceorder": "normal"},
        xaxis=axis(inputs.names[0]),
        yaxis=axis(target),
    )
