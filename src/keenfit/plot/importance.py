"""How much each column matters to a model."""

from collections.abc import Mapping

import numpy as np

from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_numbers
from keenfit.plot.figure import Figure, axis, compose
from keenfit.plot.style import BLUE
from keenfit.plot.text import hover, literal

_MOST_BARS = 15


def importances(values: Mapping[str, float], *, measure: str = "importance") -> Figure:
    """A bar for each of the most important columns, from a dict by name.

    >>> importances({"age": 0.1, "dose": 0.4}).to_frame().rows()
    [('dose', 0.4), ('age', 0.1)]
    """
    if not (isinstance(values, Mapping) and values):
        raise InputError("values must be a dict with a number for each column's name.")
    sizes = as_numbers(list(values.values()), "values")
    order = np.argsort(-sizes, kind="stable")
    names, sizes = np.array(list(map(str, values)), object)[order], sizes[order]
    places = np.arange(min(len(names), _MOST_BARS))
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": sizes[places],
        "y": places,
        "marker": {"color": BLUE},
        "hovertemplate": hover((measure, "x:.3g")),
    }
    labels = {"tickvals": places, "ticktext": [f"{literal(name, 20)} " for name in names[places]]}
    return compose(
        [bars],
        {"column": names, "importance": sizes},
        "Which columns matter",
        [f"The first {len(places)} of {len(names):,}." * (len(names) > len(places))],
        height=70 + 22 * len(places),
        xaxis=axis(measure),
        yaxis=labels | {"autorange": "reversed", "showgrid": False},
    )
