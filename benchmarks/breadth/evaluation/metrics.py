"""Every metric, on each form of input."""

from collections.abc import Iterator
from functools import lru_cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.breadth.case import Case
from benchmarks.breadth.evaluation.calls import PEER, function
from benchmarks.breadth.inputs import table
from benchmarks.harness import OURS, Call


def _labels(rows: int, classes: int, form: str) -> tuple[Any, Any]:
    rng = np.random.default_rng(rows)
    true = rng.integers(classes, size=rows)
    pair = true, np.where(rng.random(rows) < 0.8, true, rng.integers(classes, size=rows))
    if form == "int64":
        return pair
    words = np.array([f"class {number}" for number in range(classes)], object)
    series = np.asarray if form == "words" else import_module(form).Series
    return series(words[pair[0]]), series(words[pair[1]])


def _chances(rows: int, classes: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(rows)
    true, odds = rng.integers(classes, size=rows), rng.random((rows, classes))
    odds[np.arange(rows), true] += 0.3
    chances = odds / odds.sum(axis=1, keepdims=True)
    return true, chances[:, 1].copy() if classes == 2 else chances


@lru_cache(maxsize=1)
def _numbers(shape: Any, dtype: str) -> tuple[Any, Any]:
    true, noise = (np.random.default_rng(seed).standard_normal(shape, dtype) for seed in (0, 1))
    return true, true + noise / 2


def _groups(rows: int, columns: int) -> tuple[Any, Any]:
    return table(rows, columns, classes=5)


def _curve(rows: int) -> tuple[Any, Any]:
    return np.linspace(0, 1, rows), np.linspace(0, 1, rows) ** 0.5


def _total(answer: Any, *_: Any) -> float:
    """Of a score, of a matrix, or of a curve's first array."""
    return float(np.sum(answer if isinstance(answer, float | np.ndarray) else answer[0]))


def _metric(name: str, shape: str, data: Any, **settings: Any) -> Case:
    theirs = "sklearn.calibration" if name == "calibration_curve" else "sklearn.metrics"
    modules = {OURS: "keenfit.metrics", PEER: theirs}
    contenders = {who: partial(function, home, name, settings) for who, home in modules.items()}
    is_text = name == "classification_report"
    return Case(f"{name}, {shape}", data, contenders, None if is_text else _total)


def _of_labels() -> Iterator[Case]:
    def shape(rows: int, classes: int, form: str) -> tuple[str, Any]:
        return f"{rows:,} {form} of {classes} classes", partial(_labels, rows, classes, form)

    for each in (
        shape(100, 3, "int64"),
        shape(2_000_000, 10, "int64"),
        shape(1_000_000, 1000, "int64"),
        *(shape(50_000, 10, form) for form in ("words", "pandas", "polars")),
    ):
        yield _metric("accuracy_score", *each)
        yield _metric("f1_score", *each, average="macro")
    for each in (shape(100, 3, "int64"), shape(500_000, 100, "int64")):
        for name in ("precision_score", "recall_score", "precision_recall_fscore_support"):
            yield _metric(name, *each, average="weighted")
        for name in ("balanced_accuracy_score", "confusion_matrix", "adjusted_rand_score"):
            yield _metric(name, *each)
        yield _metric("classification_report", *each)


def _of_chances() -> Iterator[Case]:
    for rows, classes in ((100, 2), (500_000, 2), (20_000, 50)):
        shape = f"{rows:,} chances of {classes} classes", partial(_chances, rows, classes)
        yield _metric("roc_auc_score", *shape, multi_class="ovr")
        for name in ("log_loss", "brier_score_loss", "average_precision_score"):
            yield _metric(name, *shape)
        if classes == 2:
            yield _metric("roc_curve", *shape)
            yield _metric("precision_recall_curve", *shape)
    for rows, strategy in ((100, "uniform"), (2_000_000, "uniform"), (2_000_000, "quantile")):
        shape = f"{rows:,} chances in {strategy} bins", partial(_chances, rows, 2)
        yield _metric("calibration_curve", *shape, n_bins="cube_root", strategy=strategy)


def _of_numbers() -> Iterator[Case]:
    for rows, dtype in ((100, "float64"), (10_000_000, "float64"), (10_000_000, "float32")):
        shape = f"{rows:,} {dtype}", partial(_numbers, rows, dtype)
        for name in ("r2_score", "mean_absolute_error", "root_mean_squared_error"):
            yield _metric(name, *shape)
    for rows, outputs in ((100, 3), (1_000_000, 5)):
        shape = f"{rows:,} x {outputs} float64", partial(_numbers, (rows, outputs), "float64")
        yield _metric("r2_score", *shape)
        yield _metric("mean_squared_error", *shape)
    for rows in (100, 10_000_000):
        yield _metric("auc", f"{rows:,} points", partial(_curve, rows))
    for rows, columns in ((100, 4), (5000, 10), (3000, 300)):
        yield _metric("silhouette_score", f"{rows:,} x {columns}", partial(_groups, rows, columns))


def _interval(rows: int) -> Case:
    """The peer is a bootstrap of only 200 rounds."""

    def peer(true: Any, predicted: Any) -> Call:
        score = import_module("sklearn.metrics").accuracy_score
        settings = {"paired": True, "n_resamples": 200, "method": "percentile", "rng": 0}
        return function("scipy.stats", "bootstrap", settings, (true, predicted), score)

    ours = partial(function, "keenfit.metrics", "confidence_interval", {}, "accuracy")
    data = partial(_labels, rows, 3, "int64")
    return Case(f"confidence_interval, {rows:,} labels", data, {OURS: ours, "SciPy": peer})


CASES = [*_of_labels(), *_of_chances(), *_of_numbers(), _interval(1000)]
