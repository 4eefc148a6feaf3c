"""How people spell a number, and a missing value, in a cell."""

import re
from functools import cache

MARKS = ".,"  # the two decimal marks. Each groups thousands when the other is in use.
GROUPERS = " \u00a0\u2009\u202f'’"  # these only ever group thousands

# "None", "-" and "Na" are real labels, so they mean a missing value only among numbers.
MISSING_TEXT = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "?")
MISSING_NUMBER = frozenset(
    {marker.lower() for marker in MISSING_TEXT}
    | {"none", "missing", "n.a.", "-nan", "+nan", "\\n", "-", "--", "–", "—", ".", ".."}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}  # a spreadsheet's errors
)


def other_mark(mark: str) -> str:
    return MARKS.replace(mark, "")


def number_pattern(mark: str) -> str:
    """A regular expression, for Python and Polars alike, of a number with this decimal mark."""
    grouper = f"[{other_mark(mark)}{GROUPERS}]"
    western = f"[1-9][0-9]{{0,2}}(?:{grouper}[0-9]{{3}})+"
    indian = f"[1-9][0-9]?(?:{grouper}[0-9]{{2}})+{grouper}[0-9]{{3}}"
    whole = f"(?:[0-9]+|{western}|{indian})" if mark == "." else f"(?:[0-9]+|{western})"
    digits = f"(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    return f"^[-+−]?(?:{digits}(?:[eE][-+−]?[0-9]+)?|(?i:inf|infinity))$"


@cache
def _number(marks: str) -> re.Pattern[str]:
    return re.compile("|".join(map(number_pattern, marks)))


def is_number(cell: str, marks: str = MARKS) -> bool:
    """Whether the cell is a number with one of these decimal marks.

    >>> is_number("1.234,5"), is_number("1.234,5", "."), is_number("1.2.3")
    (True, False, False)
    """
    return _number(marks).match(cell) is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING_NUMBER


def is_word(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)
