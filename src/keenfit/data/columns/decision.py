"""Each column's type, judged on the `evidence` of all its rows: numbers, dates or text."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from math import isnan
from typing import Any, NamedTuple

import polars as pl

from keenfit.compute.threads import ordered_map
from keenfit.data.columns.cells import MARKS
from keenfit.data.columns.evidence import Breakdown, Cells, Glance, Style
from keenfit.data.columns.numerals import forced_numbers, to_numbers
from keenfit.data.options import ReadOptions
from keenfit.errors import InputError

_MOMENT = pl.Datetime("us")
_FEW_ROWS = 5000  # of text, which are not worth a thread


class Evidence(NamedTuple):
    glance: Glance
    breakdown: Breakdown | None

    def merge(self, later: Evidence) -> Evidence:
        breakdown = self.breakdown and later.breakdown and self.breakdown.merge(later.breakdown)
        return Evidence(self.glance.merge(later.glance), breakdown)


class Reading(NamedTuple):
    """How a column's cells become values. With no `style`, they are taken as they stand."""

    dtype: Any
    style: Style | None = None
    mark: str | None = None  # of numbers
    order: str | None = None  # of dates
    is_written: bool = False  # whether the text is kept: that of dates, and of numbers with strays

    def values(self, cells: Cells, options: ReadOptions) -> pl.Series:
        if self.dtype == pl.String:
            return cells.text
        if self.style is None:
            plain = cells.plain(self.dtype)
            has_nan = self.dtype == pl.Float64 and isnan(plain.sum())  # which is the quickest test
            return plain.fill_nan(None) if has_nan else plain
        if self.mark and (notation := self.style.notation):
            numbers = cells.numbers(notation)
            if self.is_written:
                numbers = numbers.set(~cells.fits(notation, self.mark).fill_null(False), None)
            return to_numbers(numbers, self.mark, self.dtype)
        moments = cells.moments(self.style.forms, options.dates)
        return moments.get(self.order, cells.text.clear(len(cells.text))).cast(self.dtype)


class Typing(NamedTuple):
    """The reading of each column, and what a reader should know of how they came about."""

    readings: dict[str, Reading]
    date_orders: dict[str, str | None]  # where it matters. None: either, so the column stays text.
    decimal: str | None  # the mark of the numbers, if they agree

    def applied(self, columns: Sequence[Cells], options: ReadOptions) -> dict[str, Any]:
        """The fields of a `Table` of these columns."""
        readings = list(self.readings.values())

        def values(j: int) -> pl.Series:
            return without(readings[j].values(columns[j], options), options.missing)

        frame = pl.DataFrame(dict(zip(self.readings, _each(values, columns), strict=True)))
        named = zip(self.readings, readings, columns, strict=True)
        written = {name: cells.text for name, reading, cells in named if reading.is_written}
        return {
            "frame": frame,
            "written": written,
            "date_orders": self.date_orders,
            "decimal": self.decimal,
        }


def cells_of(frame: pl.DataFrame, options: ReadOptions) -> list[Cells]:
    return [Cells(without(cells, options.missing)) for cells in frame]


def examine(
    columns: Sequence[Cells],
    names: Sequence[str],
    options: ReadOptions,
    usual: str | None,
    place: Callable[[int, str], str],
    styles: Sequence[Style | None] | None = None,
) -> list[Evidence]:
    """The evidence of each column, under the `styles` of a larger table or else under its own.

    `usual` is the decimal mark to expect, and `place(row, column)` names a cell for a message.
    """

    def evidence(j: int) -> Evidence:
        cells, name = columns[j], names[j]
        glance = Glance.of(cells, usual, cells.raw.dtype == pl.String and options.keeps_text(name))
        if not (style := glance.style() if styles is None else styles[j]):
            return Evidence(glance, None)
        marks = options.decimal or MARKS
        return Evidence(
            glance, Breakdown.of(cells, style, marks, options.dates, lambda i: place(i, name))
        )

    return list(_each(evidence, columns))


def decide(evidence: dict[str, Evidence], usual: str | None) -> Typing:
    """A column that shows no decimal mark of its own takes that of the others, or else `usual`.

    Likewise for the order of day and month.
    """
    styles = {name: style for name, found in evidence.items() if (style := found.glance.style())}
    breakdowns = {name: breakdown for name in styles if (breakdown := evidence[name].breakdown)}
    numbers = {
        name: marks for name, breakdown in breakdowns.items() if (marks := _marks(breakdown))
    }
    marked = {name: m for name, m in numbers.items() if breakdowns[name].numbers[m[0]].marked}
    shared = {marks for marks in marked.values() if len(marks) == 1} | ({usual} if usual else set())
    dates = {n: found for n, t in breakdowns.items() if n not in numbers and (found := _orders(t))}
    orders = _date_orders(dates)

    def reading(name: str) -> Reading:
        if marks := numbers.get(name):
            is_doubtful = len(marked.get(name, "")) == 2
            if is_doubtful and len(shared) != 1:
                raise InputError(
                    f"{breakdowns[name].numbers[marks[0]].marked} may have decimals or a thousands "
                    "separator. Say which mark is the decimal one: --decimal . or --decimal ,"
                )
            split = breakdowns[name].numbers[mark := min(shared) if is_doubtful else marks[0]]
            dtype = pl.Int64 if split.is_whole else pl.Float64
            return Reading(dtype, styles[name], mark, is_written=split.words > 0)
        if name in dates:
            if (order := orders.get(name)) not in dates[name]:
                return Reading(pl.String, is_written=True)
            is_whole = breakdowns[name].dates[order].is_whole
            return Reading(pl.Date if is_whole else _MOMENT, styles[name], None, order, True)
        plain = evidence[name].glance.dtype
        return Reading(pl.String if plain is None else pl.Float64 if plain == pl.Null else plain)

    readings = {name: reading(name) for name in evidence}
    return Typing(readings, orders, min(shared) if len(shared) == 1 else None)


def _marks(breakdown: Breakdown) -> str:
    """The decimal marks with which the column is one of numbers."""
    best = max(breakdown.numbers, key=lambda mark: breakdown.numbers[mark].values, default="")
    if not best or not breakdown.numbers[best].is_likely:
        return ""
    return (
        "".join(breakdown.numbers) if breakdown.either == breakdown.numbers[best].values else best
    )


def _orders(breakdown: Breakdown) -> list[str | None]:
    """The orders of day and month with which the column is one of dates."""
    most = max((split.values for split in breakdown.dates.values()), default=0)
    orders = [order for order, split in breakdown.dates.items() if split.values == most]
    return orders if orders and breakdown.dates[orders[0]].is_likely else []


def _date_orders(possible: dict[str, list[str | None]]) -> dict[str, str | None]:
    doubtful = {name: orders for name, orders in possible.items() if orders != [None]}
    shown = {orders[0] for orders in doubtful.values() if len(orders) == 1}
    shared = shown.pop() if len(shown) == 1 else None
    return {name: orders[0] if len(orders) == 1 else shared for name, orders in doubtful.items()}


def _each(work: Callable[[int], Any], columns: Sequence[Cells]) -> Iterable[Any]:
    pays = any(len(cells.raw) > _FEW_ROWS and cells.raw.dtype == pl.String for cells in columns)
    return ordered_map(work, range(len(columns)), None if pays else 1)


def without(cells: pl.Series, markers: tuple[str, ...]) -> pl.Series:
    """With null for the user's own markers of a missing value."""
    if not markers or not (cells.dtype == pl.String or cells.dtype.is_numeric()):
        return cells
    cells = cells.alias("")
    if cells.dtype == pl.String:
        marked = cells.str.strip_chars().is_in(markers)
    else:
        marked = cells.cast(pl.Float64).is_in(_as_numbers(markers))
    return cells.set(marked.fill_null(False), None)


@cache
def _as_numbers(markers: tuple[str, ...]) -> list[float]:
    return forced_numbers(pl.Series(markers), None).cast(pl.Float64).drop_nulls().to_list()
