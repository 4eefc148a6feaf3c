"""What a column's cells show of its type. The evidence of a table's parts adds up to the whole's.

A `Glance` settles plain numbers and plain words. For any other column it gives a `Style`, under
which a `Breakdown` counts the cells that are numbers or dates.
"""

import re
from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from keenfit.data.columns.cells import MARKS, MISSING_TEXT, is_missing, number_pattern
from keenfit.data.columns.dates import FIRST_CELLS, are_days, date_forms, moments_by_order
from keenfit.data.columns.numerals import (
    DRESS,
    Notation,
    Signs,
    best_mark,
    respelled,
    stray_rows,
    to_numbers,
    without_markers,
    without_text_markers,
)

_VARIED = 10  # more different numbers than this are no set of labels
_REMARKS = 3  # so few different words among numbers are remarks, such as <0.5
_LONG = 20_000  # cells: of more, the distinct ones are found sooner than all are searched
_SHORT = 2048  # cells: Python looks through so few before Polars has started
_UNTIDY = re.compile(rf"^\s|\s$|{DRESS}")
_SHARES = np.arange(100) * (5**0.5 - 1) / 2 % 1


class Cells:
    """A column as it was read. What is worked out to judge it is kept, to convert it."""

    def __init__(self, raw: pl.Series) -> None:
        self.raw = raw.alias("")  # Polars takes a name such as * for a pattern
        self._found: dict[Any, Any] = {}

    @cached_property
    def is_bare(self) -> bool:
        """Whether it is a short column of a few labels, with no padding, sign or marker."""
        if len(self.raw) > _SHORT or self.raw.dtype != pl.String:
            return False
        distinct = set(self.raw.to_list()) - {None}
        if len(distinct) > _SHORT // 8:
            return False
        return distinct.isdisjoint(MISSING_TEXT) and not any(map(_UNTIDY.search, distinct))

    @cached_property
    def text(self) -> pl.Series:
        if self.is_bare:
            return self.raw
        return without_text_markers(self.raw.cast(pl.String).str.strip_chars())

    @cached_property
    def numerals(self) -> pl.Series:
        return without_markers(self.text)

    def plain(self, dtype: Any) -> pl.Series:
        if self.raw.dtype != pl.String:
            return self.raw if self.raw.dtype == dtype else self.raw.cast(dtype, strict=False)
        return self._once(dtype, lambda: self.text.cast(dtype, strict=False))

    def numbers(self, notation: Notation) -> pl.Series:
        return self._once(notation, lambda: respelled(self.numerals, notation))

    def fits(self, notation: Notation, mark: str) -> pl.Series:
        """Which cells are numbers with this decimal mark. It is null where they are missing."""
        matches = partial(self.numbers(notation).str.contains, number_pattern(mark))
        return self._once((notation, mark), matches)

    def moments(self, forms: tuple[str, ...], order: str | None) -> dict[str | None, pl.Series]:
        return self._once((forms, order), lambda: moments_by_order(self.text, forms, order))

    def _once(self, key: Any, work_out: Callable[[], Any]) -> Any:
        if key not in self._found:
            self._found[key] = work_out()
        return self._found[key]


class Style(NamedTuple):
    """How a column writes numbers, if it may hold any, and the forms of its dates."""

    notation: Notation | None
    forms: tuple[str, ...]


class Glance(NamedTuple):
    """`dtype` holds every cell as it stands, if any does. It is Null if there is no cell."""

    dtype: Any
    first: tuple[str, ...] = ()
    signs: Signs = Signs()
    wordy: float = 0  # cells in the parts where, going by a sample, most are words

    @classmethod
    def of(cls, cells: Cells, usual: str | None, keeps_text: bool) -> Glance:
        if cells.raw.dtype != pl.String:
            return cls._of_plain(cells.raw)
        if keeps_text:
            return cls(pl.String)
        if not (count := cells.text.count()):
            return cls(pl.Null)
        if not _is_surely_a_word(cells.text[0]):  # which spares casting every cell
            if cells.plain(pl.Int64).count() == count:
                return cls._of_plain(cells.plain(pl.Int64))
            if usual == "." and cells.plain(pl.Float64).is_not_nan().sum() == count:
                return cls._of_plain(cells.plain(pl.Float64))
        # A sample settles most columns of words at little cost.
        filled = cells.text if count == len(cells.text) else cells.text.drop_nulls()
        first, sample = filled.head(FIRST_CELLS), _spread(filled)
        some = [cell for cell in sample.to_list() if not is_missing(cell)]
        if not (some and all(map(_is_surely_a_word, some))):
            numerals = without_markers(sample)
            notation = Signs.of(numerals).notation._replace(has_minus=True)
            if 3 * best_mark(respelled(numerals, notation), MARKS)[1].sum() >= len(some):
                return cls(None, tuple(first), Signs.of(cells.numerals))
        estimate = round(count * len(some) / len(sample))
        repeats = count > _LONG and 2 * len(set(some)) < len(some)
        is_bare = cells.is_bare or (repeats and not Signs.of(filled.unique()).is_dressed)
        signs = Signs() if is_bare else Signs.of(filled)
        return cls(None, tuple(first.to_list()), signs._replace(filled=estimate), estimate)

    @classmethod
    def _of_plain(cls, cells: pl.Series) -> Glance:
        count = len(cells) - cells.null_count()
        return cls(cells.dtype, ("0",) * min(count, FIRST_CELLS), Signs(count))

    def merge(self, later: Glance) -> Glance:
        first = (self.first + later.first)[:FIRST_CELLS]
        dtype = _common(self.dtype, later.dtype)
        return Glance(dtype, first, self.signs.merge(later.signs), self.wordy + later.wordy)

    def style(self) -> Style | None:
        """None if there is no more to find out."""
        if self.dtype is not None:
            return None
        may_be_numbers = 4 * self.wordy < 3 * self.signs.filled
        style = Style(self.signs.notation if may_be_numbers else None, date_forms(self.first))
        return style if may_be_numbers or style.forms else None


def _spread(cells: pl.Series) -> pl.Series:
    """Up to 100 of them. Even steps could fall on just the cells that recur in a period."""
    return cells if len(cells) <= len(_SHARES) else cells.gather((_SHARES * len(cells)).astype(int))


def _is_surely_a_word(cell: str | None) -> bool:
    """Of numbers, only infinity starts with a letter."""
    return cell is not None and cell[:1].isalpha() and cell[0] not in "iIıİ"


@cache
def _common(one: Any, other: Any) -> Any:
    if one is None or other is None:
        return None
    if one == other or pl.Null in (one, other):
        return other if one == pl.Null else one
    return pl.String if pl.String in (one, other) else pl.Float64


class Split(NamedTuple):
    """The cells that are values under one reading and those that are words, with a few of each."""

    values: int
    words: int
    some_values: frozenset
    some_words: frozenset
    is_whole: bool  # the values are integers, or days without a time
    marked: str = ""  # the place and text of the first number that has a point or a comma

    @classmethod
    def of(cls, values: pl.Series, words: pl.Series, is_whole: bool, marked: str = "") -> Split:
        some = _some(values, _VARIED + 1), _some(words, _REMARKS + 1)
        return cls(len(values), len(words), *some, is_whole, marked)

    def merge(self, later: Split) -> Split:
        return Split(
            self.values + later.values,
            self.words + later.words,
            frozenset(list(self.some_values | later.some_values)[: _VARIED + 1]),
            frozenset(list(self.some_words | later.some_words)[: _REMARKS + 1]),
            self.is_whole and later.is_whole,
            self.marked or later.marked,
        )

    @property
    def is_likely(self) -> bool:
        """Whether any words are slips or remarks among the values, not labels as 3+ is of 1, 2."""
        rows = self.words + self.values
        if self.words <= max(1, rows // 100):
            return self.values >= (3 if self.words else 1)
        is_remark = len(self.some_words) <= _REMARKS and self.words < self.values
        return len(self.some_values) > _VARIED and (is_remark or self.words <= rows / 10)


def _some(cells: pl.Series, count: int) -> frozenset:
    """So many different cells, if there are."""
    found = cells.head(1000).unique()
    return frozenset((found if len(found) >= count else cells.unique()).head(count))


class Breakdown(NamedTuple):
    numbers: dict[str, Split]  # by the decimal mark
    either: int  # cells that are numbers with every such mark
    dates: dict[str | None, Split]  # by the order of day and month

    @classmethod
    def of(
        cls, cells: Cells, style: Style, marks: str, order: str | None, place: Callable[[int], str]
    ) -> Breakdown:
        numbers, either, dates = {}, 0, {}
        if notation := style.notation:
            fits = [cells.fits(notation, mark) for mark in marks]
            either = int((fits[0] & fits[-1]).sum())
            numbers = {mark: _numbers(cells, notation, mark, place) for mark in marks}
        for each, moments in (cells.moments(style.forms, order) if style.forms else {}).items():
            strays = cells.text.gather(stray_rows(cells.text, moments))
            dates[each] = Split.of(moments.drop_nulls(), strays, are_days(moments))
        return cls(numbers, either, dates)

    def merge(self, later: Breakdown) -> Breakdown:
        numbers, dates = _both(self.numbers, later.numbers), _both(self.dates, later.dates)
        return Breakdown(numbers, self.either + later.either, dates)


def _both(splits: dict[Any, Split], later: dict[Any, Split]) -> dict[Any, Split]:
    return {key: split.merge(later[key]) for key, split in splits.items() if key in later}


def _numbers(cells: Cells, notation: Notation, mark: str, place: Callable[[int], str]) -> Split:
    numbers, fits = cells.numbers(notation), cells.fits(notation, mark)
    values, marked = numbers.filter(fits), ""
    if len(found := values.str.contains(f"[{MARKS}]").arg_true()):
        marked = f"{place(fits.arg_true()[found[0]])}: {values[found[0]]!r}"
    is_whole = not any(
        to_numbers(some, mark, pl.Int64).has_nulls() for some in (values.head(100), values)
    )
    return Split.of(values, numbers.filter(~fits), is_whole, marked)
