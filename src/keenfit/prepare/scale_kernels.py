"""The standardizer's arithmetic, compiled for large matrices, which it takes row by row."""

import numpy as np

from keenfit.compute.jit import jit


@jit
def find_ranges(X: np.ndarray, filled: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    """Count each column's values into `filled` (p,), and widen `low` and `high` to hold them."""
    for i in range(len(X)):
        for j in range(len(filled)):
            value = X[i, j]
            filled[j] += not np.isnan(value)
            low[j] = value if value < low[j] else low[j]
            high[j] = value if value > high[j] else high[j]


@jit
def add_offsets(
    X: np.ndarray,
    origin: np.ndarray,
    factor: np.ndarray,
    centre: np.ndarray,
    is_squared: bool,
    sums: np.ndarray,
) -> None:
    """Add (value - origin) × factor - centre, or its square, to each column's of `sums` (p,)."""
    for i in range(len(X)):
        for j in range(len(sums)):
            offset = (X[i, j] - origin[j]) * factor[j] - centre[j]
            term = offset * offset if is_squared else offset
            sums[j] += 0.0 if np.isnan(X[i, j]) else term


@jit
def standardize(X: np.ndarray, mean: np.ndarray, scale: np.ndarray, scaled: np.ndarray) -> None:
    """Fill `scaled` (n, p)."""
    for i in range(len(X)):
        for j in range(len(mean)):
            scaled[i, j] = (X[i, j] - mean[j]) / scale[j]
