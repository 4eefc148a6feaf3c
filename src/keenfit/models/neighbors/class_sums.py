"""Each class's count and column sums, and the scatter within classes: a summary that merges."""

from functools import partial
from typing import NamedTuple

import numpy as np

from keenfit.compute.exact.extended import Extended, exact_sum
from keenfit.compute.jit import frozen, jit
from keenfit.compute.rows.blocks import Block, Blocks
from keenfit.evaluate.labels import unite

_BLOCK_CELLS = 2**21
_LEAST_COUNT = 2.0**-200  # a class fades no further, so its mean keeps its digits


class ClassSums(NamedTuple):
    counts: np.ndarray  # (classes,), float64: a row that is partly forgotten counts for less than 1
    sums: Extended  # (classes, columns)
    scatter: np.ndarray  # (columns,): the squared gaps from each row to its class's mean, summed

    @property
    def means(self) -> np.ndarray:
        return _means(self.counts, self.sums)

    def merge(self, later: ClassSums) -> ClassSums:
        counts = self.counts + later.counts
        pull = self.counts * (later.counts / np.maximum(counts, _LEAST_COUNT))
        with np.errstate(over="ignore", invalid="ignore"):  # the model checks the final scatter
            between = (pull[:, None] * (self.means - later.means) ** 2).sum(axis=0)
            return ClassSums(counts, self.sums + later.sums, self.scatter + later.scatter + between)

    def faded(self, forgetting: float) -> ClassSums:
        counts = np.maximum(self.counts * forgetting, _LEAST_COUNT)
        sums = self.sums / self.counts[:, None] * counts[:, None]
        return self if forgetting == 1 else ClassSums(counts, sums, self.scatter * forgetting)

    def among(self, n_classes: int, places: np.ndarray) -> ClassSums:
        """The same rows, with their classes at these places among more."""
        counts, pairs = np.zeros(n_classes), np.zeros((n_classes, len(self.scatter)), complex)
        counts[places], pairs[places] = self.counts, self.sums.pairs
        return ClassSums(counts, Extended(pairs), self.scatter)


class LabelledSums(NamedTuple):
    """The sums of rows whose classes were not known beforehand."""

    classes: np.ndarray
    sums: ClassSums

    def merge(self, later: LabelledSums) -> LabelledSums:
        classes, own, theirs = unite(self.classes, later.classes)
        sums = self.sums.among(len(classes), own).merge(later.sums.among(len(classes), theirs))
        return LabelledSums(classes, sums)


def class_sums(blocks: Blocks, n_classes: int) -> ClassSums:
    """One pass over rows whose targets are class codes."""
    rows = max(_BLOCK_CELLS // blocks.n_columns, 64 * n_classes)
    return blocks.map_merge(partial(_summarise, n_classes), rows)


def _means(counts: np.ndarray, sums: Extended) -> np.ndarray:
    return np.ascontiguousarray((sums / np.maximum(counts, _LEAST_COUNT)[:, None]).rounded)


def _summarise(n_classes: int, block: Block) -> ClassSums:
    kind = block.X.dtype if block.X.dtype in (np.uint8, np.float32) else np.float64
    X, codes = frozen(np.require(block.X, kind, ["C", "A"])), frozen(np.ascontiguousarray(block.y))
    high, low = np.zeros((2, n_classes, X.shape[1]))
    _add_rows(X, codes, high, low)
    counts, sums = np.bincount(codes, minlength=n_classes).astype(float), Extended.of(high) + low
    scatter = np.zeros(X.shape[1])
    _add_squared_gaps(X, codes, _means(counts, sums), scatter)
    return ClassSums(counts, sums, scatter)


@jit
def _add_rows(X: np.ndarray, codes: np.ndarray, high: np.ndarray, low: np.ndarray) -> None:
    """Add each row to its class's row of `high`, and what rounding loses to `low`."""
    for i in range(len(X)):
        code = codes[i]
        for j in range(X.shape[1]):
            total = exact_sum(high[code, j], np.float64(X[i, j]))
            high[code, j] = total.real
            low[code, j] += total.imag


@jit
def _add_squared_gaps(
    X: np.ndarray, codes: np.ndarray, means: np.ndarray, scatter: np.ndarray
) -> None:
    for i in range(len(X)):
        code = codes[i]
        for j in range(X.shape[1]):
            gap = X[i, j] - means[code, j]
            scatter[j] += gap * gap
