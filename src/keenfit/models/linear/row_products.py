"""`(X - origin) @ coef` for one output and an X of any type, at the speed of reading X."""

import numpy as np

from keenfit.compute.arrays import Strided
from keenfit.compute.jit import jit
from keenfit.compute.vector import LANES, fma, load, load_first, prefetch, splat, store, total

_AHEAD = 2048  # bytes
_DOWN = 1024  # rows of a column-major X at a time: their scores stay in cache


@jit
def multiply_rows(X: Strided, origin: np.ndarray, coef: np.ndarray, scores: np.ndarray) -> None:
    """Fill `scores`. X's rows or its columns must be contiguous."""
    if X.across == 1:
        whole, ahead = X.columns - X.columns % LANES, _AHEAD // X.flat.itemsize
        rest = X.columns - whole
        last_origin, last_coef = load_first(origin, whole, rest), load_first(coef, whole, rest)
        for i in range(X.rows):
            row, sums = i * X.down, splat(0.0)
            for j in range(0, whole, LANES):
                prefetch(X.flat, row + j + ahead)
                sums = fma(load(X.flat, row + j) - load(origin, j), load(coef, j), sums)
            if rest:
                sums = fma(load_first(X.flat, row + whole, rest) - last_origin, last_coef, sums)
            scores[i] = total(sums)
        return
    for top in range(0, X.rows, _DOWN):
        own = scores[top : top + _DOWN]
        whole = len(own) - len(own) % LANES
        for i in range(len(own)):
            own[i] = 0.0
        for j in range(X.columns):
            column, centre, slope = j * X.across + top, splat(origin[j]), splat(coef[j])
            for i in range(0, whole, LANES):
                store(own, i, fma(load(X.flat, column + i) - centre, slope, load(own, i)))
            for i in range(whole, len(own)):
                own[i] = fma(X.flat[column + i] - origin[j], coef[j], own[i])
