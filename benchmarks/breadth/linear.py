"""Least squares, polynomials, ridge and the lasso."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.breadth.case import Case, estimator_case
from benchmarks.breadth.inputs import table
from benchmarks.harness import OURS, Call

SKLEARN = {"scikit-learn": "sklearn.linear_model"}
INTELEX = {**SKLEARN, "intelex": "sklearnex.linear_model"}
FORMS = ("float32", "uint8", "int64", "fortran", "pandas", "polars")


def several_targets(rows: int, columns: int, outputs: int) -> tuple[Any, Any]:
    X, y = table(rows, columns)
    return X, y[:, None] + X[:, :outputs] + np.roll(y, 1)[:, None]


def few_useful() -> tuple[Any, Any]:
    """Coordinate descent is at its best on independent columns."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10_000, 1000))
    return X, X[:, :20] @ rng.normal(size=20) + rng.normal(size=len(X))


def case(
    name: str,
    rows: int,
    columns: int,
    form: str = "float64",
    method: str = "fit",
    peers: dict[str, str] = SKLEARN,
    outputs: int = 1,
    **settings: Any,
) -> Case:
    shape, data = f"{rows:,} x {columns:,} {form}", partial(table, rows, columns, form)
    if outputs > 1:
        shape, data = (
            f"{shape}, {outputs} targets",
            partial(several_targets, rows, columns, outputs),
        )
    return estimator_case(name, method, shape, data, peers, **settings)


def polynomial(rows: int, columns: int, degree: int, method: str) -> Case:
    def call(model: Any, X: Any, y: Any) -> Call:
        return partial(model.fit, X, y) if method == "fit" else partial(model.fit(X, y).predict, X)

    def ours(X: Any, y: Any) -> Call:
        from keenfit import PolynomialRegression

        return call(PolynomialRegression(degree), X, y)

    def theirs(X: Any, y: Any) -> Call:
        from sklearn.linear_model import LinearRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import PolynomialFeatures

        return call(make_pipeline(PolynomialFeatures(degree), LinearRegression()), X, y)

    name = f"PolynomialRegression({degree}).{method}, {rows:,} x {columns:,}"
    return Case(name, partial(table, rows, columns), {OURS: ours, "scikit-learn": theirs})


def path(rows: int, columns: int, form: str = "float64", **settings: Any) -> Case:
    def contender(module: str, X: Any, y: Any) -> Call:
        return partial(import_module(module).lasso_path, X, y, eps=0.03, **settings)

    def objective(answer: Any, X: Any, y: Any) -> float:
        alphas, coefs, _ = answer
        squares = np.square(y[:, None] - X @ coefs).mean(axis=0)
        return float((squares / 2 + alphas * np.abs(coefs).sum(axis=0)).mean())

    modules = {OURS: "keenfit", **SKLEARN}
    contenders = {who: partial(contender, module) for who, module in modules.items()}
    written = "".join(f", {key}={value!r}" for key, value in settings.items())
    name = f"lasso_path(eps=0.03{written}), {rows:,} x {columns:,} {form}"
    return Case(name, partial(table, rows, columns, form), contenders, objective)


def one_row(name: str, columns: int) -> Case:
    def contender(module: str, kind: str, X: Any, y: Any) -> Call:
        model = getattr(import_module(module), kind)().partial_fit(X, y)
        return partial(model.partial_fit, X[:1], y[:1])

    contenders = {
        OURS: partial(contender, "keenfit", name),
        "scikit-learn's SGD": partial(contender, "sklearn.linear_model", "SGDRegressor"),
    }
    return Case(f"{name}().partial_fit, 1 x {columns}", partial(table, 200, columns), contenders)


CASES = [
    *(
        case(name, rows, columns, **settings)
        for name, settings in [
            ("LinearRegression", {}),
            ("Ridge", {}),
            ("RidgeCV", {}),
            ("Lasso", {"alpha": 0.01}),
        ]
        for rows, columns in [(150, 4), (1000, 30), (100, 250), (300, 3000), (1_000_000, 3)]
    ),
    *(case("LinearRegression", 200_000, 40, form, peers=INTELEX) for form in FORMS),
    *(case("Ridge", 200_000, 40, form, peers=INTELEX) for form in FORMS),
    *(case("Lasso", 200_000, 40, form, alpha=0.01) for form in ("float64", "float32", "pandas")),
    *(case("Ridge", 200_000, 40, form, "predict") for form in ("float64", *FORMS)),
    case("LinearRegression", 20_000, 300, peers=INTELEX),
    case("LinearRegression", 3000, 1000, peers=INTELEX),
    case("LinearRegression", 100_000, 40, peers=INTELEX, outputs=10),
    case("LinearRegression", 20_000, 100, positive=True),
    case("Ridge", 20_000, 300, peers=INTELEX),
    case("Ridge", 10_000, 1000, peers=INTELEX),
    case("Ridge", 100_000, 40, peers=INTELEX, outputs=10),
    case("Ridge", 100_000, 40, method="predict", outputs=10),
    case("RidgeCV", 20_000, 300),
    case("RidgeCV", 20_000, 100, cv=5),
    estimator_case("Lasso", "fit", "10,000 x 1,000 independent", few_useful, SKLEARN, alpha=0.1),
    case("Lasso", 10_000, 1000, alpha=0.1),
    case("Lasso", 20_000, 40, outputs=10, alpha=0.01),
    case("ElasticNet", 5000, 300, alpha=0.01),
    case("LassoCV", 150, 4),
    case("LassoCV", 20_000, 100),
    case("LassoCV", 100, 250, eps=0.01),
    case("ElasticNetCV", 3000, 150),
    *(
        case(name, rows, columns, "sparse", **settings)
        for name, settings in [("LinearRegression", {}), ("Ridge", {}), ("Lasso", {"alpha": 3e-4})]
        for rows, columns in [(100_000, 500), (50_000, 4000), (3000, 30_000)]
    ),
    # At its default tolerance, scikit-learn stops after about four digits on sparse data.
    *(
        case(name, rows, columns, "sparse", tol=1e-12)
        for name in ("LinearRegression", "Ridge")
        for rows, columns in [(50_000, 4000), (3000, 30_000)]
    ),
    case("Lasso", 50_000, 4000, "sparse", alpha=3e-4, tol=1e-10),
    case("Ridge", 100_000, 500, "sparse", "predict"),
    *(
        polynomial(*size, method)
        for size in [(150, 1, 3), (50_000, 6, 3)]
        for method in ("fit", "predict")
    ),
    path(150, 4),
    path(10_000, 200),
    path(200, 3000),
    path(5000, 2000, "sparse"),
    path(5000, 2000, "sparse", tol=1e-10),
    one_row("LinearRegression", 10),
    one_row("Ridge", 10),
]
