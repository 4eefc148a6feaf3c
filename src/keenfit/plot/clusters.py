"""Clusters on a map, and the curves from which their number was chosen."""

from typing import Any

import numpy as np
lazy from sklearn.utils.extmath import randomized_svd

from keenfit.compute.threads import serial_blas, spans
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_array, as_column, as_numbers, check_rows
from keenfit.evaluate.labels import distinct
from keenfit.plot.classes import class_labels
from keenfit.plot.figure import Figure, axis, compose
from keenfit.plot.fits import points
from keenfit.plot.sample import Inputs, require, thin, thinning_note
from keenfit.plot.style import BLUE, FAINT, ORANGE, colour, dots, legend_height, symbol
from keenfit.plot.text import hover, literal

_MOST_CLUSTERS = 56  # each has its own colour and symbol
_SAMPLE = 2000


def cluster_map(X: Any, labels: Any, *, names: Any = None) -> Figure:
    """The rows by cluster: in their own columns if two or one, else on two principal components.

    >>> cluster_map([[0, 5], [9, 7]], [1, 0]).to_frame().rows()
    [(0.0, 5.0, 1), (9.0, 7.0, 0)]
    """
    rows, labels = as_array(X, "X"), as_column(labels, "labels")
    rows, note = rows.reshape(len(rows), -1), ""
    check_rows(len(rows), labels, "labels")
    clusters, codes = distinct(labels, "labels")
    if len(clusters) > _MOST_CLUSTERS:
        raise InputError(f"A map can tell {_MOST_CLUSTERS} clusters apart, not {len(clusters):,}.")
    if rows.shape[1] > 2:
        (across, up), share = principal_places(rows)
        titles = ["first principal component", "second principal component"]
        note = f"These two directions hold {share:.0%} of the variation."
    else:
        inputs = Inputs.of(X, rows.shape[1], names)
        across, up = [*inputs.values.T, codes][:2]
        titles = [*inputs.names, "cluster"][:2]
    shown, traces = thin(across, up, groups=codes), []
    for code, name in enumerate(class_labels(clusters, None)):
        marker = dots(len(shown), colour(code)) | {"symbol": symbol(code), "opacity": 0.75}
        own = points(across, up, shown[codes[shown] == code], *titles)
        traces.append(own | {"name": literal(f"cluster {name}", 20), "marker": marker})
    return compose(
        traces,
        {"x": across, "y": up, "cluster": labels},
        "A map of the clusters",
        [note, thinning_note(len(shown), len(rows))],
        height=400 + legend_height(len(clusters)),
        xaxis=axis(titles[0]),
        yaxis=axis(titles[1]),
        legend={"itemsizing": "constant"},
    )


def principal_places(rows: np.ndarray) -> tuple[np.ndarray, float]:
    """Each row's place along the two main axes of a sample, and their share of its variance."""
    sample = as_numbers(rows[thin(rows[:, 0], most=_SAMPLE)], "X")
    mean = sample.mean(axis=0)
    with serial_blas():
        _, lengths, axes = randomized_svd(sample - mean, 2, random_state=0)
        blocks = spans(len(rows), 2**18 // rows.shape[1])
        places = np.vstack([(as_numbers(rows[span], "X") - mean) @ axes.T for span in blocks])
    return places.T, (lengths**2).sum() / (((sample - mean) ** 2).sum() or 1.0)


def cluster_count(model: Any) -> Figure:
    """The silhouette and the inertia (the "elbow") of each number that `KMeans("auto")` tried.

    >>> from keenfit import KMeans
    >>> model = KMeans("auto", random_state=0).fit([[0], [1], [2], [90], [91], [92]])
    >>> cluster_count(model).to_frame()["inertia"].to_list()[:2]
    [12154.0, 4.0]
    """
    curves = require(model, "curves_", 'a fitted KMeans("auto")')
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "x": curves["n_clusters"],
            "y": curves[name],
            "yaxis": side,
            "line": {"color": shade},
            "hovertemplate": hover(("clusters", "x"), (name, "y:.4g")),
        }
        for name, side, shade in (("silhouette", "y2", BLUE), ("inertia", "y", ORANGE))
    ]
    chosen = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    chosen |= dict.fromkeys(("x0", "x1"), model.n_clusters_)
    return compose(
        traces,
        curves,
        "The number of clusters",
        [f"The dashed line is the number chosen, {model.n_clusters_}."],
        height=420,
        xaxis=axis("clusters", dtick=1 + len(curves["n_clusters"]) // 14),
        yaxis=axis("inertia", domain=[0, 0.46], rangemode="tozero"),
        yaxis2=axis("silhouette", domain=[0.54, 1]),
        shapes=[chosen | {"line": {"color": FAINT, "dash": "dash"}}],
    )
