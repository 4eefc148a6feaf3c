"""The lines of a compressed matrix: the rows of a CSR one, or the columns of a CSC one."""

from typing import Any

import numpy as np

from keenfit.compute.jit import frozen, jit, jit_leaf


def compressed(X: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As kernels take it: float64 values, their places in their lines, and each line's start."""
    places = X.indices.view(f"u{X.indices.itemsize}")  # so that no index is tested for its sign
    return frozen(X.data.astype(np.float64, copy=False)), frozen(places), frozen(X.indptr)


def product(X: Any, vector: np.ndarray, transposed: bool) -> np.ndarray:
    """X @ vector or X.T @ vector. SciPy takes longer to set up than a small one takes."""
    result, vector = np.zeros(X.shape[transposed]), frozen(np.ascontiguousarray(vector))
    _multiply(*compressed(X), vector, (X.format == "csr") == transposed, result)
    return result


@jit_leaf
def line_product(
    values: np.ndarray, places: np.ndarray, starts: np.ndarray, line: int, vector: np.ndarray
) -> float:
    at, stop, one = np.uint64(starts[line]), np.uint64(starts[line + 1]), np.uint64(1)
    even = odd = 0.0
    while at + one < stop:
        even += values[at] * vector[places[at]]
        odd += values[at + one] * vector[places[at + one]]
        at += one + one
    return even + odd + (values[at] * vector[places[at]] if at < stop else 0.0)


@jit_leaf
def add_line(
    values: np.ndarray,
    places: np.ndarray,
    starts: np.ndarray,
    line: int,
    multiple: float,
    vector: np.ndarray,
) -> None:
    for at in range(np.uint64(starts[line]), np.uint64(starts[line + 1])):
        vector[places[at]] += multiple * values[at]


@jit
def _multiply(
    values: np.ndarray,
    places: np.ndarray,
    starts: np.ndarray,
    vector: np.ndarray,
    combine_lines: bool,
    result: np.ndarray,
) -> None:
    for line in range(len(starts) - 1):
        if not combine_lines:
            result[line] = line_product(values, places, starts, line, vector)
        elif vector[line] != 0:
            add_line(values, places, starts, line, vector[line], result)
