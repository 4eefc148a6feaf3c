"""How columns are brought to about the size of 1, and weights back to the user's units."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.arrays import READABLE, readable
from keenfit.compute.jit import frozen, jit
from keenfit.compute.vector import prefetch_lines
from keenfit.models.neural.network import Layers

_MOST_LINES = 16  # of a shuffled row, asked for ahead of its turn


class Scaling(NamedTuple):
    """(x - centre) / spread, for each column. One with no spread is always scaled to 0."""

    centre: np.ndarray
    spread: np.ndarray
    weight: float  # of the rows that it was learned from

    @classmethod
    def uniform(cls, columns: int, centre: float = 0.0, spread: float = 1.0) -> Scaling:
        return cls(np.full(columns, centre), np.full(columns, spread), 1.0)

    @property
    def gain(self) -> np.ndarray:
        return 1 / np.where(self.spread > 1e-300, self.spread, np.inf)

    def merge(self, later: Scaling) -> Scaling:
        """Pool the two, as means and standard deviations are pooled."""
        weight, gap = self.weight + later.weight, later.centre - self.centre
        a, b = np.sqrt(self.weight / weight), np.sqrt(later.weight / weight)
        spread = np.hypot(np.hypot(a * self.spread, b * later.spread), a * b * gap)
        return Scaling(self.centre + b * b * gap, spread, weight)

    def faded(self, factor: float) -> Scaling:
        return self._replace(weight=self.weight * factor)

    def followed_by(self, later: Scaling) -> Scaling:
        """The later scaling, except for columns that it shows were badly judged.

        A few rows can be close together by chance, and weights for their spread far too steep.
        """
        sound = later.spread <= 2 * self.spread
        return Scaling(
            np.where(sound, later.centre, self.centre),
            np.where(sound, later.spread, self.spread),
            later.weight,
        )

    def apply(self, X: Any, picks: np.ndarray) -> np.ndarray:
        """These rows of X, scaled, as float32."""
        out, gain = np.empty((len(picks), X.shape[1]), np.float32), self.gain
        if issparse(X):
            out[:] = -self.centre * gain
            values, columns, starts = frozen(X.data), frozen(X.indices), frozen(X.indptr)
            _scale_entries(values, columns, starts, picks, self.centre, gain, out)
            return out
        if X.dtype not in READABLE or not X.flags.c_contiguous:
            X, picks = readable(X[picks]), np.arange(len(picks))
        _scale_rows(frozen(X), picks, self.centre, gain, out)
        return out


@jit
def _scale_rows(
    X: np.ndarray, picks: np.ndarray, centre: np.ndarray, gain: np.ndarray, out: np.ndarray
) -> None:
    lines = min(X.shape[1] * X.itemsize // 64 + 2, _MOST_LINES)
    ahead = 2 * _MOST_LINES // lines
    for i, row in enumerate(picks):
        prefetch_lines(X, picks[min(i + ahead, len(picks) - 1)] * X.shape[1], lines)
        for j in range(X.shape[1]):
            out[i, j] = (X[row, j] - centre[j]) * gain[j]


@jit
def _scale_entries(
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    picks: np.ndarray,
    centre: np.ndarray,
    gain: np.ndarray,
    out: np.ndarray,
) -> None:
    for i, row in enumerate(picks):
        for entry in range(starts[row], starts[row + 1]):
            j = columns[entry]
            out[i, j] = (values[entry] - centre[j]) * gain[j]


def as_one(blocks: Iterable[Any], sample: Any) -> Scaling:
    """One scale for all columns, as pixels need: from 0 at the darkest to 1 at the brightest."""
    ends = np.array([(X.min(), X.max()) for X in blocks], np.float64)
    low, high = float(ends.min()), float(ends.max())
    centre = (low + high) / 2 if sample[:256].mean() > 0.4 * high + 0.6 * low else low
    return Scaling.uniform(sample.shape[1], centre, high - low)


def in_given_units(layers: Layers, inputs: Scaling, outputs: Scaling) -> Layers:
    """Float64 layers that do to raw rows what these do to scaled ones."""
    layers = [(weights.astype(np.float64), biases.astype(np.float64)) for weights, biases in layers]
    weights = layers[0][0] * inputs.gain[:, None]
    layers[0] = weights, layers[0][1] - inputs.centre @ weights
    layers[-1] = layers[-1][0] * outputs.spread, layers[-1][1] * outputs.spread + outputs.centre
    return layers


def in_scaled_units(layers: Layers, inputs: Scaling, outputs: Scaling) -> Layers:
    """The reverse of `in_given_units`."""
    layers = list(layers)
    layers[-1] = layers[-1][0] * outputs.gain, (layers[-1][1] - outputs.centre) * outputs.gain
    weights, biases = layers[0]
    layers[0] = weights * inputs.spread[:, None], biases + inputs.centre @ weights
    return layers
