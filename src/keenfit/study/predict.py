"""The whole job of `keenfit predict`: columns of results, from a file or from typed values."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from keenfit.errors import InputError
from keenfit.models.table_model import TableModel
from keenfit.prepare.code_encoder import CodeEncoder
from keenfit.prepare.schema import counted
from keenfit.report.predictions import Predictions
from keenfit.report.results import Finding
from keenfit.study.new_data import NewRows
from keenfit.study.saved import is_autoencoder, open_model, reader_for
from keenfit.study.typed_values import typed_rows

_SURPRISES = {
    "unseen": ("unseen-category", "a label that the model never saw, taken as a rare one"),
    "outside": ("outside-range", "a value outside the training range, so be wary"),
    "missing": ("missing-value", "a missing value, filled in as in training"),
}


def predict_data(
    model_path: Path, data: str, split: str | None, options: dict[str, Any]
) -> Predictions:
    """A prediction for each row of `data`, in order."""
    model = open_model(model_path)
    return predict_rows(model, reader_for(model, options).rows(data, split))


def predict_at(model_path: Path, typed: Sequence[str]) -> Predictions:
    """A prediction for each row of the values of `--at`."""
    model = open_model(model_path)
    return predict_rows(model, typed_rows(typed, model.schema))


def predict_rows(model: TableModel, rows: NewRows) -> Predictions:
    encoder, X = model.encoder_, rows.X
    answers = (model.transform(X), None) if is_autoencoder(model) else model.predict_with_chances(X)
    found = Predictions(rows.shown, *answers)
    if found.chances is not None:
        found.classes = model.classes_
    elif hasattr(model, "predict_interval") and found.predicted.ndim == 1:
        with suppress(InputError):  # a model of very few rows knows nothing of its errors
            found.bounds = model.predict_interval(X)
    found.findings += rows.notes
    if isinstance(encoder, CodeEncoder):
        masks = encoder.surprises(X)
        found.counts = {name: int(mask.any(axis=1).sum()) for name, mask in masks.items()}
        found.findings += _about_surprises(masks, model.schema.inputs)
    return found


def _about_surprises(masks: dict[str, np.ndarray], names: Sequence[str]) -> Iterator[Finding]:
    for key, (code, what) in _SURPRISES.items():
        counts = masks[key].sum(axis=0)
        if order := [j for j in np.argsort(-counts, kind="stable") if counts[j]]:
            rows = counted(int(masks[key].any(axis=1).sum()), "row")
            where = ", ".join(f"{names[j]} {counts[j]:,}" for j in order[:5])
            message = f"{rows} with {what} ({where}{', ...' * (len(order) > 5)})."
            yield Finding(code, message, tuple(names[j] for j in order))
