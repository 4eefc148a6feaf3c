"""The lines of a compressed matrix: the rows of a CSR one, or the columns of a CSC one."""

from typing import Any

import numpy as np

from keenfit.compute.jit import frozen, jit, jit_leaf
from keenfit.compute.threads import spans

_FEW = 6  # vectors
_TASK, _WORTH_THREADS = 2**20, 2**18  # stored values


def compressed(X: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As kernels take it: float64 values, their places in their lines, and each line's start."""
    places = X.indices.view(f"u{X.indices.itemsize}")  # so that no index is tested for its sign
    return frozen(X.data.astype(np.float64, copy=False)), frozen(places), frozen(X.indptr)


def shared_out(X: Any) -> list[slice]:
    """Spans of lines, for tasks that each make a vector as long as a line."""
    lines, most = len(X.indptr) - 1, max(_TASK, 8 * max(X.shape))
    tasks = 1 if X.nnz < _WORTH_THREADS else 2 * -(-X.nnz // (2 * most))
    return list(spans(lines, -(-lines // tasks)))


def product(X: Any, vectors: np.ndarray, transposed: bool) -> np.ndarray:
    """X v or X'v, for a vector v or each row v. SciPy is quicker only for many rows."""
    if vectors.ndim == 2 and len(vectors) > _FEW:
        return vectors @ (X if transposed else X.T)
    results, stored = np.zeros((*vectors.shape[:-1], X.shape[transposed])), compressed(X)
    given = frozen(np.ascontiguousarray(vectors))
    for vector, result in (
        zip(given, results, strict=True) if given.ndim == 2 else [(given, results)]
    ):
        _multiply(*stored, vector, (X.format == "csr") == transposed, result)
    return results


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
