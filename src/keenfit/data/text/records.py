"""Delimited text, cut into records of cells that know their line."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from keenfit.data.columns.cells import is_number
from keenfit.data.source import FilePath
from keenfit.errors import InputError

SPACES = " "  # as a delimiter, it stands for any run of spaces and tabs

_RULER = re.compile(r"(?:[-=+:]{3,})?")
_SAMPLE_RECORDS = 200
_SAMPLE_CELLS = 10_000  # wide files are judged on fewer records,
_FEWEST_RECORDS = 12  # but never on fewer than this


class Record(NamedTuple):
    """One row of a file. A quoted cell may carry it over several lines."""

    line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def extent(self) -> int:
        """The number of cells, not counting empty ones at the end."""
        extent = len(self.cells)
        while extent and not self.cells[extent - 1].strip():
            extent -= 1
        return extent

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("#")

    @property
    def is_ruler(self) -> bool:
        """Whether it is a line drawn across the table, as in Markdown or a database's output."""
        return all(_RULER.fullmatch(cell.strip()) for cell in self.cells)

    def show(self) -> str:
        """The start of the record, for a message."""
        text = " | ".join(cell.strip() for cell in self.cells[:8])
        return repr(text if len(text) <= 40 else text[:37] + "...")


@dataclass(frozen=True)
class Text:
    """A file's UTF-8 content, of which the first `skip` lines are no part of the table."""

    path: FilePath
    content: bytes
    skip: int = 0
    first_line: int = 1  # of the content, which may be a piece of the file

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Each line after those skipped, with its number in the file."""
        return islice(enumerate(io.BytesIO(self.content), self.first_line), self.skip, None)

    def records(
        self, delimiter: str, lines: Iterator[tuple[int, bytes]] | None = None
    ) -> Iterator[Record]:
        """The records of the whole text, or of the given lines, without the empty ones."""
        lines = self.lines() if lines is None else lines
        for number, raw in lines:
            line = raw.decode()
            if '"' in line:
                rest = (raw.decode() for _, raw in lines)
                record = self._quoted_record(number, line, rest, delimiter)
            else:
                cells = line.split() if delimiter == SPACES else line.rstrip("\n").split(delimiter)
                record = Record(number, number, cells)
            # A lone "" is how writers tell a one-column file's missing value from an empty line.
            if any(map(str.strip, record.cells)) or line.strip() == '""':
                yield record

    def sample(self, delimiter: str) -> list[Record]:
        """The first records, with their cells stripped."""
        sample, rows, cells = [], 0, 0
        with suppress(InputError):  # a quote may look broken only because the delimiter is wrong
            for record in self.records(delimiter):
                stripped = list(map(str.strip, record.cells))
                sample.append(Record(record.line, record.last_line, stripped))
                if not record.is_comment:
                    rows, cells = rows + 1, cells + len(record.cells)
                if rows >= _SAMPLE_RECORDS or (cells >= _SAMPLE_CELLS and rows >= _FEWEST_RECORDS):
                    break
        return sample

    def _quoted_record(self, number: int, line: str, rest: Iterator[str], delimiter: str) -> Record:
        if delimiter == SPACES:
            line = line.replace("\t", " ").strip() + "\n"
        reader = csv.reader(
            chain([line], rest), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        try:
            cells = next(reader)
            return Record(number, number + reader.line_num - 1, cells)
        except csv.Error as error:
            within = f" or within {csv.field_size_limit():,} characters" * ("limit" in str(error))
            # Text after a closing quote is harmless, unless the quote has swallowed other lines.
            if reader.line_num == 1 and line.count('"') % 2 == 0:
                with suppress(csv.Error):
                    lenient = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
                    return Record(number, number, next(lenient))
        raise InputError(
            f'{self.path}, line {number}: a cell opens with a quote (") that is not closed where '
            f"the cell ends{within}. Close the quote or remove it."
        )


def usual_width(sample: list[Record]) -> int:
    """The commonest number of cells. Rows that hold a number decide, since titles seldom do."""
    rows = [record for record in sample if not record.is_comment] or sample
    every = Counter(len(record.cells) for record in rows)
    if len(every) == 1:
        return len(rows[0].cells)
    numeric = Counter(len(record.cells) for record in rows if any(map(is_number, record.cells)))
    return max(every, key=lambda width: (numeric[width], every[width]), default=0)
