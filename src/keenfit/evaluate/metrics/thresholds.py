"""ROC and precision-recall curves: what each threshold on a score would do."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from keenfit.errors import InputError, warn
from keenfit.evaluate.inputs import as_column, as_weights, check_rows
from keenfit.evaluate.labels import encode, positive_index
from keenfit.evaluate.metrics.ranking import Ranking, as_scores
from keenfit.evaluate.results import Table, Unpacks


@dataclass(frozen=True, eq=False, repr=False)
class RocCurve(Table, Unpacks):
    """The false and true positive rates when scores at or above each threshold count as positive.

    It unpacks as `fpr, tpr, thresholds`. The first threshold is infinite.
    """

    fpr: np.ndarray
    tpr: np.ndarray
    thresholds: np.ndarray

    @property
    def area(self) -> float:
        return float(np.trapezoid(self.tpr, self.fpr))

    def _items(self) -> tuple[Any, ...]:
        return self.fpr, self.tpr, self.thresholds

    def _heading(self) -> str:
        return f"ROC curve, area {self.area:.4g}"

    def _columns(self) -> dict[str, Any]:
        return {"threshold": self.thresholds, "fpr": self.fpr, "tpr": self.tpr}


@dataclass(frozen=True, eq=False, repr=False)
class PrecisionRecallCurve(Table, Unpacks):
    """Precision and recall when scores at or above each threshold count as positive.

    It unpacks as `precision, recall, thresholds`. The last point, precision 1 at recall 0, has no
    threshold; the frame gives it an infinite one.
    """

    precision: np.ndarray
    recall: np.ndarray
    thresholds: np.ndarray

    @property
    def average_precision(self) -> float:
        return float((-np.diff(self.recall) * self.precision[:-1]).sum())

    def _items(self) -> tuple[Any, ...]:
        return self.precision, self.recall, self.thresholds

    def _heading(self) -> str:
        return f"Precision-recall curve, average precision {self.average_precision:.4g}"

    def _columns(self) -> dict[str, Any]:
        thresholds = np.append(self.thresholds, np.inf)
        return {"threshold": thresholds, "precision": self.precision, "recall": self.recall}


def roc_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = True,
) -> RocCurve:
    """The ROC curve of one class against the rest. `drop_intermediate` thins its straight parts.

    >>> roc_curve(["no", "no", "yes", "yes"], [0.1, 0.4, 0.4, 0.8], pos_label="yes")
    ROC curve, area 0.875
    threshold  fpr  tpr
          inf    0    0
          0.8    0  0.5
          0.4  0.5    1
          0.1    1    1
    """
    thresholds, true, false = _counts(y_true, y_score, pos_label, sample_weight)
    if drop_intermediate and len(true) > 2:
        kept = _with_ends(_bends(true) | _bends(false))
        thresholds, true, false = thresholds[kept], true[kept], false[kept]
    fpr = _shares(np.append(0, false), "The false positive rate", "negative")
    tpr = _shares(np.append(0, true), "The true positive rate", "positive")
    return RocCurve(fpr, tpr, np.append(np.inf, thresholds))


def precision_recall_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = False,
) -> PrecisionRecallCurve:
    """The precision-recall curve of one class. `drop_intermediate` thins its upright parts.

    >>> precision, recall, thresholds = precision_recall_curve([0, 1, 1], [0.5, 0.5, 0.9])
    >>> precision.round(2).tolist(), recall.tolist(), thresholds.tolist()
    ([0.67, 1.0, 1.0], [1.0, 0.5, 0.0], [0.5, 0.9])
    """
    thresholds, true, false = _counts(y_true, y_score, pos_label, sample_weight)
    if drop_intermediate and len(true) > 2:
        kept = _with_ends(true[:-2] != true[2:])
        thresholds, true, false = thresholds[kept], true[kept], false[kept]
    precision, recall = true / (true + false), _shares(true, "Recall", "positive")
    return PrecisionRecallCurve(
        np.append(precision[::-1], 1), np.append(recall[::-1], 0), thresholds[::-1]
    )


def one_against_rest(y_true: Any, pos_label: Any) -> np.ndarray:
    """Whether each row is positive. Of more than two classes, `pos_label` must name one."""
    classes, codes = encode(as_column(y_true, "y_true"), "y_true")
    labels = classes.tolist()
    if len(labels) > 2 and pos_label not in labels:
        raise InputError(f"y_true has {len(labels)} classes. Name one of them as pos_label.")
    index = labels.index(pos_label) if len(labels) > 2 else positive_index(classes, pos_label)
    return codes == index


def _counts(y_true: Any, y_score: Any, pos_label: Any, sample_weight: Any) -> tuple[Any, ...]:
    positive = one_against_rest(y_true, pos_label)
    scores = as_scores(as_column(y_score, "y_score"))
    check_rows(len(positive), scores, "y_score")
    return Ranking.of(positive, scores, as_weights(sample_weight, len(scores))).counts()


def _bends(running: np.ndarray) -> np.ndarray:
    steps = np.diff(running)
    return steps[1:] != steps[:-1]


def _with_ends(inner: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.concatenate([[True], inner, [True]]))


def _shares(running: np.ndarray, name: str, side: str) -> np.ndarray:
    if running[-1] == 0:
        warn(f"{name} is undefined, as y_true has no {side} rows.")
    return running / (running[-1] or np.nan)
