"""Each column's type, judged on all of its rows: numbers, dates or text."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from keenfit.compute.threads import ordered_map
from keenfit.data.cells import MARKS
from keenfit.data.dates import date_readings
from keenfit.data.numerals import (
    best_mark,
    possible_marks,
    respelled,
    stray_rows,
    to_numbers,
    without_markers,
    without_text_markers,
)
from keenfit.data.options import ReadOptions
from keenfit.errors import InputError

_VARIED = 10  # more different numbers than this are no set of labels


class _Column(NamedTuple):
    cells: pl.Series
    marks: str = ""  # the decimal marks with which every cell is a number, if the mark matters
    written: pl.Series | None = None  # the text of dates, and of numbers with stray words
    dates: dict[str | None, pl.Series] | None = None  # by the order of day and month


class Typed(NamedTuple):
    """The typed columns, and what a reader should know of how they came about."""

    frame: pl.DataFrame
    written: dict[str, pl.Series]  # the text of dates, and of numbers with stray words
    date_orders: dict[str, str | None]  # where it matters. None: either, so the column stays text.
    decimal: str | None  # the mark of the numbers, if they agree


def type_columns(
    frame: pl.DataFrame,
    options: ReadOptions,
    usual: str | None,
    place: Callable[[int, str], str],
) -> Typed:
    """Type the columns of text, and make missing values null.

    Unless the user gave a decimal mark, a column that shows none of its own takes that of the
    others, or else `usual`. Likewise for the order of day and month.
    `place(row, column)` names a cell for a message.
    """
    names = frame.columns
    unnamed = [cells.alias("") for cells in frame]  # Polars takes a name such as * for a pattern
    if pl.String not in frame.dtypes:
        numbers = dict(zip(names, map(_without_nan, unnamed), strict=True))
        return Typed(pl.DataFrame(numbers), {}, {}, usual)

    def examine(j: int) -> _Column:
        cells = unnamed[j]
        if cells.dtype == pl.String and options.keeps_text(names[j]):
            return _Column(without_text_markers(cells.str.strip_chars()))
        return _examine(cells, options.decimal or MARKS, usual, options.dates)

    columns = dict(zip(names, ordered_map(examine, range(len(names))), strict=True))
    shown = {column.marks for column in columns.values() if len(column.marks) == 1}
    shared = shown | ({usual} if usual else set())
    for name, (cells, marks, *_) in columns.items():
        if len(marks) == 2 and len(shared) != 1:
            row = cells.str.contains(f"[{MARKS}]").arg_true()[0]
            raise InputError(
                f"{place(row, name)}: {cells[row]!r} may have decimals or a thousands "
                "separator. Say which mark is the decimal one: --decimal . or --decimal ,"
            )
    orders = _date_orders({name: list(c.dates) for name, c in columns.items() if c.dates})

    def finish(name: str) -> pl.Series:
        cells, marks, _, readings = columns[name]
        if readings:
            return readings.get(orders.get(name), cells)
        return to_numbers(cells, marks if len(marks) == 1 else min(shared)) if marks else cells

    typed = pl.DataFrame(dict(zip(columns, ordered_map(finish, list(columns)), strict=True)))
    written = {name: c.written for name, c in columns.items() if c.written is not None}
    return Typed(typed, written, orders, min(shared) if len(shared) == 1 else None)


def _date_orders(possible: dict[str, list[str | None]]) -> dict[str, str | None]:
    doubtful = {name: orders for name, orders in possible.items() if orders != [None]}
    shown = {orders[0] for orders in doubtful.values() if len(orders) == 1}
    shared = shown.pop() if len(shown) == 1 else None
    return {name: orders[0] if len(orders) == 1 else shared for name, orders in doubtful.items()}


def _examine(cells: pl.Series, allowed: str, usual: str | None, order: str | None) -> _Column:
    if cells.dtype != pl.String:
        return _Column(_without_nan(cells))
    if cells.null_count() == len(cells):
        return _Column(cells.cast(pl.Float64))
    cells = cells.str.strip_chars()
    integers = cells.cast(pl.Int64, strict=False)
    if integers.null_count() == cells.null_count():
        return _Column(integers)
    if usual == ".":
        floats = cells.cast(pl.Float64, strict=False)
        if floats.null_count() == cells.null_count() and not floats.is_nan().any():
            return _Column(floats)
    text = without_text_markers(cells)
    if not text.count():
        return _Column(text.cast(pl.Float64))
    # A sample settles most columns of words at little cost.
    sample = text.drop_nulls().gather_every(text.count() // 100 + 1)
    if not sample.str.contains(r"\d|(?i)^.?inf").any() and without_markers(sample).count():
        return _Column(text)
    return _as_numbers(text, sample, allowed) or _as_dates(text, order) or _Column(text)


def _as_numbers(text: pl.Series, sample: pl.Series, allowed: str) -> _Column | None:
    sample = respelled(without_markers(sample))
    if 3 * best_mark(sample, allowed)[1].sum() < sample.count():
        return None
    numbers, written = respelled(without_markers(text)), None
    if not numbers.count():
        return None
    if not (marks := possible_marks(numbers, allowed)):
        fits = best_mark(numbers, allowed)[1]
        if not _are_strays(numbers.filter(~fits).drop_nulls(), numbers.filter(fits)):
            return None
        numbers, written = numbers.set(~fits, None), text
        marks = possible_marks(numbers, allowed)
    if not numbers.str.contains(f"[{MARKS}]").any():
        return _Column(to_numbers(numbers, "."), "", written)
    return _Column(numbers, marks, written)


def _as_dates(text: pl.Series, order: str | None) -> _Column | None:
    if not (readings := date_readings(text, order)):
        return None
    dates = next(iter(readings.values()))
    strays = text.gather(stray_rows(text, dates))
    are_dates = strays.is_empty() or _are_strays(strays, dates.drop_nulls())
    return _Column(text, "", text, readings) if are_dates else None


def _are_strays(words: pl.Series, values: pl.Series) -> bool:
    """Whether the words are slips or remarks among the values, and not labels as 3+ is of 1, 2."""
    rows = len(words) + len(values)
    if len(words) <= max(1, rows // 100):
        return len(values) >= 3
    is_remark = words.n_unique() <= 3 and len(words) < len(values)  # such as <0.5
    return values.n_unique() > _VARIED and (is_remark or len(words) <= rows / 10)


def _without_nan(cells: pl.Series) -> pl.Series:
    has_nan = cells.dtype == pl.Float64 and cells.is_nan().any()
    return cells.fill_nan(None) if has_nan else cells
