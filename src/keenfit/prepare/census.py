"""What all the cells of a column show of its kind, as a summary that merges."""

from __future__ import annotations  # or a dataclass would load its fields' lazy types

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import nan
from typing import Self

import numpy as np
lazy import polars as pl

lazy from keenfit.data.table import Table

MOST_VALUES = 100_000  # of a column that is read in parts
_HASHES = 2**64


@dataclass(frozen=True, eq=False)
class Census:
    """`low`, `high` and `is_whole` are of numbers and dates.

    `counts`, if they were taken, have each `cell` as it is `written` among stray words, its `rows`
    and its first `line`. Of too many, they keep those whose hashes are below the `bound`.
    """

    rows: int
    filled: int
    low: float = nan
    high: float = nan
    is_whole: bool = True
    counts: pl.DataFrame | None = None
    bound: int = _HASHES

    @classmethod
    def of_numbers(cls, values: np.ndarray) -> Self:
        filled = int(np.count_nonzero(~np.isnan(values)))
        return cls(len(values), filled, np.fmin.reduce(values), np.fmax.reduce(values))

    @classmethod
    def of(cls, table: Table, name: str) -> Self:
        cells = table.column(name)
        rows, filled = len(cells), cells.count()
        if not (filled and (cells.dtype.is_numeric() or table.holds_dates(name))):
            return cls(rows, filled)
        if not cells.dtype.is_numeric():
            return cls.of_numbers(table.numbers(name))
        low, high = float(cells.min()), float(cells.max())  # type: ignore[arg-type]
        is_whole = low.is_integer() and high.is_integer()
        if is_whole and cells.dtype.is_float():
            is_whole = bool((cells == cells.floor()).all())
        return cls(rows, filled, low, high, is_whole)

    def counted(self, table: Table, name: str) -> Self:
        cells = table.column(name)
        lines = np.arange(len(cells)) if table.lines is None else table.lines.astype(np.int64)
        keys = {"cell": cells} | ({"written": table.written[name]} if name in table.written else {})
        groups = pl.DataFrame(keys | {"line": lines}).group_by(list(keys))
        counts = groups.agg(pl.min("line"), rows=pl.len().cast(pl.Int64))
        if name not in table.written:
            counts.insert_column(1, pl.Series("written", [None] * len(counts), pl.String))
        return replace(self, counts=counts)

    def merge(self, later: Self) -> Self:
        counts, bound = None, min(self.bound, later.bound)
        if self.counts is not None and later.counts is not None:
            counts, bound = _merged(self.counts, later.counts, bound)
        low, high = np.fmin(self.low, later.low), np.fmax(self.high, later.high)
        rows, filled = self.rows + later.rows, self.filled + later.filled
        return type(self)(rows, filled, low, high, self.is_whole and later.is_whole, counts, bound)

    @property
    def is_constant(self) -> bool:
        return self.low == self.high and self.filled == self.rows

    @property
    def has_too_many(self) -> bool:
        return self.bound < _HASHES

    @property
    def distinct(self) -> int:
        """0 if they were not counted, and an estimate if they are too many."""
        if self.counts is None:
            return 0
        found = self.counts["cell"].n_unique() - self.counts["cell"].has_nulls()
        if not self.has_too_many:
            return found
        if self.counts.drop_nulls("cell")["rows"].sum() == found:
            return self.filled
        return min(self.filled - 1, found * _HASHES // self.bound)

    def labels(self) -> dict[str, int]:
        """The rows of each cell, as text."""
        table = self.table("label", "")
        assert self.counts is not None
        rows: dict[str, int] = {}
        for label, count in zip(table.text("label"), self.counts["rows"], strict=True):
            if label is not None:
                rows[label] = rows.get(label, 0) + count
        return rows

    def table(self, name: str, source: str, picks: np.ndarray | None = None) -> Table:
        """A table of one column, with a row for each of the `counts` or of `picks` among them."""
        assert self.counts is not None
        counts = self.counts if picks is None else self.counts[picks]
        table = Table(pl.DataFrame({name: counts["cell"]}), True, source)
        if counts["written"].count():
            text = counts["written"].fill_null(table.text(name))
            table = replace(table, written={name: text})
        return replace(table, lines=counts["line"].to_numpy())


Censuses = Mapping[str, Census]


def censuses_of(census: Callable[[Table, str], Census], table: Table) -> Censuses:
    return {name: census(table, name) for name in table.frame.columns}


def merged_censuses(one: Censuses, later: Censuses) -> Censuses:
    return {name: census.merge(later[name]) for name, census in one.items()}


def _merged(one: pl.DataFrame, other: pl.DataFrame, bound: int) -> tuple[pl.DataFrame, int]:
    """Halving the bound keeps the same cells however the rows were cut into parts."""

    def below(counts: pl.DataFrame) -> pl.DataFrame:
        return counts if bound == _HASHES else counts.filter(pl.col("cell").hash() < bound)

    both = pl.concat([one, below(other)]).group_by("cell", "written")
    counts = below(both.agg(pl.min("line"), pl.sum("rows")))
    while len(counts) > MOST_VALUES and bound:
        bound //= 2
        counts = below(counts)
    return counts, bound
