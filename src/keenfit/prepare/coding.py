"""A table's cells as one matrix of codes, made once so that each fold needs only array work."""

from __future__ import annotations  # or a dataclass would load its fields' lazy types

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy import polars as pl

from keenfit.errors import InputError
from keenfit.prepare.column import DATE, ID, UNSEEN, Column
from keenfit.prepare.spelling import level_finder
lazy from keenfit.data.table import Strays, Table


class Coded(NamedTuple):
    """The codes, shape (rows, columns), and the stray words that were taken as missing values."""

    X: np.ndarray
    strays: list[Strays]


def code_table(
    table: Table,
    columns: Sequence[Column],
    names: Sequence[str] | None = None,
    *,
    is_part: bool = False,
) -> Coded:
    """Code the table as `columns` say. `names` are theirs in this table, if those differ.

    A column that has only words for numbers is refused, unless the table `is_part` of another.

    >>> from keenfit.data.frames import frame_table
    >>> table = frame_table({"city": ["rome", "Lima", None], "day": ["1970-01-03"] * 3})
    >>> columns = [Column("city", "category", levels=("Oslo", "Rome")), Column("day", "date")]
    >>> code_table(table, columns).X.tolist()
    [[1.0, 2.0], [-1.0, 2.0], [nan, 2.0]]
    """
    codes, strays = np.empty((len(columns), len(table.frame))), []
    for j, column in enumerate(columns):
        name = column.name if names is None else names[j]
        if column.levels:
            codes[j] = _label_codes(table, name, column)
            continue
        if column.kind == DATE:
            typed = table.with_dates(name, column.date_order)
        else:
            typed = table.with_numbers(name, column.unit)
        codes[j] = typed.numbers(name)
        if found := typed.strays(name):
            if not is_part and not typed.column(name).count():
                raise only_strays(found)
            strays.append(found)
    return Coded(np.ascontiguousarray(codes.T), strays)


def only_strays(found: Strays) -> InputError:
    return InputError(f"{found.problem}, and no cell of the column is. Correct it.")


def label_names(columns: Sequence[Column]) -> tuple[str, ...]:
    """The columns to be read as text in new data, where their cells may all look like numbers."""
    return tuple(column.name for column in columns if column.levels or column.kind == ID)


def _label_codes(table: Table, name: str, column: Column) -> np.ndarray:
    text, find = table.text(name), level_finder(column.levels)
    labels = [label for label in text.unique().to_list() if label is not None]
    codes = np.array([*(UNSEEN if index is None else index for index in map(find, labels)), np.nan])
    places = text.cast(pl.Enum(labels)).to_physical()
    if places.has_nulls():
        places = places.cast(pl.UInt32).fill_null(len(labels))
    return codes.take(places.to_numpy())
