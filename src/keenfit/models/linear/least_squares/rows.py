"""The checked rows of a fit, in memory or in parts, with a column for each target."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.rows.blocks import ArrayBlocks, Block, Mergeable, end_to_end
from keenfit.compute.rows.parts import NO_ROWS, Parts
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_weights
from keenfit.evaluate.splitting.folds import Fold, make_folds
from keenfit.models.checked_parts import checked, name_not_finite, with_targets
from keenfit.models.inputs import as_matrix, require_finite
from keenfit.models.linear.least_squares.normal_equations import MOST_COLUMNS
from keenfit.models.part_folds import PartFolds, make_part_folds
from keenfit.models.sources import as_parts
from keenfit.models.targets import as_targets, note_target_name


@dataclass(frozen=True)
class ArrayRows(ArrayBlocks):
    flat: bool = False  # whether y came with one dimension

    def by_rows(self) -> Self:
        """With a sparse X as CSR."""
        X: Any = self.whole.X
        return replace(self, whole=self.whole._replace(X=X.tocsr())) if issparse(X) else self

    def folds(self, cv: Any, groups: Any, shuffle: bool = False) -> list[Fold]:
        X, Y, _ = self.whole
        return make_folds(cv, X, Y[:, 0] if Y.shape[1] == 1 else Y, groups, shuffle=shuffle)

    def name_not_finite(self, model: Any) -> None:
        require_finite(model, self.whole.X)


class _Census(NamedTuple):
    """What any pass learns of a part besides its summaries."""

    rows: int
    targets: tuple[int, ...]  # the shape of a row of y
    ends: tuple[float, float]  # its first target, in the first row and the last
    directions: set[int]  # in which that target moves from row to row: 1 is up, -1 is down


class PartRows:
    """`Blocks` whose `count` and `flat` come with the first pass."""

    n_jobs = 1  # for each part: the parts themselves run side by side

    def __init__(self, parts: Parts, sparse: bool, several: bool) -> None:
        self.n_columns, self._given = parts.n_columns, parts
        self._parts = with_targets(checked(parts, sparse=sparse, finite=False), several=several)
        self._census: list[_Census | None] = []

    def by_rows(self) -> Self:
        return self

    def map_merge[Summary: Mergeable](
        self, summarise: Callable[[Block], Summary], rows: int
    ) -> Summary:
        return self.summarise(partial(_map_merge, summarise, rows))[0]

    def summarise[Summary: Mergeable](
        self, summarise: Callable[[ArrayBlocks], Summary], folds: PartFolds | None = None
    ) -> list[Summary]:
        """One pass: the summary of all rows, or of each set of rows that `folds` picks."""
        pick, beside = (None, []) if folds is None else (folds.pick, [folds.beside])
        summaries, census = dict[int, Summary](), list[_Census | None]()
        for counted, found in self._parts.each(partial(_summarise, summarise, pick), *beside):
            census.append(counted)
            first = next(filter(None, census), None)
            if counted and first and counted.targets != first.targets:
                raise InputError("Every part must have the same number of targets.")
            for at, later in found.items():
                summaries[at] = summaries[at].merge(later) if at in summaries else later
        if not summaries:
            raise InputError(NO_ROWS)
        self._census = census
        return [summaries[at] for at in sorted(summaries)]

    def _counted(self) -> list[_Census | None]:
        if not self._census:
            self.summarise(_Nothing.of)
        return self._census

    @property
    def count(self) -> int:
        return sum(part.rows for part in filter(None, self._counted()))

    @property
    def flat(self) -> bool:
        return not next(filter(None, self._counted())).targets

    def folds(self, cv: Any, groups: Any, shuffle: bool = False) -> PartFolds:
        sizes = [part.rows if part else 0 for part in self._counted()]
        return make_part_folds(cv, sizes, groups, shuffle or self._is_sorted())

    def _is_sorted(self) -> bool:
        parts = list(filter(None, self._census))
        between = _directions(np.ravel([part.ends for part in parts]))
        ways = between.union(*(part.directions for part in parts))
        return parts[0].targets in ((), (1,)) and len(ways) == 1

    def gathered(self) -> ArrayRows:
        """The rows themselves: for when they are so few as to be smaller than their moments."""
        return ArrayRows(end_to_end(self.summarise(_Listed.of)[0].blocks), flat=self.flat)

    def name_not_finite(self, model: Any) -> None:
        name_not_finite(self._given)


Rows = ArrayRows | PartRows


def training_rows(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any,
    *,
    fitting: bool = True,
    sparse: bool = True,
    several: bool = True,
) -> Rows:
    """A NaN in X is left for a pass to meet: then call `name_not_finite`."""
    if fitting:
        note_target_name(model, y)
    once = not hasattr(model, "cv")
    if (parts := as_parts(model, X, y, sample_weight, fitting=fitting, once=once)) is not None:
        return require_few_columns(PartRows(parts, sparse, several))
    X = as_matrix(model, X, fitting=fitting, sparse=sparse, finite=False)
    rows = X.shape[0]
    targets = as_targets(y, rows, several=several)
    weights = as_weights(sample_weight, rows, some=fitting)
    if weights is not None and not weights.all():  # no pass would look at those rows
        require_finite(model, X)
    block = Block(X, targets.reshape(rows, -1), weights)
    return ArrayRows(block, model.n_jobs, flat=targets.ndim == 1)


def require_few_columns(rows: Rows) -> Rows:
    if rows.n_columns > MOST_COLUMNS:
        raise InputError(
            f"Learning a part at a time takes at most {MOST_COLUMNS:,} columns, not "
            f"{rows.n_columns:,}. Use GradientDescentRegressor, or fit all the rows at once."
        )
    return rows


class _Nothing:
    @classmethod
    def of(cls, rows: ArrayBlocks) -> Self:
        return cls()

    def merge(self, later: Self) -> Self:
        return self


class _Listed(NamedTuple):
    blocks: list[Block]

    @classmethod
    def of(cls, rows: ArrayBlocks) -> Self:
        return cls([rows.whole])

    def merge(self, later: Self) -> Self:
        return type(self)(self.blocks + later.blocks)


def _map_merge[Summary: Mergeable](
    summarise: Callable[[Block], Summary], rows: int, blocks: ArrayBlocks
) -> Summary:
    return blocks.map_merge(summarise, rows)


def _directions(values: np.ndarray) -> set[int]:
    earlier, later = values[:-1], values[1:]
    return {way for way, moves in ((1, later > earlier), (-1, later < earlier)) if moves.any()}


def _summarise[Summary: Mergeable](
    summarise: Callable[[ArrayBlocks], Summary],
    pick: Callable[[int, Any], list[np.ndarray]] | None,
    part: Block,
    beside: Any = None,
) -> tuple[_Census | None, dict[int, Summary]]:
    X, y, weights = part
    if not (rows := X.shape[0]):
        return None, {}
    Y = y.reshape(rows, -1)
    census = _Census(rows, y.shape[1:], (Y[0, 0], Y[-1, 0]), _directions(Y[:, 0]))
    whole = ArrayBlocks(Block(X, Y, weights), 1)
    if pick is None:
        return census, {0: summarise(whole)}
    sets = enumerate(pick(rows, beside))
    return census, {at: summarise(replace(whole, chosen=set_)) for at, set_ in sets if len(set_)}
