"""`hash_rows` of a large matrix, compiled."""

import numpy as np

from keenfit.compute.jit import frozen, jit, jit_leaf
from keenfit.study.selection import copies

_mix = jit_leaf(copies.mix)
_NAN = np.array(np.nan).view(np.uint64)[()]
_NEGATIVE_ZERO, _INFINITY = np.uint64(1 << 63), np.uint64(0x7FF << 52)
_ABREAST = 64  # rows, since each step of a row's hash waits for the last


def hash_matrix(X: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(X), np.uint64)
    _hash(frozen(np.ascontiguousarray(X, np.float64).view(np.uint64)), hashes)
    return hashes


@jit
def _hash(bits: np.ndarray, hashes: np.ndarray) -> None:
    """`bits` (n, p) are those of float64. Takes `hashes` (n,) from 0 to each row's."""
    for start in range(0, len(bits), _ABREAST):
        rows, own = bits[start : start + _ABREAST], hashes[start : start + _ABREAST]
        for j in range(bits.shape[1]):
            for i in range(len(own)):
                word = rows[i, j]
                size = word & ~_NEGATIVE_ZERO
                word = word if size else size
                own[i] = _mix(own[i] ^ (_NAN if size > _INFINITY else word))
