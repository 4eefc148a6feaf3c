"""Shuffling row numbers in place, several times faster than NumPy does."""

import numpy as np

from keenfit.compute.jit import jit
from keenfit.compute.vector import prefetch

_RUN = 128  # swaps whose partners are drawn, and asked for, together
_SAMPLED_RUNS = 2048
_MOST_NOISE = 1.2  # chance alone gives 1, give or take 0.03
_GOLDEN, _MIX_1, _MIX_2 = map(
    np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)


@jit
def _fisher_yates(order: np.ndarray, state: np.uint64) -> None:
    partners = np.empty(_RUN, np.uint64)
    for end in range(len(order), 1, -_RUN):
        count = min(_RUN, end - 1)
        for k in range(count):
            state += _GOLDEN  # SplitMix64
            bits = (state ^ (state >> np.uint64(30))) * _MIX_1
            bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
            partners[k] = np.int64(np.int64(bits >> np.uint64(11)) * 2.0**-53 * (end - k))
            prefetch(order, np.intp(partners[k]))
        for k in range(count):
            i, j = np.uint64(end - 1 - k), partners[k]
            order[i], order[j] = order[j], order[i]


def is_mixed(values: np.ndarray, run: int) -> bool:
    """Do the means of runs of neighbours vary about as little as those of random values would?"""
    count = len(values) // run
    runs = values[: run * count].reshape(count, run)[:: count // _SAMPLED_RUNS + 1]
    return bool(run * runs.mean(axis=1).var() < _MOST_NOISE * runs.var())


def shuffle(order: np.ndarray, rng: np.random.Generator, run: int = 1) -> None:
    """Each `run` of neighbours stays together, and any left over stay at the end."""
    seed = np.uint64(rng.bit_generator.random_raw())
    if run == 1:
        _fisher_yates(order, seed)
        return
    places = np.arange(len(order) // run, dtype=order.dtype)
    _fisher_yates(places, seed)
    runs = order[: run * len(places)].reshape(-1, run)
    runs[:] = runs.take(places, axis=0)
