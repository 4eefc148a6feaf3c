"""The lines of a compressed matrix: the rows of a CSR one, or the columns of a CSC one."""

import operator
from functools import reduce
from typing import Any

import numpy as np

from keenfit.compute.jit import frozen, jit, jit_leaf
from keenfit.compute.threads import brief_map, spans

_FEW = 6  # vectors
_TASK, _WORTH_THREADS = 2**20, 2**18  # stored values


def compressed(X: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As kernels take it: float64 values, their places in their lines, and each line's start."""
    places = X.indices.view(f"u{X.indices.itemsize}")  # so that no index is tested for its sign
    return frozen(X.data.astype(np.float64, copy=False)), frozen(places), frozen(X.indptr)


def shared_out(X: Any) -> list[slice]:
    """Spans of lines, for tasks that each make a vector as long as a line."""
    lines, most = len(X.indptr) - 1, max(_TASK, 8 * max(X.shape))
    if X.nnz < _WORTH_THREADS:
        return [slice(0, lines)]
    tasks = 2 * -(-X.nnz // (2 * most))
    return list(spans(lines, -(-lines // tasks)))


def product(X: Any, vectors: np.ndarray, transposed: bool, n_jobs: int | None) -> np.ndarray:
    """X v or X'v, for a vector v or each row v. SciPy is quicker only for many rows."""
    if vectors.ndim == 2 and len(vectors) > _FEW:
        return vectors @ (X if transposed else X.T)
    (values, places, starts), combine_lines = compressed(X), (X.format == "csr") == transposed
    given = frozen(np.ascontiguousarray(np.atleast_2d(vectors)))

    def of_lines(lines: slice) -> np.ndarray:
        own = starts[lines.start : lines.stop + 1]
        results = np.zeros((len(given), X.shape[transposed] if combine_lines else len(own) - 1))
        for vector, result in zip(
            given[:, lines] if combine_lines else given, results, strict=True
        ):
            _multiply(values, places, own, vector, combine_lines, result)
        return results

    parts = brief_map(of_lines, shared_out(X), n_jobs)
    results = reduce(operator.iadd, parts) if combine_lines else np.concatenate(parts, axis=1)
    return results if vectors.ndim == 2 else results[0]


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
