"""L1 and L2 penalties on flat parameters, whose length is a multiple of the vector's eight lanes.

L2 is smooth, so it joins the gradient. L1 has a corner at zero, so it is applied after each step,
by soft thresholding: that is what makes weights exactly zero.
"""

from typing import NamedTuple

import numpy as np

from keenfit.compute.jit import jit, jit_part
from keenfit.compute.vector import LANES, Vector, greater, lesser, load, splat, store, total


class Penalty(NamedTuple):
    """sum(l1 * |w| + l2 * w² / 2), with a strength for each parameter: 0 for an intercept."""

    l1: np.ndarray
    l2: np.ndarray
    has_l1: bool
    has_l2: bool

    @classmethod
    def of(cls, l1: np.ndarray, l2: np.ndarray) -> "Penalty":
        return cls(l1, l2, bool(l1.any()), bool(l2.any()))


@jit_part
def penalty_terms(l1: Vector, l2: Vector, w: Vector) -> tuple[Vector, Vector]:
    """The penalty of eight weights, and the slope of its smooth part."""
    slope = l2 * w
    return l1 * abs(w) + splat(0.5) * slope * w, slope


@jit_part
def soft_threshold(w: Vector, threshold: Vector) -> Vector:
    """Move towards zero by `threshold`, and stop there."""
    return w - lesser(greater(w, splat(0.0) - threshold), threshold)


@jit
def penalise(penalty: Penalty, parameters: np.ndarray, gradient: np.ndarray) -> float:
    """The penalty's value. Adds the slope of its L2 part to `gradient`."""
    if not (penalty.has_l1 or penalty.has_l2):
        return 0.0
    value = splat(0.0)
    for j in range(0, len(parameters), LANES):
        terms, slope = penalty_terms(load(penalty.l1, j), load(penalty.l2, j), load(parameters, j))
        value += terms
        store(gradient, j, load(gradient, j) + slope)
    return total(value)


@jit
def shrink(penalty: Penalty, parameters: np.ndarray, gains: np.ndarray) -> None:
    """Apply the L1 part, after a step that moved each parameter by `gains` times its gradient."""
    for j in range(0, len(parameters), LANES):
        threshold = load(gains, j) * load(penalty.l1, j)
        store(parameters, j, soft_threshold(load(parameters, j), threshold))
