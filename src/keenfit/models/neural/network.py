"""A net's weights, and the room that its steps need, as flat float32 arrays.

Rows are padded with zeros to whole cache lines. The padding gets no gradient, so it stays zero.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from keenfit.compute.arrays import aligned_zeros
from keenfit.compute.tiles.panels import room_for_places
from keenfit.compute.tiles.tile import ROWS
from keenfit.errors import InputError
from keenfit.models.neural.activations import RELU, SIGMOID, weight_variance

_LINE = 16  # float32 in a cache line
_CHUNK = 2048  # weights whose gradient is made and used at once, while it is in the nearest cache
_FEW_INPUTS = 256
_MOST_NUMBERS = 2**29

# Level 0 is the inputs. `weights` and `biases` lead into a level; they and `values` are offsets.
_PLACES = ("units", "stride", "values", "weights", "biases", "chunk", "activation")
LEVEL = np.dtype([*((name, np.intp) for name in _PLACES), ("kept", np.float64)])

Layers = list[tuple[np.ndarray, np.ndarray]]  # weights (inputs, units) and biases (units,)


class Network(NamedTuple):
    levels: np.ndarray
    parameters: np.ndarray
    memory: np.ndarray  # (2, parameters), for the update rule
    values: np.ndarray  # of each level, for a batch
    slopes: np.ndarray  # of the loss by those values
    gradient: np.ndarray  # of one chunk
    penalties: np.ndarray  # summed over the chunks
    transposed: np.ndarray  # one layer's weights
    zeros: np.ndarray
    places: np.ndarray
    scores: np.ndarray  # (batch, outputs)
    targets: np.ndarray  # likewise, or (batch, 1)
    shares: np.ndarray  # (batch,): each row's weight in the batch's cost

    def layers(self, flat: np.ndarray) -> Layers:
        """Views into the parameters, or into an array that is laid out like them."""
        levels = self.levels.tolist()
        return [
            (
                flat[weights:biases].reshape(-1, stride)[:inputs, :units],
                flat[biases : biases + units],
            )
            for (inputs, *_), (units, stride, _, weights, biases, *_) in pairwise(levels)
        ]

    def for_another_thread(self) -> Network:
        """The same net, with scratch space of its own."""
        return self._replace(
            gradient=aligned_zeros(self.gradient.shape, np.float32),
            penalties=aligned_zeros(self.penalties.shape, np.float32),
            transposed=aligned_zeros(self.transposed.shape, np.float32),
            places=self.places.copy(),
        )

    def put(self, flat: np.ndarray, layers: Layers) -> None:
        for (weights, biases), (new_weights, new_biases) in zip(
            self.layers(flat), layers, strict=True
        ):
            weights[:], biases[:] = new_weights, new_biases


def _stride(units: int) -> int:
    """Rows a large power of two apart would compete for the same few places in the cache."""
    lines = -(-units // _LINE)
    return _LINE * (lines + (lines % 8 == 0))


def lay_out(
    sizes: Sequence[int],
    activations: Sequence[int],
    dropout: Sequence[float],
    batch: int,
    target_columns: int,
) -> Network:
    """A net of zeros. `sizes`, `activations` and `dropout` have an entry for each level."""
    levels, values, end, above = [], 0, 0, 0
    for units, activation, rate in zip(sizes, activations, dropout, strict=True):
        stride = _stride(units)
        chunk, biases = ROWS * max(1, _CHUNK // (ROWS * stride)), end + above * stride
        levels.append((units, stride, values, end, biases, chunk, activation, 1 - rate))
        values, end = values + (batch + ROWS) * stride, (biases + stride) * bool(above)
        above = stride
    if 4 * end + 2 * values > 4 * _MOST_NUMBERS:
        raise InputError(
            f"A net of {' x '.join(f'{size:,}' for size in sizes)} units, in batches of {batch:,}, "
            "would take over 8 GiB. Lower hidden_layer_sizes or batch_size."
        )
    strides = [level[1] for level in levels]
    widest, inner = max(strides[1:]), max((a * b for a, b in pairwise(strides[1:])), default=0)

    def zeros(*shape: int) -> np.ndarray:
        return aligned_zeros(shape, np.float32)

    return Network(
        levels=np.array(levels, LEVEL),
        parameters=zeros(end),
        memory=zeros(2, end),
        values=zeros(values),
        slopes=zeros(values),
        gradient=zeros(max(_CHUNK, ROWS * widest)),
        penalties=zeros(max(_CHUNK, ROWS * widest)),
        transposed=zeros(inner),
        zeros=zeros(widest),
        places=room_for_places((batch, max(sizes)), (_CHUNK // _LINE, batch)),
        scores=zeros(batch, sizes[-1]),
        targets=zeros(batch, target_columns),
        shares=zeros(batch),
    )


def random_layers(
    sizes: Sequence[int], activations: Sequence[int], rng: np.random.Generator
) -> Layers:
    """Starting weights. Biases vary too, so that the units do not all bend at the origin.

    On few inputs a first ReLU layer starts smaller: large random weights are slow to unlearn.
    """
    layers: Layers = []
    for (inputs, units), (before, kind) in zip(pairwise(sizes), pairwise(activations), strict=True):
        reach = np.sqrt(3 * weight_variance(kind, inputs, units))
        weights = reach * (2 * rng.random((inputs, units), np.float32) - 1)
        biases = rng.uniform(-1, 1, units) / np.sqrt(inputs)
        if kind == RELU and not layers:
            gain = min(1.0, (inputs / _FEW_INPUTS) ** 0.5)
            weights, biases = gain * weights, gain * biases
        layers.append((weights, biases - (before == SIGMOID) * weights.sum(axis=0) / 2))
    return layers
