"""The user's data, ready to be fitted on any of its rows."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags

from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_array, as_weights
from keenfit.evaluate.labels import encode
from keenfit.evaluate.metrics.registry import usual_positive
from keenfit.evaluate.rows import as_rows, count_rows, take
from keenfit.evaluate.validation.shortcuts import last_step


class Data:
    """The rows, and everything else that a fit takes one of for each row."""

    def __init__(
        self, model: Any, X: Any, y: Any, sample_weight: Any = None, params: Any = None
    ) -> None:
        if isinstance(model, type) or not hasattr(model, "__sklearn_tags__"):
            raise InputError(f"Pass an estimator, such as LinearRegression(), not {model!r}.")
        self.X = as_rows(X)
        self.y: Any = y if y is None or hasattr(y, "shape") else np.asarray(y)
        self.rows = count_rows(X=self.X, y=self.y)
        self.target: Any = None if y is None else as_array(self.y, "y")
        if self.target is not None and self.target.size == self.rows:
            self.target = self.target.reshape(-1)
        self.weights = as_weights(sample_weight, self.rows)
        self.params = dict(params or {})
        if self.weights is not None:
            last, prefix = last_step(model)
            if not _takes_weights(last.fit):
                raise InputError(f"{type(last).__name__} cannot weigh rows. Drop sample_weight.")
            self.params[prefix + "sample_weight"] = self.weights
        tags = get_tags(model)
        if y is None and tags.target_tags.required:
            raise InputError(f"{type(model).__name__} learns from targets. Pass y.")
        self.pairwise = tags.input_tags.pairwise
        self.classifier = tags.estimator_type == "classifier"
        self.classes: Any = None
        self.positive = None
        if self.classifier and self.target is not None and self.target.ndim == 1:
            self.classes = encode(as_array(y, "y").reshape(-1), "y")[0]
            if len(self.classes) <= 2:
                self.positive = usual_positive(self.target, self.classes)

    def inputs(self, rows: np.ndarray, train: np.ndarray) -> Any:
        """Rows of X. A matrix of distances or kernel values keeps only the training columns."""
        X = take(self.X, rows)
        return (X if hasattr(X, "tocsr") else np.asarray(X))[:, train] if self.pairwise else X

    def fit(self, model: Any, train: np.ndarray) -> Any:
        params = {
            name: take(value, train) if self._has_a_row_each(value) else value
            for name, value in self.params.items()
        }
        model = clone(model)
        targets = () if self.y is None else (take(self.y, train),)
        model.fit(self.inputs(train, train), *targets, **params)
        return model

    @contextmanager
    def true_row_numbers(self, model: Any) -> Iterator[None]:
        """An error about a row counts within its fold. A fit on all rows fails at the true one."""
        try:
            yield
        except InputError as error:
            if re.search(r"\brow \d", str(error)):
                self.fit(model, np.arange(self.rows))
            raise

    def _has_a_row_each(self, value: Any) -> bool:
        shape = (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
        return shape[:1] == (self.rows,)


def _takes_weights(fit: Any) -> bool:
    parameters = signature(fit).parameters.values()
    return any(one.name == "sample_weight" or one.kind is one.VAR_KEYWORD for one in parameters)


def settings_to_try(model: Any, param_name: Any, param_range: Any) -> list[Any]:
    """`param_range` as a list, once the model is known to have that parameter."""
    names = list(model.get_params())
    if param_name not in names:
        near = [name for name in names if name.endswith(f"__{param_name}")]
        near = near or get_close_matches(str(param_name), names, 1)
        hint = f"Did you mean {near[0]!r}?" if near else f"Choose from {', '.join(names)}."
        raise InputError(f"{type(model).__name__} has no parameter {param_name!r}. {hint}")
    listed = np.iterable(param_range) and not isinstance(param_range, str)
    if not (values := list(param_range) if listed else []):
        raise InputError(f"param_range must list the values of {param_name} to try.")
    return values
