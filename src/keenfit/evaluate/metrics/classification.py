"""Metrics for predicted classes."""

from collections.abc import Collection
from typing import Any

import numpy as np

from keenfit.compute.parameters import check_option
from keenfit.errors import InputError, warn
from keenfit.evaluate.inputs import label_block, summarise
from keenfit.evaluate.labels import positive_index
from keenfit.evaluate.metrics.confusion import ClassCounts

RATES = {  # and why each may be undefined for a class
    "precision": "never predicted",
    "recall": "never true",
    "f-score": "neither true nor predicted in any row",
}


def class_counts(y_true: Any, y_pred: Any, sample_weight: Any) -> ClassCounts:
    return summarise(ClassCounts.of, label_block(y_true, y_pred, sample_weight))


def accuracy_score(
    y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None
) -> float:
    """The share of rows that are predicted rightly, or their count if not `normalize`.

    >>> accuracy_score(["a", "b", "b", "a"], ["a", "b", "a", "a"])
    0.75
    """
    counts = class_counts(y_true, y_pred, sample_weight)
    return float(counts.hits.sum() / (counts.actual.sum() if normalize else 1))


def balanced_accuracy_score(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, adjusted: bool = False
) -> float:
    """The mean recall of the true classes. If `adjusted`, guessing scores 0.

    >>> balanced_accuracy_score([0, 0, 0, 1], [0, 0, 0, 0])
    0.5
    """
    counts = class_counts(y_true, y_pred, sample_weight)
    recalls = counts.hits[counts.actual > 0] / counts.actual[counts.actual > 0]
    score, chance = float(recalls.mean()), 1 / len(recalls)
    if adjusted and chance == 1:
        warn("Adjusted balanced accuracy is undefined, as y_true holds only one class.")
        return np.nan
    return (score - chance) / (1 - chance) if adjusted else score


def precision_recall_fscore_support(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float = 1.0,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = None,
    warn_for: Collection[str] = tuple(RATES),
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> tuple[Any, Any, Any, np.ndarray | None]:
    """Precision, recall, F-score and count of rows for each class, or the first three averaged.

    `average` is "binary" (the class `pos_label` alone), "macro", "weighted" (by each class's
    rows) or "micro" (all counts pooled). A rate of 0/0 is NaN, and 0 within an average, unless
    `zero_division` gives another value.

    >>> precision_recall_fscore_support([0, 1, 1, 1, 1], [0, 1, 0, 0, 0], average="binary")
    (1.0, 0.25, 0.4, None)
    """
    if not beta >= 0:
        raise InputError(f"beta must be 0 or more, not {beta!r}.")
    counts = _chosen(class_counts(y_true, y_pred, sample_weight), labels, pos_label, average)
    precision, recall, f_score = (
        rate(counts, name, average, zero_division, beta, quiet=name not in warn_for)
        for name in RATES
    )
    return precision, recall, f_score, counts.actual if average is None else None


def precision_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """TP / (TP + FP): how often a predicted class is true.

    The options are those of `precision_recall_fscore_support`.

    >>> precision_score([0, 1, 1], [1, 1, 0])
    0.5
    """
    counts = _chosen(class_counts(y_true, y_pred, sample_weight), labels, pos_label, average)
    return rate(counts, "precision", average, zero_division)


def recall_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """TP / (TP + FN): how much of a class is found.

    The options are those of `precision_recall_fscore_support`.

    >>> recall_score(["ham", "spam", "spam"], ["ham", "spam", "ham"], pos_label="spam")
    0.5
    """
    counts = _chosen(class_counts(y_true, y_pred, sample_weight), labels, pos_label, average)
    return rate(counts, "recall", average, zero_division)


def f1_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """2 TP / (2 TP + FP + FN): the harmonic mean of precision and recall.

    The options are those of `precision_recall_fscore_support`.

    >>> f1_score([0, 1, 2], [0, 1, 1], average=None).round(2).tolist()
    [1.0, 0.67, 0.0]
    """
    counts = _chosen(class_counts(y_true, y_pred, sample_weight), labels, pos_label, average)
    return rate(counts, "f-score", average, zero_division)


def _chosen(counts: ClassCounts, labels: Any, pos_label: Any, average: str | None) -> ClassCounts:
    check_option("average", average, ("binary", "macro", "weighted", "micro", None))
    if average == "binary":
        index = positive_index(counts.labels, pos_label)
        labels = [counts.labels[index] if index >= 0 else 1 if pos_label is None else pos_label]
    elif pos_label not in (None, 1):
        warn(f"pos_label is ignored with average={average!r}. Use labels=[{pos_label!r}].")
    return counts if labels is None else counts.select(labels)


def rate(
    counts: ClassCounts,
    name: str,
    average: str | None,
    zero_division: Any,
    beta: float = 1.0,
    quiet: bool = False,
) -> Any:
    """One of `RATES`. Each is the hits over a blend of the actual and predicted counts."""
    if zero_division == zero_division:
        check_option("zero_division", zero_division, ("warn", 0, 1, np.nan))
    blend = {"precision": 1.0, "recall": 0.0, "f-score": 1 / (1 + beta**2)}[name]
    hits, tries = counts.hits, blend * counts.predicted + (1 - blend) * counts.actual
    if average == "micro":
        hits, tries = hits.sum(keepdims=True), tries.sum(keepdims=True)
    averaged, undefined = average in ("macro", "weighted"), tries == 0
    rates = np.minimum(hits / np.where(undefined, np.nan, tries), 1)
    weights = counts.actual if average == "weighted" else np.ones(len(rates))
    if zero_division != "warn":
        rates[undefined] = zero_division
    elif undefined.any():
        rates[undefined] = 0 if averaged else np.nan
        if not quiet and weights[undefined].any():
            classes = counts.labels if average == "micro" else counts.labels[undefined]
            outcome = "counts as 0 in the average" if averaged else "is NaN"
            warn(
                f"The {name} of {classes[:10].tolist()} is undefined, as that class is "
                f"{RATES[name]}, so it {outcome}. zero_division sets another value."
            )
    if average is None:
        return rates
    known = rates == rates
    if weights[known].any():
        return float((rates[known] * weights[known]).sum() / weights[known].sum())
    if zero_division == "warn" and averaged and not quiet:
        warn(f"The weighted {name} is undefined, as none of these classes is ever true.")
    return np.nan if zero_division == "warn" or not known.any() else float(rates[known].mean())
