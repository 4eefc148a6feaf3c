"""The cost as training goes on."""

from typing import Any

import numpy as np
import polars as pl

from keenfit.errors import InputError
from keenfit.evaluate.validation.shortcuts import last_step
from keenfit.plot.figure import Figure, Trace, axis, compose
from keenfit.plot.lines import line, scaled_axis, smoothest_on_top
from keenfit.plot.runs import named_runs
from keenfit.plot.sample import number_column, require, thinning_note
from keenfit.plot.style import colour, legend_height
from keenfit.plot.text import hover

_STRETCHES = 500


def cost_by_epoch(runs: Any, *, by_batch: bool = False) -> Figure:
    """The cost of one run or several, with any validation loss dotted.

    A run is a fitted model or a list of costs; several go in a list, or in a dict by name.
    `by_batch` shows each step of models fitted with `history="batch"`.

    >>> cost_by_epoch({"slow": [9, 8], "quick": [9, 1]}).to_frame().row(-1)
    ('quick', 2, 1.0, None)
    """
    unit = "step" if by_batch else "epoch"
    traces, frames = [], []
    for index, (name, run) in enumerate(named_runs(runs)):
        costs, validation = _records(last_step(run)[0], by_batch)
        times = np.arange(1, len(costs) + 1)
        kept = _envelope(costs)
        details = hover((unit, "x"), ("cost", "y"), title=name)
        own = {"hovertemplate": details, "legendgroup": str(index)}
        traces.append(line(times[kept], costs[kept], name, index, **own))
        if (known := np.isfinite(validation)).any():
            traces.append(_validation(times[known], validation[known], unit, name, index))
        columns = {unit: times, "cost": costs, "validation_loss": validation}
        frames.append(pl.DataFrame({"run": name, **columns}).fill_nan(None))
    frame = pl.concat(frames)
    watched = frame["validation_loss"].count() > 0
    return compose(
        smoothest_on_top(traces),
        frame,
        f"Cost by {unit}",
        [
            "Dotted: validation loss, with a dot at its lowest." if watched else "",
            thinning_note(sum(len(t["x"]) for t in traces if "name" in t), len(frame), f"{unit}s"),
        ],
        height=390 + legend_height(len(frames)),
        legend={"tracegroupgap": 0},
        xaxis=axis(unit, dtick=1 if max(map(len, frames)) <= 10 else None),
        yaxis=scaled_axis("cost", frame["cost"]),
    )


def _records(run: Any, by_batch: bool) -> tuple[np.ndarray, np.ndarray]:
    """The costs, and beside each the validation loss or NaN."""
    watched: Any = []
    if not hasattr(run, "fit"):
        costs = run
    elif not by_batch:
        costs = require(run, "loss_curve_", "a model fitted by gradient descent")
        watched = getattr(run, "validation_loss_curve_", [])
    elif hasattr(run, "history_") and run.history_.by_batch:
        costs, watched = run.history_.cost, run.history_.validation_loss
    else:
        raise InputError("by_batch needs the cost of every step. Fit with history='batch'.")
    costs = number_column(costs, "A run's cost")
    return costs, np.append(watched, np.full(len(costs) - len(watched), np.nan))


def _envelope(costs: np.ndarray) -> np.ndarray:
    """Both ends, and each stretch's lowest and highest point, so that no spike is lost."""
    width = -(-len(costs) // _STRETCHES)
    stretches = np.pad(costs, (0, -len(costs) % width), "edge").reshape(-1, width)
    starts = np.arange(0, len(costs), width)
    extremes = starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)
    return np.unique(np.concatenate([[0, len(costs) - 1], *extremes]))


def _validation(times: np.ndarray, losses: np.ndarray, unit: str, name: str, index: int) -> Trace:
    kept = _envelope(losses)
    return {
        "x": times[kept],
        "y": losses[kept],
        "mode": "lines+markers",
        "line": {"color": colour(index), "dash": "dot", "width": 2},
        "marker": {"size": 10 * (kept == losses.argmin()), "opacity": 1},
        "legendgroup": str(index),
        "hovertemplate": hover((unit, "x"), ("validation loss", "y"), title=name),
    }
