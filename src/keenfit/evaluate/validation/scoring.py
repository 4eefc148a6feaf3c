"""The `scoring` option as named scorers."""

from collections.abc import Callable, Mapping
from inspect import Parameter, signature
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier, is_regressor
lazy from sklearn.metrics import get_scorer, get_scorer_names

from keenfit.errors import InputError
from keenfit.evaluate.metrics.registry import Metric, find_metric, get_metric
from keenfit.evaluate.validation.shortcuts import last_step


class Scorer(NamedTuple):
    """A `metric` of ours times `sign`, or else a `function(model, X, y)`."""

    metric: Metric | None = None
    sign: int = 1
    function: Callable[..., Any] | None = None

    @property
    def greater_is_better(self) -> bool:
        return self.metric is None or self.metric.greater_is_better == (self.sign > 0)


def is_several(scoring: Any) -> bool:
    return isinstance(scoring, Mapping | list | tuple | set)


def make_scorers(scoring: Any, model: Any, y: np.ndarray | None) -> dict[str, Scorer]:
    """Scorers by name, from None, a name or a callable, or a list or dict of those."""
    if isinstance(scoring, Mapping):
        named = dict(scoring)
    else:
        scoring = _usual_metric(model, y) if scoring is None else scoring
        listed = list(scoring) if is_several(scoring) else [scoring]
        if isinstance(scoring, set):
            listed.sort(key=_name_of)
        named = {_name_of(one): one for one in listed}
        if len(named) < len(listed):
            raise InputError("Two entries of scoring have the same name. Name them in a dict.")
    if not named:
        raise InputError("scoring is empty. Name a metric, such as 'accuracy' or 'rmse'.")
    return {name: _scorer(one, y) for name, one in named.items()}


def _usual_metric(model: Any, y: np.ndarray | None) -> str | None:
    """The metric behind `model.score`, if that is known, so that predictions can be shared."""
    if not hasattr(model, "score"):
        raise InputError(f"{type(model).__name__} has no score method. Pass scoring.")
    home = getattr(last_step(model)[0].score, "__module__", "")
    if y is None or not home.startswith(("sklearn.base", "sklearn.neighbors.", "keenfit.")):
        return None
    return "accuracy" if is_classifier(model) else "r2" if is_regressor(model) else None


def _name_of(scoring: Any) -> str:
    if isinstance(scoring, str):
        return scoring
    metric = find_metric(scoring)
    return metric.name if metric else getattr(scoring, "__name__", "score")


def _scorer(scoring: Any, y: np.ndarray | None) -> Scorer:
    if scoring is None:
        return Scorer(function=lambda model, *data, **weights: model.score(*data, **weights))
    negated = isinstance(scoring, str) and scoring.startswith("neg_")
    metric = find_metric(scoring.removeprefix("neg_") if negated else scoring)
    if metric and y is None:
        raise InputError(f"{metric.name} compares predictions with y. Pass y.")
    multilabel = y is not None and y.ndim > 1 and metric and metric.kind == "classification"
    if metric and not multilabel:
        return Scorer(metric, -1 if negated else 1)
    if isinstance(scoring, str) and scoring in get_scorer_names():
        return Scorer(function=get_scorer(scoring))
    if not callable(scoring):
        return Scorer(get_metric(scoring))
    if _takes_two(scoring):
        return Scorer(function=lambda model, X, y, **rest: scoring(y, model.predict(X), **rest))
    return Scorer(function=scoring)


def _takes_two(function: Callable[..., Any]) -> bool:
    """Whether it is a metric `(y_true, y_pred)`, and not a scorer `(model, X, y)`."""
    kinds = [parameter.kind for parameter in signature(function).parameters.values()]
    names = list(signature(function).parameters)
    positional = sum(kind <= Parameter.POSITIONAL_OR_KEYWORD for kind in kinds)
    return names[:1] == ["y_true"] or (positional == 2 and names[1] != "X")
