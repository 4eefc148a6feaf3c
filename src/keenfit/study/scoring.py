"""A fitted model's scores on rows with known targets."""

import warnings
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import nan
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from keenfit.data.memory import Budget
from keenfit.errors import InputError, KeenfitWarning
from keenfit.evaluate.merging.tally import Tally
from keenfit.evaluate.metrics.registry import METRICS, usual_metrics
from keenfit.evaluate.uncertainty.intervals import confidence_interval
from keenfit.models.table_model import TableModel
from keenfit.prepare.samples import DIGESTED_ROWS, Samples
from keenfit.report.results import Finding, Scored
from keenfit.study.findings import notes
from keenfit.study.reading.batches import Batch, Batches
from keenfit.study.reading.new_data import Reader, whole_samples
from keenfit.study.saved import budget_for

_SAMPLE_ROWS = 2_000  # of data in parts, kept for figures


def score(
    model: TableModel, samples: Samples, metric: str | None = None, groups: Any = None
) -> Scored:
    """Predict `samples` once, and give each score of the task with its 95% interval."""
    predicted, chances = model.predict_with_chances(samples.X)
    predicted, classes = np.ravel(predicted), model.classes_ if is_classifier(model) else None
    scores = all_scores(samples.y, predicted, chances, classes, model.positive, metric)
    known, intervals = {"groups": groups, "labels": classes, "pos_label": model.positive}, {}
    for name in filter(METRICS.get, scores):
        answer = predicted if METRICS[name].method == "predict" else chances
        with _quietly(), suppress(InputError):  # an undefined score has no interval
            found = confidence_interval(name, samples.y, answer, **known)
            intervals[name] = found.low, found.high
    return Scored(samples, predicted, scores, chances, intervals)


def score_parts(
    model: TableModel,
    reader: Reader,
    data: Any,
    budget: Budget,
    metric: str | None = None,
    split: str | None = None,
    target: str | None = None,
) -> tuple[Scored, list[Finding]]:
    """Score data of any size, and remark on it. Of data in parts, only a sample of rows is kept."""
    with reader.batches(data, split, budget_for(model, budget), target, labelled=True) as batches:
        if batches.is_streamed:
            return batches.run(partial(score_batches, model, metric))
        samples = whole_samples(batches)
    found = [
        *notes.about_labels(reader.classes, samples),
        *notes.about_overlap(model.fitted_on, samples),
    ]
    return score(model, samples, metric), found


def score_batches(
    model: TableModel, metric: str | None, batches: Batches
) -> tuple[Scored, list[Finding]]:
    tally, kept = Tally.of([], []), []
    first: list[list[np.ndarray]] = []
    share = -(-_SAMPLE_ROWS // batches.count)
    for later, start, some in batches.each(partial(_tallied, model, share), "Scoring"):
        tally = tally.merge(later)
        kept.append(some)
        if sum(len(X) for X, _ in first) < DIGESTED_ROWS:
            first.append(start)
    batches.warn()
    columns: list[Any] = [
        None if a[0] is None else np.concatenate(a) for a in zip(*kept, strict=True)
    ]
    X, y, predicted, chances = columns
    scores, classes = tally.scores(metric), model.classes_ if is_classifier(model) else None
    binned = tuple(name for name in tally.binned if name in scores)
    sample = Samples(batches.source, X, y)
    scored = Scored(sample, predicted, scores, chances, tally.intervals(metric), binned)
    opening = Samples(batches.source, *map(np.concatenate, zip(*first, strict=True)))
    found = [
        *notes.about_labels(classes, replace(opening, y=tally.labels)),
        *notes.about_overlap(model.fitted_on, opening, tally.rows),
    ]
    return scored, found


def _tallied(model: TableModel, share: int, batch: Batch) -> tuple[Tally, list[Any], list[Any]]:
    """The batch's tally, its first rows, and `share` of its rows with their answers."""
    predicted, chances = model.predict_with_chances(batch.X)
    predicted, classes = np.ravel(predicted), model.classes_ if is_classifier(model) else None
    tally = Tally.of(batch.y, predicted, chances, classes, model.positive)
    rows = np.arange(0, len(predicted), -(-len(predicted) // share))
    sample = [None if a is None else a[rows] for a in (batch.X, batch.y, predicted, chances)]
    return tally, [side[:DIGESTED_ROWS].copy() for side in (batch.X, batch.y)], sample


def all_scores(
    y: np.ndarray,
    predicted: np.ndarray,
    chances: np.ndarray | None,
    classes: np.ndarray | None,
    positive: Any,
    metric: str | None,
) -> dict[str, float]:
    """The task's usual scores and `metric`, by name. An undefined one is NaN."""
    scores: dict[str, float] = {"total": len(y)}
    if classes is not None:
        scores["correct"] = int(np.count_nonzero(y == predicted))
    for name in usual_metrics(classes is not None, metric):
        answer = predicted if METRICS[name].method == "predict" else chances
        with _quietly():
            scorer, known = METRICS[name], {"classes": classes, "pos_label": positive}
            scores[name] = nan if answer is None else float(scorer(y, answer, **known))
    return scores


def _quietly() -> warnings.catch_warnings:
    return warnings.catch_warnings(action="ignore", category=KeenfitWarning)
