"""Each column's type, judged on all of its rows: numbers, dates or text."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from keenfit.compute.threads import ordered_map
from keenfit.data.cells import (
    GROUPERS,
    MARKS,
    MISSING_NUMBER,
    MISSING_TEXT,
    number_pattern,
    other_mark,
)
from keenfit.data.dates import date_readings
from keenfit.data.options import ReadOptions
from keenfit.errors import InputError

_CURRENCIES = "$€£¥₹"
_FULL_WIDTH = dict(zip("０１２３４５６７８９．，－＋", "0123456789.,-+", strict=True))
_VARIED = 10  # more different numbers than this are no set of labels


class _Column(NamedTuple):
    cells: pl.Series
    marks: str = ""  # the decimal marks with which every cell is a number, if the mark matters
    written: pl.Series | None = None  # the text, if stray words in it became null
    dates: dict[str | None, pl.Series] | None = None  # by the order of day and month


class Typed(NamedTuple):
    """The typed columns, and what a reader should know of how they came about."""

    frame: pl.DataFrame
    written: dict[str, pl.Series]  # the text of each column in which stray words became null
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
            return _Column(_without_text_markers(cells.str.strip_chars()))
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
        return _to_numbers(cells, marks if len(marks) == 1 else min(shared)) if marks else cells

    typed = pl.DataFrame(dict(zip(columns, ordered_map(finish, list(columns)), strict=True)))
    written = {name: c.written for name, c in columns.items() if c.written is not None}
    return Typed(typed, written, orders, min(shared) if len(shared) == 1 else None)


def _date_orders(possible: dict[str, list[str | None]]) -> dict[str, str | None]:
    doubtful = {name: orders for name, orders in possible.items() if orders != [None]}
    shown = {orders[0] for orders in doubtful.values() if len(orders) == 1}
    shared = shown.pop() if len(shown) == 1 else None
    return {name: orders[0] if len(orders) == 1 else shared for name, orders in doubtful.items()}


def forced_numbers(cells: pl.Series, decimal: str | None) -> pl.Series:
    """The numbers in a column of text, with null for every other cell."""
    plain = _respelled(_without_markers(cells))
    mark, fits = _best_mark(plain, decimal or MARKS)
    return _to_numbers(plain.set(~fits, None), mark)


def stray_rows(written: pl.Series, typed: pl.Series) -> pl.Series:
    """The rows whose text was lost in typing, and was no marker of a missing value."""
    return (typed.is_null() & _without_markers(written).is_not_null()).arg_true()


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
    text = _without_text_markers(cells)
    if not text.count():
        return _Column(text.cast(pl.Float64))
    # A sample settles most columns of words at little cost.
    sample = text.drop_nulls().gather_every(text.count() // 100 + 1)
    if not sample.str.contains(r"\d|(?i)^.?inf").any() and _without_markers(sample).count():
        return _Column(text)
    return _as_numbers(text, sample, allowed) or _as_dates(text, order) or _Column(text)


def _as_numbers(text: pl.Series, sample: pl.Series, allowed: str) -> _Column | None:
    sample = _respelled(_without_markers(sample))
    if 3 * _best_mark(sample, allowed)[1].sum() < sample.count():
        return None
    numbers, written = _respelled(_without_markers(text)), None
    if not numbers.count():
        return None
    if not (marks := _possible_marks(numbers, allowed)):
        fits = _best_mark(numbers, allowed)[1]
        if not _are_strays(numbers.filter(~fits).drop_nulls(), numbers.filter(fits)):
            return None
        numbers, written = numbers.set(~fits, None), text
        marks = _possible_marks(numbers, allowed)
    if not numbers.str.contains(f"[{MARKS}]").any():
        return _Column(_to_numbers(numbers, "."), "", written)
    return _Column(numbers, marks, written)


def _as_dates(text: pl.Series, order: str | None) -> _Column | None:
    if not (readings := date_readings(text, order)):
        return None
    dates = next(iter(readings.values()))
    strays = text.gather(stray_rows(text, dates))
    if strays.is_empty():
        return _Column(text, dates=readings)
    return _Column(text, "", text, readings) if _are_strays(strays, dates.drop_nulls()) else None


def _are_strays(words: pl.Series, values: pl.Series) -> bool:
    """Whether the words are slips or remarks among the values, and not labels as 3+ is of 1, 2."""
    rows = len(words) + len(values)
    if len(words) <= max(1, rows // 100):
        return len(values) >= 3
    is_remark = words.n_unique() <= 3 and len(words) < len(values)  # such as <0.5
    return values.n_unique() > _VARIED and (is_remark or len(words) <= rows / 10)


def _best_mark(cells: pl.Series, marks: str) -> tuple[str, pl.Series]:
    """The decimal mark with which the most cells are numbers, and which cells those are."""
    fits = {mark: cells.str.contains(number_pattern(mark)).fill_null(False) for mark in marks}
    return max(fits.items(), key=lambda pair: pair[1].sum())


def _without_nan(cells: pl.Series) -> pl.Series:
    has_nan = cells.dtype == pl.Float64 and cells.is_nan().any()
    return cells.fill_nan(None) if has_nan else cells


def _respelled(cells: pl.Series) -> pl.Series:
    """Without full-width digits, the column's one currency sign, and accountants' negatives."""
    if not cells.str.contains(f"[０-９{_CURRENCIES}]|[-)]$").any():
        return cells
    cells = cells.str.replace_many(_FULL_WIDTH)
    signs = [sign for sign in _CURRENCIES if cells.str.contains(sign, literal=True).any()]
    if len(signs) == 1:
        cells = cells.str.replace(rf"^([-(]?)[{signs[0]}]\s*|\s*[{signs[0]}]$", "${1}")
    negative = r"^\((.+)\)$|^(.+)-$"
    if cells.str.contains(negative).all():  # labels such as (1), (2)
        return cells
    return cells.str.replace(negative, "-${1}${2}")


def _marks_missing(cells: pl.Series) -> pl.Series:
    return cells.str.to_lowercase().is_in(list(MISSING_NUMBER)).fill_null(False)


def _without_text_markers(cells: pl.Series) -> pl.Series:
    return cells.set(cells.is_in(MISSING_TEXT).fill_null(False), None)


def _without_markers(cells: pl.Series) -> pl.Series:
    return cells.set(_marks_missing(cells), None)


def _possible_marks(cells: pl.Series, marks: str) -> str:
    return "".join(mark for mark in marks if cells.str.contains(number_pattern(mark)).all())


def _to_numbers(cells: pl.Series, mark: str) -> pl.Series:
    plain = dict.fromkeys(GROUPERS + other_mark(mark), "") | {mark: ".", "−": "-"}
    cells = cells.str.replace_many(plain)
    integers = cells.cast(pl.Int64, strict=False)
    return integers if integers.null_count() == cells.null_count() else cells.cast(pl.Float64)
