"""L1 and L2 penalties on flat parameters, whose length is a multiple of the vector's eight lanes.

L2 is smooth, so it joins the gradient. L1 has a corner at zero, so it is applied after each step,
by soft thresholding: that is what makes weights exactly zero.
"""

from typing import NamedTuple

import numpy as np

from keenfit.compute.jit import jit, jit_part
from keenfit.compute.vector import LANES, greater, lesser, load, splat, store, total


class Penalty(NamedTuple):
    """sum(l1 * |w| + l2 * w² / 2), with a strength for each parameter: 0 for an intercept."""

    l1: np.ndarray
    l2: np.ndarray
    has_l1: bool
    has_l2: bool

    @classmethod
    def of(cls, l1: np.ndarray, l2: np.ndarray) -> Penalty:
        return cls(l1, l2, bool(l1.any()), bool(l2.any()))


@jit
def penalise(penalty: Penalty, parameters: np.ndarray, gradient: np.ndarray) -> float:
    """The penalty's value. Adds the slope of its L2 part to `gradient`."""
    if not (penalty.has_l1 or penalty.has_l2):
        return 0.0
    value = splat(0.0)
    for j in range(0, len(parameters), LANES):
        w = load(parameters, j)
        slope = load(penalty.l2, j) * w
        value += load(penalty.l1, j) * abs(w) + splat(0.5) * slope * w
        store(gradient, j, load(gradient, j) + slope)
    return total(value)


@jit
def shrink(penalty: Penalty, parameters: np.ndarray, gains: np.ndarray) -> None:
    """Apply the L1 part, after a step that moved each parameter by `gains` times its gradient."""
    for j in range(0, len(parameters), LANES):
        w, threshold = load(parameters, j), load(gains, j) * load(penalty.l1, j)
        store(parameters, j, w - lesser(greater(w, splat(0.0) - threshold), threshold))


@jit_part
def penalise_evenly(
    l1: float, l2: float, parameters: np.ndarray, gradient: np.ndarray, values: np.ndarray
) -> None:
    """`penalise` for float32, with one strength for all. Each one's penalty is added to `values`.

    With no sum to wait for, and no strengths to load, it is several times faster.
    """
    absolute, slope, square = np.float32(l1), np.float32(l2), np.float32(l2 / 2)
    for j in range(len(parameters)):
        w = parameters[j]
        gradient[j] += slope * w
        values[j] += (absolute + square * abs(w)) * abs(w)
