"""The whole job of `keenfit evaluate`."""

from pathlib import Path
from typing import Any

from sklearn.base import is_clusterer

from keenfit.data.memory import Budget
from keenfit.errors import InputError
from keenfit.report.results import Evaluation
from keenfit.study.catalogue import CLASSIFICATION, REGRESSION
from keenfit.study.findings.notes import about_bins
from keenfit.study.saved import is_autoencoder, open_model, reader_for, require_one_target
from keenfit.study.scoring import score_parts


def evaluate(
    model_path: Path,
    data: str,
    split: str | None,
    target: str | None,
    options: dict[str, Any],
    budget: Budget,
) -> Evaluation:
    """Score a saved model on rows with known targets."""
    model = open_model(model_path)
    if is_clusterer(model) or is_autoencoder(model):
        held = "clusters" if is_clusterer(model) else "an autoencoder"
        raise InputError(
            f"{model_path} holds {held}, with no target to score. Use keenfit predict."
        )
    reader = reader_for(model, options)
    require_one_target(model, model_path)
    scored, found = score_parts(model, reader, data, budget, split=split, target=target)
    found += about_bins(scored)
    task = REGRESSION if reader.classes is None else CLASSIFICATION
    return Evaluation(task, model.schema.target, scored, found)
