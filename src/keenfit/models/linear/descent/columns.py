"""One pass over the rows: where each column lies, how widely, and how the columns covary."""

from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import diags_array

from keenfit.compute.jit import jit
from keenfit.compute.threads import ordered_map
from keenfit.compute.vector import LANES, prefetch
from keenfit.models.linear.descent.rows import PIECE, PartRows, Piece, Rows, cut

_AHEAD = 512  # values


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

    values = PIECE if with_products or rows.sparse or not rows.in_place else 32 * PIECE
    size = max(values, rows.X.shape[1]) // rows.row_size + (256 if with_products else 1)
    return reduce(Columns.merge, ordered_map(summary, cut(rows.picks, size), n_jobs))


@jit
def _add_up(piece: Piece, origin: np.ndarray, totals: np.ndarray) -> tuple[float, float]:
    """The weights' sum and maximum. Updates sums and squares about `origin`, lows and highs."""
    X, y, weights, picks = piece
    sums, squares, low, high = totals[0], totals[1], totals[2], totals[3]
    p, weight, heaviest = X.shape[1], 0.0, 0.0
    for i in picks:
        w = weights[i] if len(weights) else 1.0
        weight += w
        heaviest = max(heaviest, w)
        for j in range(0, p, LANES):
            prefetch(X, i * p + j + _AHEAD)
        for j in range(p + 1):
            x = X[i, j] if j < p else y[i]
            sums[j] += w * (x - origin[j])
            squares[j] += w * (x - origin[j]) ** 2
            low[j], high[j] = min(low[j], x), max(high[j], x)
    return weight, heaviest


def _of_dense(piece: Piece, with_products: bool) -> Columns:
    X, y, weights, picks = piece
    origin = np.append(X[picks[0]], y[picks[0]])
    totals = np.zeros((4, len(origin)))
    totals[2:] = origin
    weight, heaviest = _add_up(piece, origin, totals)
    sums, squares, low, high = totals
    mean, products = origin + sums / weight, None
    if with_products:
        deviations = X[picks] - mean[:-1]
        if len(weights):
            deviations *= np.sqrt(weights[picks, None])
        products = deviations.T @ deviations
    squares = np.maximum(squares - sums * (sums / weight), 0)
    stored = np.full(len(mean), len(picks))
    return Columns(len(picks), weight, heaviest, mean, squares, low, high, stored, products)


def _of_sparse(rows: Rows, picks: np.ndarray, with_products: bool) -> Columns:
    X: Any = rows.X[picks].astype(np.float64, copy=False)
    n, p = X.shape
    w = np.ones(n) if rows.weights is None else rows.weights[picks]
    stored = np.bincount(X.indices, minlength=p)
    low, high = np.where(stored == n, np.inf, 0), np.where(stored == n, -np.inf, 0)
    np.minimum.at(low, X.indices, X.data)
    np.maximum.at(high, X.indices, X.data)
    origin = np.where(stored == n, low, 0)  # a full column can be shifted, and stay as sparse
    X.data -= origin[X.indices]
    sums, products = w @ X, None
    if with_products:
        products = (X.T @ diags_array(w) @ X).toarray() - np.outer(sums, sums / w.sum())
    squares = np.maximum(w @ X.power(2) - sums * (sums / w.sum()), 0)
    y = rows.y[picks]
    y_mean = y[0] + np.average(y - y[0], weights=w)
    of_x = (origin + sums / w.sum(), squares, low, high, stored)
    of_y = (y_mean, w @ (y - y_mean) ** 2, y.min(), y.max(), n)
    mean, squares, low, high, stored = map(np.append, of_x, of_y)
    return Columns(n, w.sum(), float(w.max()), mean, squares, low, high, stored, products)
