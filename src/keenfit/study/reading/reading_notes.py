"""Findings about what was changed or left out in reading a table."""

from collections.abc import Iterable, Iterator, Sequence

from keenfit.prepare.census import Censuses
from keenfit.prepare.column import Column, reasons
from keenfit.prepare.schema import counted, listed
from keenfit.prepare.spelling import level_finder
from keenfit.report.results import Finding
from keenfit.study.reading.training_data import TrainingData
lazy from keenfit.data.table import Strays, Table


def about_reading(data: TrainingData) -> Iterator[Finding]:
    if data.table is not None:
        yield from about_passed_over(data.table)
        yield from about_spellings(data.table, data.schema.used, data.censuses)
    yield from about_set_aside(data.schema.columns)
    yield from about_strays(data.strays)
    yield from about_missing_targets(data.rows_without_target, data.schema.target)


def about_set_aside(columns: Sequence[Column]) -> Iterator[Finding]:
    if names := tuple(column.name for column in columns if not column.used):
        yield Finding("set-aside", f"Not used: {reasons(columns)}. --kind overrides this.", names)


def about_passed_over(table: Table) -> Iterator[Finding]:
    if table.other_sheets:
        yield Finding(
            "other-sheets",
            f"Only the sheet {table.how['sheet']!r} was read, not {listed(table.other_sheets, 4)}. "
            "--sheet names another.",
        )
    for what, line in table.left_out.items():
        message = f"{table.unit.title()} {line} holds {what}, not data, and was left out."
        yield Finding("left-out-row", message)


def about_spellings(
    table: Table, columns: Sequence[Column], censuses: Censuses | None = None
) -> Iterator[Finding]:
    examples = {}
    for column in (column for column in columns if column.levels):
        name = column.name
        labels = censuses[name].labels() if censuses else table.text(name).drop_nulls().unique()
        if others := set(labels) - set(column.levels):
            usual = column.levels[level_finder(column.levels)(min(others)) or 0]
            examples[column.name] = f"{min(others)!r} as {usual!r}"
    if examples:
        name, example = next(iter(examples.items()))
        yield Finding(
            "respelt-categories",
            f"In {listed(list(examples), 4)}, labels that differ only in case or spacing were read "
            f"as one: {example}. --kind {name}=category keeps them apart.",
            tuple(examples),
        )


def about_strays(strays: Iterable[Strays]) -> Iterator[Finding]:
    for found in strays:
        yield Finding("stray-word", found.message, (found.column,))


def about_missing_targets(rows: int, target: str | None) -> Iterator[Finding]:
    if rows:
        message = f"Set aside {counted(rows, 'row')} with no value for {target!r}."
        yield Finding("missing-target", message, (str(target),))
