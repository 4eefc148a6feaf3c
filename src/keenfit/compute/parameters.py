"""Checks of the parameters that users give. An estimator makes them when it is fitted."""

from collections.abc import Collection
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np

from keenfit.errors import InputError


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def check_forgetting(forgetting: Any) -> float:
    """The factor by which `partial_fit` multiplies the weight of all that it learned before."""
    return check_number("forgetting", forgetting, 0, 1, above=True)


def check_number(
    name: str, value: Any, least: float = 0.0, most: float = inf, *, above: bool = False
) -> float:
    """A finite number from `least` to `most`. With `above`, `least` itself is refused."""
    real = isinstance(value, (float, Real)) and not isinstance(value, bool)
    number = float(value) if real else np.nan
    if not (least <= number <= most and abs(number) < inf) or (above and number == least):
        low = f"above {least:g}" if above else f"{least:g} or more"
        high = f", and at most {most:g}" if most < inf else ""
        raise InputError(f"{name} must be a number, {low}{high}, not {value!r}.")
    return number


def check_option(name: str, value: Any, options: Collection[Any]) -> None:
    if value not in options:
        raise InputError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")


def check_whole(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return int(value)
