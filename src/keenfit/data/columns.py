"""Each column's type, judged on all of its rows: Int64, Float64 or String."""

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
from keenfit.errors import InputError

_CURRENCIES = "$€£¥₹"
_FULL_WIDTH = dict(zip("０１２３４５６７８９．，－＋", "0123456789.,-+", strict=True))


class _Column(NamedTuple):
    cells: pl.Series
    marks: str  # the decimal marks with which every cell is a number, if the mark matters


def type_columns(
    frame: pl.DataFrame, decimal: str | None, usual: str | None, place: Callable[[int, str], str]
) -> pl.DataFrame:
    """Type the columns of text, and make missing values null.

    `decimal` is the mark that the user gave. Without it, a column that shows none of its own takes
    that of the others, or else `usual`. `place(row, column)` names a cell for a message.
    """
    unnamed = [cells.alias("") for cells in frame]  # Polars takes a name such as * for a pattern
    if pl.String not in frame.dtypes:
        return pl.DataFrame(dict(zip(frame.columns, map(_without_nan, unnamed), strict=True)))
    columns = list(ordered_map(lambda cells: _examine(cells, decimal or MARKS, usual), unnamed))
    shown = {column.marks for column in columns if len(column.marks) == 1}
    shared = shown | ({usual} if usual else set())
    for name, (cells, marks) in zip(frame.columns, columns, strict=True):
        if len(marks) == 2 and len(shared) != 1:
            row = cells.str.contains(f"[{MARKS}]").arg_true()[0]
            raise InputError(
                f"{place(row, name)}: {cells[row]!r} may have decimals or a thousands "
                "separator. Say which mark is the decimal one: --decimal . or --decimal ,"
            )

    def finish(column: _Column) -> pl.Series:
        if not column.marks:
            return column.cells
        return _to_numbers(column.cells, column.marks if len(column.marks) == 1 else min(shared))

    return pl.DataFrame(dict(zip(frame.columns, ordered_map(finish, columns), strict=True)))


def first_non_number(cells: pl.Series, decimal: str | None) -> int:
    """The row of the first value that keeps a column of text from being numbers."""
    plain = _respelled(cells)
    failures = (~plain.str.contains(number_pattern(mark)) for mark in decimal or MARKS)
    fewest = min((failed.fill_null(False) for failed in failures), key=pl.Series.sum)
    words = fewest & ~_marks_missing(cells)
    return (words if words.any() else fewest).arg_max() or 0


def _examine(cells: pl.Series, allowed: str, usual: str | None) -> _Column:
    if cells.dtype != pl.String:
        return _Column(_without_nan(cells), "")
    if cells.null_count() == len(cells):
        return _Column(cells.cast(pl.Float64), "")
    cells = cells.str.strip_chars()
    integers = cells.cast(pl.Int64, strict=False)
    if integers.null_count() == cells.null_count():
        return _Column(integers, "")
    if usual == ".":
        floats = cells.cast(pl.Float64, strict=False)
        if floats.null_count() == cells.null_count() and not floats.is_nan().any():
            return _Column(floats, "")
    # The first rows settle most columns of text at little cost.
    if marks := _possible_marks(_respelled(_without_markers(cells.head(100))), allowed):
        numbers = _respelled(_without_markers(cells))
        marks = _possible_marks(numbers, marks) if numbers.count() else ""
    if not marks:
        text = cells.set(cells.is_in(MISSING_TEXT).fill_null(False), None)
        return _Column(text if text.count() else text.cast(pl.Float64), "")
    if not numbers.str.contains(f"[{MARKS}]").any():
        return _Column(_to_numbers(numbers, "."), "")
    return _Column(numbers, marks)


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


def _without_markers(cells: pl.Series) -> pl.Series:
    return cells.set(_marks_missing(cells), None)


def _possible_marks(cells: pl.Series, marks: str) -> str:
    return "".join(mark for mark in marks if cells.str.contains(number_pattern(mark)).all())


def _to_numbers(cells: pl.Series, mark: str) -> pl.Series:
    plain = dict.fromkeys(GROUPERS + other_mark(mark), "") | {mark: ".", "−": "-"}
    cells = cells.str.replace_many(plain)
    integers = cells.cast(pl.Int64, strict=False)
    return integers if integers.null_count() == cells.null_count() else cells.cast(pl.Float64)
