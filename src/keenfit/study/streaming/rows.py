"""What a study does to each part of its working copy. All of it may run on another machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from keenfit.compute.rows.blocks import Block
from keenfit.evaluate.merging.tally import Tally
from keenfit.models.table_model import TableModel
from keenfit.prepare.column import Column
from keenfit.prepare.statistics import Counts, Statistics
from keenfit.study.streaming.packing import Packing
from keenfit.study.streaming.sides import Sides


class Side(NamedTuple):
    """The statistics of some rows, and their classes' places or their extreme targets."""

    statistics: Statistics
    targets: Counts

    def merge(self, later: Side) -> Self:
        return type(self)(
            self.statistics.merge(later.statistics), self.targets.merge(later.targets)
        )


class BySide(dict[int, Side]):
    """Of the sides that have rows."""

    def merge(self, later: BySide) -> BySide:
        both = {side: own.merge(later[side]) for side, own in self.items() if side in later}
        return BySide(self | later | both)


def summarise_sides(
    packing: Packing, sides: Sides, columns: Sequence[Column] | None, classify: bool, part: Block
) -> BySide:
    """Pixels have no `columns`, as nothing is learned from them."""
    found, dealt = BySide(), sides(part.y)
    for side in np.flatnonzero(np.bincount(dealt)).tolist():
        rows = np.flatnonzero(dealt == side)
        X, y = (
            packing.rows(part.X, rows) if columns else np.empty((len(rows), 0)),
            part.y["target"][rows],
        )
        targets = Counts.of(y if classify else np.array([y.min(), y.max()]))
        found[side] = Side(Statistics.of(X, columns or ()), targets)
    return found


@dataclass(frozen=True, eq=False)
class Choice:
    """Makes a kept part into its rows on the `wanted` sides, with some `columns`, and targets."""

    packing: Packing
    sides: Sides
    wanted: tuple[int, ...] | None  # None is all
    columns: list[int]
    dtype: np.dtype
    classes: np.ndarray | None

    def __call__(self, part: Block) -> Block:
        if self.wanted is None:
            rows = np.arange(len(part.y))
        else:
            rows = np.flatnonzero(np.isin(np.arange(3), self.wanted)[self.sides(part.y)])
        X, y = self.packing.rows(part.X, rows), part.y["target"][rows]
        if len(self.columns) < X.shape[1]:
            X = X.take(self.columns, 1)
        y = y if self.classes is None else self.classes[y.astype(np.intp)]
        return Block(X.astype(self.dtype, copy=False), y)


def tally(model: TableModel, rows: Block) -> Tally:
    if not len(rows.X):
        return Tally.of([], [])
    predicted, chances = model.predict_with_chances(rows.X)
    classes = getattr(model, "classes_", None)
    return Tally.of(rows.y, np.ravel(predicted), chances, classes, model.positive)
