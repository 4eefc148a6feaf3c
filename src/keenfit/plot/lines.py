"""Lines, bands and scales that several figures draw."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from keenfit.plot.figure import Trace, axis
from keenfit.plot.style import FAINT, MUTED, colour, dash
from keenfit.plot.text import literal, number

_MOST_MARKERS = 30


def line(x: Any, y: Any, name: str | None = None, index: int = 0, **options: Any) -> Trace:
    """The `index`th line of a figure. One with a name is in the legend."""
    trace = {"x": x, "y": y, "mode": "lines" if len(x) > 1 else "markers"}
    trace["line"] = {"color": colour(index), "dash": dash(index), "width": 2}
    return trace | ({} if name is None else {"name": literal(name, 28)}) | options


def marked_line(x: Any, y: Any, name: str | None, index: int, **options: Any) -> Trace:
    """A line with a marker at each point, if they are few."""
    marker = {"size": 6, "symbol": ("circle", "square", "diamond", "x")[index % 4]}
    mode = "lines+markers" if len(x) <= _MOST_MARKERS else "lines"
    return line(x, y, name, index, mode=mode, marker=marker, **options)


def band(x: np.ndarray, bounds: Any, fill: str) -> Trace:
    low, high = bounds
    known = np.isfinite(low) & np.isfinite(high)
    return {
        "x": np.concatenate([x[known], x[known][::-1]]),
        "y": np.concatenate([low[known], high[known][::-1]]),
        "mode": "none",
        "fill": "toself",
        "fillcolor": fill,
        "hoverinfo": "skip",
    }


def guide(x: Sequence[float], y: Sequence[float]) -> Trace:
    """A quiet line to compare with."""
    style = {"color": FAINT, "width": 1.5, "dash": "dash"}
    return {"x": x, "y": y, "mode": "lines", "line": style, "hoverinfo": "skip"}


def upright(x: float) -> dict[str, Any]:
    """A shape that marks a choice on the x axis."""
    style = {"color": MUTED, "width": 1.5, "dash": "dot"}
    return {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "y domain", "line": style}


def scaled_axis(title: str, values: Any) -> dict[str, Any]:
    """An axis that is logarithmic if a few large values would flatten the others."""
    known = np.asarray(values, float)
    known = known[np.isfinite(known)]
    if not len(known) or known.min() <= 0:
        return axis(title)
    low, middle, high = np.quantile(known, [0, 0.5, 1])
    if high < 30 * low or high < 5 * middle:
        return axis(title)
    first, last = np.floor(np.log10([low, high]))
    if last - first > 2:
        return axis(title, type="log", dtick=int(last - first) // 7 + 1)
    ticks = np.outer(10 ** np.arange(first, last + 2), [1, 2, 5]).ravel()
    return axis(title, type="log", tickvals=ticks, ticktext=list(map(number, ticks)))


def settings_axis(title: str, values: Sequence[Any]) -> tuple[np.ndarray, dict[str, Any]]:
    """Where a parameter's values go, and their axis. Any but plain numbers are evenly spaced."""
    numeric = all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
    if numeric and np.isfinite(places := np.array(values, float)).all():
        whole = (places == places.round()).all() and np.ptp(places) <= 10
        return places, axis(title, dtick=1) if whole else scaled_axis(title, places)
    places = np.arange(len(values))
    return places, axis(title, tickvals=places, ticktext=[literal(each, 16) for each in values])


def smoothest_on_top(lines: list[Trace]) -> list[Trace]:
    """The lines in an order of drawing where a noisy one buries no other. The legend's stays."""
    ranked = [trace | {"legendrank": rank} for rank, trace in enumerate(lines)]
    return sorted(ranked, key=lambda trace: -_turns(trace["y"]))


def _turns(values: np.ndarray) -> int:
    return int(np.diff(np.diff(values) > 0).sum())


def outline(*columns: np.ndarray, steps: int = 400) -> np.ndarray:
    """The points that keep a line's shape: both ends of each of `steps` equal stretches of it."""
    count = len(columns[0])
    if count <= 2 * steps:
        return np.arange(count)
    moves = sum(np.abs(np.diff(each)) / (np.ptp(each) or 1) for each in map(np.nan_to_num, columns))
    travelled = np.cumsum(moves)
    before = travelled.searchsorted(np.linspace(0, travelled[-1], steps, endpoint=False))
    return np.unique(np.concatenate([[0, count - 1], before, before + 1]))
