"""Gram matrices of drawn rows, which is what every model of the Hessian is made of."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse, vstack

from keenfit.compute.arrays import READABLE, Strided, strided
from keenfit.compute.jit import jit
from keenfit.compute.threads import checkpoint
from keenfit.models.linear.logistic.objective import Frame

_CHUNK = 1 << 16  # elements multiplied at a time
_THIN = 1 / 16  # of a sparse matrix filled, up to which it is multiplied as it is
_NEAR = 10  # standard deviations from 0, within which a column may be centred afterwards

Drawn = tuple[Any, np.ndarray, np.ndarray]  # a block's X, row numbers in it, and their roots


def gram_of(parts: Sequence[Drawn], frame: Frame, size: int, dtype: type) -> np.ndarray:
    """A'A, where a row of A is a drawn row in the frame, times each of its roots in turn."""
    thin = all(issparse(X) and X.nnz <= _THIN * X.shape[0] * X.shape[1] for X, _, _ in parts)
    if thin and size == len(frame.unit) and np.abs(frame.origin * frame.unit[:-1]).max() < _NEAR:
        return _sparse_gram(parts, frame).astype(dtype, copy=False)
    step, held = min(max(_CHUNK // size, 1024), sum(len(part[1]) for part in parts) + 1), 0
    gram: Any = 0
    room: np.ndarray = np.empty((step, size), dtype)
    for X, places, roots in parts:
        done = 0
        while done < len(places):
            checkpoint()
            span = slice(done, done + step - held)
            rows, picked = X, places[span]
            if issparse(X):
                rows, picked = X[picked].toarray(), np.arange(len(picked))
            elif X.dtype not in READABLE:
                rows, picked = X[picked], np.arange(len(picked))
            _place(strided(rows), picked, *frame, roots[span], room[held:])
            done, held = done + len(picked), held + len(picked)
            if held == step:
                gram, held = _plus_gram(gram, room), 0
    return _plus_gram(gram, room[:held])


def _sparse_gram(parts: Sequence[Drawn], frame: Frame) -> np.ndarray:
    """The same for one root a row."""
    rows = vstack([X[places] for X, places, _ in parts], "csr", np.float64)
    roots, unit = np.concatenate([part[2][:, 0] for part in parts]), frame.unit[:-1]
    rows.data = rows.data * unit[rows.indices] * roots.repeat(np.diff(rows.indptr))
    centre, sums, weight = frame.origin * unit, roots @ rows, roots @ roots
    gram, pull = np.empty((len(frame.unit),) * 2), sums - weight / 2 * centre
    gram[:-1, :-1] = (rows.T @ rows).toarray()
    gram[:-1, :-1] -= np.stack([centre, pull]).T @ np.stack([pull, centre])
    gram[-1, :-1] = gram[:-1, -1] = (sums - weight * centre) * frame.unit[-1]
    gram[-1, -1] = weight * frame.unit[-1] ** 2
    return gram


def _plus_gram(earlier: Any, rows: np.ndarray) -> np.ndarray:
    gram = rows.T @ rows
    gram += earlier
    return gram


@jit
def _place(
    X: Strided,
    picked: np.ndarray,
    origin: np.ndarray,
    unit: np.ndarray,
    roots: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the first rows of `out`, (rows, (columns + 1) * roots), as `gram_of` describes."""
    count, across = np.uintp(roots.shape[1]), np.uintp(X.across)
    for i in range(len(picked)):
        row, line = X.flat[picked[i] * X.down :], out[i]
        if count == 1 and across == 1:  # so that the usual case runs in vectors
            root = roots[i, 0]
            for j in range(np.uintp(X.columns)):
                line[j] = (row[j] - origin[j]) * unit[j] * root
            line[X.columns] = unit[-1] * root
            continue
        for k in range(count):
            root = roots[i, k]
            for j in range(np.uintp(X.columns)):
                line[j * count + k] = (row[j * across] - origin[j]) * unit[j] * root
            line[np.uintp(X.columns) * count + k] = unit[-1] * root
