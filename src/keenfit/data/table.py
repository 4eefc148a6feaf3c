"""A typed frame that remembers how it was read, for the sake of messages and of later files."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from keenfit.data.columns.dates import date_readings
from keenfit.data.columns.decision import cells_of, decide, examine
from keenfit.data.columns.numerals import forced_numbers, stray_rows
from keenfit.data.options import EITHER_ORDER, ReadOptions
from keenfit.errors import InputError, KeenfitWarning

_MICROSECONDS_A_DAY = 86_400e6
_SHOWN = 6  # lines that a message names


class Strays(NamedTuple):
    """The words in a column of numbers or dates, which were read as missing values.

    `rows` are theirs in one table or part. `lines` names the first few of the `total`.
    """

    column: str
    rows: np.ndarray
    first: str  # what is wrong with the first, and where
    total: int
    unit: str
    lines: tuple[int, ...]

    def merge(self, later: Strays) -> Strays:
        lines = (self.lines + later.lines)[:_SHOWN]
        return self._replace(total=self.total + later.total, lines=lines)

    @property
    def problem(self) -> str:
        if self.total == 1:
            return self.first
        others = ", ".join(map(str, self.lines[1:])) + ", ..." * (self.total > _SHOWN)
        return f"{self.first} (nor {self.total - 1:,} more: {self.unit} {others})"

    @property
    def message(self) -> str:
        return f"{self.problem}. It was read as a missing value."

    def warn(self) -> None:
        warnings.warn(self.message, KeenfitWarning, stacklevel=3)


def merged_strays(found: Iterable[Strays]) -> list[Strays]:
    """One for each column, from those of a table's parts in order."""
    merged: dict[str, Strays] = {}
    for strays in found:
        earlier = merged.get(strays.column)
        merged[strays.column] = earlier.merge(strays) if earlier else strays
    return list(merged.values())


@dataclass(frozen=True, eq=False)
class Table:
    """`how` says in words what was found out about the file. `lines` has each row's place in it,
    counted from 1 in `unit`s, or is None for a frame. `other_sheets` were passed over unasked,
    and `left_out` has the lines of units and of totals. A frame's type made `categorical` so.
    `written` has the text of dates, and of numbers with strays. The rest is as in `Typing`.
    """

    frame: pl.DataFrame
    has_header: bool
    source: str
    how: dict[str, str] = field(default_factory=dict)
    lines: np.ndarray | None = field(default=None, repr=False)
    unit: str = "line"
    other_sheets: tuple[str, ...] = ()
    left_out: dict[str, int] = field(default_factory=dict)
    categorical: tuple[str, ...] = ()
    written: dict[str, pl.Series] = field(default_factory=dict, repr=False)
    date_orders: dict[str, str | None] = field(default_factory=dict)
    decimal: str | None = None

    def typed(self, options: ReadOptions, usual: str | None = ".") -> Self:
        """With numbers and dates for the text that spells them. `usual` is a decimal mark."""
        columns, names = cells_of(self.frame, options), self.frame.columns
        evidence = examine(columns, names, options, usual, self.place)
        typing = decide(dict(zip(names, evidence, strict=True)), usual)
        return replace(self, **typing.applied(columns, options))

    def within(self, lines: range) -> Self:
        """The rows of an untyped table that start on these lines."""
        assert self.lines is not None
        first, end = np.searchsorted(self.lines, [lines.start, lines.stop]).tolist()
        if end - first == len(self.lines):
            return self
        return replace(self, frame=self.frame[first:end], lines=self.lines[first:end])

    def line_of(self, row: int) -> int:
        """Where a row of the frame starts in its file, from 1. A frame's rows count from 0."""
        return int(row if self.lines is None else self.lines[row])

    def place(self, row: int, column: str) -> str:
        """A cell's file, line and column, as a message opens with them."""
        if self.lines is None:
            return f"Row {row} of column {column!r}"
        return f"{self.source}, {self.unit} {self.line_of(row)}, column {column!r}"

    def column(self, name: str) -> pl.Series:
        return self.frame.get_column(name).alias("")  # Polars takes a name such as * for a pattern

    def holds_text(self, name: str) -> bool:
        return self.column(name).dtype == pl.String

    def holds_dates(self, name: str) -> bool:
        return self.column(name).dtype in (pl.Date, pl.Datetime)

    def text(self, name: str) -> pl.Series:
        """A column as text, with any stray words back in their places."""
        cells = self.written.get(name, self.column(name))
        text = cells.cast(pl.String)
        return text.str.strip_suffix(".0") if cells.dtype.is_float() else text

    def numbers(self, name: str) -> np.ndarray:
        """A column as float64, with NaN for a missing value, and dates as days since 1970."""
        cells = self.column(name)
        if self.holds_dates(name):
            return cells.dt.epoch("us").cast(pl.Float64).to_numpy() / _MICROSECONDS_A_DAY
        values = cells.cast(pl.Float64).to_numpy()
        if np.isinf(values).any():
            row = int(np.isinf(values).argmax())
            raise InputError(
                f"{self.place(row, name)}: the value is {values[row]}, not finite. Correct it, "
                f"or read it as a missing value with --missing={values[row]}."
            )
        return values

    def with_numbers(self, name: str, unit: str = "") -> Self:
        """With this column as numbers, whatever else it holds. They may end with `unit`."""
        if not (self.holds_text(name) or self.holds_dates(name)):
            return self
        figures = self.text(name).str.strip_suffix(unit).str.strip_chars()
        return self._with(name, forced_numbers(figures, self.decimal))

    def with_dates(self, name: str, order: str | None) -> Self:
        """With this column as dates. `order` serves if the day and month could be swapped."""
        if self.holds_dates(name) or not self.column(name).count():
            return self
        text = self.text(name).str.replace(r"^(\d{4})(\d\d)(\d\d)$", "${1}-${2}-${3}")
        readings = date_readings(text)
        if len(readings) > 1 and order is None:
            raise InputError(f"{self.source}, column {name!r}: {EITHER_ORDER}.")
        dates = readings.get(order, next(iter(readings.values()), None))
        return self._with(name, text.clear(len(text)).cast(pl.Date) if dates is None else dates)

    def strays(self, name: str) -> Strays | None:
        if name not in self.written:
            return None
        rows = stray_rows(self.written[name], self.column(name)).to_numpy()
        if not len(rows):
            return None
        first, kind = int(rows[0]), "date" if self.holds_dates(name) else "number"
        message = f"{self.place(first, name)}: {self.written[name][first]!r} is not a {kind}"
        unit = "row" if self.lines is None else self.unit
        return Strays(name, rows, message, len(rows), unit, tuple(map(self.line_of, rows[:_SHOWN])))

    def _with(self, name: str, cells: pl.Series) -> Self:
        frame = pl.DataFrame(self.frame.to_dict() | {name: cells})
        return replace(self, frame=frame, written=self.written | {name: self.text(name)})
