"""What sets each cluster apart, in the user's own columns and units."""

from collections.abc import Iterator, Sequence

import numpy as np

from keenfit.prepare.column import CATEGORY, Column
from keenfit.report.traits import MISSING, Trait

_LEAST_CONTRAST = 0.4  # standard deviations
_MOST_TRAITS = 5
_MOST_LEVELS = 100

Found = Iterator[tuple[int, Trait]]  # with the number of its cluster


def traits(X: np.ndarray, columns: Sequence[Column], labels: np.ndarray) -> list[list[Trait]]:
    """For each cluster, the columns in which it is furthest from the rest, furthest first."""
    found: list[list[Trait]] = [[] for _ in range(labels.max() + 1)]
    for codes, column in zip(X.T, columns, strict=True):
        describe = _typical_levels if column.kind == CATEGORY else _means
        for cluster, trait in describe(column, codes, labels):
            if abs(trait.contrast) >= _LEAST_CONTRAST:
                found[cluster].append(trait)
    return [sorted(own, key=lambda trait: -abs(trait.contrast))[:_MOST_TRAITS] for own in found]


def _contrasts(column: Column, value: str | None, values: np.ndarray, labels: np.ndarray) -> Found:
    """Each cluster's mean of `values` beside the mean of them all, unless they are all equal."""
    if not len(values) or values.min() == values.max():
        return
    overall, sizes = values.mean(), np.bincount(labels)
    gaps = values - overall
    reach = abs(gaps).max()  # in this unit no square overflows
    spread, sums = reach * (gaps / reach).std(), np.bincount(labels, gaps)
    for cluster in np.flatnonzero(sizes).tolist():
        gap, rest = sums[cluster] / sizes[cluster], 1 - sizes[cluster] / len(values)
        contrast = gap / rest / spread if rest else 0.0
        yield cluster, Trait(column.name, column.kind, value, overall + gap, overall, contrast)


def _means(column: Column, codes: np.ndarray, labels: np.ndarray) -> Found:
    """Of the values that are there; and the share that are not, where that is high."""
    missing = np.isnan(codes)
    yield from _contrasts(column, None, codes[~missing], labels[~missing])
    yield from (
        each for each in _contrasts(column, MISSING, missing, labels) if each[1].contrast > 0
    )


def _typical_levels(column: Column, codes: np.ndarray, labels: np.ndarray) -> Found:
    """The level whose share in each cluster is furthest above its share in all the rows."""
    levels, places, counts = np.unique(codes, return_inverse=True, return_counts=True)
    typical: dict[int, Trait] = {}
    for place in (-counts).argsort(kind="stable")[:_MOST_LEVELS]:
        name = column.label(levels[place]) or MISSING
        for cluster, trait in _contrasts(column, name, places == place, labels):
            if cluster not in typical or trait.excess > typical[cluster].excess:
                typical[cluster] = trait
    yield from typical.items()
