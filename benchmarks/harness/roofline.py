"""The machine's measured peaks, and the time that each benchmark's textbook work takes at them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import cpu_count
from timeit import repeat
from typing import Any, NamedTuple

import numpy as np

_SIDE = 3072  # of the matrices that are multiplied
_BYTES = 2**29  # read from memory: more than any cache holds


class Rates(NamedTuple):
    """Amounts of work, or amounts a second. A multiplication and an addition are two operations."""

    float32: float = 0
    float64: float = 0
    bytes: float = 0

    def share(self, peaks: Rates, seconds: float) -> float:
        """The share of the peak that this work takes in that time, of what it needs most."""
        return max(amount / peak for amount, peak in zip(self, peaks, strict=True)) / seconds


_IMAGES, _PIXELS = 60_000, 784
_GRAM = 100_000 * 200**2

# Shortcuts are not allowed for, so a method that skips work can pass 100%. Where the number of
# steps is up to the solver, the work is one read of the input. The first prefix that fits counts.
_WORK = {
    "neighbors-gaussian": Rates(float32=2 * 200_000 * 5_000 * 128),
    "neighbors": Rates(float32=2 * _IMAGES * 10_000 * _PIXELS),
    "least-squares": Rates(float64=1e6 * 51**2, bytes=8e6 * 51),
    "polynomial": Rates(float64=5e6 * 10**2, bytes=16 * 5e6),
    "ridge-cv": Rates(float64=3 * _GRAM + 4 * 100_000 * 200 * 50),
    "lasso-cv": Rates(float64=_GRAM),
    "lasso-path": Rates(bytes=8 * 500 * 20_000),
    "logistic-tall": Rates(bytes=8e6 * 50),
    "logistic-wide": Rates(bytes=8 * 500 * 20_000),
    "logistic-text": None,
    "logistic": Rates(bytes=8 * _IMAGES * _PIXELS),
    "descent": Rates(bytes=8e6 * 51),
    "elastic-distortion": Rates(bytes=2 * _IMAGES * _PIXELS),
    "mlp-table": Rates(float32=20 * 20_000 * (4 * 20 * 64 + 6 * (64 * 64 + 64 * 3))),
    "mlp-deep": Rates(float32=_IMAGES * (4 * _PIXELS * 256 + 6 * (5 * 256**2 + 2560))),
    "mlp": Rates(float32=3 * _IMAGES * (4 * _PIXELS * 256 + 6 * 2560)),
    "kmeans-10": Rates(bytes=25 * 4 * _IMAGES * _PIXELS),
    "kmeans-256": Rates(float32=25 * 2 * _IMAGES * _PIXELS * 256),
    "roc-auc": Rates(bytes=16e7),
    "report": Rates(bytes=16e7),
    "cross-validate": Rates(float64=_GRAM),
}


def work_of(name: str) -> Rates | None:
    return next((work for prefix, work in _WORK.items() if name.startswith(prefix)), None)


def measure_peaks() -> Rates:
    """The best rates, on every core, of BLAS's matrix product and of reading memory."""
    squares = (np.ones((_SIDE, _SIDE), dtype) for dtype in (np.float32, np.float64))
    rates = [2 * _SIDE**3 / _least_time(partial(np.dot, A, A.copy())) for A in squares]
    parts = np.array_split(np.ones(_BYTES, np.uint8), cpu_count() or 1)
    with ThreadPoolExecutor(len(parts)) as pool:
        return Rates(*rates, _BYTES / _least_time(lambda: list(pool.map(np.max, parts))))


def _least_time(call: Callable[[], Any]) -> float:
    return min(repeat(call, number=1, repeat=5))
