"""A table from delimited text that is all in memory."""

from dataclasses import replace

from keenfit.data.columns.names import with_names
from keenfit.data.options import ReadOptions
from keenfit.data.table import Table
from keenfit.data.text.edges import left_out_lines, narrowed
from keenfit.data.text.layout import Layout, find_layout, no_rows
from keenfit.data.text.records import SPACES, Text
from keenfit.data.text.rows import Rows, read_rows, with_empty_rows

_DELIMITERS = {SPACES: "spaces", "\t": "tab"}


def read_delimited(content: bytes, source: str, options: ReadOptions) -> Table:
    """The table in UTF-8 text with plain newlines."""
    text = Text(source, content, options.skip_rows or 0)
    layout = find_layout(text, options)
    frame, lines = read_rows(layout)
    if frame.is_empty():
        raise no_rows(layout.body)
    span = range(lines[0], lines[-1] + 1)
    if options.keep_empty_rows:
        frame, lines = with_empty_rows((frame, lines), layout, span)
    table = raw_table((with_names(frame, layout.header), lines), layout)
    stages = table, table.typed(options, layout.decimal)
    if not (left_out := left_out_lines(stages, stages, len(lines), lambda work: [work(stages)])):
        return stages[1]
    inner = replace(table.within(narrowed(span, left_out)), left_out=left_out)
    return inner.typed(options, layout.decimal)


def raw_table(rows: Rows, layout: Layout) -> Table:
    how = {"format": "text", "delimiter": _DELIMITERS.get(layout.delimiter, layout.delimiter)}
    return Table(rows[0], layout.header is not None, str(layout.body.path), how, rows[1])
