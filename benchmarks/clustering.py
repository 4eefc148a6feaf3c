"""k-means from one given start. Each contender gives its centres."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.harness import OURS, Benchmark, Call, mnist

_STEPS = 25


def _pixels(k: int) -> tuple[Any, ...]:
    X = mnist()[0] / np.float32(255)
    return X, X[np.random.default_rng(0).choice(len(X), k, replace=False)]


def _estimator(module: str, X: np.ndarray, start: np.ndarray) -> Call:
    model = import_module(module).KMeans(len(start), init=start, n_init=1, max_iter=_STEPS, tol=0)
    return lambda: model.fit(X).cluster_centers_


def _faiss(X: np.ndarray, start: np.ndarray) -> Call:
    import faiss

    def call() -> np.ndarray:
        model = faiss.Kmeans(X.shape[1], len(start), niter=_STEPS, max_points_per_centroid=len(X))
        model.train(X, init_centroids=start)
        return model.centroids

    return call


def _inertia(centres: np.ndarray, X: np.ndarray, start: np.ndarray) -> str:
    centres, inertia = centres.astype(np.float64), 0.0
    for first in range(0, len(X), 4096):
        rows = X[first : first + 4096].astype(np.float64)
        nearest = ((centres**2).sum(axis=1) - 2 * rows @ centres.T).argmin(axis=1)
        inertia += ((rows - centres[nearest]) ** 2).sum()
    return f"inertia {inertia:,.1f}"


BENCHMARKS = [
    Benchmark(
        number,
        f"kmeans-{k}",
        f"k-means, MNIST as float32 / 255, {_STEPS} Lloyd steps, k = {k}",
        floor=floor,
        goal=goal,
        data=partial(_pixels, k),
        contenders={
            OURS: partial(_estimator, "keenfit"),
            "intelex": partial(_estimator, "sklearnex.cluster"),
            "scikit-learn": partial(_estimator, "sklearn.cluster"),
            "faiss": _faiss,
        },
        quality=_inertia,
    )
    for number, k, floor, goal in ((12, 10, 2, 4), (13, 256, 4, 10))
]
