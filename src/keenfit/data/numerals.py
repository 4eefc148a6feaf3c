"""Whole columns of numbers that are spelt as text."""

import polars as pl

from keenfit.data.cells import (
    GROUPERS,
    MARKS,
    MISSING_NUMBER,
    MISSING_TEXT,
    number_pattern,
    other_mark,
)

_CURRENCIES = "$€£¥₹"
_FULL_WIDTH = dict(zip("０１２３４５６７８９．，－＋", "0123456789.,-+", strict=True))


def forced_numbers(cells: pl.Series, decimal: str | None) -> pl.Series:
    """The numbers in a column of text, with null for every other cell."""
    plain = respelled(without_markers(cells))
    mark, fits = best_mark(plain, decimal or MARKS)
    return to_numbers(plain.set(~fits, None), mark)


def stray_rows(written: pl.Series, typed: pl.Series) -> pl.Series:
    """The rows whose text was lost in typing, and was no marker of a missing value."""
    return (typed.is_null() & without_markers(written).is_not_null()).arg_true()


def respelled(cells: pl.Series) -> pl.Series:
    """Without full-width digits, the column's currency sign, per cent, and accountants' minus."""
    if not cells.str.contains(f"[０-９{_CURRENCIES}]|[-)%]$").any():
        return cells
    cells = cells.str.replace_many(_FULL_WIDTH)
    signs = [sign for sign in _CURRENCIES if cells.str.contains(sign, literal=True).any()]
    if len(signs) == 1:
        cells = cells.str.replace(rf"^([-(]?)[{signs[0]}]\s*|\s*[{signs[0]}]$", "${1}")
    if 2 * cells.str.ends_with("%").sum() > cells.count():
        cells = cells.str.replace(r"\d$", "${0}?")  # among these, a bare 5 is a stray: 5% or 500%?
        cells = cells.str.replace(r"(\d)\s*%$", "${1}e-2")
    negative = r"^\((.+)\)$|^(.+)-$"
    if cells.str.contains(negative).all():  # labels such as (1), (2)
        return cells
    return cells.str.replace(negative, "-${1}${2}")


def without_text_markers(cells: pl.Series) -> pl.Series:
    return cells.set(cells.is_in(MISSING_TEXT).fill_null(False), None)


def without_markers(cells: pl.Series) -> pl.Series:
    marked = cells.str.to_lowercase().is_in(list(MISSING_NUMBER))
    return cells.set(marked.fill_null(False), None)


def best_mark(cells: pl.Series, marks: str) -> tuple[str, pl.Series]:
    """The decimal mark with which the most cells are numbers, and which cells those are."""
    fits = {mark: cells.str.contains(number_pattern(mark)).fill_null(False) for mark in marks}
    return max(fits.items(), key=lambda pair: pair[1].sum())


def possible_marks(cells: pl.Series, marks: str) -> str:
    return "".join(mark for mark in marks if cells.str.contains(number_pattern(mark)).all())


def to_numbers(cells: pl.Series, mark: str) -> pl.Series:
    plain = dict.fromkeys(GROUPERS + other_mark(mark), "") | {mark: ".", "−": "-"}
    cells = cells.str.replace_many(plain)
    integers = cells.cast(pl.Int64, strict=False)
    return integers if integers.null_count() == cells.null_count() else cells.cast(pl.Float64)
