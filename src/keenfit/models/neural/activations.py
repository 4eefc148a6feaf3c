"""What a layer does to each of its values: an activation, and dropout."""

import numpy as np
lazy from scipy.special import expit

from keenfit.compute.jit import jit_part
from keenfit.optimize.elementary import exp

IDENTITY, RELU, TANH, SIGMOID = range(4)
KINDS = {"identity": IDENTITY, "relu": RELU, "tanh": TANH, "logistic": SIGMOID, "sigmoid": SIGMOID}

# For predicting, in place and in float64.
FUNCTIONS = {
    IDENTITY: lambda z: z,
    RELU: lambda z: np.maximum(z, 0, out=z),
    TANH: lambda z: np.tanh(z, out=z),
    SIGMOID: lambda z: expit(z, out=z),
}


def weight_variance(kind: int, inputs: int, units: int) -> float:
    """The variance of starting weights that keeps signals at one size from layer to layer.

    It is He's for ReLU, and otherwise Glorot's. A sigmoid's slope is a quarter of tanh's.
    """
    if kind == RELU:
        return 2 / inputs
    return (16 if kind == SIGMOID else 1) * 2 / (inputs + units)


@jit_part
def activate(kind: int, z: np.ndarray) -> None:
    """Replace each float32 by its activation."""
    if kind == RELU:
        for i in range(len(z)):
            z[i] = np.float32(0) if z[i] < 0 else z[i]
    elif kind != IDENTITY:
        stretch, shift = (2.0, 1.0) if kind == TANH else (1.0, 0.0)  # tanh z = 2 sigmoid(2 z) - 1
        for i in range(len(z)):
            z[i] = stretch / (1.0 + exp(min(-stretch * z[i], 40.0))) - shift


@jit_part
def through_slope(kind: int, slopes: np.ndarray, values: np.ndarray, kept: float) -> None:
    """Multiply `slopes` by the activation's, found from its `values` as dropout left them."""
    one, share = np.float32(1), np.float32(kept)
    if kind == RELU:
        for i in range(len(slopes)):
            slopes[i] *= np.float32(values[i] > 0)
    elif kind != IDENTITY:
        least = np.float32(-1 if kind == TANH else 0)
        for i in range(len(slopes)):
            slopes[i] *= (share * values[i] - least) * (one - share * values[i])


@jit_part
def drop(values: np.ndarray, kept: float, key: int, first: int) -> None:
    """Zero all but a random share, `kept`, and scale those up to keep the mean.

    The choice is a hash of the key and the position, counted from `first`, so the backward pass
    can make it again.
    """
    if kept == 1:
        return
    word = np.uint32
    limit, gain, start, mask = (
        word(kept * 2**32),
        np.float32(1 / kept),
        word(key + first),
        word(key >> 32),
    )
    for i in range(len(values)):
        bits = word(word(start + word(i)) * word(0x9E3779B1))
        bits = word(word(bits ^ (bits >> word(16)) ^ mask) * word(0x21F0AAAD))
        bits = word(word(bits ^ (bits >> word(15))) * word(0x735A2D97))
        values[i] = values[i] * gain if bits < limit else np.float32(0)
