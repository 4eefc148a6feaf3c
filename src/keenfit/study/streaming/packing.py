"""Numbers with few decimals, as most files have, kept in four bytes with no loss."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from keenfit.compute.jit import frozen, jit

_MOST_DECIMALS, _TRIED_ROWS = 9, 2000
_MISSING = -(2**31)


@dataclass(frozen=True, eq=False)
class Packing:
    """Each column times its power of ten in `scales` is whole. A part where not stays as it is.

    >>> packing = Packing.suited_to(X := np.array([[0.1, 7], [np.nan, 2.25]]))
    >>> packing.packed(X)[0].tolist(), packing.rows(packing.packed(X), np.array([1])).tolist()
    ([1, 700], [[nan, 2.25]])
    """

    scales: np.ndarray | None = None

    @classmethod
    def suited_to(cls, X: np.ndarray) -> Self:
        """None is needed for whole numbers, which the keeper narrows itself."""
        X, scales = X[:_TRIED_ROWS], np.zeros(X.shape[1])
        with np.errstate(over="ignore"):
            for scale in 10.0 ** np.arange(_MOST_DECIMALS, -1, -1):
                scales[((np.rint(X * scale) / scale == X) | np.isnan(X)).all(axis=0)] = scale
        return cls(scales if X.dtype == np.float64 and scales.all() and scales.max() > 1 else None)

    def packed(self, X: np.ndarray) -> np.ndarray:
        if self.scales is None or X.dtype != np.float64:
            return X
        whole = np.empty(X.shape, np.int32)
        return whole if _pack(frozen(X), self.scales, whole) else X

    def rows(self, X: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Some rows of what was `packed`, in order, as they were."""
        if self.scales is None or X.dtype != np.int32:
            return X if len(rows) == len(X) else X.take(rows, 0)
        found = np.empty((len(rows), X.shape[1]))
        _unpack(frozen(X), rows, self.scales, found)
        return found


@jit
def _pack(X: np.ndarray, scales: np.ndarray, whole: np.ndarray) -> bool:
    """Fill `whole` (n, p), unless some number would not come back."""
    for i in range(len(X)):
        is_exact = True
        for j in range(len(scales)):
            value = X[i, j]
            scaled = np.rint(value * scales[j])
            fits = (scaled / scales[j] == value) & (abs(scaled) < -_MISSING)
            whole[i, j] = scaled if fits else _MISSING
            is_exact &= fits | np.isnan(value)
        if not is_exact:
            return False
    return True


@jit
def _unpack(whole: np.ndarray, rows: np.ndarray, scales: np.ndarray, X: np.ndarray) -> None:
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        for j in range(len(scales)):
            X[i, j] = np.nan if whole[row, j] == _MISSING else whole[row, j] / scales[j]
