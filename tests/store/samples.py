"""Small models on synthetic data, saved by each release so that later ones must open them.

    python tests/store/samples.py            writes those that this release lacks
    python tests/store/samples.py --again    replaces this release's: only before it is published

A listed estimator needs nothing here if it fits with its defaults. Any other listed class must
be held by one of the models in `_configured`, or by a default one.
"""

import argparse
import json
import shutil
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.decomposition import PCA
from sklearn.model_selection import RepeatedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

import keenfit
from keenfit.compute.search.sparse_rows import SparseRows
from keenfit.models.table_model import TableModel
from keenfit.prepare.code_encoder import CodeEncoder
from keenfit.prepare.column import Column
from keenfit.prepare.images.look import Look
from keenfit.prepare.images.names import as_augmentation
from keenfit.prepare.schema import Schema
from keenfit.store import container
from keenfit.store.classes import OURS, stored_class

SAVED = Path(__file__).with_name("saved")
METHODS = ("predict", "predict_proba", "predict_interval", "transform", "kneighbors")

# Plain arithmetic, because NumPy may change the streams of its random generators.
_GRID = (np.arange(1, 47)[:, None] ** 2 * [7, 11, 13] % [53, 59, 61]) / 16 - 1.5
X, QUERIES = _GRID[:40], _GRID[40:] + 1 / 64
NUMBERS = X @ [2, -1, 0.5] + np.arange(40) % 5 / 8
LABELS = np.array(["low", "mid", "high"])[np.digitize(NUMBERS, [-1, 1.5])]


def _configured():
    scalers = StandardScaler(), MinMaxScaler(), RobustScaler(), MaxAbsScaler(), PCA(2)
    folds = RepeatedKFold(n_splits=2, n_repeats=2, random_state=np.random.RandomState(0))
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


def unfitted():
    """Every sample by name."""
    models = _configured()
    for name in OURS.keys() - models.keys():
        if issubclass(cls := stored_class(name), BaseEstimator):
            models[name] = cls()
            if "random_state" in models[name].get_params():
                models[name].set_params(random_state=0)
    return models


def fitted(model):
    model.fit(X, LABELS if is_classifier(model) else NUMBERS)
    if getattr(model, "metric", None) == "cosine":  # only a large matrix would stay sparse
        model.rows_ = SparseRows.of(model.rows_)
    return model


def answers(model, methods=METHODS):
    present = [method for method in methods if hasattr(model, method)]
    return {method: np.asarray(getattr(model, method)(QUERIES)).tolist() for method in present}


def stored_attributes(path):
    """The name of each attribute in a file, as Class.attribute, for keenfit's own classes."""
    found = set()

    def note(node):
        if node.get("type") == "object" and node["class"] in OURS:
            found.update(f"{node['class']}.{attribute}" for attribute in node["state"])
        return node

    json.loads(json.dumps(container.read(path)[0]), object_hook=note)
    return found


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--again", action="store_true")
    folder = SAVED / keenfit.__version__
    models = unfitted()
    if parser.parse_args().again:
        shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    for name, model in sorted(models.items()):
        path = folder / f"{name}.keenfit"
        if not path.exists():
            path.with_suffix(".json").write_text(json.dumps(answers(fitted(model))) + "\n")
            keenfit.save(model, path)
            print(path)


if __name__ == "__main__":
    main()
