"""The sentences and tables that the terminal and the page share."""

from math import isfinite
from typing import Any

import numpy as np

from keenfit.prepare.schema import counted
from keenfit.report.results import FitResult

LABELS = {
    "accuracy": "accuracy",
    "f1": "F1",
    "roc_auc": "ROC AUC",
    "log_loss": "log loss",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
}


def figure(metric: str, value: float) -> str:
    """A score with the digits that a reader can use.

    >>> figure("accuracy", 0.8203), figure("rmse", 68123.4), figure("r2", float("nan"))
    ('82.03%', '68,123', 'n/a')
    """
    if not isfinite(value):
        return "n/a"
    if metric == "accuracy":
        return f"{value:.2%}"
    if metric not in ("rmse", "mae") and abs(value) < 1000:
        return f"{value:.4f}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def shown_scores(scores: dict[str, float]) -> dict[str, str]:
    return {LABELS[name]: figure(name, value) for name, value in scores.items() if name in LABELS}


def with_settings(name: str, settings: dict[str, Any]) -> str:
    pairs = ", ".join(
        f"{key}={value:.4g}" if isinstance(value, float) else f"{key}={value}"
        for key, value in settings.items()
    )
    return f"{name} ({pairs})" if pairs else name


def what_was_read(result: FitResult) -> str:
    schema = result.model.schema
    if schema.image_shape:
        size = " × ".join(map(str, schema.image_shape))
        rows = f"{counted(result.rows_read, 'image')} of {size} pixels"
    else:
        rows = f"{counted(result.rows_read, 'row')} of {counted(len(schema.inputs), 'input')}"
    classes: np.ndarray | None = getattr(result.model, "classes_", None)
    kind = "a number" if classes is None else f"one of {counted(len(classes), 'class')}"
    return f"{rows}. The target, {schema.target}, is {kind}."


def how_ranked(result: FitResult) -> str:
    ranking = result.ranking
    sample = "a sample of " * (ranking.rows < result.rows_trained)
    return f"Cross-validation in {ranking.folds} folds of {sample}{ranking.rows:,} training rows"


def what_won(result: FitResult) -> str:
    name, rivals = with_settings(result.winner, result.settings), result.ranking.rivals
    return f"{name}: about as good as {rivals[0]}, and simpler" if rivals else name


def ranking_table(result: FitResult) -> tuple[list[str], list[tuple[str, list[str], bool]]]:
    """The names of the scores, and each scored candidate's name, figures and whether it won."""
    entries = [entry for entry in result.ranking.entries if entry.cv]
    rows = [
        (
            with_settings(entry.model, entry.settings),
            list(shown_scores(entry.cv).values()),
            entry.model == result.winner,
        )
        for entry in entries
    ]
    return list(shown_scores(entries[0].cv)) if entries else [], rows


def how_tested(result: FitResult) -> str:
    if result.tested is None:
        return "There was no test."
    rows = counted(len(result.tested.samples), "row")
    if result.refitted:
        return f"Tested once, on {rows} held out. Then refitted on all {len(result.samples):,}."
    return f"Tested once, on {rows} from {result.tested.samples.source}."


def verdict(result: FitResult) -> str:
    """How good the model is, in plain words."""
    scores, target = result.test, result.model.schema.target
    if not scores:
        return f"The {result.winner} model for {target} was not tested."
    opening = f"On {counted(int(scores['total']), 'test row')}, the {result.winner} model"
    if "accuracy" in scores:
        share = figure("accuracy", scores["accuracy"])
        return f"{opening} gets {target} right for {scores['correct']:,} ({share})."
    miss = f"{opening} misses {target} by {figure('mae', scores['mae'])} on average"
    if scores["r2"] > 0:
        return f"{miss}, and explains {scores['r2']:.1%} of its variation."
    return miss + (", and is no better than their mean." if scores["r2"] <= 0 else ".")
