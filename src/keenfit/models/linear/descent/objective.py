"""The cost of any rows and its gradient, summed over blocks on threads."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from keenfit.compute.arrays import aligned_zeros
from keenfit.compute.threads import ordered_map
from keenfit.models.linear.descent.gradients import Bundle, Scaling, Scratch, add_gradient, bundled
from keenfit.models.linear.descent.rows import PIECE, PartRows, Rows, cut
from keenfit.optimize.losses import Loss
from keenfit.optimize.penalties import Penalty, penalise


@dataclass(frozen=True)
class Objective:
    rows: Any  # `Rows` or `PartRows`
    scaling: Scaling
    loss: Loss
    penalty: Penalty
    mean_weight: float
    n_jobs: int | None

    @cached_property
    def outputs(self) -> int:
        return len(self.penalty.l1) // len(self.scaling.scale)

    @cached_property
    def block(self) -> int:
        """Rows in a block."""
        values = 2 * PIECE if self.rows.sparse else 4 * PIECE
        return max(values, 8 * len(self.scaling.scale)) // self.rows.row_size

    def scratch(self) -> Scratch:
        return Scratch.of(self.outputs, 0 if self.rows.sparse else len(self.scaling.scale))

    @cached_property
    def own_scratch(self) -> Scratch:
        """For the thread that takes the steps."""
        return self.scratch()

    def loss_and_gradient(self, w: np.ndarray, picks: np.ndarray) -> tuple[float, np.ndarray]:
        """The weighted mean over these rows, without the penalty."""
        share = 1 / (self.mean_weight * len(picks))

        def of_block(block: np.ndarray) -> tuple[float, np.ndarray]:
            gradient, scratch, value = aligned_zeros(w.shape), self.scratch(), 0.0
            whole = self.rows.in_place
            for part in cut(block, len(block) if whole else self._rows_in_piece(scratch)):
                bundle = bundled(self.rows.piece(part), self.scaling, self.loss, scratch)
                value += add_gradient(bundle, 0, len(part), share, w, gradient)
            return value, gradient

        if len(picks) <= self.block:
            return of_block(picks)
        value, gradient = 0.0, np.zeros_like(w)
        for part, slopes in ordered_map(of_block, cut(picks, self.block), self.n_jobs):
            value += part
            gradient += slopes
        return value, gradient

    def over_all_rows(self, w: np.ndarray) -> tuple[float, np.ndarray]:
        """As `loss_and_gradient`."""
        if isinstance(self.rows, PartRows):
            sums = self.rows.map_merge(partial(_Sums.of, replace(self, rows=None, n_jobs=1), w))
            return sums.loss / len(self.rows), sums.gradient / len(self.rows)
        if self._whole is None:
            return self.loss_and_gradient(w, self.rows.picks)
        (bundle, n, share), gradient = self._whole, np.zeros(len(w))
        return add_gradient(bundle, 0, n, share, w, gradient), gradient

    def cost_and_gradient(self, w: np.ndarray) -> tuple[float, np.ndarray]:
        """Over all rows, with the penalty, and with the slope of its smooth part."""
        value, gradient = self.over_all_rows(w)
        if self.penalty.has_l1 or self.penalty.has_l2:  # on few rows even the call counts
            value += penalise(self.penalty, w, gradient)
        return value, gradient

    @cached_property
    def _whole(self) -> tuple[Bundle, int, float] | None:
        """A single block is set up once: on few rows that takes longer than the arithmetic."""
        rows, n = self.rows, len(self.rows)
        if not (rows.in_place and n <= self.block):
            return None
        bundle = bundled(rows.piece(rows.picks), self.scaling, self.loss, self.own_scratch)
        return bundle, n, 1 / (self.mean_weight * n)

    def _rows_in_piece(self, scratch: Scratch) -> int:
        tile = len(scratch.weights)
        return tile * (PIECE // (tile * self.rows.row_size) + 1)


class _Sums(NamedTuple):
    loss: float
    gradient: np.ndarray

    @classmethod
    def of(cls, objective: Objective, w: np.ndarray, rows: Rows) -> _Sums:
        # Arrays that have travelled may be read-only, for which kernels would compile again.
        centre, scale, *rest = objective.scaling
        scaling = Scaling._make((centre.copy(), scale.copy(), *rest))
        loss, gradient = replace(objective, rows=rows, scaling=scaling).over_all_rows(w.copy())
        return cls(loss * len(rows), gradient * len(rows))

    def merge(self, later: _Sums) -> _Sums:
        return _Sums(self.loss + later.loss, self.gradient + later.gradient)
