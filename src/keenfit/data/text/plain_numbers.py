"""Delimited text that holds nothing but plain numbers, parsed in one compiled sweep.

Each number is the float nearest to what is written. At anything else, even a number too near the
middle between two floats to be sure of, this gives up, and the general reader takes the text.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from keenfit.compute.jit import frozen, jit, jit_leaf
from keenfit.compute.vector import fma
from keenfit.data.text.sweep import sweep

_MINUS, _PLUS, _POINT, _ZERO, _NINE, _E = b"-+.09e"
_ONE = np.uint64(1)  # a place with no sign needs no test for counting from the end
_EXACT, _MOST_DIGITS = 2**53, 18  # whole numbers that float64 holds, and that int64 does
_EXACT_POWERS, _MOST_POWERS = 22, 200  # of ten


def parse_numbers(content: bytes, delimiter: str, kinds: Sequence[type]) -> pl.DataFrame | None:
    r"""The rows after the newline that `content` starts with, in columns of these `kinds`.

    >>> parse_numbers(b"\n1,-2.5e1\n,.5", ",", [int, float]).rows()
    [(1, -25.0), (None, 0.5)]
    >>> parse_numbers(b"\n1.5,2\n", ",", [int, float]) is None
    True
    """
    text = np.frombuffer(content if content.endswith(b"\n") else content + b"\n", np.uint8)[1:]
    if (lines := sweep(text)[0]) * len(kinds) > len(text):  # some are empty or short
        return None
    cells = np.empty((len(kinds), lines))
    ends = np.frombuffer(delimiter.encode() * (len(kinds) - 1) + b"\n", np.uint8)
    are_whole, has_gaps = np.array([kind is int for kind in kinds]), np.zeros(len(kinds), bool)
    if len(ends) != len(kinds) or not _parse(text, ends, are_whole, _powers(), cells, has_gaps):
        return None
    columns = [
        pl.Series(f"column_{j + 1}", cells[j], nan_to_null=bool(has_gaps[j]))
        for j in range(len(kinds))
    ]
    return pl.DataFrame([c.cast(pl.Int64) if are_whole[j] else c for j, c in enumerate(columns)])


@cache
def _powers() -> np.ndarray:
    """Each power of ten as the nearest float, and what that leaves over."""
    powers = [10**k for k in range(_MOST_POWERS + 1)]
    return frozen(np.array([(float(p), float(p - Fraction(float(p)))) for p in powers]))


@jit
def _parse(
    text: np.ndarray,
    ends: np.ndarray,
    are_whole: np.ndarray,
    powers: np.ndarray,
    cells: np.ndarray,
    has_gaps: np.ndarray,
) -> bool:
    """Fill `cells` (p, n) from n lines, in which `ends` (p,) follow the cells. A gap is NaN."""
    at = np.uint64(0)
    for i in range(cells.shape[1]):
        for j in range(len(ends)):
            if text[at] == ends[j]:
                cells[j, i], has_gaps[j] = np.nan, True
                at += _ONE
                continue
            is_negative = text[at] == _MINUS
            start = at + np.uint64(is_negative)
            at, digits = _digits(text, start, 0)
            count, power = np.int64(at - start), np.int64(0)
            if not are_whole[j] and text[at] == _POINT:
                point = at + _ONE
                at, digits = _digits(text, point, digits)
                power = -np.int64(at - point)
                count -= power
            if count == 0 or (count > _MOST_DIGITS and count - _zeros(text, start) > _MOST_DIGITS):
                return False
            if text[at] != ends[j]:
                if are_whole[j] or text[at] | 32 != _E:
                    return False
                sign = text[at + _ONE]
                start = at + _ONE + np.uint64((sign == _MINUS) | (sign == _PLUS))
                at, exponent = _digits(text, start, 0)
                if text[at] != ends[j] or not 0 < at - start < 4:
                    return False
                power += -exponent if sign == _MINUS else exponent
            if digits <= _EXACT and -_EXACT_POWERS <= power <= 0:  # one operation, one rounding
                value = digits / powers[-power, 0]
            else:
                value = _scaled(digits, power, powers)
                if are_whole[j] or value < 0:
                    return False
            cells[j, i] = -value if is_negative else value
            at += _ONE
    return True


@jit_leaf
def _digits(text: np.ndarray, at: np.uint64, number: Any) -> tuple[np.uint64, Any]:
    """Where the digits from `at` end, and `number` with them written after it."""
    while _ZERO <= text[at] <= _NINE:
        number = number * 10 + (np.int64(text[at]) - _ZERO)
        at += _ONE
    return at, number


@jit_leaf
def _zeros(text: np.ndarray, at: np.uint64) -> int:
    """How many lead the number."""
    count = 0
    while text[at] == _ZERO or text[at] == _POINT:
        count += text[at] == _ZERO
        at += _ONE
    return count


@jit_leaf
def _scaled(digits: int, power: Any, powers: np.ndarray) -> float:
    """The float nearest to digits × 10^power, or -1 if that is in doubt."""
    if power > 0:
        return digits * powers[power, 0] if digits <= _EXACT and power <= _EXACT_POWERS else -1.0
    if power < -_MOST_POWERS:
        return -1.0
    high, divisor = float(digits), powers[-power, 0]
    quotient = high / divisor
    # The remainder of the division is exact, so quotient + rest is good to about 2^-103.
    remainder = fma(-quotient, divisor, high) + (digits - np.int64(high))
    rest, doubt = (remainder - quotient * powers[-power, 1]) / divisor, quotient * 2.0**-98
    value = quotient + (rest - doubt)
    return value if value == quotient + (rest + doubt) else -1.0
