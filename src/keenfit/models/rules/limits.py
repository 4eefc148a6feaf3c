"""Thresholds, the limit on a result's size, and advice for a search that passes it."""

from collections.abc import Callable
from math import ceil, isqrt
from numbers import Integral
from typing import Any

import numpy as np

from keenfit.compute.parameters import check_number, check_whole
from keenfit.errors import InputError

MAX_SIZE = 100_000_000  # items, over all the rows of a result
NO_LIMIT = 1 << 31
_ADVISED_SIZE = 10_000_000  # advice aims lower, so that it is quick to find


class TooLargeError(Exception):
    """A search has found more than it may keep."""


def check_share(name: str, value: Any, *, above: bool = False) -> float:
    # A float32 of 0.07 means 0.07, though it widens to 0.07000000030.
    written = float(str(value)) if isinstance(value, np.floating) else value
    return check_number(name, written, 0, 1, above=above)


def least_count(min_support: Any, baskets: int) -> int:
    """The fewest baskets that reach a support, which is a count or a share.

    The quotient decides, since 7 / 100 is 0.07 while 0.07 * 100 is more than 7.

    >>> least_count(0.07, 100), least_count(5 / 6, 6), least_count(1, 100), least_count(1.0, 100)
    (7, 5, 1, 100)
    """
    try:
        if isinstance(min_support, Integral):
            return min(check_whole("min_support", min_support, 1), baskets + 1)
        share = check_share("min_support", min_support, above=True)
    except InputError:
        raise InputError(
            "The least support must be a share above 0 and up to 1.0, such as 0.01, or a whole "
            f"number of baskets, such as 20, not {min_support!r}."
        ) from None
    near = ceil(share * baskets)
    return next(count for count in (near - 1, near, near + 1) if count / baskets >= share)


def check_length(name: str, value: Any) -> int:
    return NO_LIMIT if value is None else min(check_whole(name, value, 1), NO_LIMIT)


def within_limit[Result](
    job: Callable[[int, int, int], Result],
    min_count: int,
    max_length: int,
    max_size: int,
    baskets: int,
) -> Result:
    """`job(min_count, max_length, max_size)`, or an error with settings that were seen to fit."""
    max_size = check_whole("max_size", max_size, 1)
    try:
        return job(min_count, max_length, max_size)
    except TooLargeError:
        pass

    def fits(count: int, length: int) -> bool:
        try:
            job(count, length, min(max_size, _ADVISED_SIZE))
        except TooLargeError:
            return False
        return True

    low, high = min_count, baskets + 1
    while high - low > max(1, low // 20):
        middle = max(low + 1, isqrt(low * high))
        low, high = (low, middle) if fits(middle, max_length) else (middle, high)
    length = 1
    while length < min(max_length - 1, 8) and fits(min_count, length + 1):
        length += 1
    ways = [f"min_support={high} (a number of baskets)"] * (high <= baskets)
    ways += [f"max_length={length}"] * (length > 1)
    advice = f"It fits with {' or with '.join(ways)}." if ways else "Set a low max_length."
    raise InputError(
        f"At a support of {min_count:,} in {baskets:,} baskets, the search finds more than "
        f"{max_size:,} items in all its rows (max_size). {advice}"
    )
