"""Images with their labels, and the typical image of each class."""

from typing import Any

import numpy as np

from keenfit.compute.parameters import check_whole
from keenfit.evaluate.inputs import as_column, check_rows
from keenfit.evaluate.rows import as_rows, count_rows
from keenfit.plot.classes import class_labels
from keenfit.plot.figure import Figure
from keenfit.plot.pixels import pictures
from keenfit.plot.sample import require, thinning_note
from keenfit.plot.sheet import Caption, check_limit, sheet


def montage(
    images: Any,
    labels: Any = None,
    *,
    shape: Any = None,
    class_names: Any = None,
    limit: int = 40,
    columns: int | None = None,
    title: str = "Images",
) -> Figure:
    """The first `limit` images, each above its label.

    An image is a matrix, or a flat row of a square or of `shape`: (height, width), with a 3 after
    them for colour.

    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> montage(X, y, limit=3).to_frame().rows()
    [(0, '0'), (1, '1'), (2, '2')]
    """
    images = as_rows(images)
    count = count_rows(images=images)
    rows = np.arange(min(count, check_limit(limit)))
    numbers: dict[str, Any] = {"row": rows}
    if labels is None:
        captions = [Caption([], [f"row {row}"]) for row in rows]
    else:
        labels = as_column(labels, "labels")
        check_rows(count, labels, "labels")
        numbers["label"] = names = class_labels(labels[rows], class_names, labels)
        captions = [Caption([name], [f"row {row}", name]) for row, name in enumerate(names)]
    return sheet(
        pictures(images, rows, shape),
        captions,
        numbers,
        title,
        [thinning_note(len(rows), count, "images")],
        columns=None if columns is None else check_whole("columns", columns, 1),
    )


def prototypes(
    model: Any, *, shape: Any = None, class_names: Any = None, limit: int = 100
) -> Figure:
    """The mean image of each class of a `NearestCentroid`, or of each cluster of a `KMeans`.

    >>> from keenfit import NearestCentroid
    >>> model = NearestCentroid().fit([[0, 0, 2, 2], [0, 0, 4, 4], [9, 0, 9, 0]], [*"--|"])
    >>> prototypes(model).to_frame().row(0)
    ('-', [0.0, 0.0, 3.0, 3.0])
    """
    if hasattr(model, "cluster_centers_"):
        centres, kind = model.cluster_centers_, "cluster"
        labels = np.arange(len(centres))
    else:
        centres, kind = require(model, "centroids_", "a fitted NearestCentroid or KMeans"), "class"
        labels = model.classes_
    rows = np.arange(min(len(centres), check_limit(limit)))
    names = class_labels(labels, class_names)
    return sheet(
        pictures(centres, rows, shape),
        [Caption([name], [f"{kind} {name}"]) for name in names[: len(rows)]],
        {"label": names, "pixels": centres},
        f"The prototype of each {kind}",
        [
            f"An image goes to the {kind} of the nearest prototype.",
            thinning_note(len(rows), len(centres), "prototypes"),
        ],
    )
