"""The table encoder and the table reader."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.breadth.case import Case
from benchmarks.breadth.evaluation.calls import PEER, function, scratch
from benchmarks.harness import OURS, Call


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
    path = scratch("table.csv")
    _frame(*shape, "polars")[0].fill_nan(None).write_csv(path)
    return (path,)


def _reading(*shape: Any) -> Case:
    """Polars reads for us, so it is a ceiling rather than a peer."""
    contenders = {
        OURS: partial(function, "keenfit", "read_table", {}),
        "pandas": partial(function, "pandas", "read_csv", {}),
    }
    name = "read_table, {:,} rows of {} numbers and {} categories".format(*shape)
    return Case(name, partial(_csv, *shape), contenders)


CASES = [
    _encoding(100, 4, 2, "pandas"),
    _encoding(200_000, 10, 5, "pandas"),
    _encoding(200_000, 10, 5, "polars"),
    _encoding(2_000, 1000, 50, "pandas"),
    _encoding(2_000, 1000, 50, "polars"),
    _reading(100, 4, 2),
    _reading(300_000, 10, 5),
    _reading(2_000, 1000, 50),
]
