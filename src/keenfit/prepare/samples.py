"""Rows of inputs with their targets, wherever they came from."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import isqrt
from typing import Self

import numpy as np

DIGESTED_ROWS = 1_000


@dataclass(frozen=True, eq=False)
class Samples:
    """Inputs (n, p) and targets (n,), with the name of their source for messages."""

    source: str
    X: np.ndarray
    y: np.ndarray

    def __len__(self) -> int:
        return len(self.X)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, X=self.X[rows], y=self.y[rows])

    def digest(self) -> str:
        return long_digest(lambda rows: (self.X[rows], self.y[rows]), len(self))


def digest(X: np.ndarray, y: np.ndarray, rows: int) -> str:
    """A fingerprint by which a model knows so many `rows`, from the first few and their targets."""
    return f"{rows}:{_hash(X[:DIGESTED_ROWS], y[:DIGESTED_ROWS])}"


def long_digest(take: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]], rows: int) -> str:
    """`digest`, then a hash of rows from all over, since different files may begin alike.

    `take` gives X and y for some row numbers, which ascend.
    """
    first = np.arange(min(rows, DIGESTED_ROWS))
    start = digest(*take(first), rows)
    if rows <= DIGESTED_ROWS:
        return start
    return f"{start}:{_hash(*take(first * (rows - 1) // first[-1]))}"


def _hash(X: np.ndarray, y: np.ndarray) -> str:
    targets = (
        y.astype(np.float64).tobytes() if y.dtype.kind in "biuf" else repr(y.tolist()).encode()
    )
    inputs = np.add(X, 0.0, dtype=np.float64).tobytes()  # -0 is 0
    return hashlib.sha256(inputs + targets).hexdigest()[:32]


def digested_rows(digest: str) -> int:
    return int(digest.partition(":")[0])


def image_shape_of(X: np.ndarray) -> tuple[int, int] | None:
    """The shape of the images, if a table's rows look like square ones on a blank ground.

    Their border pixels hardly vary, so standardising would magnify noise.

    >>> from keenfit import load_dataset
    >>> image_shape_of(load_dataset("digits").X_train), image_shape_of(np.ones((9, 64)))
    ((8, 8), None)
    """
    side = isqrt(X.shape[1])
    if side < 8 or side * side != X.shape[1] or X.min() != 0:
        return None
    peaks = X.max(axis=0)
    share_a_range = peaks.max() <= min(255, 2 * np.median(peaks))
    return (side, side) if share_a_range and np.count_nonzero(X) < 0.8 * X.size else None


def as_pixels(X: np.ndarray) -> np.ndarray:
    """As bytes, if that loses nothing: they take an eighth of the memory, and search faster."""
    if X.dtype == np.uint8 or X.min() < 0 or X.max() > 255:
        return X
    pixels = X.astype(np.uint8)
    return pixels if np.array_equal(pixels, X) else X
