"""Where in the plane a classifier gives each class."""

from typing import Any

import numpy as np

from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_column, check_rows
from keenfit.evaluate.labels import encode_pair
from keenfit.plot.classes import class_labels
from keenfit.plot.figure import Figure, Trace, axis, compose
from keenfit.plot.maps import group_points
from keenfit.plot.sample import Inputs, grid, span, thin, thinning_note
from keenfit.plot.style import FAINT, colour, legend_height, tint

_STEPS = 240
_MOST_CLASSES = 40


def decision_regions(
    model: Any, X: Any, y: Any = None, *, names: Any = None, class_names: Any = None
) -> Figure:
    """The class that a fitted model of two inputs gives each place, under the rows of `X`.

    Without `y`, as for clusters, the rows take the classes that the model gives them.

    >>> from keenfit import NearestCentroid
    >>> X, y = [[0, 0], [1, 1]], ["low", "high"]
    >>> decision_regions(NearestCentroid().fit(X, y), X, y).to_frame().row(0)
    (-0.06, -0.06, 'low')
    """
    inputs = Inputs.of(X, 2, names, model)
    x0, x1 = inputs.values.T
    across, up = (np.linspace(*span(column, 0.06), _STEPS) for column in (x0, x1))
    places = grid(across, up)
    y = as_column(inputs.predict(model, inputs.values) if y is None else y, "y")
    check_rows(len(x0), y, "y")
    classes, codes, regions = encode_pair(y, inputs.predict(model, places))
    if len(classes) > _MOST_CLASSES:
        raise InputError(
            f"There are {len(classes):,} classes, and {_MOST_CLASSES} at most can be told apart. "
            "Merge some classes, or for a regressor use plane."
        )

    rows = thin(x0, x1, groups=codes)
    traces = [_map(across, up, regions.reshape(_STEPS, _STEPS), len(classes))]
    called = class_labels(classes, class_names)
    traces += group_points((x0, x1), inputs.names, codes, rows, called, 0.9)
    return compose(
        traces,
        {"x0": places[:, 0], "x1": places[:, 1], "predicted": classes[regions]},
        "Decision regions",
        ["The background shows the class that the model gives.", thinning_note(len(rows), len(y))],
        height=400 + legend_height(len(classes)),
        xaxis=axis(inputs.names[0], range=across[[0, -1]], showgrid=False),
        yaxis=axis(inputs.names[1], range=up[[0, -1]], showgrid=False),
    )


def _map(across: np.ndarray, up: np.ndarray, regions: np.ndarray, count: int) -> Trace:
    """A pale colour for each class, and one more for the borders, since colours may repeat."""
    border = np.diff(regions, axis=0, append=regions[-1:]) != 0
    border |= np.diff(regions, axis=1, append=regions[:, -1:]) != 0
    shades = [*(tint(colour(code), 0.18) for code in range(count)), FAINT]
    return {
        "type": "heatmap",
        "x": across,
        "y": up,
        "z": np.where(border, count, regions).astype(np.uint8),
        "zmin": 0,
        "zmax": count,
        "colorscale": [[code / count, shade] for code, shade in enumerate(shades)],
        "showscale": False,
        "hoverinfo": "skip",
    }
