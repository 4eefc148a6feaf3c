"""Users' text stays text, in a terminal and in a spreadsheet."""

import re

# Control characters, and those that reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*(?:=|@|[-+](?![-+]*$|[0-9.]+(?:[eE][-+]?[0-9]+)?$)).", re.DOTALL)


def printable(text: str) -> str:
    r"""One line that cannot move the cursor or change the terminal.

    >>> print(printable("a\x1b[2Jb"))
    a\x1b[2Jb
    """
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def inert(cell: str) -> str:
    """A cell that no spreadsheet runs as a formula.

    >>> [inert(cell) for cell in ("=1+1", "-1", "+", "<=50K")]
    ["'=1+1", '-1', '+', '<=50K']
    """
    return f"'{cell}" if _FORMULA.match(cell) else cell
