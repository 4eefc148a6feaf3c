"""Synthetic rows on the workers, and each library's fit, which gives coefficients or centres."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from unittest.mock import patch

import dask.array as da
import numpy as np
from scipy.optimize import fmin_l_bfgs_b
lazy from dask_ml import cluster, linear_model

import keenfit
from benchmarks.harness import OURS

COLUMNS, CLUSTERS, STEPS = 20, 10, 25


class Job(NamedTuple):
    """`loss` is the mean of a Dask array, and less is better."""

    data: Callable[[int, int], tuple[Any, Any]]
    contenders: dict[str, Callable[[Any, Any], Any]]
    loss_name: str
    loss: Callable[[Any, Any, Any], Any]


def _table(classify: bool, rows: int, parts: int) -> tuple[Any, Any]:
    rng, chunk = da.random.default_rng(0), -(-rows // parts)
    X = rng.normal(size=(rows, COLUMNS), chunks=(chunk, -1))
    X = X + 0.5 * rng.normal(size=(rows, 1), chunks=(chunk, -1))
    y = X @ np.random.default_rng(0).normal(size=COLUMNS) / 3 + 0.5
    y = y + rng.logistic(size=rows, chunks=chunk)
    return X, (y > 0).astype(float) if classify else y


def _blobs(rows: int, parts: int) -> tuple[Any, Any]:
    rng, chunk = da.random.default_rng(0), -(-rows // parts)
    centres = np.random.default_rng(0).normal(size=(CLUSTERS, COLUMNS))
    y = rng.integers(CLUSTERS, size=rows, chunks=chunk)
    X = y.map_blocks(centres.take, 0, new_axis=1, chunks=(y.chunks[0], COLUMNS), dtype=float)
    return X + rng.normal(size=X.shape, chunks=X.chunks), y


def _line(model: Any, X: Any, y: Any) -> np.ndarray:
    model.fit(X, y)
    return np.append(model.coef_, model.intercept_)


def _peer_line(name: str, solver: str, X: Any, y: Any) -> np.ndarray:
    with patch("dask_glm.algorithms.fmin_l_bfgs_b", _lbfgs):
        return _line(getattr(linear_model, name)(solver=solver), X, y)


def _lbfgs(*arguments: Any, iprint: int, **options: Any) -> Any:
    """dask-glm passes `iprint`, which SciPy refuses."""
    return fmin_l_bfgs_b(*arguments, **options)


def _by_qr(X: Any, y: Any) -> np.ndarray:
    with_ones = da.hstack([X, da.ones((len(X), 1), chunks=(X.chunks[0], 1))]).rechunk({1: -1})
    return da.linalg.lstsq(with_ones, y)[0].compute()


def _linear(name: str) -> dict[str, Callable[[Any, Any], Any]]:
    solvers = ("lbfgs", "newton", "admm")
    peers = {f"dask-ml {solver}": partial(_peer_line, name, solver) for solver in solvers}
    return {OURS: partial(_line, getattr(keenfit, name)()), **peers}


def _centres(ours: bool, from_rows: bool, X: Any, y: Any) -> np.ndarray:
    kind = keenfit.KMeans if ours else cluster.KMeans
    start = {"init": X[:CLUSTERS].compute(), "max_iter": STEPS, "tol": 0} if from_rows else {}
    return kind(CLUSTERS, random_state=0, **start).fit(X).cluster_centers_


def _scores(line: np.ndarray, X: Any) -> Any:
    return X @ line[:-1] + line[-1]


def _log_loss(line: np.ndarray, X: Any, y: Any) -> Any:
    return da.logaddexp(0, (1 - 2 * y) * _scores(line, X))


def _squares(centres: np.ndarray, X: Any, y: Any) -> Any:
    return ((centres**2).sum(axis=1) - 2 * X @ centres.T).min(axis=1) + (X**2).sum(axis=1)


def _kmeans(from_rows: bool) -> Job:
    both = {who: partial(_centres, who == OURS, from_rows) for who in (OURS, "dask-ml")}
    return Job(_blobs, both, "inertia a row", _squares)


JOBS = {
    "linear": Job(
        partial(_table, False),
        _linear("LinearRegression") | {"dask lstsq": _by_qr},
        "squared error",
        lambda line, X, y: (_scores(line, X) - y) ** 2,
    ),
    "logistic": Job(partial(_table, True), _linear("LogisticRegression"), "log loss", _log_loss),
    "kmeans-steps": _kmeans(from_rows=True),
    "kmeans-defaults": _kmeans(from_rows=False),
}
