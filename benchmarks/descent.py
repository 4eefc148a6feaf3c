"""An epoch of stochastic gradient descent, on synthetic data."""

from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.harness import OURS, Benchmark, Call, Contender
from benchmarks.least_squares import plane_data


def _epoch(module: str, name: str, **options: Any) -> Contender:
    def contender(X: np.ndarray, y: np.ndarray) -> Call:
        kind = getattr(import_module(module), name)
        model = kind(penalty=None, max_iter=1, tol=None, random_state=0, **options)
        return lambda: model.fit(X, y).predict

    return contender


def _objective(predict: Any, X: np.ndarray, y: np.ndarray) -> str:
    return f"objective {np.mean((predict(X) - y) ** 2) / 2:.6f}"


BENCHMARKS = [
    Benchmark(
        10,
        "descent",
        "Least-squares SGD, an epoch at batch size 1, 1,000,000 x 50",
        floor=5,
        goal=12,
        data=plane_data,
        contenders={
            OURS: _epoch("keenfit", "GradientDescentRegressor", batch_size=1),
            "scikit-learn": _epoch("sklearn.linear_model", "SGDRegressor"),
        },
        quality=_objective,
    )
]
