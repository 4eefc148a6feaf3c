"""Where a file of delimited text can be cut: at ends of lines that are not inside quotes."""

import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from keenfit.data.text.records import SPACES
lazy from keenfit.data.text.sweep import sweep

_BLOCK = 1 << 20  # stays in the CPU's cache while it is looked through
_LONGEST_QUOTED = 1 << 24  # a longer record has a quote that is never closed
_NEWLINE, _QUOTE, _RETURN = b'\n"\r'


class NotPlain(Exception):
    """The file is not UTF-8 with LF or CRLF."""


class Cut(NamedTuple):
    start: int
    end: int
    line: int  # the number of its first line


def cuts(file: BinaryIO, start: int, line: int, delimiter: str, size: int) -> Iterator[Cut]:
    """Ranges of about `size` bytes, from the start of a record to the end of the file."""
    end, next_line = start, line
    for length, newlines in _blocks(file, start, delimiter, min(size, _BLOCK)):
        if end > start and end + length - start > size:
            yield Cut(start, end, line)
            start, line = end, next_line
        end, next_line = end + length, next_line + newlines
    yield Cut(start, end, line)


def _blocks(file: BinaryIO, start: int, delimiter: str, size: int) -> Iterator[tuple[int, int]]:
    """The bytes and the newlines in each run of whole records."""
    wanted = size
    while True:
        file.seek(start)
        if not (block := file.read(wanted)):
            return
        is_last = len(block) < wanted
        whole_lines = len(block) if is_last else block.rfind(b"\n") + 1
        newlines, is_simple = sweep(np.frombuffer(block, np.uint8))
        if not (is_simple or is_plain(block, whole_lines)):
            raise NotPlain
        end = whole_lines
        if not (is_simple or is_last) and wanted < _LONGEST_QUOTED and b'"' in block:
            end = _end_of_records(block, whole_lines, delimiter)
        if end:
            yield end, newlines - block.count(b"\n", end)
        start, wanted = start + end, size if end else 2 * wanted


def is_plain(block: bytes, whole_lines: int) -> bool:
    if b"\0" in block:
        return False
    if b"\r" in block:
        codes = np.frombuffer(block, np.uint8)
        is_lone = (codes[:-1] == _RETURN) & (codes[1:] != _NEWLINE)
        if is_lone.any():
            return False
    try:
        return block.isascii() or str(memoryview(block)[:whole_lines], "utf-8") is not None
    except UnicodeDecodeError:
        return False


def _end_of_records(block: bytes, whole_lines: int, delimiter: str) -> int:
    codes = np.frombuffer(block, np.uint8, whole_lines)
    quotes = np.flatnonzero(codes == _QUOTE)
    # If every other quote opens a cell or is doubled, counting them tells what is inside one.
    before = codes[quotes[::2] - 1]  # at the start, this is the newline at the end
    if ((before == ord(delimiter)) | (before == _NEWLINE) | (before == _QUOTE)).all():
        end = whole_lines
        while (count := int(np.searchsorted(quotes, end))) % 2:
            end = block.rfind(b"\n", 0, quotes[count - 1]) + 1
        return end
    mark = rb" \t" if delimiter == SPACES else re.escape(delimiter.encode())
    cell = rb'(?: *+"(?:[^"]++|"")*+"|(?! *"))[^%s\n]*+' % mark
    records = re.match(rb"(?:%s(?:[%s]%s)*+\n)*+" % (cell, mark, cell), block)
    return records.end() if records else 0
