"""Metrics, splits, curves, the table encoder and the table reader."""

from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.breadth.case import Case
from benchmarks.breadth.inputs import table
from benchmarks.harness import OURS, Call

PEER = "scikit-learn"
_folders: list[TemporaryDirectory[str]] = []


def _function(module: str, name: str, settings: dict[str, Any], *data: Any) -> Call:
    return partial(getattr(import_module(module), name), *data, **settings)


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


def _numbers(rows: int, dtype: str) -> tuple[Any, Any]:
    true, noise = np.random.default_rng(rows).normal(size=(2, rows)).astype(dtype)
    return true, true + noise / 2


def _metric(name: str, shape: str, data: Any, **settings: Any) -> Case:
    modules = {OURS: "keenfit.metrics", PEER: "sklearn.metrics"}
    contenders = {who: partial(_function, home, name, settings) for who, home in modules.items()}
    return Case(f"{name}, {shape}", data, contenders, lambda score, *_: float(np.sum(score)))


def _metrics() -> list[Case]:
    cases = []
    for rows, classes, form in (
        (100, 3, "int64"),
        (2_000_000, 10, "int64"),
        (1_000_000, 1000, "int64"),
        (100_000, 10, "words"),
        (100_000, 10, "pandas"),
        (100_000, 10, "polars"),
    ):
        shape = f"{rows:,} {form} of {classes} classes", partial(_labels, rows, classes, form)
        cases += [_metric("accuracy_score", *shape), _metric("f1_score", *shape, average="macro")]
    for rows, classes in ((100, 2), (1_000_000, 2), (30_000, 50)):
        shape = f"{rows:,} chances of {classes} classes", partial(_chances, rows, classes)
        cases += [_metric("log_loss", *shape), _metric("roc_auc_score", *shape, multi_class="ovr")]
    for rows, dtype in ((100, "float64"), (10_000_000, "float64"), (10_000_000, "float32")):
        shape = f"{rows:,} {dtype}", partial(_numbers, rows, dtype)
        cases += [_metric("r2_score", *shape), _metric("mean_absolute_error", *shape)]
    return cases


def _split(rows: int, form: str) -> Case:
    def peer(X: Any, y: Any) -> Call:
        settings = {"test_size": 0.2, "stratify": y, "random_state": 0}
        return _function("sklearn.model_selection", "train_test_split", settings, X, y)

    ours = partial(_function, "keenfit", "split", {"sizes": (0.8, 0.2)})
    data = partial(table, rows, 20, form, classes=5)
    return Case(f"split, {rows:,} x 20 {form}", data, {OURS: ours, PEER: peer})


def _folds(name: str, model: str, rows: int, form: str, classes: int, **settings: Any) -> Case:
    def contender(functions: str, models: str, X: Any, y: Any) -> Call:
        estimator = getattr(import_module(models), model)()
        return _function(functions, name, {"cv": 5, **settings}, estimator, X, y)

    contenders = {
        OURS: partial(contender, "keenfit", "keenfit"),
        PEER: partial(contender, "sklearn.model_selection", "sklearn.linear_model"),
    }
    data = partial(table, rows, 30, form, classes)
    return Case(f"{name}({model}), {rows:,} x 30 {form}", data, contenders)


def _frame(rows: int, numbers: int, categories: int, library: str) -> tuple[Any]:
    rng = np.random.default_rng(rows)
    words = np.array([f"level {number}" for number in range(8)], object)
    columns = {f"x{j}": rng.normal(size=rows).round(4) for j in range(numbers)}
    for values in list(columns.values())[::5]:
        values[rng.random(rows) < 0.05] = np.nan
    columns |= {f"c{j}": words[rng.integers(8, size=rows)].tolist() for j in range(categories)}
    return (import_module(library).DataFrame(columns),)


def _our_encoder(frame: Any) -> Call:
    return partial(import_module("keenfit").TableEncoder().fit_transform, frame)


def _peer_encoder(frame: Any) -> Call:
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    steps = {
        "x": make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler()),
        "c": OneHotEncoder(sparse_output=False, handle_unknown="ignore"),
    }
    pairs = [(step, [c for c in frame.columns if c[0] == kind]) for kind, step in steps.items()]
    return partial(make_column_transformer(*pairs).fit_transform, frame)


def _encoding(*shape: Any) -> Case:
    name = "TableEncoder, {:,} rows of {} numbers and {} categories, {}".format(*shape)
    return Case(name, partial(_frame, *shape), {OURS: _our_encoder, PEER: _peer_encoder})


def _csv(*shape: Any) -> tuple[Path]:
    _folders.append(TemporaryDirectory())
    path = Path(_folders[-1].name, "table.csv")
    _frame(*shape, "polars")[0].fill_nan(None).write_csv(path)
    return (path,)


def _reading(*shape: Any) -> Case:
    """Polars reads for us, so it is a ceiling rather than a peer."""
    contenders = {
        OURS: partial(_function, "keenfit", "read_table", {}),
        "pandas": partial(_function, "pandas", "read_csv", {}),
    }
    name = "read_table, {:,} rows of {} numbers and {} categories".format(*shape)
    return Case(name, partial(_csv, *shape), contenders)


CASES = [
    *_metrics(),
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
    _encoding(100, 4, 2, "pandas"),
    _encoding(200_000, 10, 5, "pandas"),
    _encoding(200_000, 10, 5, "polars"),
    _encoding(2_000, 1000, 50, "pandas"),
    _encoding(2_000, 1000, 50, "polars"),
    _reading(100, 4, 2),
    _reading(300_000, 10, 5),
    _reading(2_000, 1000, 50),
]
