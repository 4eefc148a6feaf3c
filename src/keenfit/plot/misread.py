"""A classifier's mistakes on images, each beside what misled it."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from keenfit.evaluate.inputs import label_block
from keenfit.evaluate.labels import encode_pair, find
from keenfit.evaluate.rows import as_rows, count_rows, take
from keenfit.plot.classes import class_labels
from keenfit.plot.figure import Figure, compose
from keenfit.plot.pixels import pictures
from keenfit.plot.sample import require, thinning_note
from keenfit.plot.sheet import Caption, check_limit, sheet
from keenfit.plot.style import MUTED, RED
from keenfit.plot.text import number

Namer = Callable[[Any], list[str]]


class Companions(NamedTuple):
    """One more image for each mistake."""

    images: np.ndarray
    captions: list[Caption]


def mistakes(
    model: Any,
    X: Any,
    y: Any,
    *,
    shape: Any = None,
    class_names: Any = None,
    limit: int = 12,
    predictions: Any = None,
) -> Figure:
    """The first `limit` images that a fitted classifier gets wrong.

    Beside each stand its nearest training images, or for a centroid model the prototypes of the
    predicted and the true class. Pass `predictions` if you have them, to save predicting again.

    >>> from keenfit import KNeighborsClassifier
    >>> model = KNeighborsClassifier(1).fit([[0, 0, 9, 9], [9, 0, 9, 0]], ["flat", "tall"])
    >>> mistakes(model, [[0, 0, 8, 8], [5, 0, 9, 1]], ["flat", "flat"]).to_frame().rows()
    [(1, 'flat', 'tall')]
    """
    require(model, "predict", "a fitted classifier")
    X, limit = as_rows(X), check_limit(limit)
    count = count_rows(X=X, y=y)
    block = label_block(y, model.predict(X) if predictions is None else predictions, None)
    classes, true_codes, predicted_codes = encode_pair(block.y, block.X)
    wrong = np.flatnonzero(true_codes != predicted_codes)
    true, predicted = classes[true_codes[wrong]], classes[predicted_codes[wrong]]
    numbers = {"row": wrong, "true": true, "predicted": predicted}
    title = f"Mistakes: {len(wrong):,} of {count:,}"
    if not len(wrong):
        hidden = {"visible": False}
        notes = ["Every image was given its true class."]
        return compose([], numbers, title, notes, height=80, xaxis=hidden, yaxis=hidden)

    rows, true, predicted = wrong[:limit], true[:limit], predicted[:limit]
    known = np.union1d(classes, getattr(model, "classes_", classes))
    name = partial(class_labels, class_names=class_names, classes=known)
    captions = _verdicts(rows, name(true), name(predicted))
    columns, note = [Companions(pictures(X, rows, shape), captions)], ""
    if hasattr(model, "centroids_"):
        columns += [
            _prototypes(model, labels, role, shape, name)
            for labels, role in [(predicted, "chosen"), (true, "true")]
        ]
        note = "Beside each: the chosen prototype, and the true one."
    elif hasattr(model, "training_rows"):
        columns += _neighbours(model, take(X, rows), shape, name)
        note = f"Beside each: its nearest training images (k = {_voters(model)})."
    return sheet(
        np.stack([each.images for each in columns], axis=1).reshape(-1, *columns[0][0].shape[1:]),
        [each.captions[mistake] for mistake in range(len(rows)) for each in columns],
        numbers,
        title,
        [note, thinning_note(len(rows), len(wrong), "mistakes")],
        group=len(columns),
    )


def _verdicts(rows: np.ndarray, true: list[str], predicted: list[str]) -> list[Caption]:
    short = max(map(len, true + predicted)) <= 4  # longer names need a line to themselves
    return [
        Caption(
            [f"is {fact}", f"not {guess}"] if short else [fact, "taken for", guess],
            [f"row {row}: {fact}", f"predicted: {guess}"],
            RED,
        )
        for row, fact, guess in zip(rows, true, predicted, strict=True)
    ]


def _prototypes(model: Any, labels: np.ndarray, role: str, shape: Any, name: Namer) -> Companions:
    places = find(labels, model.classes_)
    images = pictures(model.centroids_, places, shape)
    images[places < 0] = images.min()  # a class that the model never saw has no prototype
    captions = [
        Caption([label, role if place >= 0 else "unseen"], [f"{role} class: {label}"], MUTED)
        for label, place in zip(name(labels), places, strict=True)
    ]
    return Companions(images, captions)


def _voters(model: Any) -> int:
    return getattr(model, "n_neighbors_", model.n_neighbors)


def _neighbours(model: Any, queries: Any, shape: Any, name: Namer) -> list[Companions]:
    shown = min(3 if _voters(model) <= 3 else 5, model.n_samples_fit_)
    distances, indices = model.kneighbors(queries, shown)
    columns = []
    for gaps, rows in zip(distances.T, indices.T, strict=True):
        labels = name(model.training_targets(rows))
        captions = [
            Caption([label], [f"training row {row}: {label}", f"distance: {number(gap)}"], MUTED)
            for label, row, gap in zip(labels, rows, gaps, strict=True)
        ]
        images = pictures(model.training_rows(rows), np.arange(len(rows)), shape)
        columns.append(Companions(images, captions))
    return columns
