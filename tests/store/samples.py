"""Small models on synthetic data, saved by each release so that later ones must open them.

    python tests/store/samples.py            writes those that this release lacks
    python tests/store/samples.py --again    replaces this release's: only before it is published

A listed estimator needs nothing here if it fits with its defaults. Any other listed class must
be held by one of the models in `_configured`, or by a default one. An estimator also gets a file
after an update, and after any of the other `WAYS` if it then stores what no other file does.
"""

import argparse
import inspect
import json
import shutil
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn import model_selection
from sklearn.base import BaseEstimator, is_classifier
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    RobustScaler,
    StandardScaler,
)
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

import keenfit
from keenfit.compute.search.sparse_rows import SparseRows
from keenfit.models.table_model import TableModel
from keenfit.prepare.code_encoder import CodeEncoder
from keenfit.prepare.column import Column
from keenfit.prepare.images.look import Look
from keenfit.prepare.images.names import as_augmentation
from keenfit.prepare.schema import Schema
from keenfit.store import container
from keenfit.store.classes import HOMES, OURS, stored_class

sys.path.append(str(Path(__file__).parents[1]))  # as pytest does
from rows_in_parts import in_parts
from store import command_samples

SAVED = Path(__file__).with_name("saved")
METHODS = ("predict", "predict_proba", "predict_interval", "transform", "kneighbors")
_NAMES = "feature_names_in_", "target_names_"  # which every estimator keeps alike

# Plain arithmetic, because NumPy may change the streams of its random generators.
_GRID = (np.arange(1, 47)[:, None] ** 2 * [7, 11, 13] % [53, 59, 61]) / 16 - 1.5
X, QUERIES = _GRID[:40], _GRID[40:] + 1 / 64
NUMBERS = X @ [2, -1, 0.5] + np.arange(40) % 5 / 8
LABELS = np.array(["low", "mid", "high"])[np.digitize(NUMBERS, [-1, 1.5])]


def _configured():
    scalers = StandardScaler(), MinMaxScaler(), RobustScaler(), MaxAbsScaler(), PCA(2)
    folds = model_selection.RepeatedKFold(
        n_splits=2, n_repeats=2, random_state=np.random.RandomState(0)
    )
    return {
        "Pipeline": make_pipeline(*scalers, keenfit.KNeighborsRegressor("auto", cv=folds)),
        "TableModel": TableModel(
            keenfit.KNeighborsClassifier(3),
            Schema(("a", "b", "c"), "y", 3, True),
            CodeEncoder(tuple(map(Column, "abc"))),
        ),
        "CodeEncoder": CodeEncoder((Column("a"), Column("b", "category"), Column("c", "date"))),
        "Deskew": keenfit.augment.Deskew(shape=(1, 3)),
        "KNeighborsClassifier-augment": keenfit.KNeighborsClassifier(
            augment=as_augmentation("shift,rotate,scale,shear,flip,elastic,noise", (1, 3)),
            random_state=0,
        ),
        "GradientDescentClassifier": keenfit.GradientDescentClassifier(
            alpha=0.01, optimizer="adam", early_stopping=True, keep_weights=True
        ),
        "TableModel-images": TableModel(
            keenfit.NearestCentroid(),
            Schema(("a", "b", "c"), "y", 3, False, (1, 3)),
            look=Look.of(np.eye(3), (1, 3)),
        ),
        "NearestNeighbors-sparse": keenfit.NearestNeighbors(metric="cosine"),
        "PolynomialRegression-auto": keenfit.PolynomialRegression("auto"),
    }


def _default(name):
    model = stored_class(name)()
    return model.set_params(**dict.fromkeys(model.get_params().keys() & ["random_state"], 0))


def unfitted():
    """The plain samples by name."""
    models = _configured()
    rest = (name for name in OURS.keys() - models if issubclass(stored_class(name), BaseEstimator))
    return models | {name: _default(name) for name in rest}


def targets(model):
    return LABELS if is_classifier(model) else NUMBERS


def fitted(model):
    model.fit(X, targets(model))
    if getattr(model, "metric", None) == "cosine":  # only a large matrix would stay sparse
        model.rows_ = SparseRows.of(model.rows_)
    return model


def _frame(rows):
    return pl.DataFrame(rows, schema=list("abc"))


def _from_parts(model, y, rows=40):
    takes_parts = inspect.signature(model.fit).parameters["y"].default is None
    return takes_parts and model.fit(in_parts(X[:rows], y[:rows], size=16))


def _updated(model, y):
    return hasattr(model, "partial_fit") and _from_parts(model, y, 25).partial_fit(X[25:], y[25:])


def _weighted(model, y):
    weights = 1 + np.arange(40) % 3
    return has_fit_parameter(model, "sample_weight") and model.fit(X, y, sample_weight=weights)


def _with_two_targets(model, y):
    return get_tags(model).target_tags.multi_output and model.fit(X, np.c_[y, y[::-1]])


WAYS = {
    "updated": _updated,
    "parts": _from_parts,
    "frame": lambda model, y: model.fit(_frame(X), pl.Series("y", y)),
    "weights": _weighted,
    "csr": lambda model, y: get_tags(model).input_tags.sparse and model.fit(csr_array(X), y),
    "wide": lambda model, y: model.fit(np.tile(X, 15) ** (1 + np.arange(45) % 4), y),
    "outputs": _with_two_targets,
    "binary": lambda model, y: is_classifier(model) and model.fit(X, y == "low"),
}


def variants():
    """Each name and model beyond the plain samples."""
    names = (name for name in keenfit.__all__ if ".models." in OURS.get(name, ""))
    for name, (way, fit) in product(names, WAYS.items()):
        if variant := fit(model := _default(name), targets(model)):
            yield f"{name}-{way}", variant
    for name in command_samples.COMMANDS:
        yield f"command-{name}", command_samples.saved_by(name)
    yield "options", _holder_of_options()


def _holder_of_options():
    """Every splitter and generator that an option may be, on a model that uses none of them."""
    model = fitted(make_pipeline(Normalizer(), keenfit.NearestCentroid()))
    kinds = [stored_class(name) for name, home in HOMES.items() if "model_selection" in home]
    model.options_ = [np.random.default_rng(0)] + [
        kind([0, 1, 1]) if kind is model_selection.PredefinedSplit else kind() for kind in kinds
    ]
    return model


def answers(model, methods=METHODS):
    queries = _frame(QUERIES) if hasattr(model, "feature_names_in_") else QUERIES
    if isinstance(model, TableModel) and model.schema.inputs == command_samples.INPUTS:
        queries = command_samples.table(300, 6)
    elif model.n_features_in_ > 3:
        queries = np.tile(QUERIES, 15)
    present = [method for method in methods if hasattr(model, method)]
    return {method: np.asarray(getattr(model, method)(queries)).tolist() for method in present}


def stored_in(path):
    """Each class in a file; and for keenfit's own, each attribute with the kind of its value."""
    found = set()

    def note(node):
        if node.get("type") == "object":
            found.add(name := node["class"])
            for key, value in node["state"].items() if name in OURS else ():
                found.add(f"{'any' if key in _NAMES else name}.{key}: {_kind(value)}")
        return node

    json.loads(json.dumps(container.read(path)[0]), object_hook=note)
    return found


def _kind(node):
    if not isinstance(node, dict):
        return "number" if type(node) in (int, float) else type(node).__name__
    if node["type"] in ("scalar", "int", "float"):
        return "number"
    return node.get("class", node["type"]) + "[]" * len(node.get("shape", ()))


def stored_by(model):
    with TemporaryDirectory() as folder:
        keenfit.save(model, path := Path(folder, "model.keenfit"))
        return stored_in(path)


def _write(model, path):
    path.with_suffix(".json").write_text(json.dumps(answers(model)) + "\n")
    keenfit.save(model, path)
    print(path)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--again", action="store_true")
    folder = SAVED / keenfit.__version__
    if parser.parse_args().again:
        shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    for name, model in sorted(unfitted().items()):
        if not (path := folder / f"{name}.keenfit").exists():
            _write(fitted(model), path)
    known = set().union(*map(stored_in, folder.glob("*.keenfit")))
    for name, model in variants():
        path, own = folder / f"{name}.keenfit", stored_by(model)
        if not path.exists() and (
            own - known or name.startswith("command") or name.endswith("updated")
        ):
            _write(model, path)
            known |= own


if __name__ == "__main__":
    main()
