"""The centred, weighted and scaled columns Z of a dense or sparse X, without forming them."""

import operator
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csc_array, issparse

from keenfit.compute.threads import ordered_map, run_all, spans
from keenfit.models.linear.column_sums import column_sums
from keenfit.models.linear.penalised.thin_product import ROWS, thin_product
from keenfit.models.linear.sparse_lines import product

_CACHED = 2**16  # values in a block that is passed over several times
_TASK = 2**20  # values in one thread's share of a product
_FAR = 4  # deviations from zero, beyond which centring after a product would lose digits


class Statistics(NamedTuple):
    means: np.ndarray
    remainder: np.ndarray  # what rounding took from the means
    deviations: np.ndarray


def statistics(X: Any, shares: np.ndarray, n_jobs: int | None = None) -> Statistics:
    """Of columns whose rows have `shares` that sum to 1. A constant one's deviation is just 0."""
    origin, offsets, squares, _, _ = column_sums(X, shares, n_jobs)
    with np.errstate(invalid="ignore", over="ignore"):
        means, variances = origin + offsets, np.maximum(squares - offsets * offsets, 0)
        return Statistics(means, (origin - means) + offsets, np.sqrt(variances))


def dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if issparse(matrix) else matrix


def _gram(Z: np.ndarray, n_jobs: int | None) -> np.ndarray:
    gram = np.empty((Z.shape[1],) * 2)

    def fill(band: slice) -> None:
        np.matmul(Z[:, band].T, Z[:, : band.stop], out=gram[band, : band.stop])
        gram[: band.start, band] = gram[band, : band.start].T

    run_all(fill, list(spans(len(gram), 192))[::-1], n_jobs if Z.size > _CACHED else 1)
    return gram


class Columns(NamedTuple):
    """Z = roots[:, None] * (X - means) * scales. Call its products under `serial_blas`."""

    X: Any  # float64: dense, CSR or CSC
    roots: np.ndarray  # of the rows' shares of the weight
    means: np.ndarray
    scales: np.ndarray  # 0 for a column that is constant
    n_jobs: int | None

    @classmethod
    def of(
        cls,
        X: Any,
        shares: np.ndarray,
        centre: Statistics,
        scales: np.ndarray,
        n_jobs: int | None,
    ) -> Columns:
        """Columns far from zero are shifted, in a copy. Those of a sparse X are all but full."""
        far = (np.abs(centre.means) > _FAR * centre.deviations) & (scales != 0)
        if far.any():
            shift = np.where(far, centre.means, 0.0)
            ones = csc_array(np.ones((X.shape[0], 1)))
            X = X - (ones @ csc_array(shift[None]) if issparse(X) else shift)
        return cls(
            X, np.sqrt(shares), np.where(far, centre.remainder, centre.means), scales, n_jobs
        )

    def by_columns(self) -> Columns:
        """With a sparse X as CSC, from which columns are quick to take."""
        return self._replace(X=self.X.tocsc()) if issparse(self.X) else self

    def take(self, index: Any) -> Columns:
        fancy = isinstance(index, np.ndarray) and not issparse(self.X) and self.X.flags.c_contiguous
        X = self.X.take(index, axis=1) if fancy else self.X[:, index]
        return self._replace(X=X, means=self.means[index], scales=self.scales[index])

    def formed(self) -> np.ndarray:
        """Z itself."""
        Z = dense(self.X) - self.means
        Z *= self.scales
        Z *= self.roots[:, None]
        return Z

    def times(self, coefs: np.ndarray) -> np.ndarray:
        """Z v, for a vector v or each row v."""
        raw = coefs * self.scales
        if issparse(self.X):
            sums = product(self.X, raw, transposed=False, n_jobs=self.n_jobs)
        else:
            sums = raw @ self.X.T
        return (sums - (raw @ self.means)[..., None]) * self.roots

    def against(self, residuals: np.ndarray) -> np.ndarray:
        """Z'r, for a vector r or each row r."""
        weighted = residuals * self.roots
        totals = weighted.sum(axis=-1, keepdims=True)
        if issparse(self.X):
            products = product(self.X, weighted, transposed=True, n_jobs=self.n_jobs)
            return (products - totals * self.means) * self.scales
        if self.X.size > _TASK and weighted.ndim == 2 and 1 < len(weighted) <= ROWS:
            products = thin_product(weighted, self.X, self.n_jobs)
            if self.means.any():
                products -= totals * self.means
            return np.multiply(products, self.scales, out=products)
        if self.X.size > _TASK and self.X.flags.c_contiguous and len(self.roots) > len(self.means):
            bands = spans(len(self.roots), max(_TASK // len(self.means), 64))
            parts = ordered_map(lambda rows: weighted[..., rows] @ self.X[rows], bands, self.n_jobs)
            return (reduce(operator.iadd, parts) - totals * self.means) * self.scales
        products = np.empty((*residuals.shape[:-1], len(self.means)))

        def multiply(span: slice) -> None:
            centred = weighted @ self.X[:, span] - totals * self.means[span]
            products[..., span] = centred * self.scales[span]

        run_all(multiply, spans(len(self.means), max(_TASK // len(self.roots), 64)), self.n_jobs)
        return products

    def gram(self) -> np.ndarray:
        """Z'Z."""
        if not issparse(self.X):
            return _gram(self.formed(), self.n_jobs)
        part, means = self._uncentred(), self.means * self.scales
        return np.ascontiguousarray((part.T @ part).toarray()) - np.outer(means, means)

    def kernel(self) -> np.ndarray:
        """Z Z'."""
        if issparse(self.X):
            part, means = self._uncentred(), self.means * self.scales
            lean = np.outer(part @ means - self.roots * (means @ means / 2), self.roots)
            return (part @ part.T).toarray() - lean - lean.T

        def square(span: slice) -> np.ndarray:
            Z = self.take(span).formed()
            return Z @ Z.T

        return reduce(operator.iadd, ordered_map(square, self.blocks(), self.n_jobs))

    def blocks(self) -> list[slice]:
        """Spans of columns that are small enough to be formed."""
        return list(spans(len(self.means), max(2 * _CACHED // len(self.roots), 512)))

    def _uncentred(self) -> Any:
        X = self.X.tocsc()
        values = X.data * self.roots[X.indices] * np.repeat(self.scales, np.diff(X.indptr))
        return csc_array((values, X.indices, X.indptr), X.shape)
