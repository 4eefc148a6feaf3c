"""A fitted surface through its points, in three dimensions."""

from typing import Any

import numpy as np

from keenfit.compute.parameters import check_number
from keenfit.plot.figure import Figure, Trace, compose
from keenfit.plot.fits import equation_note, error_note, errors
from keenfit.plot.sample import Inputs, grid, number_column, span, target_name, thin, thinning_note
from keenfit.plot.style import MUTED, ORANGE, dots
from keenfit.plot.text import hover, literal_3d

_STEPS = 41
_MOST_STEMS = 200
_DISTANCE = 2.7
_CENTRE = (0, 0, -0.15)  # below the middle, which leaves room for the titles of the inputs


def plane(
    model: Any,
    X: Any,
    y: Any,
    *,
    names: Any = None,
    target: str | None = None,
    elevation: float = 20.0,
    azimuth: float | None = None,
) -> Figure:
    """The surface of a fitted regressor of two inputs, through its points. Drag to rotate it.

    The eye is `elevation` degrees above the inputs' plane, and `azimuth` degrees anticlockwise
    from the first input's axis, as in matplotlib. Left alone, it avoids seeing the surface edge-on.

    >>> from keenfit import LinearRegression
    >>> X, y = [[0, 0], [1, 0], [0, 1], [1, 1]], [1, 3, 4, 7]
    >>> figure = plane(LinearRegression().fit(X, y), X, y, names=["age", "dose"], azimuth=30)
    >>> figure.to_frame()["residual"].round(2).to_list()
    [0.25, -0.25, -0.25, 0.25]
    """
    elevation = check_number("elevation", elevation, -90, 90)
    inputs, target = Inputs.of(X, 2, names, model), target_name(target, y, model)
    y = number_column(y, "y", len(inputs.values))
    x0, x1 = inputs.values.T
    predicted = number_column(inputs.predict(model, inputs.values), "The model's prediction")
    across, up = (np.linspace(*span(column), _STEPS) for column in (x0, x1))
    heights = inputs.predict(model, grid(across, up)).reshape(_STEPS, _STEPS)
    camera = _camera(elevation, _open_view(heights, y, elevation) if azimuth is None else azimuth)

    rows = thin(x0, x1, y, y - predicted)
    labels = dict(zip("xyz", [*inputs.names, target], strict=True))
    fields = [(label, letter) for letter, label in labels.items()]
    marker = dots(len(rows))
    cloud = {
        "type": "scatter3d",
        "x": x0[rows],
        "y": x1[rows],
        "z": y[rows],
        "customdata": np.column_stack([rows, predicted[rows]]),
        "mode": "markers",
        "marker": marker | {"size": marker["size"] / 2, "opacity": 1},
        "hovertemplate": hover(("row", "customdata[0]"), *fields, ("fitted", "customdata[1]:.6g")),
    }
    traces = [_sheet(across, up, heights), cloud]
    if len(y) <= _MOST_STEMS:
        traces.append(_stems(x0, x1, y, predicted))
    scene = {f"{key}axis": {"title": {"text": literal_3d(name)}} for key, name in labels.items()}
    return compose(
        traces,
        {"x0": x0, "x1": x1, "y": y, "predicted": predicted, "residual": y - predicted},
        "The fitted surface",
        [
            equation_note(model, inputs.names, target),
            f"{error_note(*errors(y, predicted))}. Drag to rotate.",
            thinning_note(len(rows), len(y)),
        ],
        height=370,
        margin={"l": 0, "r": 0, "b": 0},
        scene=scene | {"camera": camera, "aspectratio": {"x": 1, "y": 1, "z": 0.85}},
    )


def _open_view(heights: np.ndarray, y: np.ndarray, elevation: float) -> float:
    """The corner from which the surface shows its face, and if possible its tilt too."""
    tall = np.ptp(np.r_[heights.ravel(), y]) or 1.0
    rises = np.array([(heights[:, -1] - heights[:, 0]).mean(), (heights[-1] - heights[0]).mean()])
    normal, tilt = np.r_[-0.85 * rises / tall, 1], np.radians(elevation)
    corners = np.array([-60.0, 30.0, 120.0, -150.0])
    level = np.cos(np.radians(corners)) * normal[0] + np.sin(np.radians(corners)) * normal[1]
    facing = np.abs(np.cos(tilt) * level + np.sin(tilt)) / np.linalg.norm(normal)
    return float(corners[np.minimum(facing, 0.3).argmax()])


def _camera(elevation: float, azimuth: float) -> dict[str, Any]:
    # Straight above, "up" would have no direction, and the azimuth would be lost.
    tilt = np.radians(np.clip(elevation, -89.99, 89.99))
    turn = np.radians(check_number("azimuth", azimuth, -np.inf))
    direction = np.cos(tilt) * np.cos(turn), np.cos(tilt) * np.sin(turn), np.sin(tilt)
    places = {"eye": _CENTRE + _DISTANCE * np.array(direction), "center": _CENTRE}
    return {name: dict(zip("xyz", place, strict=True)) for name, place in places.items()}


def _sheet(across: np.ndarray, up: np.ndarray, heights: np.ndarray) -> Trace:
    lines = {"show": True, "color": "#b87f00", "width": 1, "highlight": False}
    return {
        "type": "surface",
        "x": across,
        "y": up,
        "z": heights,
        "colorscale": [[0, "#f8dfa8"], [1, ORANGE]],
        "showscale": False,
        "opacity": 0.6,
        "lighting": {"ambient": 0.95, "diffuse": 0.2, "specular": 0},
        "contours": {"x": lines, "y": lines, "z": {"highlight": False}},
        "hoverinfo": "skip",
    }


def _stems(x0: np.ndarray, x1: np.ndarray, y: np.ndarray, predicted: np.ndarray) -> Trace:
    """The residuals, as one line that a NaN breaks after each."""
    return {
        "type": "scatter3d",
        "x": x0.repeat(3),
        "y": x1.repeat(3),
        "z": np.column_stack([y, predicted, np.full(len(y), np.nan)]).ravel(),
        "mode": "lines",
        "line": {"color": MUTED, "width": 2},
        "hoverinfo": "skip",
    }
