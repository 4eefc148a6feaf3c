"""A file of delimited text in parts, each a range of its bytes."""

import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from keenfit.compute.progress import progress
from keenfit.data.memory import Budget
from keenfit.data.options import ReadOptions
from keenfit.data.plan import ALL_LINES, Plan
from keenfit.data.source import check_unchanged
from keenfit.data.table import Table
from keenfit.data.text.cutting import Cut, NotPlain, cuts, is_plain
from keenfit.data.text.layout import Layout, find_layout, no_rows
from keenfit.data.text.records import Text
from keenfit.data.text.rows import read_rows, with_empty_rows
from keenfit.data.text.whole import raw_table
from keenfit.errors import InputError

_BLOCK = 1 << 20
_HEAD_LINES, _HEAD_BYTES = 2000, 1 << 24  # either is more than the layout is judged on


@dataclass(frozen=True)
class TextFile:
    """A file of UTF-8 with LF or CRLF. Its `layout` has no content."""

    path: Path
    size: int
    layout: Layout
    encoding: str  # of the user's own file
    keep_empty_rows: bool


@dataclass(frozen=True)
class TextPiece:
    file: TextFile
    cut: Cut

    def read(self, dtypes: dict[int, Any], lines: range) -> Table:
        layout = self.file.layout
        kinds = [_kind(dtypes.get(j), kind, layout) for j, kind in enumerate(layout.kinds)]
        # It starts with the newline before it, lest Polars take a first cell for a magic number.
        body = Text(layout.body.path, self._content(), 1, self.cut.line - 1)
        layout = replace(layout, body=body, kinds=kinds)
        rows = read_rows(layout, is_part=True)
        if self.file.keep_empty_rows:
            rows = with_empty_rows(rows, layout, lines)
        table = raw_table(rows, layout).within(lines)
        return replace(table, how=table.how | {"encoding": self.file.encoding})

    def _content(self) -> bytes:
        start, end, line = self.cut
        with self.file.path.open("rb") as file:
            check_unchanged(file, self.file.size, self.file.layout.body.path)
            file.seek(start - (line > 1))
            content = file.read(end - file.tell())
        return (content if line > 1 else b"\n" + content).replace(b"\r", b"")


def _kind(dtype: Any, sampled: type, layout: Layout) -> type:
    if dtype == pl.Float64 and sampled is int and layout.decimal == ".":
        return float
    return str if dtype == pl.String else sampled


def read_head(file: BinaryIO, skip: int) -> bytes:
    """The first lines of a file of plain text, as they stand, or none if one is vast."""
    head, lines = bytearray(), 0
    while block := file.read(_BLOCK):
        if not is_plain(block, 0):
            raise NotPlain
        head += block
        lines, end = lines + block.count(b"\n"), head.rfind(b"\n") + 1
        if len(head) - end > _HEAD_BYTES:
            return b""
        if lines > skip + (_HEAD_LINES if len(head) < _HEAD_BYTES else 20):
            del head[end:]
            break
    if not is_plain(whole := bytes(head), len(head)):
        raise NotPlain
    return whole


def text_pieces(
    path: Path, head: bytes, source: str, encoding: str, options: ReadOptions, budget: Budget
) -> tuple[list[TextPiece], Plan] | None:
    """None if the table is small enough to be read whole."""
    unmarked = re.sub(rb"\A(?:\xef\xbb\xbf)+", b"", head)
    content = unmarked.replace(b"\r", b"")
    layout = find_layout(Text(source, content, options.skip_rows or 0), options)
    skip, size = layout.body.skip, path.stat().st_size
    start = sum(map(len, islice(io.BytesIO(head), skip))) or len(head) - len(unmarked)
    row_bytes = max(1, (len(head) - start) / max(1, head.count(b"\n") - skip))
    if not budget.streams(layout.width * size / row_bytes, size, size / row_bytes):
        return None
    part_bytes = max(1, int(row_bytes * budget.part_rows(layout.width, row_bytes)))
    layout = replace(layout, body=replace(layout.body, content=b""))
    text = TextFile(path.absolute(), size, layout, encoding, options.keep_empty_rows)
    pieces = []
    with path.open("rb") as file, progress("Finding the rows", size) as advance:
        for cut in cuts(file, start, skip + 1, layout.delimiter, part_bytes):
            pieces.append(TextPiece(text, cut))
            advance(cut.end - cut.start)
    header = layout.header or [""] * layout.width
    return pieces, Plan(header, options, layout.decimal, True, _lines_of_rows(pieces))


def _lines_of_rows(pieces: Sequence[TextPiece]) -> range:
    """From the first row to the last. Only between them can a row of empty cells count."""
    file = replace(pieces[0].file, keep_empty_rows=False)

    def edge(ordered: Sequence[TextPiece], row: int) -> int:
        for piece in ordered:
            if len((table := TextPiece(file, piece.cut).read({}, ALL_LINES)).frame):
                return table.line_of(row)
        raise no_rows(file.layout.body)

    first, end = edge(pieces, 0), ALL_LINES.stop
    with suppress(InputError):  # a pass will name the first bad line, which may be an earlier one
        end = edge(pieces[::-1], -1) + 1
    return range(first, end)
