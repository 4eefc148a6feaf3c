"""Test rows with one or more models' answers, ready to be scored and resampled."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np

from keenfit.compute.progress import progress
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_array, as_column, as_weights, check_rows
from keenfit.evaluate.labels import as_labels, check_sorted, distinct, encode, unite
from keenfit.evaluate.metrics.ranking import as_scores
from keenfit.evaluate.metrics.registry import (
    METRICS,
    Metric,
    find_metric,
    get_metric,
    usual_positive,
    widen,
)
from keenfit.evaluate.metrics.regression import number_block
from keenfit.evaluate.metrics.thresholds import one_against_rest
from keenfit.evaluate.uncertainty.influence import Influence, influence


class ScoredRows:
    """`metric` is one of `METRICS`, or None if `function` is the user's own.

    A unit is a group, or without groups a row. Units are taken to be independent.
    """

    def __init__(
        self,
        metric: Any,
        y_true: Any,
        answers: list[Any],
        sample_weight: Any,
        groups: Any,
        labels: Any,
        pos_label: Any,
    ) -> None:
        known = find_metric(metric) if callable(metric) else get_metric(metric)
        self.metric = known if known in METRICS.values() else None
        self.function = known or metric
        self.name = known.name if known else getattr(metric, "__name__", "score")
        self.y, self.answers = as_array(y_true, "y_true"), [as_array(a, "y_pred") for a in answers]
        for answer in self.answers:
            check_rows(len(self.y), answer, "y_pred")
        self.weights = as_weights(sample_weight, len(self.y))
        self.groups = None if groups is None else as_column(groups, "groups")
        if self.groups is not None:
            check_rows(len(self.y), self.groups, "groups")
        self.options: dict[str, Any] = {}
        if self.metric:
            self._prepare(self.metric, labels, pos_label)
        elif labels is not None or pos_label is not None:
            raise InputError(
                "labels and pos_label are for named metrics. Set them in your function."
            )
        if self.weights is not None and not (kept := self.weights > 0).all():
            self.y, self.answers = self.y[kept], [answer[kept] for answer in self.answers]
            self.weights = self.weights[kept]
            self.groups = None if self.groups is None else self.groups[kept]
        if self.groups is not None:
            self.groups = distinct(self.groups, "groups")[1]
        self.units = len(self.y) if self.groups is None else int(self.groups.max()) + 1

    def _prepare(self, metric: Metric, labels: Any, pos_label: Any) -> None:
        """Put the rows in the form that `influence` wants."""
        if metric.kind == "regression":
            blocks = [number_block(self.y, answer, None) for answer in self.answers]
            self.y, self.answers = blocks[0].y, [block.X for block in blocks]
            return
        y = as_column(self.y, "y_true")
        present, codes = encode(y, "y_true")
        known = present if labels is None else as_labels(labels)
        classes = unite(present, np.sort(known))[0]
        if metric.method == "predict":
            encoded = [encode(as_column(answer, "y_pred"), "y_pred") for answer in self.answers]
            for predicted, _ in encoded:
                classes = unite(classes, predicted)[0]
            self.answers = [classes.searchsorted(own)[places] for own, places in encoded]
        else:
            check_sorted(known)
            self.answers = [_columns(as_scores(answer), known, classes) for answer in self.answers]
        self.y = classes.searchsorted(present)[codes]
        binary = metric.takes_classes and (len(classes) <= 2 or pos_label is not None)
        self.options = {"classes": np.arange(2 if binary else len(classes))}
        lone_column = metric.method != "predict" and any(a.ndim == 1 for a in self.answers)
        if binary and lone_column and pos_label is None and len(classes) == 2:
            self._set_against_the_rest(1, metric)
        elif binary:
            chosen = usual_positive(y, classes) if pos_label is None else pos_label
            found = np.flatnonzero(one_against_rest(classes, chosen))
            self._set_against_the_rest(found[0] if len(found) else -1, metric)
        elif lone_column:
            raise InputError(
                f"y_true has {len(classes)} classes. Give a column of scores for each, "
                "or name the class of this one as pos_label."
            )

    def _set_against_the_rest(self, positive: int, metric: Metric) -> None:
        self.y = (self.y == positive).astype(np.intp)
        if metric.method == "predict":
            self.answers = [(answer == positive).astype(np.intp) for answer in self.answers]
        else:
            self.answers = [a if a.ndim == 1 else a[:, positive] for a in self.answers]

    def scores(self, rows: Any = slice(None)) -> list[float]:
        """Each model's score on these rows."""
        weights = {} if self.weights is None else {"sample_weight": self.weights[rows]}
        y = self.y[rows]
        found = [self.function(y, a[rows], **weights, **self.options) for a in self.answers]
        if any(np.ndim(score) for score in found):
            raise InputError(f"{self.name} must give a single number.")
        return list(map(float, found))

    def influences(self, metric: Metric) -> list[Influence]:
        """Each model's influence, with a pull for each unit."""
        weights = (
            np.ones(len(self.y)) if self.weights is None else self.weights / self.weights.max()
        )
        found = [influence(metric, self.y, answer, weights) for answer in self.answers]
        if self.groups is None:
            return found
        return [one._replace(pulls=np.bincount(self.groups, one.pulls)) for one in found]

    def bootstrap(self, n_resamples: int, rng: np.random.Generator) -> np.ndarray:
        """Scores (resamples, models) on units drawn with replacement, where all are defined."""
        every, found = np.arange(len(self.y)), []
        with (
            progress("Resampling", n_resamples) as advance,
            warnings.catch_warnings(action="ignore"),
        ):
            for _ in range(n_resamples):
                times = np.bincount(rng.integers(self.units, size=self.units), None, self.units)
                rows = every.repeat(times if self.groups is None else times[self.groups])
                with suppress(ValueError):  # a resample may lack a class that the function needs
                    found.append(self.scores(rows))
                advance(1)
        scores = np.reshape(found, (-1, len(self.answers)))
        return scores[np.isfinite(scores).all(axis=1)]


def _columns(scores: np.ndarray, known: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """One flat column, or one for each of `classes`."""
    return scores.reshape(-1) if scores.size == len(scores) else widen(scores, known, classes)
