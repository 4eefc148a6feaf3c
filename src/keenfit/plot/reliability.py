"""Whether predicted probabilities come true as often as they say."""

from typing import Any

import numpy as np

from keenfit.evaluate.metrics.calibration import CalibrationCurve, calibration_curve
from keenfit.plot.figure import Figure, Trace, axis, compose
from keenfit.plot.lines import guide, line, outline
from keenfit.plot.scores import contests, joined_frames, subject_note
from keenfit.plot.style import UNIT_RANGE, legend_height
from keenfit.plot.text import hover, number


def calibration(
    y_true: Any,
    y_prob: Any = None,
    *,
    pos_label: Any = None,
    labels: Any = None,
    class_names: Any = None,
    n_bins: int = 10,
    strategy: str = "uniform",
    sample_weight: Any = None,
) -> Figure:
    """How often a class occurs, against the probability given to it.

    It takes probabilities as `roc` takes scores, or a result of `metrics.calibration_curve`.

    >>> calibration([0, 1, 1, 1], [0.25, 0.25, 1, 1]).to_frame().rows()
    [(0.25, 0.5, 2), (1.0, 1.0, 2)]
    """
    asked, curves = [], [y_true]
    if not isinstance(y_true, CalibrationCurve):
        asked = contests(y_true, y_prob, pos_label, labels, class_names)
        options: Any = {"n_bins": n_bins, "strategy": strategy, "sample_weight": sample_weight}
        curves = [calibration_curve(each.positive, each.scores, **options) for each in asked]
    names: list[Any] = [each.name for each in asked] if len(asked) > 1 else [None]
    gap = float(np.mean([curve.error for curve in curves]))
    return compose(
        [guide((0, 1), (0, 1)), *map(_bins, curves, names, range(len(curves)))],
        joined_frames(curves, asked),
        "Calibration",
        [
            f"Mean gap {number(gap)}. {subject_note(asked)}",
            "Right probabilities lie on the dashed line.",
            "A larger dot stands for more rows.",
        ],
        height=380 + legend_height(len(curves)),
        xaxis=axis("predicted probability", range=UNIT_RANGE),
        yaxis=axis("observed share", range=UNIT_RANGE),
    )


def _bins(curve: CalibrationCurve, name: str | None, index: int) -> Trace:
    kept = outline(curve.prob_pred, curve.prob_true)
    counts = curve.counts[kept]
    fields = ("predicted", "x:.3f"), ("observed", "y:.3f"), ("rows", "customdata:,")
    return line(
        curve.prob_pred[kept],
        curve.prob_true[kept],
        name,
        index,
        mode="lines+markers",
        marker={"size": 4 + 12 * np.sqrt(counts / counts.max()), "opacity": 1},
        cliponaxis=False,
        customdata=counts,
        hovertemplate=hover(*fields, title=name),
    )
