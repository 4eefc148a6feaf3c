"""What an autoencoder keeps of its rows: a map of their codes, and images rebuilt from them."""

from typing import Any

import numpy as np

from keenfit.evaluate.inputs import as_array, as_column, as_numbers, check_rows
from keenfit.evaluate.labels import distinct
from keenfit.evaluate.rows import as_rows, count_rows, take
from keenfit.plot.classes import class_labels
from keenfit.plot.figure import Figure, axis, compose
from keenfit.plot.maps import PRINCIPAL_TITLES, group_points, principal_places
from keenfit.plot.pixels import pictures
from keenfit.plot.sample import require, thin, thinning_note
from keenfit.plot.sheet import Caption, check_limit, sheet
from keenfit.plot.style import legend_height
from keenfit.plot.text import number

_MOST_LABELS = 24  # more are all drawn alike


def code_map(codes: Any, labels: Any = None, *, class_names: Any = None) -> Figure:
    """Each row at its codes, or at their two principal components, in the colour of its label.

    >>> code_map([[0, 5], [9, 7]]).to_frame().rows()
    [(0.0, 5.0), (9.0, 7.0)]
    """
    codes = as_numbers(as_array(codes, "codes"), "codes")
    codes, note = codes.reshape(len(codes), -1), ""
    if codes.shape[1] > 2:
        (across, up), share = principal_places(codes)
        titles = PRINCIPAL_TITLES
        note = f"These two directions hold {share:.0%} of the {codes.shape[1]} codes' variation."
    else:
        across, up = [*codes.T, np.arange(len(codes))][:2]
        titles = ["code 1", "code 2" if codes.shape[1] == 2 else "row"]
    numbers, groups, names = {"x": across, "y": up}, np.zeros(len(codes), int), []
    if labels is not None:
        numbers["label"] = labels = as_column(labels, "labels")
        check_rows(len(codes), labels, "labels")
        classes, numbered = distinct(labels, "labels")
        if len(classes) <= _MOST_LABELS:
            groups, names = numbered, class_labels(classes, class_names)
    shown = thin(across, up, groups=groups)
    traces = group_points((across, up), titles, groups, shown, names, 0.7)
    return compose(
        traces,
        numbers,
        "A map of the codes",
        [note, thinning_note(len(shown), len(codes))],
        height=400 + legend_height(len(traces)),
        xaxis=axis(titles[0]),
        yaxis=axis(titles[1]),
        legend={"itemsizing": "constant"},
    )


def reconstructions(
    model: Any, images: Any, *, worst: bool = False, shape: Any = None, limit: int = 16
) -> Figure:
    """The first `limit` images, or those rebuilt `worst`, each beside what an autoencoder rebuilds.

    >>> from keenfit import Autoencoder
    >>> images = [[0, 0, 9, 9], [9, 9, 0, 0], [9, 0, 0, 9]]
    >>> model = Autoencoder(1).fit(images[:2])
    >>> reconstructions(model, images, worst=True, limit=1).to_frame()["row"].to_list()
    [2]
    """
    require(model, "n_components_", "a fitted Autoencoder")
    images = as_rows(images)
    rows = np.arange(min(count_rows(images=images), check_limit(limit)))
    if worst:
        rows = np.argsort(-model.reconstruction_error(images), kind="stable")[: len(rows)]
    chosen = take(images, rows)
    errors, given = model.reconstruction_error(chosen), pictures(images, rows, shape)
    rebuilt = pictures(
        model.inverse_transform(model.transform(chosen)), np.arange(len(rows)), shape
    )
    pairs = np.stack([given, rebuilt.clip(given.min(), given.max())], axis=1)
    captions = [
        Caption([name], [f"row {row}", f"mean squared error {number(error)}"])
        for row, error in zip(rows, errors, strict=True)
        for name in ("given", "rebuilt")
    ]
    title = "The images rebuilt worst" if worst else "Images rebuilt from their codes"
    numbers = {"row": rows, "error": errors}
    return sheet(pairs.reshape(-1, *given.shape[1:]), captions, numbers, title, group=2)
