"""Ridge and the lasso, on synthetic data."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.harness import OURS, Benchmark, Call

_RIDGE_ALPHAS = np.logspace(-3, 3, 50)
_GAP = 1e-6  # what peers are asked for on the path, as a share of the mean square of y


def _data(rows: int, columns: int, useful: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    return X, X[:, :useful] @ rng.normal(size=useful) + rng.normal(size=rows)


def _ridge(module: str, X: np.ndarray, y: np.ndarray) -> Call:
    model = import_module(module).RidgeCV(_RIDGE_ALPHAS)
    return lambda: model.fit(X, y)


def _ridge_quality(model: Any, X: np.ndarray, y: np.ndarray) -> str:
    errors = model.predict(X) - y
    objective = errors @ errors + model.alpha_ * model.coef_ @ model.coef_
    return f"alpha {model.alpha_:.6g}, error {-model.best_score_:.12g}, objective {objective:.12g}"


def _lasso(module: str, X: np.ndarray, y: np.ndarray, **options: Any) -> Call:
    model = import_module(module).LassoCV(cv=10, **options)
    return lambda: model.fit(X, y)


def _lasso_quality(model: Any, X: np.ndarray, y: np.ndarray) -> str:
    objective = np.mean((model.predict(X) - y) ** 2) / 2 + model.alpha_ * np.abs(model.coef_).sum()
    error = model.mse_path_.mean(axis=1).min()
    chosen = f"alpha {model.alpha_:.6g}, error {error:.10g}"
    return f"{chosen}, objective {objective:.12g}, duality gap {model.dual_gap_:.1e}"


def _path_data() -> tuple[np.ndarray, ...]:
    X, y = _data(500, 20_000, 50)
    alphas = np.abs(X.T @ y).max() / len(y) * np.geomspace(1, 0.01, 100)
    return np.asfortranarray(X), y, alphas  # the order that the peers prefer


def _our_path(X: np.ndarray, y: np.ndarray, alphas: np.ndarray) -> Call:
    from keenfit import lasso_path

    return lambda: lasso_path(X, y, alphas=alphas)[1]


def _scikit_learn_path(X: np.ndarray, y: np.ndarray, alphas: np.ndarray) -> Call:
    from sklearn.linear_model import lasso_path

    return lambda: lasso_path(X, y, alphas=alphas, tol=_GAP, max_iter=100_000)[1]


def _celer_path(X: np.ndarray, y: np.ndarray, alphas: np.ndarray) -> Call:
    from celer import celer_path

    return lambda: celer_path(X, y, "lasso", alphas=alphas, tol=_GAP, prune=True)[1]


def _adelie_path(threads: int, X: np.ndarray, y: np.ndarray, alphas: np.ndarray) -> Call:
    """At its own tolerance, which leaves a wider gap than the others'."""
    import adelie

    options = {"intercept": False, "early_exit": False, "progress_bar": False, "n_threads": threads}
    return lambda: adelie.grpnet(X, adelie.glm.gaussian(y), lmda_path=alphas, **options).betas.T


def _path_quality(coefs: Any, X: np.ndarray, y: np.ndarray, alphas: np.ndarray) -> str:
    coefs = coefs if isinstance(coefs, np.ndarray) else coefs.toarray()
    residuals, n = y[:, None] - X @ coefs, len(y)
    primal = (residuals**2).mean(axis=0) / 2 + alphas * np.abs(coefs).sum(axis=0)
    feasible = residuals * np.minimum(1, n * alphas / np.abs(X.T @ residuals).max(axis=0))
    dual = (y @ feasible - (feasible**2).sum(axis=0) / 2) / n
    gap = (primal - dual).max() / np.mean(y**2)
    return f"last objective {primal[-1]:.12g}, widest duality gap {gap:.1e} of mean(y^2)"


BENCHMARKS = [
    Benchmark(
        6,
        "ridge-cv",
        "RidgeCV, leave-one-out, 100,000 x 200, 50 alphas",
        floor=15,
        goal=40,
        data=partial(_data, 100_000, 200, 200),
        contenders={
            OURS: partial(_ridge, "keenfit"),
            "scikit-learn": partial(_ridge, "sklearn.linear_model"),
        },
        quality=_ridge_quality,
    ),
    Benchmark(
        7,
        "lasso-cv",
        "LassoCV, 10 folds, 100,000 x 200",
        floor=10,
        goal=25,
        data=partial(_data, 100_000, 200, 20),
        contenders={
            OURS: partial(_lasso, "keenfit"),
            "scikit-learn": partial(_lasso, "sklearn.linear_model"),
            "scikit-learn, n_jobs=-1": partial(_lasso, "sklearn.linear_model", n_jobs=-1),
        },
        quality=_lasso_quality,
    ),
    Benchmark(
        8,
        "lasso-path",
        "Lasso path, 500 x 20,000, 100 alphas",
        floor=2,
        goal=4,
        data=_path_data,
        contenders={
            OURS: _our_path,
            "adelie": partial(_adelie_path, 1),
            "adelie, 2 threads": partial(_adelie_path, 2),
            "celer": _celer_path,
            "scikit-learn": _scikit_learn_path,
        },
        quality=_path_quality,
    ),
]
