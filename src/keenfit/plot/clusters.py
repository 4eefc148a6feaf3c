"""Clusters on a map, and the curves from which their number was chosen."""

from typing import Any

from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_array, as_column, check_rows
from keenfit.evaluate.labels import distinct
from keenfit.plot.classes import class_labels
from keenfit.plot.figure import Figure, axis, compose
from keenfit.plot.maps import PRINCIPAL_TITLES, group_points, principal_places
from keenfit.plot.sample import Inputs, require, thin, thinning_note
from keenfit.plot.style import BLUE, FAINT, ORANGE, legend_height
from keenfit.plot.text import hover

_MOST_CLUSTERS = 56  # each has its own colour and symbol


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
        titles = PRINCIPAL_TITLES
        note = f"These two directions hold {share:.0%} of the variation."
    else:
        inputs = Inputs.of(X, rows.shape[1], names)
        across, up = [*inputs.values.T, codes][:2]
        titles = [*inputs.names, "cluster"][:2]
    shown = thin(across, up, groups=codes)
    called = [f"cluster {name}" for name in class_labels(clusters, None)]
    return compose(
        group_points((across, up), titles, codes, shown, called, 0.75),
        {"x": across, "y": up, "cluster": labels},
        "A map of the clusters",
        [note, thinning_note(len(shown), len(rows))],
        height=400 + legend_height(len(clusters)),
        xaxis=axis(titles[0]),
        yaxis=axis(titles[1]),
        legend={"itemsizing": "constant"},
    )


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
