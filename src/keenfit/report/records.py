"""Results as plain data, ready for JSON."""

from dataclasses import asdict
from math import isfinite
from typing import Any

import numpy as np

from keenfit.prepare.column import Column
from keenfit.report.results import Evaluation, FitResult


def plain(value: Any) -> Any:
    """Lists, dicts and Python's scalars, with None for a number that is not finite.

    >>> plain({"r2": np.float64("nan"), "rows": (np.int64(3),)})
    {'r2': None, 'rows': [3]}
    """
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not isfinite(value) else value


def column_record(column: Column) -> dict[str, Any]:
    record = {"name": column.name, "kind": column.kind, "used": column.used}
    return record if column.used else record | {"reason": column.reason}


def fit_record(result: FitResult) -> dict[str, Any]:
    schema, ranking, forward = result.model.schema, result.ranking, result.insights.forward
    columns = list(map(column_record, schema.described))
    kind = "number" if result.task == "regression" else "category"
    columns.insert(
        schema.target_position, column_record(Column(str(schema.target), kind, "the target"))
    )
    rows = {
        "read": result.rows_read,
        "train": result.rows_trained,
        "test": result.test.get("total", 0),
        "ranked": ranking.rows,
        "fitted": result.rows_fitted,
    }
    record = {
        "task": result.task,
        "target": schema.target,
        "rows": rows,
        "columns": columns,
        "metric": ranking.metric,
        "positive": result.model.positive,
        "folds": ranking.folds,
        "candidates": [asdict(entry) for entry in ranking.entries],
        "model": result.winner,
        "settings": result.settings,
        "equation": result.equation(),
        "test": result.test,
        "intervals": result.tested.intervals if result.tested else {},
        "forward": forward and {"column": forward.column, **forward.scores},
        "importances": result.insights.importances,
        "findings": [asdict(finding) for finding in result.findings],
        "streaming": result.streaming and result.streaming._asdict(),
        "command": result.recipe.call,
        "sha256": result.recipe.sha256,
        "seed": result.seed,
        "seconds": result.seconds,
    }
    return dict(plain(record))


def evaluation_record(result: Evaluation) -> dict[str, Any]:
    rows = result.scored.scores["total"]
    record = {
        "task": result.task,
        "target": result.target,
        "rows": {"read": rows, "test": rows},
        "test": result.scored.scores,
        "findings": [asdict(finding) for finding in result.findings],
    }
    return dict(plain(record))
