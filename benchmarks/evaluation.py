"""Metrics and cross-validation, on synthetic data."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.harness import OURS, Benchmark, Call

_ROWS = 10_000_000


def _scores(rows: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    return y, y + rng.normal(size=rows)


def _labels(rows: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    y = rng.integers(10, size=rows)
    return y, np.where(rng.random(rows) < 0.8, y, rng.integers(10, size=rows))


def _plane(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    return X, X @ rng.normal(size=columns) + rng.normal(size=rows)


def _metric(name: str, **options: Any) -> dict[str, Any]:
    def contender(package: str, y: np.ndarray, answer: np.ndarray) -> Call:
        return partial(getattr(import_module(f"{package}.metrics"), name), y, answer, **options)

    return {OURS: partial(contender, "keenfit"), "scikit-learn": partial(contender, "sklearn")}


def _cross_validation(home: str, models: str, X: np.ndarray, y: np.ndarray, **options: Any) -> Call:
    """Each with its defaults, so only ours also scores the training rows."""
    model = import_module(models).LinearRegression()
    return partial(import_module(home).cross_validate, model, X, y, cv=10, **options)


_THEIR_FOLDS = partial(_cross_validation, "sklearn.model_selection", "sklearn.linear_model")
_FOLDS = {OURS: partial(_cross_validation, "keenfit", "keenfit"), "scikit-learn": _THEIR_FOLDS}


def _area(area: float, *data: np.ndarray) -> str:
    return f"area {area:.12f}"


def _macro_f1(report: dict[str, Any], *data: np.ndarray) -> str:
    return f"macro F1 {report['macro avg']['f1-score']:.12f}"


def _mean_r2(result: dict[str, Any], *data: np.ndarray) -> str:
    return f"mean R² {result['test_score'].mean():.12f}"


_AUC, _REPORT = _metric("roc_auc_score"), _metric("classification_report", output_dict=True)

BENCHMARKS = [
    Benchmark(
        15,
        "roc-auc",
        "ROC-AUC, 10,000,000 rows",
        floor=15,
        goal=40,
        data=partial(_scores, _ROWS),
        contenders=_AUC,
        quality=_area,
    ),
    Benchmark(
        15,
        "report",
        "Classification report, 10,000,000 rows",
        floor=15,
        goal=40,
        data=partial(_labels, _ROWS),
        contenders=_REPORT,
        quality=_macro_f1,
    ),
    Benchmark(
        16,
        "cross-validate",
        "Cross-validation of least squares, 10 folds, 100,000 x 200",
        floor=20,
        goal=60,
        data=partial(_plane, 100_000, 200),
        contenders={**_FOLDS, "scikit-learn, all cores": partial(_THEIR_FOLDS, n_jobs=-1)},
        quality=_mean_r2,
    ),
    *(
        Benchmark(
            17,
            name,
            f"{name} on 150 rows",
            floor=1,
            goal=3,
            data=data,
            contenders=contenders,
            quality=quality,
        )
        for name, data, contenders, quality in (
            ("roc_auc_score", partial(_scores, 150), _AUC, _area),
            ("classification_report", partial(_labels, 150), _REPORT, _macro_f1),
            ("cross_validate", partial(_plane, 150, 4), _FOLDS, _mean_r2),
        )
    ),
]
