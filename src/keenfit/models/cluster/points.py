"""The rows to cluster: checked, in a type that the kernels take, and coded when that pays."""

from functools import cached_property
from typing import Any

import numpy as np

from keenfit.compute.arrays import copied, survey
from keenfit.compute.jit import frozen, jit
from keenfit.compute.rows.blocks import ArrayBlocks, Block
from keenfit.compute.search.distances import EUCLIDEAN, direct
from keenfit.compute.search.grid import MOST_COLUMNS, Coded, Grid, encode, grid_for
from keenfit.compute.threads import run_all, spans, thread_count
from keenfit.errors import InputError
from keenfit.models.inputs import require_finite
from keenfit.models.neighbors.class_sums import ClassSums, class_sums

LARGEST = 1e130  # sums of such values' squares are still finite
PAIR_OVERHEAD = 8  # what measuring a pair costs beyond its columns, counted in columns

_HEAVIEST = 1e30  # and still finite when weighted
_SMALL = 2**17  # cells; these are all taken as float64, so fewer kernels are compiled
_WORTH_CODING, _WORTH_CODING_A_ROW = 2**24, 3000  # columns compared in a step
_TASK_CELLS = 2**21


class Points:
    """Rows and their weights, to be put in about `clusters` clusters."""

    def __init__(
        self, X: np.ndarray, weights: np.ndarray | None, clusters: int, n_jobs: int | None
    ) -> None:
        narrow = X.size > _SMALL and X.dtype in (np.uint8, np.float32)
        kind = X.dtype if narrow else np.float64
        if X.size > _SMALL and not (X.dtype == kind and X.flags.c_contiguous):
            X = copied(X, kind, n_jobs)
        self.X = frozen(np.require(X, kind, ["C", "A"]))
        self.weights = np.ones(len(X)) if weights is None else np.array(weights)
        self.n_jobs = n_jobs
        work = (clusters + 16) * (X.shape[1] + 3)  # loading a row costs as much as 16 centres
        self.screened = (
            clusters > 1
            and work >= _WORTH_CODING_A_ROW
            and work * len(X) >= _WORTH_CODING
            and len(X) > 2 * clusters
            and X.shape[1] <= MOST_COLUMNS
        )

    @cached_property
    def threads(self) -> int:
        return thread_count(self.n_jobs)

    @cached_property
    def grid(self) -> Grid:
        return grid_for(self.X)

    @cached_property
    def coded(self) -> Coded:
        return encode(self.grid, self.X, self.n_jobs)

    def check(self, model: Any, least: float = 0.0) -> None:
        """Refuse values that are not finite, too large to square, or all below `least`."""
        check_heaviest(self.weights.max())
        if self.screened:  # coding has met every value, which spares a pass
            origin, step = self.grid.origin, self.grid.step
            reach = float(abs(origin).max()) + step * (255 + float(self.coded.error.max()))
            if reach < LARGEST and step > least:
                return
        peak = abs(self.X).max() if self.X.size <= _SMALL else survey(self.X)[0]
        if not peak < LARGEST or 0 < peak < least:
            require_finite(model, self.X)
            check_peak(float(peak), least)

    def rows(self, picks: np.ndarray) -> np.ndarray:
        return self.X[picks]

    def folded(self, picks: np.ndarray, signs: np.ndarray, width: int) -> np.ndarray:
        """The picked rows times `signs`, with the columns summed by their number modulo `width`."""
        return fold(self.X, picks, signs, width)

    def variance(self) -> float:
        """The mean of the columns'."""
        return float(column_sums(self.X, self.n_jobs).scatter.mean() / len(self.X))

    def costs(self, centres: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Each row's weight times its squared distance from its centre."""
        squares = np.empty(len(self.X))

        def measure(span: slice) -> None:
            _measure_own(self.X[span], centres, labels[span], squares[span])

        step = _TASK_CELLS // (self.X.shape[1] + PAIR_OVERHEAD)
        run_all(measure, spans(len(squares), step), self.threads)
        return np.multiply(squares, self.weights, out=squares)


def column_sums(X: np.ndarray, n_jobs: int | None) -> ClassSums:
    return class_sums(ArrayBlocks(Block(X, np.zeros(len(X), np.intp)), n_jobs), 1)


@jit
def fold(X: np.ndarray, picks: np.ndarray, signs: np.ndarray, width: int) -> np.ndarray:
    """As `Points.folded`."""
    out = np.zeros((len(picks), width))
    for i in range(len(picks)):
        for first in range(0, X.shape[1], width):
            for k in range(min(width, X.shape[1] - first)):
                out[i, k] += X[np.uintp(picks[i]), np.uintp(first + k)] * signs[np.uintp(first + k)]
    return out


def check_heaviest(weight: float) -> None:
    if not 1 / _HEAVIEST < weight < _HEAVIEST:
        raise InputError(f"The largest sample_weight is {weight:.3g}. Divide them all by it.")


def check_peak(peak: float, least: float) -> None:
    if peak >= LARGEST or 0 < peak < least:
        size = "small" if peak < 1 else "large"
        raise InputError(f"The values of X are too {size} to square ({peak:.3g}). Rescale them.")


@jit
def _measure_own(X: np.ndarray, centres: np.ndarray, labels: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(X)):
        out[i] = direct(EUCLIDEAN, X, i, centres, labels[i])
