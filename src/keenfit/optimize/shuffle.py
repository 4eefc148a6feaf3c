"""Shuffling row numbers in place, several times faster than NumPy does."""

import numpy as np

from keenfit.compute.jit import jit

_GOLDEN, _MIX_1, _MIX_2 = map(
    np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)


@jit
def _fisher_yates(order: np.ndarray, state: np.uint64) -> None:
    for i in range(len(order) - 1, 0, -1):
        state += _GOLDEN  # SplitMix64
        bits = (state ^ (state >> np.uint64(30))) * _MIX_1
        bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
        j = np.uint64(np.int64(bits >> np.uint64(11)) * 2.0**-53 * (i + 1))
        order[i], order[j] = order[j], order[i]


def shuffle(order: np.ndarray, rng: np.random.Generator) -> None:
    _fisher_yates(order, np.uint64(rng.bit_generator.random_raw()))
