"""A fitted model as a line of text, in plain ASCII so that any terminal and file can hold it."""

from collections.abc import Sequence
from math import ceil, log10
from typing import Any

import numpy as np

from keenfit.errors import InputError
from keenfit.models.inputs import input_names

_NEGLIGIBLE = 1e-13  # of the largest target: rounding in the data alone makes terms this large


def chosen_names(model: Any, names: Sequence[str] | str | None) -> list[str]:
    if names is None:
        return input_names(model)
    chosen = [names] if isinstance(names, str) else [str(name) for name in names]
    if len(chosen) != model.n_features_in_:
        raise InputError(f"Give {model.n_features_in_} names, one a column, not {len(chosen)}.")
    return chosen


def target_names(model: Any, target: Sequence[str] | str | None, count: int) -> list[str]:
    if target is None:
        usual = ["y"] if count == 1 else [f"y{j}" for j in range(count)]
        return list(getattr(model, "target_names_", usual))
    chosen = [target] if isinstance(target, str) else [str(name) for name in target]
    if len(chosen) != count:
        raise InputError(f"Give {count} target names, one an output, not {len(chosen)}.")
    return chosen


def as_factor(name: str) -> str:
    """A name that could be misread as arithmetic goes in brackets."""
    bracketed = name[:1].isdigit() or any(sign in name for sign in "+-*/^=")
    return f"({name})" if bracketed else name


def lost_digits(parts: np.ndarray, result: float) -> int:
    """The digits that cancel when terms of these sizes add up to something of size `result`."""
    ratio = float(np.abs(parts).sum()) / result if result > 0 else 0.0
    return ceil(log10(min(ratio, 1e17))) - 1 if ratio > 10 else 0


def write_sum(
    coefficients: np.ndarray,
    terms: Sequence[str],
    digits: int,
    reach: np.ndarray | None = None,
    result: float = 0.0,
) -> str:
    """The sum of the terms, where "" is the constant.

    `reach` is each term's greatest size in the data and `result` the sum's. With them, terms made
    of rounding are left out, and more digits are written where the terms cancel.

    >>> write_sum(np.array([3.0, -1.0, 0.0, 0.25]), ["", "age", "tax", "area"], 6)
    '3 - age + 0.25*area'
    """
    if reach is not None:
        parts = np.abs(coefficients) * reach
        digits += lost_digits(parts, result)
        coefficients = np.where(parts < _NEGLIGIBLE * result, 0.0, coefficients)
    text = ""
    for coefficient, term in zip(coefficients.tolist(), terms, strict=True):
        if coefficient != 0:
            size = write_number(abs(coefficient), digits)
            product = size if not term else term if size == "1" else f"{size}*{term}"
            text += f" {'-' if coefficient < 0 else '+'} {product}"
    return "0" if not text else text[3:] if text[1] == "+" else f"-{text[3:]}"


def write_number(value: float, digits: int) -> str:
    """At most `digits` digits, except that a number below 1e12 keeps its whole part."""
    if 10.0 ** min(digits, 12) <= abs(value) < 1e12:
        return f"{value:.0f}"
    return repr(value).removesuffix(".0") if digits >= 17 else f"{value:.{digits}g}"
