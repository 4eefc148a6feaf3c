"""What counts as better: the metric, the positive class, and how chances become a class."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from keenfit.errors import InputError
from keenfit.evaluate.labels import find
from keenfit.evaluate.metrics.registry import METRICS, Metric, get_metric, usual_positive
from keenfit.evaluate.uncertainty.intervals import paired_test
from keenfit.prepare.schema import listed
from keenfit.prepare.statistics import Counts
from keenfit.study.catalogue import REGRESSION
from keenfit.study.scoring import all_scores


@dataclass(frozen=True, eq=False)
class Judge:
    """Scores `answers`, which are numbers (n,) or chances (n, classes), against the `truth`.

    The truth is numbers or places in `classes`, and so is `positive`. `unit` is the targets' size.
    """

    metric: Metric
    metric_is_given: bool = False
    classes: np.ndarray | None = None
    positive: int | None = None
    vote_weights: np.ndarray | None = None
    unit: float = 1.0

    @property
    def usual_metric(self) -> str:
        return _usual_metric(self.classes)

    @property
    def positive_label(self) -> Any:
        if self.classes is None or self.positive is None:
            return None
        return self.classes.tolist()[self.positive]

    def truth(self, y: np.ndarray) -> np.ndarray:
        return y if self.classes is None else find(y, self.classes)

    def ask(self, estimator: Any, X: np.ndarray) -> np.ndarray:
        if self.classes is None:
            return np.ravel(estimator.predict(X))
        if hasattr(estimator, "predict_proba"):
            return self.widened(estimator.predict_proba(X), estimator)
        return (self.truth(estimator.predict(X))[:, None] == np.arange(len(self.classes))) * 1.0

    def widened(self, answers: np.ndarray, estimator: Any) -> np.ndarray:
        """With a column for each class, also for those that this estimator never saw."""
        if self.classes is None or answers.shape[1] == len(self.classes):
            return answers
        chances = np.zeros((len(answers), len(self.classes)))
        chances[:, self.truth(estimator.classes_)] = answers
        return chances

    def predicted(self, answers: np.ndarray) -> np.ndarray:
        if self.classes is None:
            return answers
        votes = answers if self.vote_weights is None else answers * self.vote_weights
        return votes.argmax(axis=1)

    def misses(self, truth: np.ndarray, answers: np.ndarray) -> np.ndarray:
        """Answer minus truth, shape (n, outputs), of a size whose square cannot overflow."""
        if self.classes is None:
            return ((answers - truth) / self.unit).clip(-1e70, 1e70)[:, None]
        return answers - (truth[:, None] == np.arange(len(self.classes)))

    def losses(self, truth: np.ndarray, answers: np.ndarray) -> np.ndarray:
        """Each row's squared error. Of chances, that is the Brier score."""
        return np.square(self.misses(truth, answers)).sum(axis=1)

    def scores(self, truth: np.ndarray, answers: np.ndarray) -> dict[str, float]:
        predicted = self.predicted(answers)
        return all_scores(truth, predicted, answers, self._codes, self.positive, self.metric.name)

    def score(self, truth: np.ndarray, answers: np.ndarray) -> float:
        return self.metric(truth, self._for(answers), classes=self._codes, pos_label=self.positive)

    def merit(self, score: Any) -> Any:
        """The score, turned so that more is better. An undefined one is the worst."""
        turned = score if self.metric.greater_is_better else -score
        return np.where(np.isnan(turned), -np.inf, turned)[()]

    def tells_apart(self, truth: np.ndarray, one: np.ndarray, other: np.ndarray, by: Any) -> bool:
        """Whether two models' scores differ at the 5% level. `by` gives the rows' groups."""
        first, second = self._for(one), self._for(other)
        known = {"groups": by, "labels": self._codes, "pos_label": self.positive}
        return paired_test(self.metric, truth, first, second, **known).p_value < 0.05

    @property
    def _codes(self) -> np.ndarray | None:
        return None if self.classes is None else np.arange(len(self.classes))

    def _for(self, answers: np.ndarray) -> np.ndarray:
        return self.predicted(answers) if self.metric.method == "predict" else answers


def make_judge(
    task: str, seen: Counts, metric: Any, positive: Any, threshold: Any, class_weight: Any
) -> Judge:
    """From the user's options, and the training targets as `count_targets` has `seen` them."""
    y = seen.values
    classes = None if task == REGRESSION else y
    chosen = get_metric(_usual_metric(classes) if metric is None else metric)
    if chosen.kind != task:
        suited = ", ".join(name for name, each in METRICS.items() if each.kind == task)
        raise InputError(f"--metric {chosen.name} does not score {task}. Choose from {suited}.")
    if (positive, threshold) != (None, None) and (classes is None or len(classes) != 2):
        raise InputError("--positive and --threshold are for a target of two classes. Omit them.")
    if classes is None:
        if class_weight is not None:
            raise InputError("--class-weight is for classes. Give --task classification too.")
        return Judge(chosen, metric is not None, unit=float(np.ptp(y) or abs(y[0]) or 1))
    place = None
    if len(classes) == 2:
        commoner = classes[seen.rows > seen.rows.min()]
        label = usual_positive(commoner, classes) if positive is None else positive
        place = _place(label, classes, "--positive")
    weights = _vote_weights(seen.rows, classes, place, threshold, class_weight)
    return Judge(chosen, metric is not None, classes, place, weights)


def _usual_metric(classes: np.ndarray | None) -> str:
    return "r2" if classes is None else "roc_auc" if len(classes) == 2 else "accuracy"


def _place(label: Any, classes: np.ndarray, option: str) -> int:
    """The class that was typed as `label`."""
    labels = classes.tolist()
    for spell in (lambda same: same, str, lambda label: str(label).casefold()):
        if spell(label) in (spelt := list(map(spell, labels))):
            return spelt.index(spell(label))
    raise InputError(f"{option}: there is no class {label!r}. The classes are {listed(labels)}.")


def _vote_weights(
    rows: np.ndarray, classes: np.ndarray, positive: int | None, threshold: Any, class_weight: Any
) -> np.ndarray | None:
    """What each class's chance is multiplied by before the greatest is taken."""
    if threshold is not None:
        if class_weight is not None:
            raise InputError("--threshold and --class-weight do the same job. Give only one.")
        if not (isinstance(threshold, Real) and 0 < float(threshold) < 1):
            raise InputError(f"--threshold must be between 0 and 1, not {threshold!r}.")
        level = float(threshold) * (1 - 1e-12)  # a chance right at the threshold is positive
        return np.where(np.arange(2) == positive, 1 - level, level)
    if class_weight is None:
        return None
    if class_weight == "balanced":
        return rows.sum() / len(classes) / rows
    is_table = isinstance(class_weight, dict)
    if not (
        is_table
        and all(isinstance(w, Real) and 0 < float(w) < np.inf for w in class_weight.values())
    ):
        raise InputError("--class-weight takes balanced, or LABEL=WEIGHT with a weight above 0.")
    weights = np.ones(len(classes))
    for label, weight in class_weight.items():
        weights[_place(label, classes, "--class-weight")] = weight
    return weights
