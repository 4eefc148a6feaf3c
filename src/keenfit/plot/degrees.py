"""Polynomials of each degree over their points."""

from typing import Any

import numpy as np

from keenfit.compute.parameters import check_whole
from keenfit.errors import InputError
from keenfit.models.linear.polynomial import PolynomialRegression
from keenfit.plot.figure import Figure, Trace, axis, compose, heading_height, slider
from keenfit.plot.fits import equation_note, error_note, errors, points
from keenfit.plot.sample import Inputs, number_column, span, target_name, thin, thinning_note
from keenfit.plot.style import RED
from keenfit.plot.text import hover, number, paragraph

_MOST_DEGREES = 30
_STEPS = 400


def polynomial(
    x: Any,
    y: Any,
    degree: Any = None,
    *,
    max_degree: int = 9,
    name: str | None = None,
    target: str | None = None,
) -> Figure:
    """The least-squares polynomial over its points, with a slider for the degree.

    The slider starts at `degree`, or else at the one that cross-validation chooses. Called as
    `polynomial(model, x, y)`, it starts at that fitted model.

    >>> figure = polynomial([0, 1, 2, 3, 4], [0, 1, 4, 9, 16], 2, max_degree=2)
    >>> figure.to_frame()["rmse"].round(2).to_list()
    [1.67, 0.0]
    """
    given = None
    if hasattr(x, "predict"):
        given, x, y = x, y, degree
        degree = _degree_of(given)
    inputs, target = Inputs.of(x, 1, name, given), target_name(target, y, given)
    X = inputs.values
    y = number_column(y, "y", len(X))
    highest = _highest_degree(X, max_degree)
    chosen, held_out = _cross_validate(given, X, y, highest)
    degree = chosen if degree in (None, "auto") else check_whole("degree", degree, 0)
    degrees = sorted({*range(1, highest + 1), degree})
    models = [
        given if given is not None and each == degree else PolynomialRegression(each).fit(X, y)
        for each in degrees
    ]
    scores = [errors(y, inputs.predict(model, X)) for model in models]
    rows = thin(X[:, 0], y)
    notes = [
        [
            f"{error_note(*score)} on these rows.",
            f"RMSE {number(held_out[each])} on held-out rows." if each in held_out else "",
            thinning_note(len(rows), len(y)),
            equation_note(model, inputs.names, target),
        ]
        for each, model, score in zip(degrees, models, scores, strict=True)
    ]

    along = np.linspace(*span(X), _STEPS)
    start = degrees.index(degree)
    curves = [
        _curve(along, inputs.predict(model, along[:, None]), step == start)
        for step, model in enumerate(models)
    ]
    steps = [_step(each, degrees, lines) for each, lines in zip(degrees, notes, strict=True)]
    top = max(heading_height(paragraph(lines)) for lines in notes)
    return compose(
        [points(X[:, 0], y, rows, inputs.names[0], target), *curves],
        {
            "degree": degrees,
            "rmse": [rmse for rmse, _ in scores],
            "r2": [r2 for _, r2 in scores],
            "validation_rmse": [held_out.get(each, np.nan) for each in degrees],
            "equation": [model.equation(inputs.names, target) for model in models],
        },
        _title(degree),
        notes[start],
        height=430 + top - heading_height(paragraph(notes[start])),
        margin={"t": top, "b": 125},
        xaxis=axis(inputs.names[0]),
        yaxis=axis(target, range=span(y, 0.2)),  # fixed, so that the points stay still
        sliders=[slider(steps, start, "degree ")],
    )


def _degree_of(model: Any) -> int:
    if not (hasattr(model, "equation") and hasattr(model, "coef_")):
        raise InputError("Pass a fitted PolynomialRegression or linear model, or x and y alone.")
    return getattr(model, "degree_", 1)


def _highest_degree(X: np.ndarray, max_degree: int) -> int:
    """No higher than the degree that passes through every point."""
    if check_whole("max_degree", max_degree, 1) > _MOST_DEGREES:
        raise InputError(f"max_degree must be at most {_MOST_DEGREES}, not {max_degree}.")
    return max(1, min(max_degree, len(np.unique(X)) - 1))


def _cross_validate(
    given: Any, X: np.ndarray, y: np.ndarray, highest: int
) -> tuple[int, dict[int, float]]:
    """The degree that cross-validation chooses, and each tried degree's RMSE on held-out rows."""
    if len(y) < 3:
        return 1, {}
    judge = given
    if not hasattr(given, "validation_errors_"):
        judge = PolynomialRegression("auto", max_degree=highest).fit(X, y)
    rmse = np.sqrt(judge.validation_errors_.mean(axis=1))
    return judge.degree_, dict(zip(judge.degrees_.tolist(), rmse.tolist(), strict=True))


def _title(degree: int) -> str:
    return f"Polynomial of degree {degree}"


def _curve(x: np.ndarray, y: np.ndarray, visible: bool) -> Trace:
    return {
        "x": x,
        "y": y,
        "mode": "lines",
        "line": {"color": RED, "width": 2.5},
        "visible": visible,
        "hovertemplate": hover(("at", "x"), ("fitted", "y")),
    }


def _step(degree: int, degrees: list[int], notes: list[str]) -> tuple[str, list[Any]]:
    shown = {"visible": [True, *(other == degree for other in degrees)]}
    heading = {"title.text": _title(degree), "title.subtitle.text": paragraph(notes)}
    return str(degree), [shown, heading]
