"""How a delimited file is laid out, judged from its first records."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from keenfit.data.columns.cells import MARKS, is_missing, is_number, other_mark
from keenfit.data.columns.names import column_names
from keenfit.data.options import ReadOptions
from keenfit.data.text.delimiter import find_delimiter
from keenfit.data.text.header import Shape, find_start
from keenfit.data.text.records import Record, Text
from keenfit.errors import InputError


@dataclass(frozen=True)
class Layout:
    """All that is needed to read the rows."""

    body: Text  # skips to the first row of data
    delimiter: str
    header: list[str] | None  # a name, perhaps blank, for each cell of a row
    width: int  # cells in a row,
    needed: int  # of which a row may leave out those after this many
    decimal: str | None  # the decimal mark of the sample's numbers, if that is certain
    kinds: list[type]  # int or float where the sample holds nothing else, otherwise str


def find_layout(text: Text, options: ReadOptions) -> Layout:
    """Work out whatever the options leave open."""
    delimiter, text = find_delimiter(text, options.delimiter, options.decimal)
    sample = text.sample(delimiter)
    rulers = {record.line for record in sample if record.is_ruler and record.filled}
    sample = [record for record in sample if record.line not in rulers]
    if not sample:
        next(text.records(delimiter), None)  # raises, if a broken quote is the reason
        raise no_rows(text)
    shape = Shape.of(sample)
    first, has_header = find_start(text.path, sample, shape, delimiter, options.header)
    header_end = first.last_line + (first.last_line + 1 in rulers)
    body = replace(text, skip=header_end if has_header else first.line - 1)
    rows = [record for record in sample if record.line > body.skip and shape.fits(record)]
    names = _padded(first, shape.width) if has_header else None
    needed = max(shape.needed, first.extent) if has_header else shape.needed
    columns = list(zip(*(_padded(row, shape.width) for row in rows), strict=True))
    decimal = options.decimal or _certain_mark(columns, delimiter, options.usual_decimal)
    kinds = [_kind(column, decimal) for column in columns] or [str] * shape.width
    if options.text:
        written = names or [""] * shape.width
        blank = [j for j, column in enumerate(columns) if not written[j] and not any(column)]
        for j, name in column_names(written, blank).items():
            kinds[j] = str if options.keeps_text(name) else kinds[j]
    return Layout(body, delimiter, names, shape.width, min(needed, shape.width), decimal, kinds)


def no_rows(text: Text) -> InputError:
    after = f" after line {text.skip}" if text.skip else ""
    advice = "Check the file, --skip-rows and --no-header." if text.skip else "Check the file."
    return InputError(f"{text.path} has no rows of data{after}. {advice}")


def _padded(record: Record, width: int) -> list[str]:
    return (record.cells + [""] * width)[:width]


def _certain_mark(columns: list[tuple[str, ...]], delimiter: str, usual: str | None) -> str | None:
    """The decimal mark, unless the cells allow both (1.234) or disagree."""
    cells = set().union(*columns)

    def marked(mark: str) -> Iterator[str]:
        return (cell for cell in cells if mark in cell and is_number(cell))

    usual = None if delimiter == usual and len(columns) > 1 else usual
    if not any(marked(",")) and delimiter != ";" and usual != ",":
        return "."
    proven = [
        mark for mark in MARKS if not all(is_number(c, other_mark(mark)) for c in marked(mark))
    ]
    return proven[0] if len(proven) == 1 else None if proven else usual


def _kind(column: tuple[str, ...], decimal: str | None) -> type:
    cells = [cell for cell in column if not is_missing(cell)]
    if cells and all(cell.lstrip("+-").isdecimal() for cell in cells):
        return int
    if not (decimal and cells) or other_mark(decimal) in "".join(cells):
        return str
    return float if all(map(is_number, cells)) else str
