"""A fitted net: float64 layers in the user's own units, applied by NumPy."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.arrays import as_dense
from keenfit.compute.threads import run_all, serial_blas, spans
from keenfit.models.neural.activations import FUNCTIONS, KINDS
from keenfit.models.neural.network import Layers

_BLOCK = 2**18  # values in the widest level


class FittedLayers:
    """Layer l gives activations_[l](values @ coefs_[l] + intercepts_[l])."""

    n_jobs: int | None

    def _keep_layers(self, layers: Layers, activations: list[int]) -> None:
        self.coefs_ = [weights for weights, _ in layers]
        self.intercepts_ = [biases for _, biases in layers]
        self.activations_ = [list(KINDS)[kind] for kind in activations]
        self.n_layers_, self.n_outputs_ = len(layers) + 1, len(self.intercepts_[-1])

    def _layers(self) -> Layers:
        return list(zip(self.coefs_, self.intercepts_, strict=True))

    def _through(self, X: Any, layers: slice = slice(None)) -> np.ndarray:
        """The values that a checked matrix reaches, through these of the fitted layers."""
        steps = list(zip(self.coefs_, self.intercepts_, self.activations_, strict=True))[layers]
        X = X.tocsr() if issparse(X) else X
        out = np.empty((X.shape[0], len(steps[-1][1])))

        def fill(span: slice) -> None:
            values = X[span] if issparse(X) else as_dense(X[span])
            for weights, biases, activation in steps:
                values = values @ weights
                values += biases
                FUNCTIONS[KINDS[activation]](values)
            out[span] = values

        rows = max(256, _BLOCK // max(max(weights.shape) for weights, _, _ in steps))
        with serial_blas():
            run_all(fill, spans(len(out), rows), self.n_jobs)
        return out

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.sparse = True
        return tags
