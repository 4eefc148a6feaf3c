"""A model from a file, whether `fit` wrote it or `keenfit.save` was given a bare estimator."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_clusterer, is_regressor
lazy import polars as pl

from keenfit.data.memory import Budget
from keenfit.errors import InputError
from keenfit.models.inputs import input_names
from keenfit.models.table_model import TableModel
from keenfit.prepare.schema import Schema
from keenfit.store.model_file import load
from keenfit.study.outputs import MODEL_FILE
from keenfit.study.reading.new_data import Reader


def is_autoencoder(model: Any) -> bool:
    return hasattr(getattr(model, "estimator", model), "reconstruction_error")


_PREDICTS = is_classifier, is_regressor, is_clusterer, is_autoencoder


def model_file(path: Path) -> Path:
    path = path.expanduser()
    return path / MODEL_FILE if path.is_dir() else path


def open_model(path: Path) -> TableModel:
    """The model in a file, or in a folder that `fit` wrote."""
    model = load(model_file(path), mapped=True)
    if not (hasattr(model, "__sklearn_tags__") and any(test(model) for test in _PREDICTS)):
        raise InputError(
            f"{path} holds a {type(model).__name__}, which predicts no target. "
            "Use it from Python, with keenfit.load."
        )
    if not hasattr(model, "n_features_in_"):
        raise InputError(f"{path} holds a model that was never fitted. Fit it, and save it again.")
    return model if isinstance(model, TableModel) else _wrapped(model)


def _wrapped(estimator: Any) -> TableModel:
    inputs, named = tuple(input_names(estimator)), hasattr(estimator, "feature_names_in_")
    target = getattr(estimator, "target_names_", [None])[0]
    model = TableModel(estimator, Schema(inputs, target, len(inputs), named))
    model.estimator_, model.n_features_in_ = estimator, len(inputs)
    model.encoder_ = _AsFrame(inputs) if named else None
    return model


class _AsFrame:
    """Gives the columns their names, for an estimator that was fitted on a frame."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names

    def transform(self, X: np.ndarray) -> Any:
        return pl.from_numpy(X, schema=self.names, orient="row")


def require_one_target(model: TableModel, path: Path) -> None:
    if is_classifier(model):
        has_several = isinstance(model.classes_, list)
    else:
        has_several = (
            is_regressor(model) and model.predict(np.zeros((1, model.n_features_in_))).size > 1
        )
    if has_several:
        raise InputError(
            f"{path} predicts several targets at once. Use it from Python, with keenfit.load."
        )


def budget_for(model: TableModel, budget: Budget) -> Budget:
    """With room for each row's features, which take less than a cell each, and its answers."""
    answers = len(model.classes_) if is_classifier(model) else 3
    searches = hasattr(model.estimator_, "kneighbors")  # each search holds training rows too
    return replace(budget, row_cells=len(model.feature_names()) / 4 + answers, is_serial=searches)


def reader_for(model: TableModel, options: dict[str, Any]) -> Reader:
    classes = model.classes_ if is_classifier(model) else None
    return Reader(model.schema, classes, model.read_options or {}, options)
