"""`hash_rows` of a large matrix, compiled."""

import numpy as np

from keenfit.compute.jit import frozen, jit, jit_leaf
from keenfit.study.selection import copies

_mix = jit_leaf(copies.mix)
_ABREAST = 64  # rows, since each step of a row's hash waits for the last


def hash_matrix(X: np.ndarray) -> np.ndarray:
    hashes, column = np.zeros(len(X), np.uint64), np.empty(_ABREAST)
    _hash(frozen(np.ascontiguousarray(X, np.float64)), column, column.view(np.uint64), hashes)
    return hashes


@jit
def _hash(X: np.ndarray, column: np.ndarray, bits: np.ndarray, hashes: np.ndarray) -> None:
    """Takes `hashes` (n,) from 0 to those of X's rows. `column` and its `bits` are scratch."""
    for start in range(0, len(X), _ABREAST):
        rows, own = X[start : start + _ABREAST], hashes[start : start + _ABREAST]
        for j in range(X.shape[1]):
            for i in range(len(own)):  # apart from the mixing, so that it has no strided loads
                column[i] = rows[i, j]
            for i in range(len(own)):
                column[i] = np.nan if np.isnan(column[i]) else column[i] + 0.0
            for i in range(len(own)):
                own[i] = _mix(own[i] ^ bits[i])
