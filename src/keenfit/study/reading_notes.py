"""Findings about what was changed or left out in reading a table."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from keenfit.prepare.column import Column, reasons
from keenfit.prepare.schema import counted
from keenfit.report.results import Finding
from keenfit.study.training_data import TrainingData

if TYPE_CHECKING:
    from keenfit.data.table import Strays


def about_reading(data: TrainingData) -> Iterator[Finding]:
    yield from about_set_aside(data.schema.columns)
    yield from about_strays(data.strays)
    yield from about_missing_targets(data.rows_without_target, data.schema.target)


def about_set_aside(columns: Sequence[Column]) -> Iterator[Finding]:
    if names := tuple(column.name for column in columns if not column.used):
        yield Finding("set-aside", f"Not used: {reasons(columns)}. --kind overrides this.", names)


def about_strays(strays: Iterable["Strays"]) -> Iterator[Finding]:
    for found in strays:
        yield Finding("stray-word", f"{found.message}, and was read as missing.", (found.column,))


def about_missing_targets(rows: int, target: str | None) -> Iterator[Finding]:
    if rows:
        message = f"Set aside {counted(rows, 'row')} with no value for {target!r}."
        yield Finding("missing-target", message, (str(target),))
