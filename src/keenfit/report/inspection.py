"""What `keenfit inspect` finds, as text and as JSON."""

import textwrap
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from rich.cells import cell_len, set_cell_size

from keenfit.prepare.column import Column
from keenfit.prepare.schema import counted
from keenfit.report.records import column_record
from keenfit.report.results import Finding
from keenfit.report.text import printable

MOST_DISTINCT = 10_000  # values that are counted in a column of data in parts
_MOST_SHOWN = 100  # columns
_NAME_WIDTH, _VALUES_WIDTH = 28, 44


class Contents(NamedTuple):
    """What a column holds. Its `values` are the least and the greatest, or else some examples."""

    column: Column
    missing: int
    distinct: int | None  # None: over MOST_DISTINCT
    values: list[str]
    is_range: bool = False


@dataclass(frozen=True)
class Inspection:
    source: str
    rows: int
    how: dict[str, str]
    contents: list[Contents]
    findings: list[Finding]


def inspection_record(found: Inspection) -> dict[str, Any]:
    columns = [
        column_record(column)
        | {"missing": missing, "distinct": distinct, "range" if is_range else "examples": values}
        for column, missing, distinct, values, is_range in found.contents
    ]
    return {
        "source": found.source,
        "read": found.how,
        "rows": {"read": found.rows},
        "columns": columns,
        "findings": [asdict(finding) for finding in found.findings],
    }


def inspection_summary(found: Inspection) -> str:
    shown = found.contents[:_MOST_SHOWN]
    rows = [("column", "kind", "missing", "distinct", "values"), *map(_row, shown)]
    width = min(_NAME_WIDTH, max(cell_len(row[0]) for row in rows))
    how = (
        f"{key} {value!r}" if len(value) == 1 else f"{key} {value}"
        for key, value in found.how.items()
    )
    size = f"{counted(found.rows, 'row')}, {counted(len(found.contents), 'column')}"
    lines = [
        printable(f"{found.source}: {size}"),
        *textwrap.wrap(printable("; ".join(how)), 80),
        "",
        *(
            f"{_fitted(name, width)}  {kind:8} {missing:>8} {distinct:>9}  "
            + _fitted(values, _VALUES_WIDTH).rstrip()
            for name, kind, missing, distinct, values in rows
        ),
    ]
    if hidden := len(found.contents) - len(shown):
        lines.append(f"... and {hidden:,} more, which --json lists")
    notes = [textwrap.fill(printable(f"Note: {note.message}"), 80) for note in found.findings]
    return "\n".join(lines + [""] * bool(notes) + notes)


def _row(contents: Contents) -> tuple[str, str, str, str, str]:
    column, missing, distinct, values, is_range = contents
    more = ["..."] * (distinct is None or distinct > len(values))
    text = " to ".join(values) if is_range else ", ".join(values + more)
    count = f">{MOST_DISTINCT:,}" if distinct is None else f"{distinct:,}"
    text = text if column.used else f"not used: {column.reason}"
    return printable(column.name), column.kind, f"{missing:,}", count, printable(text)


def _fitted(text: str, width: int) -> str:
    """Padded or cut to a width on the screen, where some letters take two cells."""
    return (
        set_cell_size(text, width - 3) + "..."
        if cell_len(text) > width
        else set_cell_size(text, width)
    )
