"""The metrics that have a name, and what each one declares about itself."""

from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from math import inf
from typing import Any, Literal

import numpy as np

from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_array, as_column
from keenfit.evaluate.labels import encode, find, positive_index, unite
from keenfit.evaluate.metrics import areas, classification, probability, regression


@dataclass(frozen=True)
class Metric:
    """A metric that scores the answer of the estimator's `method`.

    >>> rmse = get_metric("rmse")
    >>> rmse.kind, rmse.greater_is_better, rmse.range, rmse.method, rmse([0, 0], [1, 7])
    ('regression', False, (0, inf), 'predict', 5.0)
    """

    name: str
    kind: Literal["regression", "classification"]
    greater_is_better: bool
    range: tuple[float, float]
    method: Literal["predict", "predict_proba"]
    function: Callable[..., Any]
    takes_classes: bool = False

    def __call__(
        self,
        y_true: Any,
        answer: Any,
        *,
        sample_weight: Any = None,
        classes: Any = None,
        pos_label: Any = None,
    ) -> float:
        """The score. `classes` are the model's `classes_`, and `pos_label` one of two classes.

        Without `pos_label`, it is `usual_positive(y_true)`.
        """
        if not self.takes_classes:
            return self.function(y_true, answer, sample_weight=sample_weight)
        y_true, answer, classes = self.over_all_classes(y_true, answer, classes)
        if len(classes) <= 2 and pos_label is None:
            pos_label = usual_positive(y_true, classes)
        return self.function(y_true, answer, sample_weight, classes, pos_label)

    def over_all_classes(self, y_true: Any, answer: Any, classes: Any) -> tuple[np.ndarray, ...]:
        """The three as arrays, with any class added that the model has never seen."""
        y_true, answer = as_column(y_true, "y_true"), as_array(answer, "y_pred")
        present = encode(y_true, "y_true")[0]
        if classes is None:
            classes = as_column(answer, "y_pred") if self.method == "predict" else present
        known = encode(np.asarray(classes), "y_pred")[0]
        every = unite(present, known)[0]
        if self.method == "predict_proba" and answer.ndim == 2 and answer.shape[1] > 1:
            answer = widen(answer, np.asarray(classes), every)
        return y_true, answer, every

    def method_of(self, model: Any, n_classes: int) -> str:
        """`method`, or `decision_function` if only ranks matter and it ranks as well or better."""
        if self.method == "predict" or self.name == "log_loss":
            return self.method
        wanted = n_classes == 2 or not hasattr(model, self.method)
        return (
            "decision_function" if wanted and hasattr(model, "decision_function") else self.method
        )


def widen(scores: np.ndarray, known: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Columns for `known` classes as columns for all `classes`. The others get 0."""
    if scores.shape[1] != len(known):
        raise InputError(
            f"The scores are for {scores.shape[1]} classes, but {len(known)} are known. "
            "Pass the model's classes_ as classes."
        )
    places = find(classes, known)
    return scores if np.array_equal(known, classes) else scores[:, places] * (places >= 0)


def usual_positive(y: np.ndarray, classes: np.ndarray, counts: Any = 1) -> Any:
    """Of two classes: 1 or True if that is one of them, and otherwise the rarer one in `y`."""
    labels = classes.tolist()
    if 1 in labels or labels in ([0], [-1]):
        return 1
    return min(reversed(labels), key=lambda label: ((y == label) * counts).sum())


def _rate(
    function: Callable[..., float], y: Any, answer: Any, weights: Any, classes: Any, positive: Any
) -> float:
    if len(classes) > 2:
        return function(y, answer, sample_weight=weights, average="macro")
    return function(y, answer, sample_weight=weights, pos_label=positive)


def _log_loss(y: Any, answer: Any, weights: Any, classes: Any, positive: Any) -> float:
    return probability.log_loss(y, answer, sample_weight=weights, labels=classes)


def _roc_auc(y: Any, answer: Any, weights: Any, classes: Any, positive: Any, **how: Any) -> float:
    if len(classes) > 2:
        answer, classes = _of_present_classes(y, answer, classes)
    labels = classes if answer.size > len(answer) else None
    return areas.roc_auc_score(y, answer, sample_weight=weights, labels=labels, **how)


def _average_precision(y: Any, answer: Any, weights: Any, classes: Any, positive: Any) -> float:
    if len(classes) > 2:
        answer, present = _of_present_classes(y, answer, classes)
        positive = present[-1]
    elif answer.size > len(answer):
        answer = answer[:, positive_index(classes, positive)]
    elif len(classes) == 2 and positive_index(classes, positive) == 0:
        answer = -answer.astype(float)  # a single column favours the second class
    return areas.average_precision_score(y, answer, sample_weight=weights, pos_label=positive)


def _of_present_classes(y: Any, answer: Any, classes: Any) -> tuple[np.ndarray, np.ndarray]:
    """A class with no rows here has no area, and is left out of the average."""
    present = encode(y, "y_true")[0]
    return widen(answer.reshape(len(answer), -1), classes, present), present


def _all_metrics() -> list[Metric]:
    def error(name: str, function: Callable[..., Any]) -> Metric:
        return Metric(name, "regression", False, (0, inf), "predict", function)

    def share(name: str, function: Callable[..., Any], takes_classes: bool = False) -> Metric:
        return Metric(name, "classification", True, (0, 1), "predict", function, takes_classes)

    def area(name: str, function: Callable[..., Any]) -> Metric:
        return Metric(name, "classification", True, (0, 1), "predict_proba", function, True)

    metrics = [
        error("mse", regression.mean_squared_error),
        error("rmse", regression.root_mean_squared_error),
        error("mae", regression.mean_absolute_error),
        Metric("r2", "regression", True, (-inf, 1), "predict", regression.r2_score),
        Metric("log_loss", "classification", False, (0, inf), "predict_proba", _log_loss, True),
        share("accuracy", classification.accuracy_score),
        share("balanced_accuracy", classification.balanced_accuracy_score),
        area("roc_auc", _roc_auc),
        area("average_precision", _average_precision),
    ]
    for name in ("precision", "recall", "f1"):
        function = getattr(classification, f"{name}_score")
        metrics.append(share(name, partial(_rate, function), takes_classes=True))
        for average in ("macro", "micro", "weighted"):
            metrics.append(share(f"{name}_{average}", partial(function, average=average)))
    for pairing in ("ovr", "ovo"):
        function = partial(_roc_auc, multi_class=pairing)
        metrics.append(area(f"roc_auc_{pairing}", function))
        metrics.append(area(f"roc_auc_{pairing}_weighted", partial(function, average="weighted")))
    return metrics


METRICS = {metric.name: metric for metric in _all_metrics()}
_LONG_NAMES = {
    "mean_squared_error": "mse",
    "root_mean_squared_error": "rmse",
    "mean_absolute_error": "mae",
}


def usual_metrics(for_classes: bool, extra: str | None) -> list[str]:
    """The names of the scores that every result shows, and one more."""
    usual = ("accuracy", "f1", "roc_auc", "log_loss") if for_classes else ("rmse", "mae", "r2")
    return list(dict.fromkeys([*usual, *filter(None, [extra])]))


def find_metric(metric: Any) -> Metric | None:
    """The metric that this is: by its name, or as a function of ours or scikit-learn's."""
    if isinstance(metric, Metric):
        return metric
    if str(getattr(metric, "__module__", "")).startswith(("keenfit.", "sklearn.metrics.")):
        metric = getattr(metric, "__name__", None)
    if not isinstance(metric, str):
        return None
    return METRICS.get(_LONG_NAMES.get(metric, metric.removesuffix("_score")))


def get_metric(name: Any) -> Metric:
    """The metric of this name.

    >>> get_metric("mean_absolute_error").name
    'mae'
    """
    if metric := find_metric(name):
        return metric
    near = get_close_matches(str(name).lower(), METRICS, 1)
    hint = f"Did you mean {near[0]!r}?" if near else f"Choose from {', '.join(METRICS)}."
    raise InputError(f"There is no metric called {name!r}. {hint}")
