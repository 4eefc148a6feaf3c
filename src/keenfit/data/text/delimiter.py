"""Which character parts a file's cells: the one that gives even rows of numbers."""

import re
from dataclasses import replace
from itertools import islice

from keenfit.data.columns.cells import is_number, is_word
from keenfit.data.limits import MOST_COLUMNS, check_columns
from keenfit.data.text.records import SPACES, Record, Text, usual_width
from keenfit.errors import InputError

_CANDIDATES = ("\t", ";", ",", "|", SPACES)  # a tie goes to the earlier
_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";"}
_ONE_COLUMN = "|"  # any character that no number holds would do
_FIRST_LINES = 20


def find_delimiter(text: Text, given: str | None, decimal: str | None) -> tuple[str, Text]:
    """The delimiter, and the text without the `sep=;` line by which Excel may announce it."""
    delimiter, text = stated_delimiter(text, given)
    for _, line in islice(text.lines(), _FIRST_LINES):  # before each cell is made an object
        if len(line) >= MOST_COLUMNS:
            counts = (_cells_in(line, mark) for mark in delimiter or _CANDIDATES)
            check_columns(max(counts), str(text.path))
    return delimiter or _sniff(text, decimal), text


def stated_delimiter(text: Text, given: str | None) -> tuple[str | None, Text]:
    """The same, but None unless the user or the file says which it is."""
    first = next(text.lines(), (0, b""))[1]
    if announced := re.fullmatch(rb'"?sep=([ -~\t])"?\W*', first, re.IGNORECASE):
        text = replace(text, skip=text.skip + 1)
        given = announced[1].decode() if given is None else given
    if given is None:
        return None, text
    delimiter = _NAMES.get(given.lower(), given)
    if len(delimiter.encode()) != 1 or delimiter in '"\r\n\0':
        raise InputError(
            f"--delimiter {given!r} will not do. Give one ASCII character, tab or space."
        )
    return delimiter, text


def _cells_in(line: bytes, delimiter: str) -> int:
    """Or more, if quoted cells hold the delimiter."""
    if delimiter == SPACES:
        return sum(1 for _ in re.finditer(rb"\S+", line))
    return 1 + line.count(delimiter.encode())


def _sniff(text: Text, decimal: str | None) -> str:
    samples = {delimiter: text.sample(delimiter) for delimiter in _CANDIDATES}
    shares = {delimiter: _shares(sample) for delimiter, sample in samples.items()}
    # Text holds spaces, so they must bring out numbers, and tabs must not do the job alone.
    even_tabs, numbers_by_tabs = shares["\t"]
    if not shares[SPACES][1] or (numbers_by_tabs and even_tabs >= shares[SPACES][0]):
        del shares[SPACES]
    best = max(shares, key=lambda delimiter: shares[delimiter][0] * (shares[delimiter][1] + 0.1))
    if best == ",":  # cut at its commas, 1,200,000 is even more numbers
        best = max((",", "\t", ";"), key=lambda delimiter: shares[delimiter][0])
    if not shares[best][0]:
        best = ","
    if best in (",", SPACES) and _is_one_column(text, samples[_ONE_COLUMN], samples[best], decimal):
        return _ONE_COLUMN
    return best


def _shares(sample: list[Record]) -> tuple[float, float]:
    """The share of rows that have the usual width, and the share of numbers in their cells."""
    width = usual_width(sample)
    if width < 2:
        return 0, 0
    rows = [record for record in sample if not record.is_comment] or sample
    even = [record for record in rows if record.extent <= width <= len(record.cells) + 1]
    even = [record for record in even if len(record.cells) > 1]
    cells = [cell for record in even for cell in record.cells if cell]
    return len(even) / len(rows), sum(map(is_number, cells)) / max(1, len(cells))


def _is_one_column(text: Text, whole: list[Record], cut: list[Record], decimal: str | None) -> bool:
    """Whether lines such as `1,5` are one number each, though a delimiter would cut them."""
    start = next((i for i, record in enumerate(whole) if is_number(record.cells[0])), None)
    if start is None or any(len(r.cells) > 1 or is_word(r.cells[0]) for r in whole[start:]):
        return False
    widths = {record.line: len(record.cells) for record in cut}
    below = {width for line, width in widths.items() if line >= whole[start].line}
    if decimal == "," and any("," in record.cells[0] for record in whole[start:]):
        return True
    name = whole[start - 1] if start else None
    if below == {1} or name is None or name.is_comment or widths.get(name.line) != 1:
        return False
    if len(below) > 1 or decimal is not None:
        return True
    if name.last_line + 1 < whole[start].line:  # a title, set off by an empty line
        return False
    raise InputError(
        f"{text.path}, line {whole[start].line}: {whole[start].show()} may be one number or "
        f"several. If {name.show()} names a single column, give --decimal , or --decimal . ; if "
        f"it is a title, give --skip-rows {name.last_line}."
    )
