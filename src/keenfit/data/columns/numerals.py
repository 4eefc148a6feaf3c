"""Whole columns of numbers that are spelt as text."""

from typing import NamedTuple

import polars as pl

from keenfit.data.columns.cells import (
    GROUPERS,
    MARKS,
    MISSING_NUMBER,
    MISSING_TEXT,
    number_pattern,
    other_mark,
)

_CURRENCIES = "$€£¥₹"
_FULL_WIDTH = dict(zip("０１２３４５６７８９．，－＋", "0123456789.,-+", strict=True))

DRESS = f"[０-９{_CURRENCIES}]|[-)%]$"  # a pattern, for Python and Polars alike
_NEGATIVE = r"^\((.+)\)$|^(.+)-$"


class Notation(NamedTuple):
    """What a column writes around its numbers."""

    is_dressed: bool = False  # with anything at all: what follows, or full-width digits
    currency: str = ""
    is_percent: bool = False
    has_minus: bool = False  # as accountants write it: (5) or 5-


class Signs(NamedTuple):
    """How many cells there are, and what stands around them."""

    filled: int = 0
    is_dressed: bool = False
    currencies: frozenset[str] = frozenset()
    percents: int = 0
    negatives: int = 0

    @classmethod
    def of(cls, cells: pl.Series) -> Signs:
        if not cells.str.contains(DRESS).any():
            return cls(cells.count())
        signs = frozenset(s for s in _CURRENCIES if cells.str.contains(s, literal=True).any())
        cells = respelled(cells, Notation(True, min(signs) if len(signs) == 1 else ""))
        percents, negatives = cells.str.ends_with("%").sum(), cells.str.contains(_NEGATIVE).sum()
        return cls(cells.count(), True, signs, int(percents), int(negatives))

    def merge(self, later: Signs) -> Signs:
        return Signs(
            self.filled + later.filled,
            self.is_dressed or later.is_dressed,
            self.currencies | later.currencies,
            self.percents + later.percents,
            self.negatives + later.negatives,
        )

    @property
    def notation(self) -> Notation:
        if not self.is_dressed:
            return Notation()
        currency = min(self.currencies) if len(self.currencies) == 1 else ""
        are_labels = self.negatives == self.filled  # such as (1), (2)
        return Notation(True, currency, 2 * self.percents > self.filled, not are_labels)


def forced_numbers(cells: pl.Series, decimal: str | None) -> pl.Series:
    """The numbers in a column of text, with null for every other cell."""
    cells = without_markers(cells)
    plain = respelled(cells, Signs.of(cells).notation)
    mark, fits = best_mark(plain, decimal or MARKS)
    plain = plain.set(~fits, None)
    integers = to_numbers(plain, mark, pl.Int64)
    return integers if integers.count() == plain.count() else to_numbers(plain, mark, pl.Float64)


def stray_rows(written: pl.Series, typed: pl.Series) -> pl.Series:
    """The rows whose text was lost in typing, and was no marker of a missing value."""
    rows = (typed.is_null() & written.is_not_null()).arg_true()
    return rows.filter(without_markers(written.gather(rows)).is_not_null())


def respelled(cells: pl.Series, notation: Notation) -> pl.Series:
    """Without full-width digits, the column's currency sign, per cent, and accountants' minus."""
    if not notation.is_dressed:
        return cells
    cells = cells.str.replace_many(_FULL_WIDTH)
    if sign := notation.currency:
        cells = cells.str.replace(rf"^([-(]?)[{sign}]\s*|\s*[{sign}]$", "${1}")
    if notation.is_percent:
        cells = cells.str.replace(r"\d$", "${0}?")  # among these, a bare 5 is a stray: 5% or 500%?
        cells = cells.str.replace(r"(\d)\s*%$", "${1}e-2")
    return cells.str.replace(_NEGATIVE, "-${1}${2}") if notation.has_minus else cells


def without_text_markers(cells: pl.Series) -> pl.Series:
    marked = cells.is_in(MISSING_TEXT)
    return cells.set(marked.fill_null(False), None) if marked.any() else cells


def without_markers(cells: pl.Series) -> pl.Series:
    marked = cells.str.to_lowercase().is_in(list(MISSING_NUMBER))
    return cells.set(marked.fill_null(False), None)


def best_mark(cells: pl.Series, marks: str) -> tuple[str, pl.Series]:
    """The decimal mark with which the most cells are numbers, and which cells those are."""
    fits = {mark: cells.str.contains(number_pattern(mark)).fill_null(False) for mark in marks}
    return max(fits.items(), key=lambda pair: pair[1].sum())


def to_numbers(cells: pl.Series, mark: str, dtype: type[pl.DataType]) -> pl.Series:
    """With null for any number that `dtype` cannot hold."""
    plain = dict.fromkeys(GROUPERS + other_mark(mark), "") | {mark: ".", "−": "-"}
    return cells.str.replace_many(plain).cast(dtype, strict=False)
