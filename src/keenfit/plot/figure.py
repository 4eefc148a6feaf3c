"""The figure that every function here returns."""

import os
import webbrowser
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import plotly.graph_objects as go
import plotly.io as pio
import polars as pl

from keenfit.compute.disk.files import replacing
from keenfit.plot.style import FAINT, GRID, INK, TEMPLATE
from keenfit.plot.text import literal, paragraph

Trace = dict[str, Any]

CONFIG = {
    "displaylogo": False,
    "responsive": True,
    "showSendToCloud": False,
    "toImageButtonOptions": {"format": "svg", "filename": "figure"},
    "modeBarButtonsToRemove": [
        *("select2d", "lasso2d", "zoomIn2d", "zoomOut2d", "autoScale2d"),
        *("orbitRotation", "resetCameraDefault3d"),
    ],
}

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Figure</title>
<link rel="icon" href="data:,">
</head>
<body style="max-width: 760px; margin: 0 auto">
{}
</body>
</html>
"""


class Figure(go.Figure):
    """A Plotly figure that needs no network, saves SVG from its toolbar, and keeps its numbers.

    >>> from keenfit import plot
    >>> figure = plot.montage([[0, 1, 1, 0]], ["diagonal"]).update_layout(height=200)
    >>> figure.to_frame().rows()
    [(0, 'diagonal')]
    """

    _numbers: pl.DataFrame
    # On a page, this CSS stands for that height, so that a picture's figure shrinks with it.
    _fluid_height: tuple[int, str] | None = None

    def to_frame(self) -> pl.DataFrame:
        """The numbers behind the figure, in full even where the drawing is thinned."""
        return self._numbers.clone()

    def to_html(self, config: Any = None, *, full_html: bool = True, **options: Any) -> str:
        """A page with Plotly's script inside. The options are those of `plotly.io.to_html`."""
        figure = self.to_dict()
        if self._fluid_height and self._fluid_height[0] == self.layout.height:
            del figure["layout"]["height"]
            options = {"default_height": self._fluid_height[1]} | options
        options = {"validate": False} | options
        part = pio.to_html(figure, CONFIG | (config or {}), full_html=False, **options)
        return _PAGE.format(part) if full_html else part

    def write_html(
        self, file: str | os.PathLike[str] | IO[str], *, auto_open: bool = False, **options: Any
    ) -> None:
        """Write that page, whole or not at all. `auto_open` then opens it in a browser."""
        page = self.to_html(**options)
        if isinstance(file, str | os.PathLike):
            with replacing(file) as stream:
                stream.write(page.encode())
            if auto_open:
                webbrowser.open(Path(file).resolve().as_uri())
        else:
            file.write(page)

    def show(self, *arguments: Any, config: Any = None, **options: Any) -> None:
        """Show the figure in the notebook, or else in a browser."""
        super().show(*arguments, config=CONFIG | (config or {}), **options)

    def _ipython_display_(self) -> None:
        self.show()

    def _repr_html_(self) -> str:
        return self.to_html(full_html=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return *super().__reduce__(), {"_numbers": self._numbers}


def compose(
    traces: Sequence[Trace],
    numbers: Mapping[str, Any] | pl.DataFrame,
    title: str,
    notes: Sequence[str] = (),
    *,
    height: int = 380,
    **layout: Any,
) -> Figure:
    """A figure `height` pixels high, below its title and notes, which are plain text."""
    subtitle = paragraph(notes)
    top = heading_height(subtitle)
    layout = {
        "template": TEMPLATE,
        "title": {"text": literal(title), "subtitle": {"text": subtitle}},
        "height": top + height,
        "showlegend": any("name" in trace for trace in traces),
        **layout,
        "margin": {"l": 10, "r": 28, "t": top, "b": 10} | layout.get("margin", {}),
    }
    figure = Figure(traces, layout)
    figure.update_traces(showlegend=False, selector={"type": "scatter", "name": None})
    if not isinstance(numbers, pl.DataFrame):
        numbers = pl.DataFrame({name: _own(each) for name, each in numbers.items()}, strict=False)
    figure._numbers = numbers
    return figure


def heading_height(subtitle: str) -> int:
    return 44 + 16 * subtitle.count("<br>")


def axis(title: Any, **options: Any) -> dict[str, Any]:
    return {"title": {"text": literal(title)}, **options}


def slider(
    steps: Sequence[tuple[str, list[Any]]], start: int, prefix: str, *, ticks: bool = True
) -> dict[str, Any]:
    """A slider under the x axis. Each step is a label, and the arguments of `Plotly.update`."""
    control = {
        "steps": [{"label": label, "method": "update", "args": args} for label, args in steps],
        "active": start,
        "currentvalue": {"prefix": prefix, "font": {"color": INK}},
        "pad": {"t": 44},
        "bgcolor": GRID,
        "bordercolor": FAINT,
        "tickcolor": FAINT,
    }
    hidden = {"font": {"color": "rgba(0,0,0,0)"}, "ticklen": 0, "minorticklen": 0}
    return control if ticks else control | hidden


def _own(column: Any) -> Any:
    """A copy, which later changes to the user's array cannot reach."""
    values = np.asarray(column)
    return values.tolist() if values.dtype == object else values.copy()
