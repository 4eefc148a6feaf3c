"""The whole job of `keenfit evaluate`."""

from pathlib import Path
from typing import Any

from sklearn.base import is_clusterer

from keenfit.errors import InputError
from keenfit.report.results import Evaluation
from keenfit.study.catalogue import CLASSIFICATION, REGRESSION
from keenfit.study.findings import notes
from keenfit.study.saved import is_autoencoder, open_model, reader_for
from keenfit.study.scoring import score


def evaluate(
    model_path: Path, data: str, split: str | None, target: str | None, options: dict[str, Any]
) -> Evaluation:
    """Score a saved model on rows with known targets."""
    model = open_model(model_path)
    if is_clusterer(model) or is_autoencoder(model):
        held = "clusters" if is_clusterer(model) else "an autoencoder"
        raise InputError(
            f"{model_path} holds {held}, with no target to score. Use keenfit predict."
        )
    reader = reader_for(model, options)
    samples = reader.samples(data, split, target)
    if reader.classes is None and model.predict(samples.X[:1]).size > 1:
        raise InputError(
            f"{model_path} predicts several targets at once. Score it from Python, "
            "with keenfit.load and keenfit.metrics."
        )
    found = [
        *notes.about_labels(reader.classes, samples),
        *notes.about_overlap(model.fitted_on, samples),
    ]
    task = REGRESSION if reader.classes is None else CLASSIFICATION
    return Evaluation(task, model.schema.target, score(model, samples), found)
