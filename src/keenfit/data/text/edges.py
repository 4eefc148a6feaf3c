"""Rows at the edges of a typed table that are no data: units above it, and totals below."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from keenfit.data.table import Table

Stages = tuple[Table, Table]  # some rows as they were read, and as they are typed
Pass = Callable[[Callable[[Stages], Any]], Iterable[Any]]  # a function of every part of the table

_SUMMARY = re.compile(
    r"(?i)\W*(?:grand )?(?:totals?|totale|sum|summe|somme|suma|gesamt|average|avg|mean|合計)\W*"
)
_FEWEST_ROWS = 4
_ROUNDING = 0.005  # of a total, which may be shown with fewer digits than its terms have


def left_out_lines(first: Stages, last: Stages, rows: int, each: Pass) -> dict[str, int]:
    """The lines of units and of totals, if any. `first` and `last` hold the table's edges."""
    left_out = {}
    if rows >= _FEWEST_ROWS and first[0].has_header and _starts_with_units(*first, each):
        left_out["units"] = first[0].line_of(0)
    if rows >= _FEWEST_ROWS and _ends_with_totals(*last, each):
        left_out["totals"] = last[0].line_of(-1)
    return left_out


def narrowed(lines: range, left_out: dict[str, int]) -> range:
    return range(left_out.get("units", lines.start - 1) + 1, left_out.get("totals", lines.stop))


def _starts_with_units(raw: Table, typed: Table, each: Pass) -> bool:
    """Whether the first row has a word above some numbers, and no number, date or known label."""
    if typed.frame.width < 2 or not any(raw.column(name)[0] for name in typed.written):
        return False
    filled = {
        name: cell for name, cell in typed.frame.row(0, named=True).items() if cell is not None
    }
    return all(map(typed.holds_text, filled)) and _are_alone(filled, 1, each)


def _ends_with_totals(raw: Table, typed: Table, each: Pass) -> bool:
    """Whether the last row is labelled as a total or a mean, and most of its numbers are one."""
    labels = {name: cell for name, cell in raw.frame.row(-1, named=True).items() if _is_label(cell)}
    if not labels:
        return False
    numbers = [cells for cells in typed.frame if cells.dtype.is_numeric()]
    filled = {cells.name: cells[-1] for cells in numbers if cells[-1] is not None}
    if not filled or not _are_alone(labels, 0, each):
        return False
    sums = sum(each(partial(_sums, list(filled), raw.line_of(-1))))
    return 2 * sum(map(_sums_up, filled.values(), *np.transpose(sums))) >= len(filled)


def _is_label(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_SUMMARY.fullmatch(cell))


def _are_alone(cells: dict[str, str], stage: int, each: Pass) -> bool:
    """Whether each of these cells is the only such one in its column."""
    return not cells or sum(each(partial(_occurrences, cells, stage))) == len(cells)


def _occurrences(cells: dict[str, str], stage: int, part: Stages) -> int:
    columns = ((part[stage].column(name).cast(pl.String), cell) for name, cell in cells.items())
    return sum(int((column == cell).sum()) for column, cell in columns)


def _sums(names: list[str], before: int, part: Stages) -> np.ndarray:
    """Each column's sum and count, over the rows before a line."""
    typed = part[1]
    rows = int(np.searchsorted(np.asarray(typed.lines), before))
    columns = (typed.column(name)[:rows].cast(pl.Float64) for name in names)
    return np.array([(cells.sum(), cells.count()) for cells in columns])


def _sums_up(last: float, total: float, count: float) -> bool:
    return any(
        abs(last - value) <= _ROUNDING * abs(value) for value in (total, total / max(1, count))
    )
