"""Parts cut smaller, for work that makes their rows much wider."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain, product
from math import ceil
from typing import Any, Self

from keenfit.compute.rows.blocks import ArrayBlocks, Block
from keenfit.compute.rows.parts import LocalParts, Parts

_Changes = tuple[Callable[[Block], Block], ...]
_NARROW = 4  # features, to which any row may grow


def pieces_needed(columns: int, width: int) -> int:
    """For a piece that grows from so many `columns` to this `width` to be the size of a part."""
    return ceil(width / max(columns, _NARROW))


def cut(parts: Parts, count: int) -> Parts:
    """Each part as `count` pieces, to which later changes are made one at a time.

    Here each piece loads its part again, so cut them before any change that takes time.

    >>> import numpy as np
    >>> parts = LocalParts([partial(Block, np.ones((n, 1)), np.ones(n)) for n in (5, 1)], 1)
    >>> list(cut(parts, 2).each(lambda piece, name: (name, len(piece.y)), "abcd"))
    [('a', 2), ('b', 3), ('c', 0), ('d', 1)]
    """
    if count <= 1:
        return parts
    if not isinstance(parts, LocalParts):
        return _Pieces(parts, count, parts.n_columns, parts.names)
    places = product(parts.loaders, range(count))
    return replace(parts, loaders=[partial(_loaded, load, i, count) for load, i in places])


@dataclass(frozen=True)
class _Pieces(Parts):
    """Of parts on other machines, where all of a part's pieces are one task."""

    parts: Parts
    count: int
    n_columns: int
    names: tuple[str, ...] | None
    changes: _Changes = ()

    def __len__(self) -> int:
        return len(self.parts) * self.count

    def load(self, number: int) -> Block:
        part, place = divmod(number, self.count)
        return _piece(self.parts.load(part), place, self.count, self.changes)

    def each[Result](
        self, function: Callable[..., Result], *beside: Sequence[Any]
    ) -> Iterator[Result]:
        given = [[values[number] for values in beside] for number in range(len(self))]
        by_part = [given[start : start + self.count] for start in range(0, len(self), self.count)]
        return chain.from_iterable(self.parts.each(partial(_all, function, self.changes), by_part))

    def changed(self, change: Callable[[Block], Block], n_columns: int | None = None) -> Self:
        changed = replace(self, changes=(*self.changes, change))
        return changed if n_columns is None else replace(changed, n_columns=n_columns, names=None)


def _loaded(load: Callable[[], Block], place: int, count: int) -> Block:
    return _piece(load(), place, count, ())


def _piece(part: Block, place: int, count: int, changes: _Changes) -> Block:
    rows = len(part.y)
    piece = ArrayBlocks(part).block(slice(rows * place // count, rows * (place + 1) // count))
    return reduce(lambda block, change: change(block), changes, piece)


def _all[Result](
    function: Callable[..., Result], changes: _Changes, part: Block, given: list
) -> list:
    return [function(_piece(part, i, len(given), changes), *own) for i, own in enumerate(given)]
