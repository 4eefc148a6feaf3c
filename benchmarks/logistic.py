"""Logistic regression on MNIST, and on synthetic tall, wide and text-like data.

Ours has its default tolerance. The peers have looser ones, and end 1e-9 to 1e-3 above the optimum.
"""

from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import OURS, Benchmark, Call, mnist


def _digits() -> tuple[Any, np.ndarray]:
    X, y = mnist()[:2]
    return X.reshape(len(X), -1) / 255, y


def _gaussian(rows: int, columns: int) -> tuple[Any, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    return X, (X[:, :50] @ rng.normal(size=50) / 3 > rng.logistic(size=rows)).astype(int)


def _documents(rows: int = 20_000, words: int = 100_000) -> tuple[Any, np.ndarray]:
    """Two topics, each with its own variation on Zipf's law, and a tenth of the labels random."""
    from scipy.sparse import csr_matrix
    from sklearn.feature_extraction.text import TfidfTransformer

    rng, length = np.random.default_rng(0), 130
    rates = np.exp(0.4 * rng.normal(size=(2, words))) / (np.arange(words) + 5) ** 1.05
    drawn = np.ravel([rng.choice(words, rows * length // 2, p=p / p.sum()) for p in rates])
    counts = csr_matrix((np.ones(len(drawn)), (np.arange(rows).repeat(length), drawn)))
    y = np.where(rng.random(rows) < 0.1, rng.integers(0, 2, rows), np.arange(rows) >= rows // 2)
    return TfidfTransformer().fit_transform(counts), y


def _ours(X: Any, y: np.ndarray) -> Call:
    from keenfit import LogisticRegression

    return lambda: LogisticRegression().fit(X, y)


def _theirs(solver: str, tol: float, X: Any, y: np.ndarray) -> Call:
    from sklearn.linear_model import LogisticRegression

    return lambda: LogisticRegression(solver=solver, tol=tol, max_iter=10_000).fit(X, y)


def _objective(model: Any, X: Any, y: np.ndarray) -> str:
    loss = -model.predict_log_proba(X)[np.arange(len(y)), y].sum()
    return f"objective {loss + (model.coef_**2).sum() / 2:.9g}"


def _benchmark(
    name: str, title: str, data: Any, floor: float, goal: float, peers: dict[str, float]
) -> Benchmark:
    contenders = {
        f"scikit-learn {solver}": partial(_theirs, solver, tol) for solver, tol in peers.items()
    }
    title = f"Logistic regression, C = 1, {title}"
    return Benchmark(9, name, title, floor, goal, data, {OURS: _ours, **contenders}, _objective)


BENCHMARKS = [
    _benchmark("logistic", "MNIST / 255", _digits, 5, 12, {"newton-cg": 1e-5}),
    _benchmark(
        "logistic-tall",
        "1,000,000 x 50",
        partial(_gaussian, 1_000_000, 50),
        2,
        4,
        {"lbfgs": 1e-4, "newton-cholesky": 1e-4},
    ),
    _benchmark(
        "logistic-wide",
        "500 x 20,000",
        partial(_gaussian, 500, 20_000),
        2,
        4,
        {"lbfgs": 1e-6, "newton-cg": 1e-5},
    ),
    _benchmark(
        "logistic-text",
        "sparse 20,000 x 100,000",
        _documents,
        2,
        4,
        {"lbfgs": 1e-4, "newton-cg": 1e-4, "liblinear": 1e-4},
    ),
]
