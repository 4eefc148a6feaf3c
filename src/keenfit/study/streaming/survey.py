"""One reading of a table, which codes its rows, keeps them, and takes a census of its columns.

How to code them is guessed from the first part. If the census does not bear that out, as when a
label first appears further down, the table is read once more.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from keenfit.compute.rows.blocks import Block
from keenfit.data.parts import TableParts
from keenfit.data.table import Strays, Table, merged_strays
from keenfit.errors import InputError
from keenfit.prepare.census import Census, Censuses, censuses_of, merged_censuses
from keenfit.prepare.coding import code_table
from keenfit.prepare.schema import Schema
from keenfit.study.streaming.opening import Counted, Stream
from keenfit.study.streaming.packing import Packing


class Layout(Protocol):
    """How a table's rows are coded. Equal layouts code them alike."""

    @property
    def schema(self) -> Schema: ...

    def code(self, table: Table) -> tuple[Block, list[Strays]]: ...


class Survey(NamedTuple):
    """The rows that were `read` in each part, how many were `kept`, and their codes' `dtype`."""

    read: tuple[int, ...]
    kept: int
    dtype: np.dtype
    censuses: Censuses
    strays: list[Strays]

    @classmethod
    def of(cls, read: int, block: Block, censuses: Censuses, strays: Collection[Strays]) -> Self:
        dtype = block.X.dtype if len(block.X) else np.dtype(np.uint8)
        return cls((read,), len(block.X), dtype, censuses, list(strays))

    def merge(self, later: Survey) -> Self:
        return type(self)(
            self.read + later.read,
            self.kept + later.kept,
            np.promote_types(self.dtype, later.dtype),
            merged_censuses(self.censuses, later.censuses),
            list(merged_strays([*self.strays, *later.strays])),
        )


class Kept[Chosen: Layout](NamedTuple):
    parts: Counted
    survey: Survey
    layout: Chosen
    packing: Packing = Packing()  # of the parts' X


def keep_table[Chosen: Layout](
    stream: Stream,
    census: Callable[[Table, str], Census],
    describe: Callable[[Table, Censuses], Chosen],
    clean: Callable[[Table], Table] = replace,
) -> Kept[Chosen]:
    """`describe` gives the layout, from the first part and the `census` of each column.

    Every part goes through `clean` first.
    """

    def keep(tables: TableParts, layout: Chosen | None, count: bool) -> Kept[Any]:
        packing = Packing()
        if layout and not layout.schema.image_shape:
            first = clean(tables.head)
            packing = Packing.suited_to(code_table(first, layout.schema.used, is_part=True).X)
        prepare = partial(_prepared, clean, layout, packing, census if count else None)
        width = len(layout.schema.inputs) if layout else 0
        parts, survey = stream.keeper.keep(tables, prepare, width)
        return Kept(stream.counted(parts), survey, layout, packing)

    def by_guess(tables: TableParts) -> Kept[Any]:
        guess = None
        with suppress(InputError):  # the first rows may have one class, or no column that varies
            guess = describe(head := clean(tables.head), censuses_of(census, head))
        return keep(tables, guess, True)

    assert isinstance(stream.source, TableParts)
    tables, kept = stream.source.settled_by(by_guess)
    layout = describe(clean(tables.head), censuses := kept.survey.censuses)
    if layout != kept.layout:
        kept = keep(tables, layout, False)
    return kept._replace(survey=kept.survey._replace(censuses=censuses), layout=layout)


def _prepared(
    clean: Callable[[Table], Table],
    layout: Layout | None,
    packing: Packing,
    census: Callable[[Table, str], Census] | None,
    table: Table,
) -> tuple[Block, Survey]:
    table = clean(table)
    block, strays = layout.code(table) if layout else (Block(np.empty((0, 0)), np.empty(0)), [])
    censuses = censuses_of(census, table) if census else {}
    survey = Survey.of(len(table.frame), block, censuses, strays)
    return block._replace(X=packing.packed(block.X)), survey
