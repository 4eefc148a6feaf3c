"""Logistic regression, gradient descent and neural nets.

Logistic fits have each side's default tolerance, and ours is far the tighter: the quality is the
objective, and less is better. Epochs are the same in number and batch size on both sides.
"""

from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.breadth.case import Case, estimator_case
from benchmarks.breadth.inputs import table
from benchmarks.harness import OURS, Call

SKLEARN = {"scikit-learn": "sklearn.linear_model"}
INTELEX = {**SKLEARN, "intelex": "sklearnex.linear_model"}
NETS = {"scikit-learn": "sklearn.neural_network"}
FORMS = ("float64", "float32", "uint8", "int64", "fortran", "pandas", "polars")


def rows_of(rows: int, columns: int, form: str, classes: int) -> tuple[str, Any]:
    shape = f"{rows:,} x {columns:,} {form}" + f", {classes} classes" * (classes > 0)
    return shape, partial(table, rows, columns, form, classes)


def objective(model: Any, X: Any, y: Any) -> float:
    chances = model.predict_proba(X)[np.arange(len(y)), np.searchsorted(model.classes_, y)]
    w, share = model.coef_, model.l1_ratio
    penalty = share * np.abs(w).sum() + (1 - share) * (w * w).sum() / 2
    return float(penalty * model.alpha - np.log(chances, dtype=np.float64).sum())


def logistic(
    rows: int,
    columns: int,
    form: str = "float64",
    classes: int = 2,
    method: str = "fit",
    **settings: Any,
) -> Case:
    peers = SKLEARN if settings or form == "sparse" else INTELEX
    shape, data = rows_of(rows, columns, form, classes)
    case = estimator_case("LogisticRegression", method, shape, data, peers, **settings)
    return replace(case, quality=objective) if method == "fit" else case


def tuned(rows: int, columns: int, classes: int = 2, **settings: Any) -> Case:
    shape, data = rows_of(rows, columns, "float64", classes)
    return estimator_case("LogisticRegressionCV", "fit", shape, data, SKLEARN, **settings)


def descent(
    rows: int, columns: int, form: str = "float64", classes: int = 0, epochs: int | None = 2
) -> Case:
    """Single rows for so many `epochs`, or with None each side's defaults."""
    kind = "Classifier" if classes else "Regressor"
    settings = {"max_iter": epochs, "tol": None, "alpha": 1e-4} if epochs else {}

    def ours(X: Any, y: Any) -> Call:
        model = getattr(import_module("keenfit"), f"GradientDescent{kind}")
        return partial(model(batch_size=1 if epochs else "auto", **settings).fit, X, y)

    def theirs(X: Any, y: Any) -> Call:
        model = getattr(import_module("sklearn.linear_model"), f"SGD{kind}")
        loss = "log_loss" if classes else "squared_error"
        return partial(model(loss, random_state=0, **settings).fit, X, y)

    shape, data = rows_of(rows, columns, form, classes)
    written = f"batch_size=1, max_iter={epochs}" if epochs else ""
    name, contenders = f"GradientDescent{kind}({written}).fit, {shape}", {OURS: ours}
    return Case(name, data, contenders | {"scikit-learn": theirs}, lambda m, X, y: m.score(X, y))


def net(
    rows: int, columns: int, form: str = "float64", classes: int = 0, method: str = "fit"
) -> Case:
    name = "MLPClassifier" if classes else "MLPRegressor"
    settings = {"hidden_layer_sizes": (100,), "batch_size": 200, "max_iter": 2 - (method != "fit")}
    return estimator_case(name, method, *rows_of(rows, columns, form, classes), NETS, **settings)


def one_batch(name: str, theirs: str, module: str, rows: int) -> Case:
    def contender(module: str, kind: str, X: Any, y: Any) -> Call:
        model = getattr(import_module(module), kind)().partial_fit(X, y)
        return partial(model.partial_fit, X[:rows], y[:rows])

    contenders = {
        OURS: partial(contender, "keenfit", name),
        "scikit-learn": partial(contender, f"sklearn.{module}", theirs),
    }
    return Case(f"{name}().partial_fit, {rows:,} x 20", partial(table, 10_000, 20), contenders)


CASES = [
    *(logistic(100_000, 40, form) for form in (*FORMS, "words")),
    logistic(150, 4, classes=3),
    logistic(1000, 30),
    logistic(10_000, 20),
    logistic(100, 250),
    logistic(300, 5000),
    logistic(1_000_000, 3),
    logistic(100_000, 200),
    logistic(5000, 2000),
    logistic(30_000, 50, classes=10),
    logistic(5000, 50, classes=100),
    logistic(100_000, 500, "sparse"),
    logistic(20_000, 5000, "sparse", classes=5),
    logistic(10_000, 200, l1_ratio=1, alpha=20),
    logistic(100_000, 40, alpha=0),
    *(logistic(200_000, 40, form, method="predict") for form in ("float32", "pandas", "words")),
    *(logistic(100_000, 40, classes=classes, method="predict_proba") for classes in (2, 10)),
    logistic(100_000, 40, classes=10, method="predict"),
    logistic(100_000, 500, "sparse", method="predict_proba"),
    tuned(150, 4, classes=3),
    tuned(10_000, 20),
    tuned(1500, 30, classes=5),
    tuned(1000, 150, scoring="neg_log_loss"),
    *(descent(200_000, 40, form) for form in FORMS),
    descent(1_000_000, 3),
    descent(3000, 3000),
    descent(100_000, 500, "sparse"),
    descent(20_000, 10_000, "sparse", classes=2),
    descent(200_000, 40, "words", classes=2),
    descent(30_000, 40, classes=10),
    descent(150, 4, epochs=None),
    descent(150, 4, classes=3, epochs=None),
    descent(100_000, 40, epochs=None),
    descent(50_000, 40, classes=2, epochs=None),
    descent(20_000, 4000, "sparse", epochs=None),
    *(net(30_000, 40, form) for form in ("float64", "float32", "uint8", "pandas")),
    net(100_000, 3),
    net(3000, 2000, "float32", classes=2),
    net(10_000, 4000, "sparse", classes=2),
    net(30_000, 40, "words", classes=100),
    *(net(100_000, 40, form, method="predict") for form in ("float64", "float32", "pandas")),
    net(50_000, 40, "float32", classes=10, method="predict_proba"),
    *(one_batch("GradientDescentRegressor", "SGDRegressor", "linear_model", n) for n in (1, 5000)),
    *(one_batch("MLPRegressor", "MLPRegressor", "neural_network", n) for n in (1, 5000)),
]
