"""Every row of a delimited file, with the line that it stands on.

Polars reads a regular file as it is. It would pad a short row and trip over loose quotes or runs
of spaces, so any other file is first checked and rewritten, record by record.
"""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import compress

import numpy as np
import polars as pl

from keenfit.data.cells import MISSING_TEXT
from keenfit.data.layout import Layout
from keenfit.data.records import SPACES, Record
from keenfit.errors import InputError

Rows = tuple[pl.DataFrame, np.ndarray]  # the cells, and each row's line in the file

_TYPES = {int: pl.Int64, float: pl.Float64, str: pl.String}


def read_rows(layout: Layout) -> Rows:
    """Columns of plain numbers come typed, and the others as text. Empty rows are left out."""
    return _read_as_it_is(layout) or _read_rewritten(layout)


def _read_as_it_is(layout: Layout) -> Rows | None:
    content, skip = layout.body.content, layout.body.skip
    has_quotes = b'"' in content
    if (has_quotes and b' "' in content) or (layout.delimiter == SPACES and _is_aligned(content)):
        return None
    try:
        frame = _parse(content, layout, layout.delimiter, skip)
    except pl.exceptions.PolarsError:
        return None
    if has_quotes and len(frame) != content.count(b"\n") + (content[-1:] != b"\n") - skip:
        return None
    lines = np.arange(len(frame)) + skip + 1
    # Only a row that ends with nothing can be short or empty: its line says which.
    last = frame.to_series(layout.needed - 1)
    if last.dtype == pl.String:
        last = last.str.strip_chars().replace("", None)
    if not last.has_nulls():
        return frame, lines
    doubtful = last.is_null().to_numpy()
    records = layout.body.records(layout.delimiter, compress(layout.body.lines(), doubtful))
    keep = ~doubtful | np.isin(lines, [record.line for record in _checked(records, layout)])
    return frame.filter(keep), lines[keep]


def _is_aligned(content: bytes) -> bool:
    return content.startswith(b" ") or any(run in content for run in (b"\t", b"  ", b"\n ", b" \n"))


def _read_rewritten(layout: Layout) -> Rows:
    regular, lines = io.BytesIO(), []
    stream = io.TextIOWrapper(regular, "utf-8", newline="")
    writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
    padding = [""] * (layout.width - layout.needed)
    for record in _checked(layout.body.records(layout.delimiter), layout):
        writer.writerow((record.cells + padding)[: layout.width])
        lines.append(record.line)
    stream.flush()
    frame = _parse(regular.getvalue(), layout, "\t", 0) if lines else pl.DataFrame()
    return frame, np.array(lines)


def _checked(records: Iterator[Record], layout: Layout) -> Iterator[Record]:
    """The records without comments, each of the right width."""
    for record in records:
        fits = len(record.cells) >= layout.needed and record.extent <= layout.width
        if record.cells[0].startswith("#") and _is_remark(record, layout, fits):
            continue
        if not fits:
            raise _ragged(record, layout)
        yield record


def _is_remark(record: Record, layout: Layout, fits: bool) -> bool:
    """A row can start with "#3" or "#N/A". A comment is alone on its line, or sets its # apart."""
    if layout.delimiter == SPACES:
        return record.cells[0] == "#"
    return not fits and (len(record.cells) == 1 or record.cells[0].startswith("# "))


def _ragged(record: Record, layout: Layout) -> InputError:
    if len(record.cells) < layout.needed:
        advice = "Write NA for a missing value, or delete the line if it is no row"
    else:
        advice = "Quote any cell that holds the delimiter, or remove the extra ones"
    count = len(record.cells)
    return InputError(
        f"{layout.body.path}, line {record.line} ({record.show()}) has {count} "
        f"cell{'s' * (count != 1)}, but the table's rows have {layout.width}. {advice}. If the "
        "file is cut up wrongly, set --delimiter, --decimal or --skip-rows."
    )


def _parse(content: bytes, layout: Layout, delimiter: str, skip: int) -> pl.DataFrame:
    """Parse with the sample's types. If any row defies them, give text, to be typed later."""

    def parse(kinds: list[type]) -> pl.DataFrame:
        return pl.read_csv(
            content,
            has_header=False,
            separator=delimiter,
            skip_lines=skip,
            schema={f"column_{i}": _TYPES[kind] for i, kind in enumerate(kinds, 1)},
            null_values=list(MISSING_TEXT),
            decimal_comma=layout.decimal == "," and float in kinds,
        )

    # Told of decimal commas, Polars still reads 1.234 as a fraction.
    if layout.decimal != "," or (delimiter != "," and b"." not in content):
        with suppress(pl.exceptions.PolarsError):
            return parse(layout.kinds)
    return parse([str] * layout.width)
