"""Weighted means and scatter of columns: all that least squares needs to know of its rows."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from keenfit.compute.exact.extended import Extended, add, divide, exact_sum, multiply
from keenfit.compute.exact.products import (
    HIGH,
    LOW,
    ORIGIN,
    SCALE,
    Products,
    scale_for,
    sum_products,
)
from keenfit.compute.exact.sparse_products import sum_sparse_products
from keenfit.compute.jit import jit, jit_part

PEAK, UNIT, BASE = range(3)  # the rows of `Moments.columns`


def block_rows(columns: int) -> int:
    """Rows in a block: enough that summing them costs far more than merging the sums."""
    return max(min(2**21 // columns, 2**17), 8192, 8 * columns)


def rounding_of(dtype: np.dtype) -> float:
    """The relative error that numbers of this type may carry."""
    return 2.0**-23 if dtype == np.float32 else 2.0**-52


@dataclass(frozen=True)
class Moments:
    """The moments of the columns `[X, Y] * scale`. The scale is 1 unless squares could overflow.

    >>> X, Y = np.array([[1.0], [2.0], [6.0]]), np.empty((3, 0))
    >>> both = Moments.of(X[:2], Y[:2]).merge(Moments.of(X[2:], Y[2:]))
    >>> both.mean.rounded, both.scatter.rounded
    (array([3.]), array([[14.]]))
    """

    rows: int | float  # those with weight; a float once some have faded
    weight: complex  # their total, as a pair
    columns: np.ndarray  # (3, size): greatest magnitude, scale, and an origin near the mean
    offset: Extended  # mean - origin
    scatter: Extended  # the sum of weight * (row - mean) (row - mean)'
    rounding: float = 2.0**-52  # the relative error that the values of X may carry

    @classmethod
    def of(
        cls,
        X: Any,
        Y: np.ndarray,
        weights: np.ndarray | None = None,
        X_low: np.ndarray | None = None,
        n_jobs: int | None = None,
    ) -> Self:
        """X is an array, which `X_low` may extend to double-double, or a CSR matrix."""
        if weights is not None and not weights.all():
            kept = weights > 0
            X, Y, weights = X[kept], Y[kept], weights[kept]
            X_low = None if X_low is None else X_low[kept]
        rows, size = X.shape[0], X.shape[1] + Y.shape[1]
        if rows == 0:
            return cls.from_products(0, size, None)
        if isinstance(X, np.ndarray):
            products = sum_products(X, Y, weights, X_low, n_jobs)
        else:
            products = sum_sparse_products(X, Y, weights)
        return cls.from_products(rows, size, products, rounding_of(X.dtype))

    @classmethod
    def from_products(
        cls, rows: int, size: int, products: Products | None, rounding: float = 2.0**-52
    ) -> Self:
        columns, offset, scatter = _blank(size)
        weight = 0j if products is None else _centre(*products, columns, offset, scatter)
        return cls(rows, weight, columns, Extended(offset), Extended(scatter), rounding)

    def merge(self, later: Self) -> Self:
        if not (self.rows and later.rows):
            return self if self.rows else later
        columns, offset, scatter = _blank(len(self.scale))
        weight = _merge(*self._parts(), *later._parts(), columns, offset, scatter)
        rows, rounding = self.rows + later.rows, max(self.rounding, later.rounding)
        return type(self)(rows, weight, columns, Extended(offset), Extended(scatter), rounding)

    def faded(self, factor: float) -> Self:
        """With each row's weight multiplied by `factor`, and counted as that much of a row."""
        if factor == 1:
            return self
        weight = complex((Extended.of(self.weight) * factor).pairs)
        return replace(self, rows=self.rows * factor, weight=weight, scatter=self.scatter * factor)

    def combined(self, table: Extended) -> Self:
        """With the first columns replaced by `table @ [1, *those]`, whose sizes must be near 1."""
        count, size = len(table.pairs), len(self.scale)
        change = np.eye(size, dtype=np.complex128)
        change[:count, :count] = table.pairs[:, 1:] / self.scale[:count]
        mean = (Extended(change[:count]) @ self.mean[:, None])[:, 0] + table[:, 0]
        columns, offset = self.columns.copy(), self.offset.pairs.copy()
        columns[:, :count], offset[:count] = [[1.0], [1.0], [0.0]], mean.pairs
        scatter = Extended(change) @ (Extended(change) @ self.scatter).T
        return replace(self, columns=columns, offset=Extended(offset), scatter=scatter)

    def mean_squares(self, functions: Extended) -> np.ndarray:
        """The weighted mean square of each row of `functions @ [1, *columns]`."""
        slopes = functions[:, 1:] / self.scale
        bias = (slopes @ self.mean[:, None])[:, 0] + functions[:, 0]
        scatter = ((slopes @ self.scatter) * slopes) @ np.ones((len(self.scale), 1))
        return np.maximum(scatter.rounded[:, 0], 0) / self.weight.real + np.square(bias.rounded)

    def _parts(self) -> tuple[complex, np.ndarray, np.ndarray, np.ndarray]:
        return self.weight, self.columns, self.offset.pairs, self.scatter.pairs

    @property
    def scale(self) -> np.ndarray:
        return self.columns[UNIT]

    @property
    def mean(self) -> Extended:
        return self.offset + self.columns[BASE]

    @property
    def is_finite(self) -> bool:
        """False if the rows held a NaN or an infinity."""
        return bool(np.isfinite(self.scatter.pairs.diagonal()).all())

    def of_columns(self, chosen: np.ndarray) -> Self:
        """The moments of those columns alone."""
        columns, scatter = self.columns.take(chosen, 1), self.scatter[np.ix_(chosen, chosen)]
        return replace(self, columns=columns, offset=self.offset[chosen], scatter=scatter)

    def about_zero(self) -> Extended:
        """The sum of weight * row row'."""
        mean = self.mean
        return self.scatter + (mean * self.weight)[:, None] * mean


def _blank(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return np.ones((3, size)), np.zeros(size, np.complex128), np.zeros((size, size), np.complex128)


@jit_part
def _mirror(matrix: np.ndarray) -> None:
    for first in range(0, len(matrix), 16):  # a strip at a time, for the cache
        for i in range(first, len(matrix)):
            for j in range(first, min(first + 16, i)):
                matrix[j, i] = matrix[i, j]


@jit
def _centre(
    sums: np.ndarray,
    frame: np.ndarray,
    columns: np.ndarray,
    offset: np.ndarray,
    scatter: np.ndarray,
) -> complex:
    """Fill the last three from sums about the origin. Gives the total weight."""
    ones = len(offset)
    weight = exact_sum(sums[0, ones, ones], sums[1, ones, ones])
    for i in range(ones):
        columns[PEAK, i], columns[UNIT, i] = max(-frame[LOW, i], frame[HIGH, i]), frame[SCALE, i]
        columns[BASE, i] = frame[ORIGIN, i] * frame[SCALE, i]
        total = exact_sum(sums[0, ones, i], sums[1, ones, i])
        offset[i] = divide(total, weight)
        for j in range(i + 1):
            scatter[i, j] = add(
                exact_sum(sums[0, i, j], sums[1, i, j]), multiply(-total, offset[j])
            )
    _mirror(scatter)
    return weight


@jit_part
def _rescaled(pair: complex, factor: float) -> complex:
    return complex(pair.real * factor, pair.imag * factor)


@jit
def _merge(
    a_weight: complex,
    a_columns: np.ndarray,
    a_offset: np.ndarray,
    a_scatter: np.ndarray,
    b_weight: complex,
    b_columns: np.ndarray,
    b_offset: np.ndarray,
    b_scatter: np.ndarray,
    columns: np.ndarray,
    offset: np.ndarray,
    scatter: np.ndarray,
) -> complex:
    """Chan's update: with d the step between the means, S = Sa + Sb + d d' wa wb / (wa + wb)."""
    size, weight = len(offset), add(a_weight, b_weight)
    share = divide(b_weight, weight)
    a, b, step = np.empty(size), np.empty(size), np.empty(size, np.complex128)
    for i in range(size):
        columns[PEAK, i] = max(a_columns[PEAK, i], b_columns[PEAK, i])
        scale = columns[UNIT, i] = scale_for(columns[PEAK, i])
        a[i], b[i] = min(scale / a_columns[UNIT, i], 1.0), min(scale / b_columns[UNIT, i], 1.0)
        origin, start = a_columns[BASE, i] * a[i], _rescaled(a_offset[i], a[i])
        step[i] = add(
            exact_sum(b_columns[BASE, i] * b[i], -origin), add(_rescaled(b_offset[i], b[i]), -start)
        )
        columns[BASE, i], offset[i] = origin, add(start, multiply(step[i], share))
    for i in range(size):
        pull = multiply(step[i], multiply(a_weight, share))
        for j in range(i + 1):
            own = add(
                _rescaled(a_scatter[i, j], a[i] * a[j]), _rescaled(b_scatter[i, j], b[i] * b[j])
            )
            scatter[i, j] = add(own, multiply(pull, step[j]))
    _mirror(scatter)
    return weight
