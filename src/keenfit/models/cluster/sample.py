"""Rows in parts: a pass that checks them, and one that draws those on which the start is chosen.

Rows are drawn by their place in the running total of the weights, so the sizes of the parts change
nothing.
"""

from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from keenfit.compute.arrays import survey
from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import NO_ROWS, Parts
from keenfit.errors import InputError
from keenfit.evaluate.inputs import require_weight
from keenfit.models.checked_parts import checked, name_not_finite
from keenfit.models.cluster.points import LARGEST, Points, check_heaviest, check_peak, column_sums
from keenfit.models.neighbors.class_sums import ClassSums
from keenfit.models.neighbors.rows import dense

SAMPLE_ROWS, SAMPLE_CELLS = 2**15, 2**22  # the sample is at most these

_LEAST_ROWS, _ROWS_A_CLUSTER = 2048, 16  # and at least these


class _Survey(NamedTuple):
    rows: int = 0
    weight: float = 0.0
    heaviest: float = 0.0
    peak: float = 0.0
    sums: ClassSums | None = None


@dataclass(frozen=True)
class Spread:
    """Checked parts, and what is known of them."""

    parts: Parts
    rows: int
    weights: np.ndarray  # of each part
    variance: float  # the mean of the columns', if it was asked for

    @classmethod
    def of(cls, unchecked: Parts, with_variance: bool) -> Spread:
        parts = checked(unchecked, sparse=True, finite=False)
        rows, weights, heaviest, peaks, sums = zip(
            _Survey(), *parts.each(partial(_survey, with_variance)), strict=True
        )
        if not sum(rows):
            raise InputError(NO_ROWS)
        if not np.isfinite(peaks).all():
            name_not_finite(unchecked)
        require_weight(sum(weights))
        check_heaviest(max(heaviest))
        check_peak(max(peaks), 1 / LARGEST)
        scatter = reduce(ClassSums.merge, filter(None, sums)).scatter.mean() if with_variance else 0
        return cls(parts, sum(rows), np.array(weights[1:]), scatter / sum(rows))

    def sample_size(self, k: int) -> int:
        size = min(SAMPLE_ROWS, SAMPLE_CELLS // self.parts.n_columns)
        return max(size, _LEAST_ROWS, _ROWS_A_CLUSTER * k)

    def gathered(self, k: int, n_jobs: int | None) -> Points:
        """All the rows."""
        return _joined(list(self.parts.each(_whole)), k, n_jobs)

    def sample(self, k: int, rng: np.random.Generator, n_jobs: int | None) -> Points:
        """A row from each of many equal stretches of the weight, which it then stands for."""
        size, ends = self.sample_size(k), self.weights.cumsum()
        stretch = ends[-1] / size
        places = np.minimum((np.arange(1, size + 1) - rng.random(size)) * stretch, ends[-1])
        own = np.split(places, places.searchsorted(ends[:-1], "right"))
        own = [part - start for part, start in zip(own, ends - self.weights, strict=True)]
        return _joined(list(self.parts.each(partial(_drawn, stretch), own)), k, n_jobs)


def rows_of(part: Block, clusters: int) -> Points | None:
    """Those of a checked part's rows that weigh anything."""
    X, weights = dense(part.X), part.weights
    if weights is not None and not weights.all():
        X, weights = X[weights > 0], weights[weights > 0]
    return Points(X, weights, clusters, 1) if len(X) else None


def _survey(with_variance: bool, part: Block) -> _Survey:
    X, weights = _whole(part)
    if not len(X):
        return _Survey()
    sums = column_sums(X, 1) if with_variance else None
    return _Survey(len(X), weights.sum(), weights.max(), survey(X)[0], sums)


def _whole(part: Block) -> tuple[np.ndarray, np.ndarray]:
    X = dense(part.X)
    return X, np.ones(len(X)) if part.weights is None else part.weights


def _drawn(stretch: float, part: Block, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    X, weights = _whole(part)
    picks = weights.cumsum().searchsorted(places).clip(max=len(X) - 1)
    picks, times = np.unique(picks, return_counts=True)
    return X[picks], times * stretch


def _joined(pieces: list[tuple[np.ndarray, np.ndarray]], k: int, n_jobs: int | None) -> Points:
    rows, weights = zip(*(piece for piece in pieces if len(piece[0])), strict=True)
    return Points(np.concatenate(rows), np.concatenate(weights), k, n_jobs)
