"""Association rules by support, confidence and lift."""

from typing import Any

import numpy as np
import polars as pl

from keenfit.errors import InputError
from keenfit.plot.figure import Figure, axis, compose
from keenfit.plot.style import BLUE, INK, dots, tint
from keenfit.plot.text import hover, literal

_COLUMNS = ("antecedents", "consequents", "support", "confidence", "lift")
_MOST_DOTS = 3000


def rules(rules: pl.DataFrame) -> Figure:
    """A dot for each rule from `association_rules` or `recommend`, coloured by its lift.

    >>> from keenfit import association_rules, plot
    >>> found = association_rules([["bread", "butter"], ["bread"], ["tea"]], 1, 0.5)
    >>> plot.rules(found).to_frame()["lift"].to_list()
    [1.5, 1.5]
    """
    if not isinstance(rules, pl.DataFrame) or not set(_COLUMNS) <= set(rules.columns):
        raise InputError("rules must be a frame from association_rules or recommend.")
    if rules.is_empty():
        raise InputError("There are no rules to draw. Lower min_support or min_confidence.")
    step = -(-len(rules) // _MOST_DOTS)
    drawn = rules.sort("lift", descending=True, maintain_order=True).gather_every(step).reverse()
    supports = drawn["support"].to_numpy()
    scale = {
        "colorscale": [[0, tint(BLUE, 0.3)], [0.5, BLUE], [1, INK]],
        "colorbar": {"title": {"text": "lift"}, "thickness": 12, "outlinewidth": 0},
    }
    fields = ("rule", "text"), ("support", "x:.3~%"), ("confidence", "y:.1%")
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": supports,
        "y": drawn["confidence"].to_numpy(),
        "text": [f"{_side(a)} → {_side(c)}" for a, c in drawn.select(_COLUMNS[:2]).rows()],
        "marker": dots(len(drawn)) | scale | {"color": drawn["lift"].to_numpy(), "opacity": 0.8},
        "hovertemplate": hover(*fields, ("lift", "marker.color:.2f")),
    }
    # Plotly's own ticks on a log axis run into each other on a phone.
    marks = np.geomspace(supports.min(), supports.max(), 4)
    ticks = {"tickvals": sorted({float(f"{mark:.2g}") for mark in marks})}
    return compose(
        [trace],
        rules,
        "Rules by support and confidence",
        [f"One in {step:,} of the {len(rules):,} rules is drawn."] * (step > 1),
        xaxis=axis("support (share of baskets)", type="log", tickformat=".3~%", **ticks),
        yaxis=axis("confidence", tickformat=".1~%"),
    )


def _side(items: list[Any]) -> str:
    return literal(", ".join(map(str, items)), 60)
