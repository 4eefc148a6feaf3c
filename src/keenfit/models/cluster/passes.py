"""Lloyd's steps over rows in parts, many to a pass.

A pass sums each cluster, and brings back the *border*: the few rows whose leads (see `bounds`) are
shortest. No other row can change its cluster until the centres have moved as far as its lead. Until
then the steps need only the border, and are still exactly those of all the rows.
"""

from collections.abc import Iterable
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from keenfit.compute.rows.blocks import Block
from keenfit.models.cluster.assignment import Assignment
from keenfit.models.cluster.bounds import add_drift
from keenfit.models.cluster.lloyd import HeldMembers, dearest_places
from keenfit.models.cluster.points import Points
from keenfit.models.cluster.sample import Spread, rows_of
from keenfit.models.cluster.sums import Sums

BORDER_CELLS, BORDER_SHARE = 2**22, 1 / 16  # the border is at most these
REMOTE_CELLS, REMOTE_SHARE = 2**17, 1 / 512  # or these, if it must cross a network

_MOST_CANCELLED = 0.99  # of the inertia at the last pass


class Far(NamedTuple):
    """The rows that are furthest from their centres, in row order."""

    rows: np.ndarray
    weights: np.ndarray
    squares: np.ndarray

    def furthest(self, count: int) -> Far:
        places = _least_places(-self.squares, count)
        return Far(*(values[places] for values in self))


class _Count(NamedTuple):
    sums: Sums
    inertia: float
    reach: np.ndarray  # (clusters,): the shortest lead of a row that is not on the border
    far: Far

    def merge(self, later: _Count, far_rows: int) -> _Count:
        return _Count(
            self.sums.merge(later.sums),
            self.inertia + later.inertia,
            np.minimum(self.reach, later.reach),
            Far(*map(np.concatenate, zip(self.far, later.far, strict=True))).furthest(far_rows),
        )


class SpreadMembers:
    """`Members` in parts. `far` holds the `far_rows` rows furthest from the first centres."""

    _inner: Sums  # of the rows that are not on the border

    def __init__(
        self, spread: Spread, centres: np.ndarray, n_jobs: int | None, far_rows: int = 0
    ) -> None:
        self._parts, self._n_jobs = spread.parts, n_jobs
        is_remote = self._parts.is_remote
        cells, share = (REMOTE_CELLS, REMOTE_SHARE) if is_remote else (BORDER_CELLS, BORDER_SHARE)
        self._share = min(share, cells / (spread.rows * (self._parts.n_columns + 8)))
        self.centres, self.labels = np.array(centres, np.float64, order="C"), np.zeros(0, np.int32)
        self._pass(far_rows)
        self.far = self._count.far

    def move_to(self, centres: np.ndarray) -> float:
        shift, _ = add_drift(np.zeros(len(centres)), self.centres, centres)
        if (centres == self.centres).all():
            return shift
        self.centres, drift = centres, np.zeros(len(centres))
        add_drift(drift, self._anchors, centres)
        if (drift < self._count.reach).all():
            self._border.move_to(centres)
            self.sums = self._inner.merge(self._border.sums)
        else:
            self._pass()
        return shift

    def dearest(self, count: int) -> np.ndarray:
        costs, rows = np.zeros(0), np.zeros((0, self._parts.n_columns))
        for found in _present(self._parts.each(partial(_dearest, self.centres, count))):
            costs, rows = np.concatenate([costs, found[0]]), np.concatenate([rows, found[1]])
            places = dearest_places(costs, count)
            costs, rows = costs[places], rows[places]
        return rows

    def inertia(self) -> float:
        """The inner rows kept their clusters, so their cost changed only as their means' did."""
        means = self._inner.means(self._anchors)
        gains = (self._anchors - self.centres) * ((means - self._anchors) + (means - self.centres))
        change = self._inner.rounded_weights() @ gains.sum(axis=1)
        change += self._border.inertia() - self._border_inertia
        if -change <= _MOST_CANCELLED * self._count.inertia:
            return self._count.inertia + float(change)
        self._pass()
        return self._count.inertia

    def _pass(self, far_rows: int = 0) -> None:
        counts = _present(self._parts.each(partial(_count, self.centres, self._share, far_rows)))
        total, borders = None, []
        for count, border in counts:
            total = count if total is None else total.merge(count, far_rows)
            borders.append(border)
        assert total is not None
        rows, weights = map(np.concatenate, zip(*borders, strict=True))
        self._border = HeldMembers(
            Points(rows, weights, len(self.centres), self._n_jobs), self.centres
        )
        self._anchors, self._count, self.sums = self.centres, total, total.sums
        self._inner = total.sums.merge(-self._border.sums)
        self._border_inertia = self._border.inertia()


def _present[Result](results: Iterable[Result | None]) -> Iterable[Result]:
    return (result for result in results if result is not None)


def _least_places(values: np.ndarray, count: int) -> np.ndarray:
    """Where the `count` least values are, in order. Of equal ones, the first are taken."""
    if count >= len(values):
        return np.arange(len(values))
    limit = np.partition(values, count)[count]
    taken = values < limit
    taken[np.flatnonzero(values == limit)[: count - np.count_nonzero(taken)]] = True
    return np.flatnonzero(taken)


def _count(
    centres: np.ndarray, share: float, far_rows: int, part: Block
) -> tuple[_Count, tuple[np.ndarray, np.ndarray]] | None:
    """A part's count, and the rows and weights of its border."""
    if (points := rows_of(part, len(centres))) is None:
        return None
    members = HeldMembers(points, centres)
    costs, leads = members.assignment.costs(), members.assignment.leads()
    border = _least_places(leads, ceil(share * len(leads)))
    reach, leads[border] = np.full(len(centres), np.inf), np.inf
    np.minimum.at(reach, members.labels, leads)
    far = Far(points.X, points.weights, costs / points.weights if far_rows else costs[:0])
    count = _Count(members.sums, float(costs.sum()), reach, far.furthest(far_rows))
    return count, (points.X[border], points.weights[border])


def _dearest(centres: np.ndarray, count: int, part: Block) -> tuple[np.ndarray, np.ndarray] | None:
    if (points := rows_of(part, len(centres))) is None:
        return None
    costs = Assignment(points, centres).costs()
    places = dearest_places(costs, count)
    return costs[places], points.X[places]
