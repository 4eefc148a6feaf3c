"""Update rules: how a gradient moves the parameters.

They work in place on flat float32 or float64 arrays, in that precision. A rule's `memory` is
two such arrays that start at zero: running means of the gradient and of its square.
"""

from typing import Any, NamedTuple

import numpy as np

from keenfit.compute.jit import jit, jit_part

PLAIN, MOMENTUM, RMSPROP, ADAM = range(4)


class Rule(NamedTuple):
    kind: int
    beta_1: float = 0.9  # the share of the past gradients that a step keeps
    beta_2: float = 0.999  # the same for their squares
    epsilon: float = 1e-8


@jit_part
def _flushed(value: float, least: float) -> float:
    """Memory that fades would end as subnormal numbers, which are very slow."""
    return least - least if abs(value) < least else value


@jit
def update(
    rule: Rule, w: np.ndarray, gradient: np.ndarray, memory: Any, rate: float, step: int
) -> None:
    """Take step number `step`, counted from 1. Changes `w` and `memory`.

    Overwrites `gradient` with each parameter's gain: how far a steady gradient of 1 would move it.
    """
    real = w.dtype.type
    least, epsilon = real(1e6 * np.finfo(w.dtype).tiny), real(rule.epsilon)
    keep_1, take_1 = real(rule.beta_1), real(1 - rule.beta_1)
    keep_2, take_2 = real(rule.beta_2), real(1 - rule.beta_2)
    m, v, size = memory[0], memory[1], real(rate)
    if rule.kind == PLAIN:
        for j in range(len(w)):
            w[j] -= size * gradient[j]
            gradient[j] = size
    elif rule.kind == MOMENTUM:
        gain = real(rate * (1 - rule.beta_1**step) / (1 - rule.beta_1))
        for j in range(len(w)):
            m[j] = _flushed(keep_1 * m[j] + gradient[j], least)
            w[j] -= size * m[j]
            gradient[j] = gain
    else:
        unbias_1 = unbias_2 = real(1)
        if rule.kind == ADAM:
            unbias_1 = real(1 / (1 - rule.beta_1**step))
            unbias_2 = real(1 / (1 - rule.beta_2**step))
        else:  # RMSprop is Adam with no momentum, and no correction for starting at zero
            keep_1, take_1 = real(0), real(1)
        for j in range(len(w)):
            g = gradient[j]
            mean = _flushed(keep_1 * m[j] + take_1 * g, least)
            square = _flushed(keep_2 * v[j] + take_2 * g * g, least)
            gain = size / (np.sqrt(unbias_2 * square) + epsilon)
            w[j] -= gain * unbias_1 * mean
            m[j], v[j], gradient[j] = mean, square, gain
