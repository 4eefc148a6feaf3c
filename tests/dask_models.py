"""The models that fit on Dask, and synthetic rows for them."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

import keenfit

MODELS = [
    keenfit.LinearRegression(),
    keenfit.PolynomialRegression(2),
    keenfit.Ridge(),
    keenfit.RidgeCV(cv=3),
    keenfit.Lasso(0.01),
    keenfit.LassoCV(cv=3),
    keenfit.LogisticRegression(tol=1e-9),
    keenfit.NearestCentroid(),
    keenfit.KMeans(3, init=np.eye(3)),
    keenfit.KNeighborsClassifier(3),
    keenfit.KNeighborsRegressor(3),
]


def rows_for(model, rows, columns=3):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    y = X[:, :3] @ [1, -2, 0.5] + rng.normal(size=rows)
    words = np.array(["low", "middle", "high"], object)
    return X, words[np.digitize(y, [-1, 1])] if is_classifier(model) else y


def fitted_values(model):
    """Numbers that show what was learned."""
    for name in ("coef_", "centroids_", "cluster_centers_"):
        if hasattr(model, name):
            return getattr(model, name)
    queries = np.random.default_rng(1).normal(size=(20, model.n_features_in_))
    if hasattr(model, "feature_names_in_"):
        queries = pd.DataFrame(queries, columns=model.feature_names_in_)
    return np.hstack(model.kneighbors(queries))


def noted(folder, chunk):
    """The chunk, once its use has been counted in a file."""
    with Path(folder, "uses").open("a") as file:
        file.write(".")
    return chunk


def dying(folder, uses, part):
    """Kill this worker outright, once, when parts have been used so many times."""
    noted(folder, part)
    if Path(folder, "uses").stat().st_size >= uses:
        with suppress(FileExistsError):
            Path(folder, "killed").touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
    return part
