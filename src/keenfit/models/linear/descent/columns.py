"""One pass over the rows: where each column lies, how widely, and how the columns covary."""

from functools import partial, reduce
from math import hypot, sqrt
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import diags_array

from keenfit.compute.borrow import borrowed
from keenfit.compute.jit import jit
from keenfit.compute.threads import ordered_map
from keenfit.compute.vector import (
    LANES,
    fma,
    greater,
    lesser,
    load,
    load_first,
    prefetch,
    splat,
    store,
)
from keenfit.models.linear.descent.rows import (
    PIECE,
    PartRows,
    Piece,
    Rows,
    cut,
    entries_of,
    weight_of,
)

_TILE = 8  # rows, whose sums stay in registers


class Columns(NamedTuple):
    """Weighted statistics of each column of X and, last, of y."""

    rows: float  # not whole, once some are forgotten
    weight: float
    heaviest: float
    mean: np.ndarray
    squares: np.ndarray  # the sum of squared deviations from the mean
    low: np.ndarray
    high: np.ndarray
    stored: np.ndarray  # how many rows have an entry: all of them, unless X is sparse
    products: np.ndarray | None  # as `squares`, for each pair of X's columns

    def merge(self, later: Columns) -> Columns:
        """Chan, Golub and LeVeque's update."""
        weight, gap = self.weight + later.weight, later.mean - self.mean
        between, products = self.weight * (later.weight / weight), None
        if self.products is not None and later.products is not None:
            products = self.products + later.products + between * np.outer(gap[:-1], gap[:-1])
        return Columns(
            self.rows + later.rows,
            weight,
            max(self.heaviest, later.heaviest),
            self.mean + gap * (later.weight / weight),
            self.squares + later.squares + between * gap**2,
            np.minimum(self.low, later.low),
            np.maximum(self.high, later.high),
            self.stored + later.stored,
            products,
        )

    def faded(self, factor: float) -> Columns:
        """As if there had been only that share of the rows."""
        return self._replace(
            rows=self.rows * factor,
            weight=self.weight * factor,
            squares=self.squares * factor,
            stored=self.stored * factor,
            products=None if self.products is None else self.products * factor,
        )

    def spread(self, centre: np.ndarray) -> np.ndarray:
        """The root mean square about `centre`. Where squares leave float64's range, the peak."""
        spread = np.hypot(np.sqrt(self.squares / self.weight), self.mean - centre)
        peak = self.peak(centre)
        return np.where((peak > 1e-140) & (peak < 1e140), spread, peak)

    def target_spread(self, centre: float) -> float:
        """`spread`, for y alone."""
        peak = max(self.high[-1] - centre, centre - self.low[-1])
        spread = hypot(sqrt(self.squares[-1] / self.weight), self.mean[-1] - centre)
        return float(spread if 1e-140 < peak < 1e140 else peak)

    def peak(self, centre: np.ndarray) -> np.ndarray:
        return np.maximum(self.high - centre, centre - self.low)


def summarise(rows: Rows | PartRows, with_products: bool, n_jobs: int | None) -> Columns:
    """A NaN or an infinity in X shows in the mean."""
    if isinstance(rows, PartRows):
        return rows.map_merge(partial(summarise, with_products=with_products, n_jobs=1))

    def summary(picks: np.ndarray) -> Columns:
        with np.errstate(all="ignore"):
            if rows.sparse:
                return _of_sparse(rows, picks, with_products)
            return _of_dense(rows.piece(picks), with_products)

    values = PIECE * (1 if with_products or not rows.in_place else 2 if rows.sparse else 16)
    size = max(values, (64 if rows.sparse else 4) * rows.columns) // rows.row_size + (
        256 if with_products else 1
    )
    if len(rows) <= size:
        return summary(rows.picks)
    return reduce(Columns.merge, ordered_map(summary, cut(rows.picks, size), n_jobs))


@jit
def _add_up_targets(piece: Piece, totals: np.ndarray) -> tuple[float, float]:
    """The weights' sum and maximum. Writes y's `totals`, as `_add_up_dense` does a column's.

    Then every origin becomes the mean, and the squares are taken about that.
    """
    weight, heaviest, sums, squares = 0.0, 0.0, 0.0, 0.0
    origin = low = high = piece.y[piece.picks[0]]
    for row in piece.picks:
        w, y = weight_of(piece, row), piece.y[row]
        weight, heaviest = weight + w, max(heaviest, w)
        sums, squares = sums + w * (y - origin), squares + w * (y - origin) ** 2
        low, high = min(low, y), max(high, y)
    for line, value in enumerate((origin, sums, squares, low, high)):
        totals[line, -1] = value
    for j in range(totals.shape[1]):
        step = totals[1, j] / weight
        totals[0, j] += step
        totals[2, j] = np.maximum(totals[2, j] - totals[1, j] * step, 0.0)
    return weight, heaviest


@jit
def _add_up_dense(piece: Piece, totals: np.ndarray) -> None:
    """The lines of `totals` are an origin, the sums and squares about it, lows and highs."""
    piece, totals = borrowed((piece, totals))
    X, picks, p, line = piece.X, piece.picks, piece.X.shape[1], totals.shape[1]
    ahead = _TILE * p * (1 + 1024 // (_TILE * p))
    for first in range(0, len(picks), _TILE):
        for j in range(0, p, LANES):
            origin, sums = load(totals, j), load(totals, line + j)
            squares = load(totals, 2 * line + j)
            low, high = load(totals, 3 * line + j), load(totals, 4 * line + j)
            for i in range(np.uintp(first), np.uintp(min(first + _TILE, len(picks)))):
                at = np.intp(picks[i]) * p + j
                prefetch(X, at + ahead)
                x = load(X, at) if j + LANES <= p else load_first(X, at, p - j)
                weighted = splat(weight_of(piece, picks[i])) * (x - origin)
                sums, squares = sums + weighted, fma(weighted, x - origin, squares)
                low, high = lesser(low, x), greater(high, x)
            store(totals, line + j, sums)
            store(totals, 2 * line + j, squares)
            store(totals, 3 * line + j, low)
            store(totals, 4 * line + j, high)


@jit
def _add_up_sparse(piece: Piece, totals: np.ndarray) -> None:
    """The same for the stored entries, as (columns, 7): also their count and their weight."""
    X = piece.X
    for row in piece.picks:
        (start, stop), w = entries_of(X, row), weight_of(piece, row)
        for entry in range(start, stop):
            j, x = X.indices[entry], np.float64(X.data[entry])
            gap = x - totals[j, 0]
            totals[j, 1] += w * gap
            totals[j, 2] += w * gap * gap
            totals[j, 3], totals[j, 4] = min(totals[j, 3], x), max(totals[j, 4], x)
            totals[j, 5] += 1
            totals[j, 6] += w


def _of_totals(piece: Piece, totals: np.ndarray, stored: np.ndarray) -> Columns:
    weight, heaviest = _add_up_targets(piece, totals)
    mean, squares, low, high = totals[0], totals[2], totals[3], totals[4]
    return Columns(len(piece.picks), weight, heaviest, mean, squares, low, high, stored, None)


def _of_dense(piece: Piece, with_products: bool) -> Columns:
    (X, _, weights, picks), p = piece, piece.X.shape[1]
    totals = np.zeros((5, p + LANES))
    totals[0, :p] = totals[3:, :p] = X[picks[0]]
    _add_up_dense(piece, totals)
    columns = _of_totals(piece, totals[:, : p + 1].copy(), np.full(p + 1, len(picks)))
    if not with_products:
        return columns
    deviations = X.take(picks, axis=0) - columns.mean[:-1]
    if len(weights):
        deviations *= np.sqrt(weights[picks, None])
    return columns._replace(products=deviations.T.dot(deviations))


def _of_sparse(rows: Rows, picks: np.ndarray, with_products: bool) -> Columns:
    piece, table = rows.piece(picks), np.zeros((rows.columns + 1, 7))
    first = slice(*rows.X.indptr[picks[0] : picks[0] + 2])
    table[rows.X.indices[first], 0], table[:, 3:5] = rows.X.data[first], (np.inf, -np.inf)
    _add_up_sparse(piece, table)
    table[-1, 5] = len(picks)
    totals, stored = table[:, :5].T.copy(), table[:, 5].astype(np.intp)
    origin, sums, squares, low, high = totals
    weights = np.ones(len(picks)) if rows.weights is None else rows.weights[picks]
    gappy = stored < len(picks)
    zeros = (weights.sum() - table[:, 6]) * gappy  # their weight
    sums -= zeros * origin
    squares += zeros * origin * origin
    np.minimum(low, 0, out=low, where=gappy)
    np.maximum(high, 0, out=high, where=gappy)
    columns = _of_totals(piece, totals.copy(), stored)
    if not with_products:
        return columns
    X: Any = rows.X[picks].astype(np.float64, copy=False)
    X.data -= np.where(gappy, 0, origin)[X.indices]  # a full column stays as sparse
    sums = weights @ X
    products = (X.T @ diags_array(weights) @ X).toarray() - np.outer(sums, sums / columns.weight)
    return columns._replace(products=products)
