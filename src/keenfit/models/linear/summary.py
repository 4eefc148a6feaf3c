"""A fit's coefficients with their uncertainty, as a table that prints, displays and converts."""

import re
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np
lazy import polars as pl
lazy from scipy.special import ndtr, ndtri, stdtr, stdtrit

from keenfit.compute.parameters import check_number
from keenfit.errors import InputError

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def critical_value(level: float, freedom: float | None) -> float:
    """Half the width of a central interval, in standard errors: Student's, or normal for None."""
    if check_number("level", level, 0, 1, above=True) == 1:
        raise InputError("level must be below 1, such as 0.95.")
    tail = (1 - level) / 2
    return -float(ndtri(tail) if freedom is None else stdtrit(freedom, tail))


def wald_columns(
    coef: np.ndarray, std_error: np.ndarray, level: float, freedom: float | None = None
) -> dict[str, np.ndarray]:
    """Each coefficient's test against 0 and its interval: by t, or by z if `freedom` is None."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = coef / std_error
    tail = ndtr(-np.abs(ratio)) if freedom is None else stdtr(freedom, -np.abs(ratio))
    margin = critical_value(level, freedom) * std_error
    return {
        "coef": coef,
        "std_error": std_error,
        "z" if freedom is None else "t": ratio,
        "p_value": 2 * tail,
        "lower": coef - margin,
        "upper": coef + margin,
    }


@dataclass(frozen=True, repr=False, eq=False)
class Summary:
    """A row for each term. Its `columns` and `statistics` are also attributes and keys.

    >>> summary = Summary("A fit", {"term": ["age"], "coef": np.array([2.5])}, {"rows": 9})
    >>> summary.coef, summary["rows"]
    (array([2.5]), 9)
    """

    title: str
    columns: dict[str, Any]  # lists of text, or arrays of numbers
    statistics: dict[str, Any] = field(default_factory=dict)  # numbers, or one for each output
    notes: list[str] = field(default_factory=list)

    def __getitem__(self, name: str) -> Any:
        return (self.statistics | self.columns)[name]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self.columns | self.statistics:
            raise AttributeError(f"This summary has no {name!r}.")
        return self[name]

    def to_frame(self) -> pl.DataFrame:
        return pl.DataFrame(self.columns)

    def _cells(self) -> list[list[str]]:
        return [[name, *map(_cell, values)] for name, values in self.columns.items()]

    def _footer(self) -> list[str]:
        facts = [
            f"{name} {' / '.join(map(_cell, np.atleast_1d(value)))}"
            for name, value in self.statistics.items()
        ]
        lines = [", ".join(facts[first : first + 4]) for first in range(0, len(facts), 4)]
        return [*lines, *map(_cell, self.notes)]

    def __repr__(self) -> str:
        padded = []
        for cells, values in zip(self._cells(), self.columns.values(), strict=True):
            pad, width = str.ljust if isinstance(values, list) else str.rjust, max(map(len, cells))
            padded.append([pad(cell, width) for cell in cells])
        table = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
        return "\n".join([_cell(self.title), "", *table, "", *self._footer()]).rstrip()

    def _repr_html_(self) -> str:
        rows = "".join(
            "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for number, row in enumerate(zip(*self._cells(), strict=True))
            for tag in ["td" if number else "th"]
        )
        footer = "<br>".join(map(escape, self._footer()))
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<b>{escape(self.title)}</b><table>{rows}</table><p>{footer}</p></div>"
        )


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return _CONTROLS.sub(lambda found: repr(found[0])[1:-1], value)
    if isinstance(value, int | np.integer):
        return str(value)
    return "-" if np.isnan(value) else f"{value:.6g}"
