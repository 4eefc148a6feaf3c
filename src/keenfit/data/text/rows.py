"""Every row of a delimited file, with the line that it stands on.

Polars reads a regular file as it is. It would pad a short row and trip over loose quotes or runs
of spaces, so any other file is first checked and rewritten, record by record.
"""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress, islice

import numpy as np
import polars as pl

from keenfit.compute.threads import spans
from keenfit.data.columns.cells import MISSING_TEXT
from keenfit.data.text.layout import Layout
from keenfit.data.text.records import SPACES, Record
from keenfit.errors import InputError
lazy from keenfit.data.text.plain_numbers import parse_numbers

Rows = tuple[pl.DataFrame, np.ndarray]  # the cells, and each row's line in the file

_TYPES = {int: pl.Int64, float: pl.Float64, str: pl.String}
_MANY_BYTES = 1 << 18  # fewer are not worth compiling for
_NARROW = 32  # columns, whose empty lines are not worth counting
_FENCE = "```"  # closes a table that was pasted from Markdown


def read_rows(layout: Layout, is_part: bool = False) -> Rows:
    """Columns of plain numbers come typed, and the others as text. Empty rows are left out."""
    return _read_as_it_is(layout, is_part) or _read_rewritten(layout)


def with_empty_rows(rows: Rows, layout: Layout, within: range) -> Rows:
    """With a row of nulls for each line `within` these that has nothing but delimiters."""
    frame, lines = rows
    empty = layout.delimiter.encode() * (layout.width - 1) + b"\n"
    if layout.delimiter == SPACES or layout.width == 1 or b"\n" + empty not in layout.body.content:
        return rows
    found = [n for n, line in layout.body.lines() if line == empty and n in within]
    if b'"' in layout.body.content:  # such a line may be part of a cell
        records = layout.body.records(layout.delimiter)
        inside = {n for record in records for n in range(record.line, record.last_line)}
        found = [n for n in found if n not in inside]
    lines = np.append(lines, np.array(found, int))
    order = np.argsort(lines)
    return frame.vstack(frame.clear(len(found)))[order], lines[order]


def _read_as_it_is(layout: Layout, is_part: bool) -> Rows | None:
    content, skip = layout.body.content, layout.body.skip
    has_quotes = b'"' in content
    if has_quotes and _has_loose_quote(content, layout.delimiter):
        return None
    if layout.delimiter == SPACES and _is_aligned(content):
        return None
    frame = _parse_numbers(layout) if is_part else None
    if frame is None and layout.width > _NARROW and _lacks_cells(content, layout.width):
        return None
    try:
        frame = _parse(content, layout, layout.delimiter, skip) if frame is None else frame
    except pl.exceptions.PolarsError:
        return None
    if has_quotes and len(frame) != _newlines(content) + (content[-1:] != b"\n") - skip:
        return None
    lines = np.arange(len(frame)) + skip + layout.body.first_line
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


def _parse_numbers(layout: Layout) -> pl.DataFrame | None:
    """Parts are read side by side, and there our own parser, which takes one core, is faster."""
    is_plain = layout.decimal == "." and str not in layout.kinds and layout.width > 1
    if not is_plain or layout.delimiter not in ",;\t| " or len(layout.body.content) < _MANY_BYTES:
        return None
    return parse_numbers(layout.body.content, layout.delimiter, layout.kinds)


def _has_loose_quote(content: bytes, delimiter: str) -> bool:
    """Whether spaces stand between the start of a cell and its opening quote."""
    starts = (b"\n", b" ", delimiter.encode())
    if b' "' not in content:
        return False
    return content.startswith(b' "') or any(start + b' "' in content for start in starts)


def _lacks_cells(content: bytes, width: int) -> bool:
    """Polars would take a whole row's memory for each empty or short line."""
    return _newlines(content) * width > 2 * len(content)


def _newlines(content: bytes) -> int:
    """Several times faster than `bytes.count`."""
    text = np.frombuffer(content, np.uint8)
    return sum(int(np.count_nonzero(text[span] == ord("\n"))) for span in spans(len(text), 1 << 18))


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
    if not lines:
        return pl.DataFrame(schema=_schema([str] * layout.width)), np.array([], int)
    return _parse(regular.getvalue(), layout, "\t", 0), np.array(lines)


def _checked(records: Iterator[Record], layout: Layout) -> Iterator[Record]:
    """The records without comments, each of the right width."""
    for record in records:
        fits = len(record.cells) >= layout.needed and record.extent <= layout.width
        if record.cells == [_FENCE] or (record.is_comment and _is_remark(record, layout, fits)):
            continue
        if not fits and record.is_ruler:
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


def _schema(kinds: Sequence[type]) -> pl.Schema:
    return pl.Schema({f"column_{i}": _TYPES[kind] for i, kind in enumerate(kinds, 1)})


def _possible_markers(content: bytes, skip: int) -> list[str]:
    """Polars compares every cell with every marker, so leave out those that no row can hold."""
    start = sum(map(len, islice(io.BytesIO(content), skip)))
    absent = {sign for sign in "Nn?" if content.find(sign.encode(), start) < 0}
    return [marker for marker in MISSING_TEXT if absent.isdisjoint(marker)]


def _parse(content: bytes, layout: Layout, delimiter: str, skip: int) -> pl.DataFrame:
    """Parse with the sample's types. If a row defies them, leave integers, then all, as text."""
    if content.startswith((b"x^", b"x\x01")):  # which Polars takes for the start of packed data
        content, skip = b"\n" + content, skip + 1
    markers = _possible_markers(content, skip)

    def parse(kinds: Sequence[type]) -> pl.DataFrame:
        return pl.read_csv(
            content,
            has_header=False,
            separator=delimiter,
            skip_lines=skip,
            schema=_schema(kinds),
            null_values=markers,
            decimal_comma=layout.decimal == "," and float in kinds,
        )

    # Told of decimal commas, Polars still reads 1.234 as a fraction.
    if layout.decimal != "," or (delimiter != "," and b"." not in content):
        floats_only = [float if kind is float else str for kind in layout.kinds]
        for kinds in dict.fromkeys([tuple(layout.kinds), tuple(floats_only)]):
            with suppress(pl.exceptions.PolarsError):
                return parse(kinds)
    return parse([str] * layout.width)
