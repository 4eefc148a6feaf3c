"""The short ways that a model may offer, as optional methods.

Each must give the numbers that refitting would give. A model declines by returning None.

`fit_folds(X, y, folds, sample_weight=None)`
    On an unfitted model: a fitted copy for each fold's training rows, from one pass. The folds need
    not cover the rows or be disjoint, and a training row may be repeated. Each copy may then be
    asked to predict the whole of X, which it must not change.
`predict_together(models, X)`
    On any one of those copies: what `predict(X)` gives for each of them, from one pass.
`covering_value(param_name, values)`
    On an unfitted model: the setting whose fit can answer for each of `values`.
`predict_along(X, param_name, values, method="predict")`
    On the model fitted with that setting: what `method` gives for each value in turn.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
lazy from sklearn.pipeline import Pipeline

from keenfit.evaluate.splitting.folds import Fold

_LONG_WAYS = {"fit", "predict", "predict_proba", "decision_function"}


def offers(model: Any, method: str) -> bool:
    """Whether it has this short way. A user's subclass that fits or predicts otherwise has not."""
    for kind in type(model).__mro__:
        if method in vars(kind):
            return True
        if _LONG_WAYS & vars(kind).keys() and not kind.__module__.startswith("keenfit."):
            break
    return False


def fit_folds(model: Any, X: Any, y: Any, folds: list[Fold], params: dict[str, Any]) -> Any:
    """The fitted copies, or None. A pipeline has none: its steps must learn inside each fold."""
    if not offers(model, "fit_folds") or params.keys() - {"sample_weight"}:
        return None
    return clone(model).fit_folds(X, y, folds, **params)


def last_step(model: Any) -> tuple[Any, str]:
    """The model that ends any pipelines, and the prefix of its parameters."""
    prefix = ""
    while isinstance(model, Pipeline):
        name, model = model.steps[-1]
        prefix += f"{name}__"
    return model, prefix


def with_setting(model: Any, param_name: str, value: Any) -> Any:
    return clone(model).set_params(**{param_name: clone(value, safe=False)})


def covering_model(model: Any, param_name: str, values: Sequence[Any]) -> Any:
    """An unfitted copy of the model or pipeline that can answer for all `values`, or None."""
    last, prefix = last_step(model)
    if not (offers(last, "covering_value") and param_name.startswith(prefix)):
        return None
    value = last.covering_value(param_name.removeprefix(prefix), values)
    return None if value is None else with_setting(model, param_name, value)


def predict_along(
    model: Any, X: Any, param_name: str, values: Sequence[Any], method: str
) -> Iterator[np.ndarray]:
    """Ask a fitted `covering_model`."""
    while isinstance(model, Pipeline):
        X = model[:-1].transform(X) if len(model) > 1 else X
        param_name, model = param_name.removeprefix(f"{model.steps[-1][0]}__"), model[-1]
    return model.predict_along(X, param_name, values, method=method)
