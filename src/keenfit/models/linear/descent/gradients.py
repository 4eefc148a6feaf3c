"""The loss of some rows and its gradient, standardising each row as it is read."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload, register_jitable

from keenfit.compute.arrays import aligned_zeros
from keenfit.compute.borrow import borrowed
from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.vector import (
    LANES,
    Vector,
    fma,
    load,
    load_first,
    prefetch,
    splat,
    store,
    total,
)
from keenfit.models.linear.descent.rows import Piece, entries_of, weight_of
from keenfit.optimize.losses import Loss, differentiate

_TILE = 16  # rows standardised at a time, and then used four at a time
_AHEAD = 16  # shuffled rows are asked for this long before their turn

type Bundle = tuple[Any, Any, Any, Any]


class Scaling(NamedTuple):
    """z = (x - centre) * scale. Past its end x is 0, and a centre of -1 there gives the 1."""

    centre: np.ndarray
    scale: np.ndarray
    columns: int
    y_centre: float
    y_scale: float


class Scratch(NamedTuple):
    z: np.ndarray
    scores: np.ndarray
    targets: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, outputs: int, width: int) -> Scratch:
        z = aligned_zeros((_TILE, width))
        return cls(z, np.zeros((_TILE, outputs)), np.zeros((_TILE, 1)), np.zeros(_TILE))


@jit_leaf
def standardised(X: np.ndarray, row: np.intp, j: int, scaling: Scaling) -> Vector:
    """Columns j to j + 7 of a row."""
    p = X.shape[1]
    x = load(X, row * p + j) if j + LANES <= p else load_first(X, row * p + j, p - j)
    return (x - load(scaling.centre, j)) * load(scaling.scale, j)


@jit_leaf
def target_of(piece: Piece, row: np.intp, scaling: Scaling) -> float:
    return (piece.y[row] - scaling.y_centre) * scaling.y_scale


@jit_leaf
def _upcoming(piece: Piece, place: int) -> np.intp:
    """Where in X a row starts whose turn comes soon. Starts to bring its end and its y into cache.

    The caller asks for the rest a line at a time, amid its arithmetic: a burst would stall.
    """
    row, p = np.intp(piece.picks[min(place + _AHEAD, len(piece.picks) - 1)]), piece.X.shape[1]
    prefetch(piece.X, row * p + (p | LANES - 1))  # a masked load waits even for lanes it skips
    prefetch(piece.y, row)
    if len(piece.weights):
        prefetch(piece.weights, row)
    return row * p


@jit_leaf
def _dense_scores(
    piece: Piece, first: int, count: int, scaling: Scaling, w: np.ndarray, scratch: Scratch
) -> None:
    z, scores, width = scratch.z, scratch.scores, len(scaling.scale)
    for i in range(count):
        row, later = np.intp(piece.picks[first + i]), _upcoming(piece, first + i)
        for j in range(0, width, LANES):
            prefetch(piece.X, later + j)
            store(z, i * width + j, standardised(piece.X, row, j, scaling))
    for i in range(0, count, 4):
        for k in range(scores.shape[1]):
            a = b = c = d = splat(0.0)
            for j in range(0, width, LANES):
                weights, at = load(w, k * width + j), i * width + j
                a = fma(load(z, at), weights, a)
                b = fma(load(z, at + width), weights, b)
                c = fma(load(z, at + 2 * width), weights, c)
                d = fma(load(z, at + 3 * width), weights, d)
            scores[i, k], scores[i + 1, k] = total(a), total(b)
            scores[i + 2, k], scores[i + 3, k] = total(c), total(d)


@jit_leaf
def _dense_gradient(
    piece: Piece, first: int, count: int, scaling: Scaling, gradient: np.ndarray, scratch: Scratch
) -> None:
    z, slopes, width = scratch.z, scratch.scores, len(scaling.scale)
    for i in range(0, count, 4):
        for k in range(slopes.shape[1]):
            a = splat(slopes[i, k])
            b = splat(slopes[i + 1, k] if i + 1 < count else 0.0)
            c = splat(slopes[i + 2, k] if i + 2 < count else 0.0)
            d = splat(slopes[i + 3, k] if i + 3 < count else 0.0)
            for j in range(0, width, LANES):
                at = i * width + j
                sums = fma(a, load(z, at), load(gradient, k * width + j))
                sums = fma(c, load(z, at + 2 * width), fma(b, load(z, at + width), sums))
                store(gradient, k * width + j, fma(d, load(z, at + 3 * width), sums))


@jit_leaf
def fetch_entries(piece: Piece, place: int) -> None:
    """Start to bring into cache where one later row starts, and the entries of a nearer one."""
    X, last = piece.X, len(piece.picks) - 1
    far = np.intp(piece.picks[min(place + _AHEAD, last)])
    prefetch(X.indptr, far)
    prefetch(piece.y, far)
    start, stop = entries_of(X, np.intp(piece.picks[min(place + _AHEAD // 4, last)]))
    for entry in range(np.intp(start), min(np.intp(stop), np.intp(start) + 256) + 7, 8):
        prefetch(X.data, entry)
        prefetch(X.indices, entry)


@jit_leaf
def _sparse_scores(
    piece: Piece, first: int, count: int, scaling: Scaling, w: np.ndarray, scratch: Scratch
) -> None:
    X, (centre, scale, p, _, _) = piece.X, scaling
    for i in range(count):
        fetch_entries(piece, first + i)
        start, stop = entries_of(X, np.intp(piece.picks[first + i]))
        for k in range(scratch.scores.shape[1]):
            line = np.uintp(k * len(scale))
            score = scale[p] * w[k * len(scale) + p]
            for entry in range(start, stop):
                j = X.indices[entry]
                score += (X.data[entry] - centre[j]) * scale[j] * w[line + j]
            scratch.scores[i, k] = score


@jit_leaf
def _sparse_gradient(
    piece: Piece, first: int, count: int, scaling: Scaling, gradient: np.ndarray, scratch: Scratch
) -> None:
    X, (centre, scale, p, _, _) = piece.X, scaling
    for i in range(count):
        start, stop = entries_of(X, np.intp(piece.picks[first + i]))
        for k in range(scratch.scores.shape[1]):
            line, slope = np.uintp(k * len(scale)), scratch.scores[i, k]
            gradient[k * len(scale) + p] += slope * scale[p]
            for entry in range(start, stop):
                j = X.indices[entry]
                gradient[line + j] += slope * (X.data[entry] - centre[j]) * scale[j]


def _by_layout(dense: Any, sparse: Any) -> Any:
    """A kernel part that is `dense` or `sparse`, as its first argument is."""

    def part(*arguments: Any) -> None:
        (dense if isinstance(arguments[0].X, np.ndarray) else sparse)(*arguments)

    @overload(part, strict=False, jit_options={"forceinline": True, "_nrt": False})
    def choose(piece: Any, *rest: Any) -> Any:
        return (dense if isinstance(piece[0], types.Array) else sparse).py_func

    return part


_scores = _by_layout(_dense_scores, _sparse_scores)
_gradient = _by_layout(_dense_gradient, _sparse_gradient)


@register_jitable
def bundled(piece: Piece, scaling: Scaling, loss: Loss, scratch: Scratch) -> Bundle:
    """As plain tuples. Numba would read their fields' names at each call, which few rows feel."""
    return piece[:], scaling[:], loss[:], scratch[:]


@jit
def add_gradient(
    bundle: Bundle, start: int, stop: int, share: float, w: np.ndarray, gradient: np.ndarray
) -> float:
    """`share` times the weighted loss of `picks[start:stop]`. Adds its gradient to `gradient`."""
    bundle, w, gradient = borrowed((bundle, w, gradient))
    piece, scaling = Piece(*bundle[0]), Scaling(*bundle[1])
    loss, scratch = Loss(*bundle[2]), Scratch(*bundle[3])
    value = 0.0
    for first in range(start, stop, _TILE):
        count = min(_TILE, stop - first)
        _scores(piece, first, count, scaling, w, scratch)
        for i in range(count):
            row = np.intp(piece.picks[first + i])
            scratch.targets[i, 0] = target_of(piece, row, scaling)
            scratch.weights[i] = share * weight_of(piece, row)
        value += differentiate(loss, scratch.scores[:count], scratch.targets, scratch.weights)
        _gradient(piece, first, count, scaling, gradient, scratch)
    return value
