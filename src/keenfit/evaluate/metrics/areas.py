"""Areas under ROC and precision-recall curves."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np

from keenfit.compute.parameters import check_option
from keenfit.compute.threads import ordered_map, spans
from keenfit.errors import InputError, warn
from keenfit.evaluate.inputs import BLOCK_ROWS, as_column, as_numbers, as_weights, check_rows
from keenfit.evaluate.labels import as_labels, check_sorted, encode
from keenfit.evaluate.metrics.probability import class_columns, is_positive
from keenfit.evaluate.metrics.ranking import Ranking, as_scores


def roc_auc_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    sample_weight: Any = None,
    max_fpr: float | None = None,
    multi_class: str = "ovr",
    labels: Any = None,
) -> Any:
    """The chance that a positive row outscores a negative one, where a tie counts half.

    One column of scores is for the second of two sorted classes. With a column for each of more
    classes, each is set against the rest ("ovr") or against each other one ("ovo").

    >>> roc_auc_score(["no", "no", "yes", "yes"], [0.1, 0.4, 0.4, 0.8])
    0.875
    """
    check_option("multi_class", multi_class, ("ovr", "ovo", "raise"))
    if labels is not None:
        check_sorted(as_labels(labels))
    if max_fpr is not None and not 0 < max_fpr <= 1:
        raise InputError(f"max_fpr must be above 0 and at most 1, not {max_fpr!r}.")
    scores = as_scores(y_score)
    weights = as_weights(sample_weight, len(scores))
    if scores.size == len(scores) and labels is None:
        classes, columns = encode(as_column(y_true, "y_true"), "y_true")
        if len(classes) > 2:
            raise InputError(
                f"y_true has {len(classes)} classes. Give a column of scores for each."
            )
    else:
        classes, columns = class_columns(y_true, labels, max(2, scores.size // len(scores)))
    check_rows(len(columns), scores, "y_score")
    scores = scores.reshape(len(scores), -1)
    if len(classes) <= 2:
        return _roc_area(Ranking.of(columns == 1, scores[:, -1], weights), max_fpr)
    if multi_class == "raise":
        raise InputError(f"y_true has {len(classes)} classes. Set multi_class to 'ovr' or 'ovo'.")
    if multi_class == "ovo":
        return _each_pair(columns, scores, weights, average, max_fpr)
    return _each_class(lambda ranks: _roc_area(ranks, max_fpr), columns, scores, weights, average)


def average_precision_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    pos_label: Any = 1,
    sample_weight: Any = None,
    labels: Any = None,
) -> Any:
    """The mean, over the positive rows, of the precision with that row's score as the threshold.

    >>> average_precision_score([1, 0, 0, 1], [0.1, 0.2, 0.3, 0.4])
    0.75
    """
    scores = as_scores(y_score)
    weights = as_weights(sample_weight, len(scores))
    if scores.size == len(scores):
        positive = is_positive(y_true, pos_label)
        check_rows(len(positive), scores, "y_score")
        return _average_precision(Ranking.of(positive, scores.reshape(-1), weights))
    if labels is not None:
        check_sorted(as_labels(labels))
    classes, columns = class_columns(y_true, labels, scores.shape[1])
    check_rows(len(columns), scores, "y_score")
    if len(classes) == 2:
        column = int(is_positive(classes, pos_label).argmax())
        return _average_precision(Ranking.of(columns == column, scores[:, column], weights))
    return _each_class(_average_precision, columns, scores, weights, average)


def auc(x: Any, y: Any) -> float:
    """The area under any curve whose `x` only rises or only falls, by the trapezoid rule.

    >>> auc([0, 0.5, 1], [0, 1, 1])
    0.75
    """
    x, y = (as_numbers(as_column(v, name), name, finite=False) for name, v in (("x", x), ("y", y)))
    check_rows(len(x), y, "y")
    sign = 1 if x[-1] >= x[0] else -1

    def doubled_area(span: slice) -> float:
        after = slice(span.start + 1, span.stop + 1)
        with np.errstate(invalid="ignore"):
            steps = x[after] - x[span] if sign > 0 else x[span] - x[after]
            if not steps.min() >= 0:
                return np.nan
            return np.einsum("i,i", steps, y[after]) + np.einsum("i,i", steps, y[span])

    area = sum(map(float, ordered_map(doubled_area, spans(len(x) - 1, BLOCK_ROWS)))) / 2
    if len(x) < 2 or not np.isfinite(area):
        as_numbers(y, "y")
        if len(as_numbers(x, "x")) < 2 or (sign * np.diff(x)).min() < 0:
            raise InputError("x must hold two points or more, in order. Sort the points by x.")
    return area


def _roc_area(ranking: Ranking, max_fpr: float | None) -> float:
    if not (ranking.positives.weight and ranking.negatives.weight):
        warn("ROC-AUC is undefined, as a class has no rows in y_true: there is no pair to rank.")
        return np.nan
    if max_fpr is None or max_fpr == 1:
        return ranking.area()
    _, true, false = ranking.counts()
    tpr, fpr = np.append(0, true / true[-1]), np.append(0, false / false[-1])
    end = fpr.searchsorted(max_fpr, "right")
    last = np.interp(max_fpr, fpr[end - 1 : end + 1], tpr[end - 1 : end + 1])
    area, chance = auc(np.append(fpr[:end], max_fpr), np.append(tpr[:end], last)), max_fpr**2 / 2
    return (1 + (area - chance) / (max_fpr - chance)) / 2  # McClish: guessing still scores 0.5


def _average_precision(ranking: Ranking) -> float:
    positives = ranking.positives
    if not positives.weight:
        warn("Average precision is undefined, as the positive class has no rows in y_true.")
        return np.nan
    true, false = (side.weight_above(positives.scores, "left") for side in ranking)
    return float(np.average(true / (true + false), weights=positives.weights))


def _each_class(
    area: Callable[[Ranking], float],
    columns: np.ndarray,
    scores: np.ndarray,
    weights: np.ndarray | None,
    average: str | None,
) -> Any:
    check_option("average", average, ("macro", "weighted", "micro", None))
    k = scores.shape[1]
    if average == "micro":
        positive = (columns[:, None] == np.arange(k)).ravel()
        weights = None if weights is None else weights.repeat(k)
        return area(Ranking.of(positive, scores.ravel(), weights))
    shares = np.bincount(columns, weights, k) if average == "weighted" else np.ones(k)
    areas = [area(Ranking.of(columns == j, scores[:, j], weights)) for j in shares.nonzero()[0]]
    return (
        np.array(areas) if average is None else float(np.average(areas, weights=shares[shares > 0]))
    )


def _each_pair(
    columns: np.ndarray, scores: np.ndarray, weights: Any, average: Any, max_fpr: float | None
) -> float:
    check_option("With multi_class='ovo', average", average, ("macro", "weighted"))
    sizes = np.bincount(columns, weights)
    areas, shares = [], []
    for pair in combinations(sizes.nonzero()[0], 2):
        rows = np.flatnonzero((columns == pair[0]) | (columns == pair[1]))
        own = None if weights is None else weights[rows]
        for j in pair:
            areas.append(_roc_area(Ranking.of(columns[rows] == j, scores[rows, j], own), max_fpr))
            shares.append(sizes[list(pair)].sum() if average == "weighted" else 1)
    if not areas:
        warn("ROC-AUC is undefined, as y_true holds only one class.")
    return float(np.average(areas, weights=shares)) if areas else np.nan
