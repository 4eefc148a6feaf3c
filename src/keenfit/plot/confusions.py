"""The confusion matrix."""

from typing import Any

import numpy as np

from keenfit.errors import InputError
from keenfit.evaluate.inputs import label_block
from keenfit.evaluate.labels import encode_pair, positive_index
from keenfit.evaluate.metrics.confusion import ConfusionMatrix, labelled_confusion_matrix
from keenfit.plot.classes import class_labels
from keenfit.plot.figure import Figure, Trace, axis, compose
from keenfit.plot.style import BLUE, INK, ORANGE
from keenfit.plot.text import literal, number

_MOST_CLASSES, _MOST_DRAWN, _MOST_NUMBERED = 3000, 30, 15


def confusion_matrix(
    y_true: Any,
    y_pred: Any = None,
    *,
    class_names: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
) -> Figure:
    """True against predicted classes, from labels or from `metrics.labelled_confusion_matrix`.

    With two classes, the cells are marked TP, FP, FN and TN if the labels are 0 and 1, or if
    `pos_label` says which is positive.

    >>> figure = confusion_matrix(["cat", "cat", "dog"], ["cat", "dog", "dog"])
    >>> figure.to_frame().select("label", "tp", "fp").rows()
    [('cat', 1, 0), ('dog', 1, 1)]
    """
    given = isinstance(y_true, ConfusionMatrix)
    matrix = y_true if given else _count(y_true, y_pred, sample_weight)
    drawn = np.sort((-matrix.fp - matrix.fn).argsort(kind="stable")[:_MOST_DRAWN])
    names = class_labels(matrix.labels[drawn], class_names, matrix.labels)
    counts = matrix.counts[np.ix_(drawn, drawn)]
    totals = matrix.counts.sum(axis=1)[drawn, None]
    shares = counts / np.where(totals > 0, totals, 1)

    # The root lets a few mistakes show beside a full diagonal.
    shades = np.sqrt(shares) * (2 * np.eye(len(drawn)) - 1)
    cells = {
        "type": "heatmap",
        "z": shades,
        "zmin": -1,
        "zmax": 1,
        "colorscale": [[0, ORANGE], [0.5, "#f7f8f9"], [1, BLUE]],
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
        "hovertext": _details(names, counts, shares),
        "hoverinfo": "text",
    }
    marks = _outcome_marks(matrix.labels, pos_label)
    right, total = matrix.tp.sum(), matrix.counts.sum()
    notes = [f"{number(right)} of {number(total)} right ({right / total:.2%})."]
    notes.append("Shades show the share of each true class.")
    if len(drawn) < len(matrix.labels):
        notes.append(f"Showing the {len(drawn)} most confused of {len(matrix.labels):,} classes.")
    ticks = {
        "tickvals": np.arange(len(drawn)),
        "ticktext": [literal(name, 16) for name in names],
        "tickfont": {"size": 12 if len(drawn) <= _MOST_NUMBERED else 9},
        "showgrid": False,
        "showline": False,
        "constrain": "domain",
    }
    ends = [-0.5, len(drawn) - 0.5]
    return compose(
        [cells, _numerals(counts, shades, marks)] if len(drawn) <= _MOST_NUMBERED else [cells],
        matrix.to_frame(),
        "Confusion matrix",
        notes,
        height=min(480, 220 + 22 * len(drawn)),
        xaxis=axis("predicted", range=ends, constraintoward="left", **ticks),
        yaxis=axis("true", range=ends[::-1], **ticks),
    )


def _count(y_true: Any, y_pred: Any, sample_weight: Any) -> ConfusionMatrix:
    block = label_block(y_true, y_pred, None)
    if (classes := len(encode_pair(block.y, block.X)[0])) > _MOST_CLASSES:
        raise InputError(
            f"There are {classes:,} classes, and this figure takes {_MOST_CLASSES:,} at most. "
            "If the labels are amounts, use predicted_vs_true."
        )
    return labelled_confusion_matrix(block.y, block.X, sample_weight=sample_weight)


def _details(names: list[str], counts: np.ndarray, shares: np.ndarray) -> list[list[str]]:
    return [
        [
            f"true: {literal(true)}<br>predicted: {literal(predicted)}<br>"
            f"{number(counts[i, j])} ({shares[i, j]:.1%} of the true class)"
            for j, predicted in enumerate(names)
        ]
        for i, true in enumerate(names)
    ]


def _outcome_marks(labels: np.ndarray, pos_label: Any) -> list[str] | None:
    if pos_label is None and set(labels.tolist()) not in ({0, 1}, {-1, 1}):
        return None
    marks = ["TN", "FP", "FN", "TP"]
    positive = positive_index(labels, pos_label)
    return None if len(labels) < 2 else marks if positive else marks[::-1]


def _numerals(counts: np.ndarray, shades: np.ndarray, marks: list[str] | None) -> Trace:
    texts = [number(count) if count or len(counts) == 2 else "" for count in counts.flat]
    if marks:
        texts = [f"{text}<br>{mark}" for text, mark in zip(texts, marks, strict=True)]
    digits = len(number(counts.max()))
    rows, columns = np.divmod(np.arange(counts.size), len(counts))
    return {
        "x": columns,
        "y": rows,
        "mode": "text",
        "text": texts,
        "textfont": {
            "size": int(np.clip(400 / (len(counts) * digits), 7, 15)),  # to fit a phone's cells
            "color": np.where(shades.ravel() > 0.7, "white", INK),
        },
        "hoverinfo": "skip",
    }
