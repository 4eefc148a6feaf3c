"""The whole job of `keenfit predict`: columns of results, from a file or from typed values."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from keenfit.data.memory import Budget
from keenfit.errors import InputError
from keenfit.models.table_model import TableModel
from keenfit.prepare.code_encoder import CodeEncoder
from keenfit.prepare.schema import counted
from keenfit.report.prediction_writer import PredictionWriter, Rendered
from keenfit.report.predictions import Predictions
from keenfit.report.results import Finding
from keenfit.report.wording import by_column
from keenfit.study.reading.batches import Batch, Batches
from keenfit.study.reading.typed_values import typed_rows
from keenfit.study.saved import budget_for, is_autoencoder, open_model, reader_for

_SURPRISES = {
    "unseen": ("unseen-category", "a label that the model never saw, taken as a rare one"),
    "outside": ("outside-range", "a value outside the training range, so be wary"),
    "missing": ("missing-value", "a missing value, filled in as in training"),
}


class Surprises(NamedTuple):
    """For each of `_SURPRISES`, the rows that have one, and then those cells in each column."""

    counts: dict[str, np.ndarray]

    @classmethod
    def of(cls, model: TableModel, X: np.ndarray) -> Surprises:
        masks = model.encoder_.surprises(X) if isinstance(model.encoder_, CodeEncoder) else {}
        odd = {key: mask[mask.any(axis=1)] for key, mask in masks.items()}
        return cls({key: np.append(len(mask), mask.sum(axis=0)) for key, mask in odd.items()})

    def merge(self, later: Surprises) -> Surprises:
        return Surprises({key: self.counts.get(key, 0) + n for key, n in later.counts.items()})

    @property
    def rows(self) -> dict[str, int]:
        return {key: int(counts[0]) for key, counts in self.counts.items()}

    def findings(self, names: Sequence[str]) -> Iterator[Finding]:
        for key, rows in self.rows.items():
            (code, what), counts = _SURPRISES[key], self.counts[key][1:]
            columns, where = by_column(names, counts)
            if columns:
                yield Finding(code, f"{counted(rows, 'row')} with {what} ({where}).", columns)


def predict_data(
    model_path: Path,
    data: str,
    split: str | None,
    options: dict[str, Any],
    budget: Budget,
    writer: PredictionWriter,
) -> tuple[dict[str, int], list[Finding]]:
    """Give the writer each row's prediction, in order. Count the odd rows, and remark on them."""
    model = open_model(model_path)

    def job(batches: Batches) -> tuple[dict[str, int], list[Finding]]:
        writer.clear()
        odd = Surprises({})
        for rendered, later in batches.each(partial(_rendered, model, writer.render), "Predicting"):
            writer.add(rendered)
            odd = odd.merge(later)
        return odd.rows, [*batches.notes, *odd.findings(model.schema.inputs)]

    with reader_for(model, options).batches(data, split, budget_for(model, budget)) as batches:
        return batches.run(job)


def predict_at(model_path: Path, typed: Sequence[str]) -> Predictions:
    """A prediction for each row of the values of `--at`."""
    model = open_model(model_path)
    X, shown, notes = typed_rows(typed, model.schema)
    found, odd = _predictions(model, X, shown), Surprises.of(model, X)
    found.counts, found.findings = odd.rows, [*notes, *odd.findings(model.schema.inputs)]
    return found


def _rendered(
    model: TableModel, render: Callable[[Predictions], Rendered], batch: Batch
) -> tuple[Rendered, Surprises]:
    return render(_predictions(model, batch.X, batch.shown)), Surprises.of(model, batch.X)


def _predictions(model: TableModel, X: np.ndarray, shown: dict[str, np.ndarray]) -> Predictions:
    answers = (model.transform(X), None) if is_autoencoder(model) else model.predict_with_chances(X)
    found = Predictions(shown, *answers)
    if found.chances is not None:
        found.classes = model.classes_
    elif hasattr(model, "predict_interval") and found.predicted.ndim == 1:
        with suppress(InputError):  # a model of very few rows knows nothing of its errors
            found.bounds = model.predict_interval(X)
    return found
