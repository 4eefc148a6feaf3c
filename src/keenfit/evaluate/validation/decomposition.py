"""The terms of a loss, from the predictions of a model that was fitted many times."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from keenfit.evaluate.labels import encode, find
from keenfit.evaluate.results import Table, Unpacks, settings_column


@dataclass(frozen=True, repr=False)
class BiasVariance(Table, Unpacks):
    """`loss = bias + variance + noise`. It unpacks as `loss, bias, variance`.

    For squared loss, `bias` is the squared bias. For 0-1 loss, `variance` is the net variance:
    straying from the usual prediction hurts where that is right, and may help where it is wrong.
    Without the true function `noise` is None, and `bias` includes it.
    """

    kind: str  # "squared" or "0-1"
    loss: float
    bias: float
    variance: float
    noise: float | None

    def _items(self) -> tuple[Any, ...]:
        return self.loss, self.bias, self.variance

    def _heading(self) -> str:
        terms = "bias² + variance" if self.kind == "squared" else "bias + net variance"
        if self.noise is not None:
            return f"{self.kind.capitalize()} loss = {terms} + noise"
        return (
            f"{self.kind.capitalize()} loss = {terms}\n"
            "The bias includes the noise: without true_function they cannot be told apart."
        )

    def _columns(self) -> dict[str, Any]:
        names = ["loss", "bias", "variance", *([] if self.noise is None else ["noise"])]
        return {name: [getattr(self, name)] for name in names}


@dataclass(frozen=True, repr=False)
class BiasVarianceCurve(Table):
    """A `BiasVariance` in `terms` for each of `param_range`."""

    param_name: str
    param_range: list[Any]
    terms: list[BiasVariance]

    def _heading(self) -> str:
        return self.terms[0]._heading()

    def _columns(self) -> dict[str, Any]:
        names = self.terms[0]._columns()
        columns = {name: [getattr(terms, name) for terms in self.terms] for name in names}
        key = f"param_{self.param_name}" if self.param_name in names else self.param_name
        return {key: settings_column(self.param_range), **columns}


class SquaredTally:
    """The mean and spread of each row's predictions so far, by Welford's update."""

    def __init__(self, y: np.ndarray, truth: np.ndarray | None) -> None:
        self.y, self.truth, self.rounds = y, truth, 0
        self.mean, self.squares = np.zeros(y.shape), np.zeros(y.shape)

    def add(self, predicted: np.ndarray) -> None:
        predicted = predicted.reshape(self.y.shape)
        self.rounds += 1
        step = predicted - self.mean
        self.mean += step / self.rounds
        self.squares += step * (predicted - self.mean)

    def terms(self) -> BiasVariance:
        variance = float(self.squares.mean() / self.rounds)
        bias = float(np.square(self.mean - (self.y if self.truth is None else self.truth)).mean())
        noise = None if self.truth is None else float(np.square(self.y - self.truth).mean())
        return BiasVariance("squared", bias + variance + (noise or 0), bias, variance, noise)


class VoteTally:
    """How often each row has been given each class so far."""

    def __init__(self, y: np.ndarray, truth: np.ndarray | None, classes: np.ndarray) -> None:
        self.classes = classes
        self.y = self._columns(y, "y_test")
        self.truth = None if truth is None else self._columns(truth, "true_function's answer")
        self.votes = np.zeros((len(y), len(classes) + 1), np.int32)

    def _columns(self, labels: np.ndarray, name: str) -> np.ndarray:
        """A label that was never trained on gets -1, the spare column."""
        present, codes = encode(labels.reshape(-1), name)
        return find(present, self.classes)[codes]

    def add(self, predicted: np.ndarray) -> None:
        self.votes[np.arange(len(self.y)), self._columns(predicted, "The prediction")] += 1

    def _error(self, wanted: np.ndarray) -> float:
        right = self.votes[np.arange(len(wanted)), wanted][wanted >= 0].sum()
        return float(1 - right / self.votes.sum())

    def terms(self) -> BiasVariance:
        wanted = self.y if self.truth is None else self.truth
        # A tie for the usual prediction is shared out, so the labels' spelling cannot decide it.
        usual = self.votes == self.votes.max(axis=1, keepdims=True)
        right = (usual[np.arange(len(wanted)), wanted] & (wanted >= 0)) / usual.sum(axis=1)
        loss, error, bias = self._error(self.y), self._error(wanted), float(1 - right.mean())
        noise = None if self.truth is None else loss - error
        return BiasVariance("0-1", loss, bias, error - bias, noise)
