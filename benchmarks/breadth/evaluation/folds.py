"""Splits, cross-validation, the curves, and bias and variance."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.breadth.case import Case
from benchmarks.breadth.evaluation.calls import PEER, function
from benchmarks.breadth.inputs import table
from benchmarks.harness import OURS, Call


def _split(rows: int, form: str) -> Case:
    def peer(X: Any, y: Any) -> Call:
        settings = {"test_size": 0.2, "stratify": y, "random_state": 0}
        return function("sklearn.model_selection", "train_test_split", settings, X, y)

    ours = partial(function, "keenfit", "split", {"sizes": (0.8, 0.2)})
    data = partial(table, rows, 20, form, classes=5)
    return Case(f"split, {rows:,} x 20 {form}", data, {OURS: ours, PEER: peer})


def _folds(name: str, model: str, rows: int, form: str, classes: int, **settings: Any) -> Case:
    def contender(functions: str, models: str, X: Any, y: Any) -> Call:
        estimator = getattr(import_module(models), model)()
        return function(functions, name, {"cv": 5, **settings}, estimator, X, y)

    contenders = {
        OURS: partial(contender, "keenfit", "keenfit"),
        PEER: partial(contender, "sklearn.model_selection", "sklearn.linear_model"),
    }
    data = partial(table, rows, 30, form, classes)
    return Case(f"{name}({model}), {rows:,} x 30 {form}", data, contenders)


def _bias_variance(rows: int, columns: int, rounds: int) -> Case:
    def data() -> tuple[Any, ...]:
        X, y = table(2 * rows, columns)
        return X[:rows], y[:rows], X[rows:], y[rows:]

    def ours(*sets: Any) -> Call:
        model = import_module("keenfit").Ridge()
        return function("keenfit", "bias_variance", {"n_rounds": rounds}, model, *sets)

    def peer(*sets: Any) -> Call:
        model = import_module("sklearn.linear_model").Ridge()
        settings = {"loss": "mse", "num_rounds": rounds, "random_seed": 0}
        return function("mlxtend.evaluate", "bias_variance_decomp", settings, model, *sets)

    name = f"bias_variance(Ridge), {rounds} rounds of {rows:,} x {columns}"
    return Case(name, data, {OURS: ours, "mlxtend": peer}, lambda terms, *_: terms[0])


CASES = [
    _split(100, "float64"),
    *(_split(500_000, form) for form in ("float64", "pandas", "polars")),
    _split(100_000, "words"),
    _folds("cross_validate", "Ridge", 100, "float64", 0),
    _folds("cross_validate", "Ridge", 200_000, "pandas", 0),
    _folds("cross_validate", "LogisticRegression", 20_000, "words", 4),
    _folds("learning_curve", "Ridge", 50_000, "float64", 0),
    _folds(
        "validation_curve",
        "Ridge",
        50_000,
        "float32",
        0,
        param_name="alpha",
        param_range=np.logspace(-2, 4, 7),
    ),
    _folds("learning_curve", "Ridge", 100, "float64", 0),
    _bias_variance(100, 4, 50),
    _bias_variance(20_000, 30, 20),
]
