"""Planes and polynomials, on synthetic data."""

from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.harness import OURS, Benchmark, Call, Contender

_DEGREE = 9


def plane_data() -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000_000, 50))
    return X, X @ rng.normal(size=50) + rng.normal(size=len(X))


def _plane(module: str) -> Contender:
    def contender(X: np.ndarray, y: np.ndarray) -> Call:
        model = import_module(module).LinearRegression
        return lambda: model().fit(X, y).predict

    return contender


def _curve_data() -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, (5_000_000, 1))
    return x, np.sin(x[:, 0]) + 0.1 * rng.normal(size=len(x))


def _our_curve(x: np.ndarray, y: np.ndarray) -> Call:
    from keenfit import PolynomialRegression

    return lambda: PolynomialRegression(_DEGREE).fit(x, y).predict


def _numpy_curve(x: np.ndarray, y: np.ndarray) -> Call:
    return lambda: np.polynomial.Polynomial.fit(x[:, 0], y, _DEGREE)


def _training_error(predict: Any, X: np.ndarray, y: np.ndarray) -> str:
    return f"mean squared error {np.mean((predict(X).ravel() - y) ** 2):.12g}"


BENCHMARKS = [
    Benchmark(
        4,
        "least-squares",
        "Least squares, 1,000,000 x 50",
        floor=2,
        goal=4,
        data=plane_data,
        contenders={
            OURS: _plane("keenfit"),
            "intelex": _plane("sklearnex.linear_model"),
            "scikit-learn": _plane("sklearn.linear_model"),
        },
        quality=_training_error,
    ),
    Benchmark(
        5,
        "polynomial",
        "Polynomial of degree 9, 5,000,000 points",
        floor=12,
        goal=30,
        data=_curve_data,
        contenders={OURS: _our_curve, "numpy": _numpy_curve},
        quality=_training_error,
    ),
]
