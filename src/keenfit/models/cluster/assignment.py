"""Each row's nearest centre, kept up to date as the centres move."""

from collections.abc import Callable
from functools import partial

import numpy as np

from keenfit.compute.search.grid import Coded
from keenfit.compute.search.sparse_centres import nearest_centre
from keenfit.compute.threads import brief_map, spans
from keenfit.models.cluster.bounds import add_drift, no_bounds
from keenfit.models.cluster.floors import add_travel, floors_for, no_floors
from keenfit.models.cluster.measure import measure_rows
from keenfit.models.cluster.points import PAIR_OVERHEAD, Points
from keenfit.models.cluster.screen import Panel, panel_for, screen_rows
from keenfit.models.cluster.sift import sift_rows
from keenfit.models.cluster.sparse_points import SparsePoints

# Work is counted in columns compared.
_WORTH_THREADS = 2**24
_LONGEST_TASK = 2**30  # it must return for Ctrl-C
_ROW_OVERHEAD, _CHECK = 256, 32  # of labelling a row, and of checking its bound


class Assignment:
    """`labels` are always those of `centres`."""

    def __init__(self, points: Points, centres: np.ndarray) -> None:
        self.points, self.centres = points, np.array(centres, np.float64, order="C")
        self._bounds, self._floors = no_bounds(len(points.X), len(centres)), no_floors()
        self.labels, self._expired = self._bounds.labels, len(points.X)
        self._row_work = len(centres) * (centres.shape[1] + PAIR_OVERHEAD) + _ROW_OVERHEAD
        self._relabel()

    def move_to(self, centres: np.ndarray) -> float:
        """Take these centres. Gives the sum of their squared moves."""
        shift, moves = add_drift(self._bounds.drift, self.centres, centres)
        sifting = len(self._floors.floors) > 0
        if sifting:
            add_travel(self._floors, moves)
        elif self.points.screened:
            self._floors = floors_for(self.points, len(centres))
        self.centres = centres
        self._relabel(sifting)
        return shift

    def costs(self) -> np.ndarray:
        return self.points.costs(self.centres, self.labels)

    def leads(self) -> np.ndarray:
        """At least how much nearer each row's centre is than any other."""
        return self._bounds.expiry - self._bounds.drift.take(self.labels)

    def _relabel(self, sifting: bool = False) -> None:
        points, rows = self.points, len(self.labels)
        if isinstance(points, SparsePoints):  # in so many columns, bounds would skip little
            self.labels[:] = nearest_centre(self.centres, points.X, points.n_jobs)
            return
        label: Callable[[int, int], int]
        if points.screened:
            label = partial(
                self._screen, sifting, points.coded, panel_for(points.grid, self.centres)
            )
        else:
            label = partial(measure_rows, points.X, self.centres, self._bounds)
        if rows * self._row_work < _WORTH_THREADS:
            self._expired = label(0, rows)
            return
        likely_work = self._expired * self._row_work + rows * _CHECK
        threads = points.threads if likely_work >= _WORTH_THREADS else 1
        tasks = spans(rows, min(_LONGEST_TASK // self._row_work, -(-rows // (2 * threads))))
        self._expired = sum(brief_map(lambda s: label(s.start, s.stop), tasks, threads))

    def _screen(self, sifting: bool, coded: Coded, panel: Panel, first: int, stop: int) -> int:
        """As `measure_rows`, from the codes."""
        state = self.points.X, coded, panel, self._bounds, self._floors
        labels, expiry, drift = self._bounds
        picks = first + np.flatnonzero(expiry[first:stop] <= drift.take(labels[first:stop]))
        screen_rows(*state, sift_rows(*state, picks) if sifting else picks)
        return len(picks)
