"""Sparse rows to cluster, as they are. The centres are dense."""

from typing import Any

import numpy as np

from keenfit.compute.exact.extended import add
from keenfit.compute.jit import jit
from keenfit.compute.search.sparse_rows import SparseRows
from keenfit.compute.threads import run_all, spans
from keenfit.errors import InputError
from keenfit.models.cluster.points import LARGEST, Points, check_heaviest, check_peak
from keenfit.models.inputs import require_finite
from keenfit.models.neighbors.rows import MOST_SPARSE_CELLS

_WORTH_SPARSE, _FULLEST = 2**20, 1 / 8  # cells, and the share of them that has a value
_TASK_VALUES = 2**21
_MOST_CENTRE_CELLS = 2**26


def stays_sparse(X: Any) -> bool:
    """Whether a sparse X is clustered sooner as it is, or is too large to be made dense."""
    cells = X.shape[0] * X.shape[1]
    return cells > MOST_SPARSE_CELLS or (cells > _WORTH_SPARSE and X.nnz < _FULLEST * cells)


def require_room(clusters: int, columns: int) -> None:
    if clusters * columns > _MOST_CENTRE_CELLS:
        raise InputError(
            f"Centres are dense, and {clusters:,} x {columns:,} is over the limit of "
            f"{_MOST_CENTRE_CELLS:,} cells. Ask for fewer clusters, or reduce the columns first, "
            "for example with scikit-learn's TruncatedSVD."
        )


class SparsePoints(Points):
    X: Any

    def __init__(self, X: Any, weights: np.ndarray | None, n_jobs: int | None) -> None:
        self.X, self.n_jobs, self.screened = SparseRows.viewing(X), n_jobs, False
        self.weights = np.ones(len(self.X)) if weights is None else np.array(weights)

    def check(self, model: Any, least: float = 0.0) -> None:
        check_heaviest(self.weights.max())
        peak = max(self.X.values.max(initial=0), -self.X.values.min(initial=0))
        if not peak < LARGEST:
            require_finite(model, self.X.matrix)
        check_peak(float(peak), least)

    def rows(self, picks: np.ndarray) -> np.ndarray:
        return self.X.matrix[picks].toarray()

    def folded(self, picks: np.ndarray, signs: np.ndarray, width: int) -> np.ndarray:
        own = self.X.matrix[picks].tocoo()
        cells = own.row * np.intp(width) + own.col % width
        sums = np.bincount(cells, own.data * signs[own.col], len(picks) * width)
        return sums.reshape(len(picks), width)

    def variance(self) -> float:
        values, columns, rows = self.X.values, self.X.columns, len(self.X)
        means = np.bincount(columns, values, self.X.width) / rows
        zeros = rows - np.bincount(columns, minlength=self.X.width)
        scatter = ((values - means[columns]) ** 2).sum() + (zeros * means**2).sum()
        return float(scatter / (rows * self.X.width))

    def costs(self, centres: np.ndarray, labels: np.ndarray) -> np.ndarray:
        X, squares, sizes = self.X, np.empty(len(self.X)), _sizes(centres)

        def measure(span: slice) -> None:
            starts = X.starts[span.start :]
            _measure_own(X.values, X.columns, starts, centres, sizes, labels[span], squares[span])

        run_all(measure, spans(len(X), _TASK_VALUES * len(X) // (len(X.values) + 1)), self.threads)
        return np.multiply(squares, self.weights, out=squares)


@jit
def _sizes(centres: np.ndarray) -> np.ndarray:
    sizes = np.zeros(len(centres), np.complex128)
    for j in range(len(centres)):
        for k in range(centres.shape[1]):
            if centres[j, k]:
                sizes[j] = add(sizes[j], complex(centres[j, k] * centres[j, k]))
    return sizes


@jit
def _measure_own(
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    centres: np.ndarray,
    sizes: np.ndarray,
    labels: np.ndarray,
    out: np.ndarray,
) -> None:
    """Where a row is 0, it costs the centre's squares: all of them, less those where it is not.

    That difference is taken in double-double, so a column with a large offset costs no digits.
    """
    for row in range(len(out)):
        label, gaps, met = labels[row], 0.0, 0j
        for at in range(starts[row], starts[row + 1]):
            centre = centres[label, columns[at]]
            gaps += (values[at] - centre) ** 2
            if centre:
                met = add(met, complex(centre * centre))
        out[row] = gaps + max(add(sizes[label], -met).real, 0.0)
