"""Tables from delimited text, as people save or type it.

The steps are a file each: `text` decodes; `layout` finds the `delimiter` and the `header` from the
first `records`; `rows` reads them all; `columns` gives each column its type.
"""

from dataclasses import replace

from keenfit.data.edges import ends_with_totals, starts_with_units
from keenfit.data.layout import find_layout, no_rows
from keenfit.data.names import with_names
from keenfit.data.options import ReadOptions
from keenfit.data.records import SPACES, Text
from keenfit.data.rows import read_rows, with_empty_rows
from keenfit.data.table import Table

_DELIMITERS = {SPACES: "spaces", "\t": "tab"}


def read_delimited(content: bytes, source: str, options: ReadOptions) -> Table:
    """The table in UTF-8 text with plain newlines."""
    text = Text(source, content, options.skip_rows or 0)
    layout = find_layout(text, options)
    frame, lines = read_rows(layout)
    if frame.is_empty():
        raise no_rows(layout.body)
    if options.keep_empty_rows:
        frame, lines = with_empty_rows((frame, lines), layout)
    how = {"format": "text", "delimiter": _DELIMITERS.get(layout.delimiter, layout.delimiter)}
    table = Table(with_names(frame, layout.header), layout.header is not None, source, how, lines)
    typed, first, end = table.typed(options, layout.decimal), 0, len(lines)
    left_out = {}
    if table.has_header and starts_with_units(table.frame, typed.frame, list(typed.written)):
        left_out["units"], first = table.line_of(0), 1
    if ends_with_totals(table.frame, typed.frame):
        left_out["totals"], end = table.line_of(-1), end - 1
    if not left_out:
        return typed
    inner = replace(table, frame=table.frame[first:end], lines=lines[first:end], left_out=left_out)
    return inner.typed(options, layout.decimal)
