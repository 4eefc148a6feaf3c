"""Every estimator on the 150 x 4 iris data, where checks and dispatch are most of the time."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

import keenfit
from benchmarks.harness import OURS, Benchmark, Call

# Where scikit-learn has each estimator's counterpart, and its name there if that differs.
_COUNTERPARTS = {
    "ElasticNet": "linear_model",
    "ElasticNetCV": "linear_model",
    "GradientDescentClassifier": "linear_model:SGDClassifier",
    "GradientDescentRegressor": "linear_model:SGDRegressor",
    "KMeans": "cluster",
    "KNeighborsClassifier": "neighbors",
    "KNeighborsRegressor": "neighbors",
    "Lasso": "linear_model",
    "LassoCV": "linear_model",
    "LinearRegression": "linear_model",
    "LogisticRegression": "linear_model",
    "LogisticRegressionCV": "linear_model",
    "MLPClassifier": "neural_network",
    "MLPRegressor": "neural_network",
    "NearestCentroid": "neighbors",
    "NearestNeighbors": "neighbors",
    "PolynomialRegression": "linear_model:LinearRegression",
    "Ridge": "linear_model",
    "RidgeCV": "linear_model",
}


def _iris() -> tuple[np.ndarray, np.ndarray]:
    from sklearn.datasets import load_iris

    return load_iris(return_X_y=True)


def _seeded(model: Any) -> Any:
    return model.set_params(random_state=0) if "random_state" in model.get_params() else model


def _ours(name: str) -> Any:
    return _seeded(getattr(keenfit, name)())


def _theirs(name: str) -> Any:
    module, _, other_name = _COUNTERPARTS[name].partition(":")
    model = _seeded(getattr(import_module(f"sklearn.{module}"), other_name or name)())
    if name != "PolynomialRegression":
        return model
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import PolynomialFeatures

    return make_pipeline(PolynomialFeatures(include_bias=False), model)


def _fit(make: Any, name: str, X: np.ndarray, y: np.ndarray) -> Call:
    model = make(name)
    return lambda: model.fit(X, y)


def _predict(make: Any, name: str, X: np.ndarray, y: np.ndarray) -> Call:
    model, row = make(name).fit(X, y), X[75:76] + 0.01
    return partial(model.predict if hasattr(model, "predict") else model.kneighbors, row)


def _score(model: Any, X: np.ndarray, y: np.ndarray) -> str:
    if hasattr(model, "score"):
        return f"training score {model.score(X, y):.6f}"
    return f"mean distance {model.kneighbors(X)[0].mean():.6f}"


def _answer(answer: Any, X: np.ndarray, y: np.ndarray) -> str:
    return f"answer {np.ravel(answer)[0]:.6g}"


def _our_encoder(X: np.ndarray, y: np.ndarray) -> Call:
    return partial(keenfit.TableEncoder().fit_transform, X)


def _their_encoder(X: np.ndarray, y: np.ndarray) -> Call:
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return partial(
        make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit_transform, X
    )


def _our_autoencoder(X: np.ndarray, y: np.ndarray) -> Call:
    model = keenfit.Autoencoder(2, hidden_layer_sizes=(64,), random_state=0)
    return lambda: model.inverse_transform(model.fit_transform(X))


def _their_autoencoder(X: np.ndarray, y: np.ndarray) -> Call:
    from sklearn.neural_network import MLPRegressor

    model = MLPRegressor(hidden_layer_sizes=(64, 2, 64), random_state=0)
    return lambda: model.fit(X, X).predict(X)


def _mean_square(values: np.ndarray, X: np.ndarray, y: np.ndarray) -> str:
    return f"mean square {np.mean(values**2):.6f}"


def _rebuilding_error(rebuilt: np.ndarray, X: np.ndarray, y: np.ndarray) -> str:
    return f"mean squared error {np.mean((rebuilt - X) ** 2):.6f}"


_TRANSFORMERS = [
    Benchmark(
        17,
        f"{name}.fit",
        f"{name}.fit_transform on 150 x 4",
        floor=1,
        goal=3,
        data=_iris,
        contenders={OURS: ours, "scikit-learn": theirs},
        quality=quality,
    )
    for name, ours, theirs, quality in (
        ("Autoencoder", _our_autoencoder, _their_autoencoder, _rebuilding_error),
        ("TableEncoder", _our_encoder, _their_encoder, _mean_square),
    )
]

BENCHMARKS = _TRANSFORMERS + [
    Benchmark(
        17,
        f"{name}.{method}",
        f"{name}.{method} on {rows}",
        floor=1,
        goal=3,
        data=_iris,
        contenders={OURS: partial(call, _ours, name), "scikit-learn": partial(call, _theirs, name)},
        quality=quality,
    )
    for name in _COUNTERPARTS
    for method, rows, call, quality in (
        ("fit", "150 x 4", _fit, _score),
        ("predict", "one row", _predict, _answer),
    )
]
