"""Where a table starts: past titles and comments, at its header or its first row.

A line above the table is dropped only if it cannot be a row. What could be either is an error.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import filterfalse, pairwise, zip_longest

from keenfit.data.columns.cells import is_missing, is_number, is_word
from keenfit.data.source import FilePath
from keenfit.data.text.records import SPACES, Record, usual_width
from keenfit.errors import InputError

_YEARS = range(1800, 2200)


@dataclass(frozen=True)
class Shape:
    """What the rows of a sample look like."""

    width: int  # cells in a row,
    needed: int  # of which those after this many are empty, and may be left out
    used: list[int]  # the columns that hold anything
    numeric: list[int]  # the columns that hold mostly numbers

    @classmethod
    def of(cls, sample: list[Record]) -> Shape:
        width = usual_width(sample)
        rows = [record.cells for record in sample if len(record.cells) == width]
        columns = list(zip(*rows[len(rows) // 2 :], strict=True))  # below any title or header
        used = [i for i, column in enumerate(columns) if any(column)] or [0]
        numeric = [i for i in used if _is_numeric(columns[i])]
        return cls(width, used[-1] + 1, used, numeric)

    def fits(self, record: Record) -> bool:
        return record.extent <= self.width and len(record.cells) >= self.needed

    def count(self, record: Record) -> tuple[int, int]:
        """How many numbers, and how many words, a fitting record has in the numeric columns."""
        cells = [record.cells[i] for i in self.numeric]
        return sum(map(is_number, cells)), _words(cells)

    def is_title(self, record: Record) -> bool:
        """Whether it is one piece of text, which a spreadsheet may have padded with empty cells."""
        first = [cell for cell in record.cells[: self.used[0] + 1] if cell]
        return len(self.used) > 1 and record.filled == len(first) == 1 and is_word(first[0])


def find_start(
    path: FilePath, sample: list[Record], shape: Shape, delimiter: str, header: bool | None
) -> tuple[Record, bool]:
    """The table's first record, and whether that is its header."""
    above = list(_above_the_numbers(sample, shape))
    if names := _line_of_names(path, above, shape, header):
        return names, header is not False
    if header is not False and (names := _names_without_index(sample, shape)):
        return names, True
    first = _first_row(path, sample, shape)
    before = [record for record in sample if record.line < first.line]
    if before and header is not False and (names := _commented_names(before[-1], shape, delimiter)):
        return names, True
    return first, _is_header(path, first, sample, shape) if header is None else header


def _words(cells: list[str] | tuple[str, ...]) -> int:
    return sum(map(is_word, cells))


def _is_numeric(column: tuple[str, ...]) -> bool:
    others = list(filterfalse(is_number, column))
    return len(column) - len(others) >= max(1, _words(others))


def _above_the_numbers(sample: list[Record], shape: Shape) -> Iterator[Record]:
    """The records, other than comments, above the first that is plainly a row of data."""
    for record in sample if shape.numeric else []:
        if shape.fits(record):
            numbers, words = shape.count(record)
            # In a wider table, two cells such as "Rows,150" may be a note.
            if numbers and not words and record.filled >= min(3, len(shape.used)):
                return
        if not record.is_comment:
            yield record


def _line_of_names(
    path: FilePath, above: list[Record], shape: Shape, header: bool | None
) -> Record | None:
    """The fullest line that has words, and no numbers, over the numeric columns."""
    fitting = [record for record in above if shape.fits(record) and not shape.is_title(record)]
    counts = [(record, *shape.count(record)) for record in fitting]
    worded = [record for record, numbers, words in counts if words and not numbers]
    if not worded:
        return None
    names = max(reversed(worded), key=lambda record: record.filled)
    for rival, numbers, words in counts:
        is_near = rival.last_line + 1 == names.line and rival.filled >= names.filled
        if is_near or (rival.line < names.line and numbers and not words and len(shape.used) < 3):
            if header is not None:
                return None
            raise InputError(
                f"{path}: the header may be line {rival.line} ({rival.show()}) or line "
                f"{names.line} ({names.show()}). Give --header for the first, or --skip-rows "
                f"{names.line - 1} for the second, or --no-header. Delete a line of units."
            )
    return _with_lower_lines(names, counts)


def _with_lower_lines(names: Record, counts: list[tuple[Record, int, int]]) -> Record:
    """Join on the lines below that qualify some of the names, as units or sub-headings do."""
    lines, end = [names], 1
    for record, _, words in counts:
        if record.line == lines[-1].last_line + 1 and not any(map(is_number, record.cells)):
            lines.append(record)
            end = len(lines) if words > 1 else end
    columns = zip_longest(*(line.cells for line in lines[:end]), fillvalue="")
    cells = [" ".join(filter(None, column)) for column in columns]
    return Record(names.line, lines[end - 1].last_line, cells)


def _first_row(path: FilePath, sample: list[Record], shape: Shape) -> Record:
    """The first record that is no title or comment. It must be as wide as the rest."""
    for record, following in pairwise(sample):
        holds_numbers = shape.fits(record) and shape.count(record)[0] > 0
        if (record.is_comment and not holds_numbers) or shape.is_title(record):
            continue
        if shape.fits(record):
            return record
        is_set_off = following.line > record.last_line + 1 or not shape.fits(following)
        if not is_set_off or not is_word(record.cells[0]) or is_number(record.cells[-1]):
            raise InputError(
                f"{path}, line {record.line} ({record.show()}) has {len(record.cells)} cells, but "
                f"the rows below have {shape.width}. Correct it, or give --skip-rows with the "
                "number of lines above the table; or set --delimiter."
            )
    return sample[-1]


def _names_without_index(sample: list[Record], shape: Shape) -> Record | None:
    """A header that leaves out the column of row numbers or names, as R writes it."""
    first, *rows = sample
    is_short = len(first.cells) == shape.width - 1 and all(map(is_word, first.cells))
    labels = [row.cells[0] for row in rows]
    numbered = all(label == str(i) for i, label in enumerate(labels, 1))
    named = all(map(is_word, labels)) and len(set(labels)) == len(labels)
    is_index = len(rows) > 2 and (numbered or (named and bool(shape.numeric)))
    if is_short and is_index and shape.width > 2 and rows[0].line == first.last_line + 1:
        return first._replace(cells=["", *first.cells])
    return None


def _commented_names(record: Record, shape: Shape, delimiter: str) -> Record | None:
    """A header behind a `#`, as NumPy and gnuplot write it."""
    if not record.is_comment:
        return None
    cells = list(record.cells)
    if delimiter == SPACES and cells[0] == "#":
        del cells[0]
    elif name := re.fullmatch(r"#+\s*(?!of\b)([^#\s].*)", cells[0]):  # not "# of rooms"
        cells[0] = name[1]
    names = record._replace(cells=cells)
    return names if shape.fits(names) and not shape.is_title(names) else None


def _is_header(path: FilePath, first: Record, sample: list[Record], shape: Shape) -> bool:
    """Judge a first line that is not plainly words over numbers."""
    below = [record for record in sample if record.line > first.line and shape.fits(record)]
    if not shape.fits(first):
        return False
    if not shape.numeric:
        return not any(
            _are_alike(first.cells[i], row.cells[i]) for row in below for i in shape.used
        )
    numbers, words = shape.count(first)
    series = _series(first, shape)
    if series and (words or (series[0] == 0 and not first.cells[0])):  # pandas' own ",0,1,2"
        return True
    if words and not numbers:
        return True
    if _are_years_over_other_numbers(first, below, shape) or _is_axis(first, below, shape):
        return True
    if words or (series and below and _may_be_names(series, below, shape)):
        raise InputError(
            f"{path}, line {first.line} ({first.show()}) may be column names or a row of data. "
            "Give --header or --no-header."
        )
    return False


def _are_years_over_other_numbers(first: Record, below: list[Record], shape: Shape) -> bool:
    """As in `Country,1990,2000,2010`: three or more years in order, and no such row under them."""

    def are_years(record: Record) -> list[bool]:
        cells = [record.cells[i] for i in places]
        return [len(cell) == 4 and cell.isdecimal() and int(cell) in _YEARS for cell in cells]

    places = [i for i in shape.numeric if is_number(first.cells[i])]
    years = [first.cells[i] for i in places]
    in_order = years in (sorted(set(years)), sorted(set(years), reverse=True))
    if len(years) < 3 or not (in_order and all(are_years(first))):
        return False
    return 10 * sum(sum(are_years(row)) for row in below) < len(below) * len(years)


def _is_axis(first: Record, below: list[Record], shape: Shape) -> bool:
    """As in `sample,400,402,404,406`: a word, and even whole steps over no whole number."""
    cells = [first.cells[i] for i in shape.numeric]
    if len(cells) < 4 or not all(cell.isdecimal() and len(cell) < 9 for cell in cells):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(cells)}
    under = [row.cells[i] for row in below for i in shape.numeric]
    are_fractions = 10 * sum(cell.lstrip("-").isdecimal() for cell in under) < len(under)
    return len(steps) == 1 and 0 not in steps and are_fractions and is_word(first.cells[0])


def _are_alike(cell: str, other: str) -> bool:
    """Whether two cells of text are the same label, or both figures such as dates or prices."""
    figure = r"\W*\d[\W\d]*"
    both_figures = re.fullmatch(figure, cell) and re.fullmatch(figure, other)
    return not is_missing(cell) and (cell == other or bool(both_figures))


def _series(record: Record, shape: Shape) -> list[int]:
    """The record's numbers if they are 0, 1, 2... or consecutive years, as names can be."""
    cells = [record.cells[i] for i in shape.numeric if is_number(record.cells[i])]
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 9 for cell in cells):
        return []
    values = [int(cell) for cell in cells]
    counts_up = values == list(range(values[0], values[0] + len(values)))
    return values if counts_up and (values[0] == 0 or values[0] in _YEARS) else []


def _may_be_names(series: list[int], below: list[Record], shape: Shape) -> bool:
    """A short "0,1,2" is an ordinary row of data, if whole numbers stand under each."""
    under = [[row.cells[i] for row in below] for i in shape.numeric]
    if not all(any(cell.lstrip("-").isdecimal() for cell in column) for column in under):
        return True
    return series[0] != 0 or len(series) > 5
