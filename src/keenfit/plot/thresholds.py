"""What each threshold on a classifier's score would do."""

from typing import Any

import numpy as np

from keenfit.evaluate.metrics.thresholds import (
    PrecisionRecallCurve,
    RocCurve,
    precision_recall_curve,
    roc_curve,
)
from keenfit.plot.figure import Figure, Trace, axis, compose, slider
from keenfit.plot.lines import guide, line, outline, upright
from keenfit.plot.sample import span
from keenfit.plot.scores import Contest, contests, joined_frames, subject_note
from keenfit.plot.style import INK, UNIT_RANGE, colour, legend_height, translucent
from keenfit.plot.text import hover, number, shorten

_BINS, _STOPS = 30, 41


def roc(
    y_true: Any,
    y_score: Any = None,
    *,
    pos_label: Any = None,
    labels: Any = None,
    class_names: Any = None,
    sample_weight: Any = None,
) -> Figure:
    """The ROC curve with the two classes' scores, and a slider for the threshold in both.

    With a column of scores for each of several classes, each is set against the rest. Those, and a
    result of `metrics.roc_curve`, are drawn without the scores.

    >>> roc(["no", "no", "yes", "yes"], [0.1, 0.4, 0.4, 0.8]).to_frame().rows()
    [(inf, 0.0, 0.0), (0.8, 0.0, 0.5), (0.4, 0.5, 1.0), (0.1, 1.0, 1.0)]
    """
    asked, curves = [], [y_true]
    if not isinstance(y_true, RocCurve):
        asked = contests(y_true, y_score, pos_label, labels, class_names)
        options = {"sample_weight": sample_weight, "drop_intermediate": False}
        curves = [roc_curve(each.positive, each.scores, **options) for each in asked]
    areas = [curve.area for curve in curves]
    traces = [guide((0, 1), (0, 1))]
    for index, (curve, name) in enumerate(zip(curves, _names(asked, areas), strict=True)):
        rates = {"false positive rate": curve.fpr, "true positive rate": curve.tpr}
        traces.append(_curve(rates, curve.thresholds, name, index))
    layout: dict[str, Any] = {
        "height": 380 + legend_height(len(curves)),
        "xaxis": axis("false positive rate", range=UNIT_RANGE),
        "yaxis": axis("true positive rate", range=UNIT_RANGE),
    }
    if len(asked) == 1:
        _add_scores(traces, layout, curves[0], asked[0])
    notes = [f"{_summary('area under the curve', areas)} Guessing gives 0.5.", subject_note(asked)]
    return compose(traces, joined_frames(curves, asked), "ROC curve", notes, **layout)


def precision_recall(
    y_true: Any,
    y_score: Any = None,
    *,
    pos_label: Any = None,
    labels: Any = None,
    class_names: Any = None,
    sample_weight: Any = None,
) -> Figure:
    """Precision against recall, from scores as for `roc` or a `metrics.precision_recall_curve`.

    >>> precision_recall([0, 1, 0, 1], [0.5, 0.5, 0.5, 0.9]).to_frame().rows()
    [(0.5, 0.5, 1.0), (0.9, 1.0, 0.5), (inf, 1.0, 0.0)]
    """
    asked, curves = [], [y_true]
    if not isinstance(y_true, PrecisionRecallCurve):
        asked = contests(y_true, y_score, pos_label, labels, class_names)
        curves = [
            precision_recall_curve(each.positive, each.scores, sample_weight=sample_weight)
            for each in asked
        ]
    areas = [curve.average_precision for curve in curves]
    notes, traces = [_summary("average precision", areas), subject_note(asked)], []
    if len(curves) == 1:
        share = curves[0].precision[0]  # the lowest threshold calls every row positive
        traces.append(guide((0, 1), (share, share)))
        notes[0] += f" Guessing gives {number(share)}."
    for index, (curve, name) in enumerate(zip(curves, _names(asked, areas), strict=True)):
        rates = {"recall": curve.recall, "precision": curve.precision}
        trace = _curve(rates, np.append(curve.thresholds, np.inf), name, index)
        trace["line"]["shape"] = "hv"  # steps, whose area is the average precision
        traces.append(trace)
    return compose(
        traces,
        joined_frames(curves, asked),
        "Precision and recall",
        notes,
        height=380 + legend_height(len(curves)),
        xaxis=axis("recall", range=UNIT_RANGE),
        yaxis=axis("precision", range=UNIT_RANGE),
    )


def _summary(what: str, areas: list[float]) -> str:
    what = what if len(areas) == 1 else f"mean {what}"
    return f"{what.capitalize()} {number(float(np.mean(areas)))}."


def _names(asked: list[Contest], areas: list[float]) -> list[Any]:
    if len(areas) == 1:
        return [None]
    pairs = zip(asked, areas, strict=True)
    return [f"{shorten(each.name, 14)} ({area:.3f})" for each, area in pairs]


def _curve(rates: dict[str, np.ndarray], thresholds: np.ndarray, name: Any, index: int) -> Trace:
    (x_name, x), (y_name, y) = rates.items()
    kept = outline(x, y)
    fields = ("threshold", "text"), (x_name, "x:.3f"), (y_name, "y:.3f")
    text = [f"{threshold:.6g}" for threshold in thresholds[kept]]
    return line(x[kept], y[kept], name, index, text=text, hovertemplate=hover(*fields, title=name))


def _add_scores(traces: list[Trace], layout: dict[str, Any], curve: RocCurve, one: Contest) -> None:
    """A second panel with each class's scores, and the threshold marked in both."""
    scores = curve.thresholds[1:]
    edges = np.linspace(*span(scores), _BINS + 1)
    for index, (name, rate) in enumerate([(one.name, curve.tpr), (one.rival, curve.fpr)]):
        shares = np.histogram(scores, edges, weights=np.diff(rate))[0]
        trace = line(edges, np.append(shares, shares[-1]), name, index, xaxis="x2", yaxis="y2")
        trace["line"] |= {"shape": "hv", "width": 1.5}
        trace |= {"fill": "tozeroy", "fillcolor": translucent(colour(index), 0.25)}
        traces.append(trace | {"hovertemplate": hover(("from", "x"), ("share", "y:.1%"))})

    stops = np.linspace(*span(scores), _STOPS)
    if edges[0] >= 0 and edges[-1] <= 1 and edges[-1] - edges[0] > 0.5:
        stops = np.linspace(0, 1, _STOPS).round(3)  # probabilities: let 0.5 be a stop
    reached = (-scores).searchsorted(-stops, "right")
    spots = [{"x": [curve.fpr[place]], "y": [curve.tpr[place]]} for place in reached]
    steps = {
        f"{stop:.6g}: TPR {spot['y'][0]:.3f}, FPR {spot['x'][0]:.3f}": [
            {"x": [spot["x"]], "y": [spot["y"]]},
            {"shapes[0].x0": stop, "shapes[0].x1": stop},
            [len(traces)],
        ]
        for stop, spot in zip(stops, spots, strict=True)
    }
    middle = _STOPS // 2
    marker = {"size": 10, "color": INK}
    traces.append(spots[middle] | {"mode": "markers", "marker": marker, "hoverinfo": "skip"})
    control = slider(list(steps.items()), middle, "threshold ", ticks=False)
    layout["yaxis"]["domain"] = [0.4, 1]
    layout |= {
        "height": 600,
        "margin": {"b": 110},
        "xaxis2": axis("score", anchor="y2"),
        "yaxis2": axis("share of class", domain=[0, 0.25], anchor="x2", tickformat=".0%"),
        "legend": {"x": 0.5, "xanchor": "center", "y": 0.245, "yref": "paper"},
        "shapes": [upright(stops[middle]) | {"xref": "x2", "yref": "y2 domain"}],
        "sliders": [control],
    }
