"""Nearest neighbours, centroids, k-means and the silhouette."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.breadth.case import Case, estimator_case
from benchmarks.breadth.inputs import table
from benchmarks.harness import OURS, Call

_CALLS = 25


def _peers(package: str) -> dict[str, str]:
    return {"scikit-learn": f"sklearn.{package}", "intelex": f"sklearnex.{package}"}


def _split(rows: int, queries: int, columns: int, form: str, classes: int) -> tuple[Any, ...]:
    X, y = table(rows + queries, columns, form, classes)
    if form == "fortran":
        return np.asfortranarray(X[:rows]), y[:rows], np.asfortranarray(X[rows:]), y[rows:]
    return X[:rows], y[:rows], X[rows:], y[rows:]


def _predicting(module: str, name: str, settings: Any, refit: bool, *data: Any) -> Call:
    (X, y, queries, _), model = data, getattr(import_module(module), name)(**settings)
    if refit:
        return lambda: model.fit(X, y).predict(queries)
    model.fit(X, y)
    return lambda: [model.predict(queries) for _ in range(_CALLS)]


def _voting(
    search: Callable[..., np.ndarray], k: int, X: Any, y: Any, queries: Any, _: Any
) -> Call:
    """A library that only searches is not charged for a vote: it answers with the nearest."""
    return lambda: y[search(X, queries, k)[:, 0]]


def _faiss(X: Any, queries: Any, k: int) -> np.ndarray:
    import faiss

    return faiss.knn(queries, X, k)[1]


def _tree(X: Any, queries: Any, k: int) -> np.ndarray:
    from scipy.spatial import KDTree

    return KDTree(X).query(queries, k, workers=-1)[1].reshape(len(queries), k)


def _knn(
    rows: int,
    columns: int,
    queries: int,
    form: str = "float64",
    k: int = 5,
    classes: int = 3,
    metric: str = "euclidean",
    refit: bool = True,
) -> Case:
    name = "KNeighborsClassifier" if classes else "KNeighborsRegressor"
    settings = {"n_neighbors": k, "metric": metric, "n_jobs": -1 if rows > 1000 else None}
    contenders: dict[str, Any] = {
        who: partial(_predicting, module, name, settings, refit)
        for who, module in {OURS: "keenfit", **_peers("neighbors")}.items()
    }
    if metric == "euclidean" and form in ("float32", "float64") and rows > 1000 and refit:
        who, search = ("scipy", _tree) if columns <= 8 else ("faiss", _faiss)
        contenders[who] = partial(_voting, search, k)
    work = "fit + predict" if refit else f"predict {_CALLS} times"
    return Case(
        f"{name}({k}, {metric}) {work}, {rows:,} x {columns:,} {form}, {queries:,} queries"
        + f", {classes:,} classes" * (classes > 3),
        partial(_split, rows, queries, columns, form, classes),
        contenders,
    )


def _centroid(method: str, rows: int, columns: int, form: str, classes: int = 10) -> Case:
    data = partial(table, rows, columns, form, classes)
    shape, peers = f"{rows:,} x {columns:,} {form}, {classes} classes", "sklearn.neighbors"
    return estimator_case("NearestCentroid", method, shape, data, {"scikit-learn": peers})


def _kmeans(method: str, rows: int, columns: int, form: str, k: int) -> Case:
    data, shape = partial(table, rows, columns, form), f"{rows:,} x {columns:,} {form}"
    settings = {"n_clusters": k, "n_init": 1, "max_iter": 20, "random_state": 0}
    return estimator_case("KMeans", method, shape, data, _peers("cluster"), **settings)


def _silhouette(rows: int, columns: int, form: str) -> Case:
    def contender(module: str, X: Any, labels: Any) -> Call:
        return partial(import_module(module).silhouette_score, X, labels)

    modules = {OURS: "keenfit.metrics", "scikit-learn": "sklearn.metrics"}
    return Case(
        f"silhouette_score, {rows:,} x {columns} {form}",
        partial(table, rows, columns, form, 10),
        {who: partial(contender, module) for who, module in modules.items()},
        lambda score, *_: score,
    )


_FORMS = ("float64", "float32", "uint8", "int64", "fortran", "pandas", "polars", "words")

CASES = [
    _knn(120, 4, 30),
    _knn(120, 4, 1, refit=False),
    _knn(1500, 64, 300),
    *(_knn(30_000, 40, 2000, form) for form in _FORMS),
    *(_knn(30_000, 40, 2000, k=k) for k in (1, 100)),
    *(_knn(30_000, 40, 2000, classes=classes) for classes in (0, 1000)),
    *(_knn(20_000, 40, 1000, metric=metric) for metric in ("cosine", "manhattan")),
    _knn(200_000, 3, 20_000),
    _knn(50_000, 8, 5000),
    _knn(200_000, 16, 1000, "float32"),
    _knn(2000, 5000, 500),
    _knn(200_000, 64, 1, "float32", refit=False),
    _knn(200_000, 64, 30, "float32", refit=False),
    _knn(200_000, 3, 1, refit=False),
    _knn(200_000, 3, 1000, refit=False),
    _knn(2000, 3, 1_000_000, k=1),
    _knn(200, 20, 500_000, "float32"),
    _knn(10_000, 2000, 1000, "sparse"),
    _knn(5000, 20_000, 300, "sparse", metric="cosine"),
    _knn(5000, 2000, 300, "sparse", metric="manhattan"),
    *(
        _centroid(method, *shape)
        for method in ("fit", "predict")
        for shape in (
            (150, 4, "float64", 3),
            (500_000, 10, "float64"),
            (50_000, 200, "float32"),
            (50_000, 200, "fortran"),
            (20_000, 50, "words", 500),
            (10_000, 2000, "sparse"),
        )
    ),
    *(
        _kmeans(method, *shape)
        for method in ("fit", "predict")
        for shape in (
            (150, 4, "float64", 3),
            (500_000, 3, "float64", 8),
            (100_000, 30, "float32", 20),
            (50_000, 100, "fortran", 10),
            (20_000, 30, "float64", 300),
            (2000, 5000, "float64", 10),
            (10_000, 2000, "sparse", 10),
        )
    ),
    _silhouette(5000, 10, "float64"),
    _silhouette(4000, 784, "float32"),
    _silhouette(4000, 784, "float64"),
]
