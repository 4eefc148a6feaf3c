"""Rows at the edges of a typed table that are no data: units above it, and totals below."""

import re
from typing import Any

import polars as pl

_SUMMARY = re.compile(
    r"(?i)\W*(?:grand )?(?:totals?|totale|sum|summe|somme|suma|gesamt|average|avg|mean|合計)\W*"
)
_FEWEST_ROWS = 4
_ROUNDING = 0.005  # of a total, which may be shown with fewer digits than its terms have


def starts_with_units(raw: pl.DataFrame, typed: pl.DataFrame, strays: list[str]) -> bool:
    """Whether the first row has a word above some numbers, and no number, date or known label."""
    if len(typed) < _FEWEST_ROWS or not any(raw.get_column(name)[0] for name in strays):
        return False
    columns = [cells.alias("") for cells in typed]
    filled = [cells for cells in columns if cells[0] is not None]
    return len(columns) > 1 and all(
        cells.dtype == pl.String and not (cells[1:] == cells[0]).any() for cells in filled
    )


def ends_with_totals(raw: pl.DataFrame, typed: pl.DataFrame) -> bool:
    """Whether the last row is labelled as a total or a mean, and most of its numbers are one."""
    if len(typed) < _FEWEST_ROWS or not any(map(_is_label, raw.row(-1))):
        return False
    numbers = [cells.alias("") for cells in typed if cells.dtype.is_numeric()]
    filled = [cells.cast(pl.Float64) for cells in numbers if cells[-1] is not None]
    labels = [cells.alias("") for cells in raw if _is_label(cells[-1])]
    is_alone = not any((cells[:-1] == cells[-1]).any() for cells in labels)
    return is_alone and 2 * sum(map(_sums_up, filled)) >= len(filled) > 0


def _is_label(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_SUMMARY.fullmatch(cell))


def _sums_up(cells: pl.Series) -> bool:
    last, total = cells[-1], float(cells[:-1].sum())
    mean = total / max(1, cells[:-1].count())
    return any(abs(last - value) <= _ROUNDING * abs(value) for value in (total, mean))
