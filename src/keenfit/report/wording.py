"""The sentences and tables that the terminal and the page share."""

from collections import Counter
from collections.abc import Sequence
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from keenfit.prepare.schema import Schema, counted
from keenfit.report.results import BASELINE, CANDIDATE, Entry, FitResult, Scored, Streaming

LABELS = {
    "accuracy": "accuracy",
    "f1": "F1",
    "roc_auc": "ROC AUC",
    "log_loss": "log loss",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "mse": "MSE",
}
_COUNTS = ("total", "correct")


class RankingRow(NamedTuple):
    """`mark` is * for the winner, and = for a model that cannot be told from it."""

    mark: str
    name: str
    figures: list[str]
    role: str


def label(metric: str) -> str:
    return LABELS.get(metric, metric.replace("_", " "))


def figure(metric: str, value: float) -> str:
    """A score with the digits that a reader can use.

    >>> figure("accuracy", 0.8203), figure("rmse", 68123.4), figure("r2", float("nan"))
    ('82.03%', '68,123', 'n/a')
    """
    if not isfinite(value):
        return "n/a"
    if metric == "accuracy":
        return f"{value:.2%}"
    if metric not in ("rmse", "mae", "mse") and abs(value) < 1000:
        return f"{value:.4f}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def with_intervals(scored: Scored) -> list[tuple[str, str, str]]:
    """Each defined score's label, its value, and its 95% interval if it has one."""
    found = []
    for name, value in scored.scores.items():
        if name not in _COUNTS and isfinite(value):
            ends = [figure(name, end) for end in scored.intervals.get(name, ()) if isfinite(end)]
            found.append((label(name), figure(name, value), " to ".join(ends) * (len(ends) == 2)))
    return found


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
    if result.model.positive is not None:
        kind += f" (positive: {result.model.positive})"
    return f"{rows}. The target, {schema.target}, is {kind}."


def rows_on_one_scale(schema: Schema, rows: int) -> str:
    if schema.image_shape:
        return f"{counted(rows, 'image')} of {' × '.join(map(str, schema.image_shape))} pixels."
    columns = counted(len(schema.inputs), "column")
    return f"{counted(rows, 'row')} of {columns}, put on one scale so that units do not count."


def how_streamed(streaming: Streaming | None) -> str:
    """Empty if the rows were in memory."""
    if streaming is None:
        return ""
    passes = counted(streaming.file_passes, "pass")
    return (
        f"Streamed for {streaming.memory / 1e6:,.0f} MB of memory: {passes} over the data, and "
        f"{streaming.spill_passes} over a working copy of {streaming.spill / 1e6:,.0f} MB. "
        + " ".join(streaming.limits)
    )


def how_ranked(result: FitResult) -> str:
    ranking = result.ranking
    sample = "a sample of " * (ranking.rows < result.rows_trained)
    group, time = result.recipe.group, result.recipe.time
    kind = f"forward folds by {time}" if time else f"folds by {group}" if group else "folds"
    return f"Cross-validation in {ranking.folds} {kind} of {sample}{ranking.rows:,} training rows"


def what_won(result: FitResult) -> str:
    name, rivals = with_settings(result.winner, result.settings), result.ranking.rivals
    if _learned_nothing(result):
        return f"{name}: nothing was learned"
    return f"{name}: about as good as {rivals[0]}, and simpler" if rivals else name


def _learned_nothing(result: FitResult) -> bool:
    return any(finding.code == "nothing-learned" for finding in result.findings)


def ranking_table(result: FitResult) -> tuple[list[str], list[RankingRow]]:
    """The names of the scores, and a row for each model that has them."""
    metric, ranking = result.ranking.metric, result.ranking
    others = ("rmse", "r2") if result.task == "regression" else ("accuracy", "f1")
    other = next(name for name in others if name != metric)
    rows = [
        RankingRow(
            "*" if entry is ranking.entries[0] else "=" if entry.tied else "",
            _row_name(entry, result.task),
            [
                figure(metric, entry.train[metric]),
                *(figure(n, entry.cv[n]) for n in (metric, other)),
            ],
            entry.role,
        )
        for entry in ranking.entries
        if entry.cv
    ]
    return ["training", f"CV {label(metric)}", f"CV {label(other)}"], rows


def _row_name(entry: Entry, task: str) -> str:
    if entry.role == CANDIDATE:
        return with_settings(entry.model, entry.settings | entry.tuned)
    always = "the mean" if task == "regression" else "commonest class"
    return f"{entry.model} ({always if entry.role == BASELINE else 'reference only'})"


def how_it_looks_forward(result: FitResult) -> str:
    if (forward := result.insights.forward) is None:
        return ""
    metric = "rmse" if result.ranking.metric == "r2" else result.ranking.metric
    ahead, mixed = (figure(metric, each[metric]) for each in (forward.scores, forward.shuffled))
    return f"Forward by {forward.column}: {label(metric)} {ahead}, against {mixed} shuffled."


def how_tested(result: FitResult) -> str:
    if result.tested is None:
        return "There was no test."
    rows = counted(int(result.test["total"]), "row")
    if result.refitted:
        rows = f"the latest {rows}" if result.recipe.time else rows
        return f"Tested once, on {rows} held out. Then refitted on all {result.rows_fitted:,}."
    return f"Tested once, on {rows} from {result.tested.samples.source}."


def verdict(result: FitResult) -> str:
    """How good the model is, in plain words."""
    return "Nothing was learned. " * _learned_nothing(result) + _how_good(result)


def _how_good(result: FitResult) -> str:
    scores, target = result.test, result.model.schema.target
    if not scores:
        return f"The {result.winner} model for {target} was not tested."
    opening = f"On {counted(int(scores['total']), 'test row')}, the {result.winner} model"
    if "accuracy" in scores:
        share = figure("accuracy", scores["accuracy"])
        assert result.tested is not None
        commonest = Counter(result.samples.y.tolist()).most_common(1)[0][0]
        floor = figure("accuracy", np.mean(result.tested.samples.y == commonest))
        return (
            f"{opening} gets {target} right for {scores['correct']:,} ({share}). "
            f"Always answering {commonest} would get {floor}."
        )
    miss = f"{opening} misses {target} by {figure('mae', scores['mae'])} on average"
    if scores["r2"] > 0:
        return f"{miss}, and explains {scores['r2']:.1%} of its variation."
    return miss + (", and is no better than their mean." if scores["r2"] <= 0 else ".")


def by_column(names: Sequence[str], counts: np.ndarray) -> tuple[tuple[str, ...], str]:
    """The columns with a count, the greatest first, and the first few in words."""
    order = [j for j in np.argsort(-counts, kind="stable") if counts[j]]
    where = ", ".join(f"{names[j]} {counts[j]:,}" for j in order[:5])
    return tuple(names[j] for j in order), where + ", ..." * (len(order) > 5)
