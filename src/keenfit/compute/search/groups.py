"""Queries in groups, each from one cell, sieved against one shard of rows after another."""

from functools import partial
from itertools import compress
from math import sqrt
from typing import NamedTuple

import numpy as np

from keenfit.compute.search.best import Best
from keenfit.compute.search.cells import Group, by_cell, cells_for, groups_of
from keenfit.compute.search.codes import Packed, no_panels, pack
from keenfit.compute.search.costs import check_cost, scan_cost, tile_cost
from keenfit.compute.search.scan import Advance, scattered
from keenfit.compute.search.sieve import Side, no_limits, room_for, sieve
from keenfit.compute.search.sketches import Reach, Sketch
from keenfit.compute.search.waiting import measure
from keenfit.compute.threads import checkpoint, ordered_map, run_all, spans
from keenfit.compute.tiles.tile import ROWS, panel_width
from keenfit.compute.tiles.wrapping_tile import WRAPPING

_GROUP = 96 * ROWS
_PACKED_WORDS = 2**19  # in one task
_TURN = 2**28  # what one call may cost: it must return for Ctrl-C
_PATIENCE = 0.5  # the share of the scan's cost that checks may take before a group gives up
# Rounding seldom lies along a gap: in d columns, only about 1 / sqrt(d) of it does.
_DEVIATIONS = 3  # a guess allows for this many times as much


class _Shard(NamedTuple):
    X: np.ndarray
    first: int
    side: Side
    guessing: Side  # the same, `_understated`
    rounding: np.ndarray  # (3, 1): the greatest of each of `_roundings`


def _roundings(own: Sketch) -> list[np.ndarray]:
    return [level.rounding for level in (own.levels[0], own.levels[-1], own.fine)]


def _understated(side: Side, rounding: np.ndarray, share: float) -> Side:
    """With only this share of the rounding in its errors. What clipping adds stays."""
    return side._replace(error=side.error - (1 - share) * np.minimum(rounding, 1e30))


class Groups:
    """A group gives up when its sketches discard too little, and all do if most have."""

    def __init__(
        self, metric: int, word: np.dtype, reach: Reach, queries: Sketch, best: Best, threads: int
    ) -> None:
        self._metric, self._reach, self._queries = metric, reach, queries
        self._word, self._best, self._threads = word, best, threads
        self._cells = cells_for(queries.levels[0].codes)
        largest = min(_GROUP, -(-len(queries.X) // threads))
        self.active = groups_of(by_cell(self._cells, queries.levels[0].codes, threads), largest)

    def search(self, rows: Sketch, first: int, advance: Advance) -> None:
        """Search these rows, which are numbered from `first`."""
        order, cells = by_cell(self._cells, rows.levels[0].codes, self._threads)
        side = self._side(rows, order, as_rows=True)
        greatest = np.array([[e.max()] for e in _roundings(rows)])
        share = min(_DEVIATIONS / sqrt(rows.X.shape[1]), 1.0)
        guessing = _understated(side, rows.fine.rounding[order], share)
        shard = _Shard(rows.X, first, side, guessing, greatest)
        panels = scattered(len(side.levels[0].words))
        panel_cells = cells[:: panel_width(self._word)][panels]
        outcomes: list[bool] = []

        def run(group: Group) -> bool:
            if outcomes.count(False) >= outcomes.count(True) + 2 * self._threads:
                return False
            route = panels[self._cells.ranks[group.cell][panel_cells].argsort(kind="stable")]
            outcomes.append(done := self._follow(shard, route, group.numbers, share, advance))
            return done

        self.active = list(compress(self.active, ordered_map(run, self.active, self._threads)))

    def _side(self, own: Sketch, order: np.ndarray, as_rows: bool) -> Side:
        levels = [self._packed(level.codes, order, as_rows) for level in own.levels]
        is_exact = own.levels[0].codes is own.fine.codes and self._word != WRAPPING
        fine = own.fine.codes[:0] if is_exact else own.fine.codes
        return Side((levels[0], levels[-1]), order, own.error[order], fine)

    def _packed(self, codes: np.ndarray, order: np.ndarray, as_rows: bool) -> Packed:
        width = panel_width(self._word) if as_rows else ROWS
        words, starts = no_panels(len(order), codes.shape[1], width, self._word)

        def fill(span: slice) -> None:
            part = order[span.start * width : span.stop * width]
            pack(codes, part, as_rows, Packed(words[span], starts[span]))

        run_all(fill, spans(len(words), _PACKED_WORDS // words[0].size), self._threads)
        return Packed(words, starts)

    def _follow(
        self, shard: _Shard, route: np.ndarray, numbers: np.ndarray, share: float, advance: Advance
    ) -> bool:
        """Sieve these queries along a route of panels. False if too many pairs passed.

        Radii are guessed from this `share` of the rounding. Queries whose guess is not proven go
        again with all of it.
        """
        own, reach, width = self._queries, self._reach, panel_width(self._word)
        queries, best = self._side(own, numbers, False), Best(*(p[numbers] for p in self._best))
        queries = _understated(queries, own.fine.rounding[numbers], share)
        rows, ahead = shard.side if share == 1 else shard.guessing, route
        k, (count, columns) = best.indices.shape[1], shard.X.shape
        blurs = np.array([rounding[numbers] for rounding in _roundings(own)]) + shard.rounding
        limits = no_limits(queries.levels[1], k, blurs, sqrt(columns) if reach.squares else columns)
        room = room_for(queries.levels[1], width, k, columns)
        sides = (shard.X, own.X), rows, shard.first, queries
        measure_waiting = partial(measure, self._metric, reach, *sides, limits, room, best, share)
        if shard.first:
            measure_waiting()  # the radii start from what earlier shards gave
        # The scan itself measures about k (1 + log(rows / k)) rows for a query.
        spare = count * scan_cost(shard.X, own.X) / check_cost(columns)
        left = len(numbers) * (_PATIENCE * spare + 2 * k * (1 + np.log1p(count / k)))
        step = 1 + int(_TURN / (len(numbers) * width * tile_cost(own.levels[-1].codes.shape[1])))
        while len(ahead) and left > 0:
            checkpoint()
            allowed = 1 + int(min(left, _TURN / check_cost(columns)))
            done, passed, full = sieve(reach, rows, ahead[:step], queries, limits, room, allowed)
            ahead, left = ahead[done:], left - passed
            if full or not len(ahead):
                measure_waiting()
            advance(done * width * len(numbers))
        if len(ahead):
            return False
        sure = limits.proven | (share == 1)
        for whole, part in zip(self._best, best, strict=True):
            whole[numbers[sure]] = part[sure]
        return bool(sure.all()) or self._follow(shard, route, numbers[~sure], 1.0, lambda _: None)
