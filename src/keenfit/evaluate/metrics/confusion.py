"""Counts of true against predicted classes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
lazy import polars as pl

from keenfit.compute.parameters import check_option
from keenfit.compute.rows.blocks import Block
from keenfit.errors import InputError, warn
from keenfit.evaluate.inputs import label_block
from keenfit.evaluate.labels import as_labels, encode_pair, find, unite
from keenfit.evaluate.results import aligned

_MOST_CLASSES = 25_000  # their counts take 5 GB


class ClassCounts(NamedTuple):
    """For each class, the rows rightly given it, truly in it, and given it. All shapes are (k,)."""

    labels: np.ndarray
    hits: np.ndarray
    actual: np.ndarray
    predicted: np.ndarray

    @classmethod
    def of(cls, block: Block) -> ClassCounts:
        labels, true, predicted = encode_pair(block.y, block.X)
        k, weights = len(labels), block.weights
        if k <= 128:  # one count of pairs is quicker than three counts of classes
            pairs = _count_pairs(true, predicted, weights, k)
            return cls(labels, pairs.diagonal(), pairs.sum(axis=1), pairs.sum(axis=0))
        hits = np.bincount(np.where(true == predicted, true, k), weights, k)[:k]
        return cls(labels, hits, np.bincount(true, weights, k), np.bincount(predicted, weights, k))

    def merge(self, later: ClassCounts) -> ClassCounts:
        labels, here, there = unite(self.labels, later.labels)
        counts = np.zeros((3, len(labels)), self.hits.dtype)
        counts[:, here] += self[1:]
        counts[:, there] += later[1:]
        return ClassCounts(labels, *counts)

    def select(self, labels: Any) -> ClassCounts:
        """The counts of these classes, in this order."""
        labels = as_labels(labels)
        places = find(labels, self.labels)
        return ClassCounts(labels, *(np.array(self[1:])[:, places] * (places >= 0)))


@dataclass(frozen=True, eq=False, repr=False)
class ConfusionMatrix:
    """`counts[i, j]` rows of class `labels[i]` were predicted to be `labels[j]`.

    `tp`, `fp`, `fn` and `tn` take each class in turn as the positive one.
    """

    labels: np.ndarray
    counts: np.ndarray

    def _counts_of(self, labels: np.ndarray) -> np.ndarray:
        if np.array_equal(labels, self.labels):
            return self.counts
        places = find(labels, self.labels)
        return self.counts[np.ix_(places, places)] * np.outer(places >= 0, places >= 0)

    @property
    def tp(self) -> np.ndarray:
        return self.counts.diagonal()

    @property
    def fp(self) -> np.ndarray:
        return self.counts.sum(axis=0) - self.tp

    @property
    def fn(self) -> np.ndarray:
        return self.counts.sum(axis=1) - self.tp

    @property
    def tn(self) -> np.ndarray:
        return self.counts.sum() - self.tp - self.fp - self.fn

    def to_frame(self) -> pl.DataFrame:
        """A row for each class: `label`, `tp`, `fp`, `fn`, `tn`, then where its rows were put."""
        outcomes = {name: getattr(self, name) for name in ("tp", "fp", "fn", "tn")}
        columns = {f"predicted {label}": self.counts[:, j] for j, label in enumerate(self.labels)}
        return pl.DataFrame({"label": self.labels, **outcomes, **columns})

    def __repr__(self) -> str:
        names = [str(label) for label in self.labels]
        numbers = np.column_stack([self.counts, self.tp, self.fp, self.fn, self.tn]).round(3)
        cells = [["true \\ predicted", *names, "TP", "FP", "FN", "TN"]]
        cells += [[name, *map(str, row)] for name, row in zip(names, numbers, strict=True)]
        return aligned(cells)


def _count_pairs(true: np.ndarray, predicted: np.ndarray, weights: Any, k: int) -> np.ndarray:
    cells = true * k
    cells += predicted
    return np.bincount(cells, weights, k * k).reshape(k, k)


def labelled_confusion_matrix(
    y_true: Any, y_pred: Any, *, labels: Any = None, sample_weight: Any = None
) -> ConfusionMatrix:
    r"""The confusion matrix with its labels, and each class's TP, FP, FN and TN.

    The classes in `labels` come first, in that order. No row is left out.

    >>> print(labelled_confusion_matrix(["cat", "cat", "dog"], ["cat", "dog", "dog"]))
    true \ predicted  cat  dog  TP  FP  FN  TN
                 cat    1    1   1   0   1   1
                 dog    0    1   1   1   0   1
    """
    block = label_block(y_true, y_pred, sample_weight)
    classes, true, predicted = encode_pair(block.y, block.X)
    if len(classes) > _MOST_CLASSES:
        raise InputError(
            f"A confusion matrix takes at most {_MOST_CLASSES:,} classes, not {len(classes):,}. "
            "Use classification_report, or for numbers a metric such as RMSE."
        )
    matrix = ConfusionMatrix(classes, _count_pairs(true, predicted, block.weights, len(classes)))
    if labels is None:
        return matrix
    labels = as_labels(labels)
    others = find(matrix.labels, labels) < 0
    if others.all():
        raise InputError(f"No row has any of the labels {labels.tolist()}. Check their spelling.")
    labels = np.concatenate([labels, matrix.labels[others]])
    return ConfusionMatrix(labels, matrix._counts_of(labels))


def confusion_matrix(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    sample_weight: Any = None,
    normalize: str | None = None,
) -> np.ndarray:
    """Counts with a row for each true class and a column for each predicted one.

    >>> confusion_matrix([0, 0, 1], [0, 1, 1]).tolist()
    [[1, 1], [0, 1]]
    """
    axes = {None: None, "true": 1, "pred": 0, "all": None}
    check_option("normalize", normalize, axes)
    matrix = labelled_confusion_matrix(y_true, y_pred, labels=labels, sample_weight=sample_weight)
    counts = matrix.counts if labels is None else matrix.counts[: len(labels), : len(labels)]
    if normalize is None:
        whole = sample_weight is None or np.asarray(sample_weight).dtype.kind in "biu"
        return counts.astype(np.int64) if whole else counts
    totals = counts.sum(axis=axes[normalize], keepdims=True)
    if not totals.all():
        empty = matrix.labels[totals.argmin()].item()
        warn(f"Shares with normalize={normalize!r} are undefined for {empty!r}: it has no rows.")
    return counts / np.where(totals == 0, np.nan, totals)
