"""`sentinel`, `shift` and an input's `outliers`: what the columns' own values show."""

import re
from collections.abc import Iterator

import numpy as np
lazy from scipy.special import chdtrc, kolmogorov

from keenfit.prepare.column import CATEGORY, NUMBER
from keenfit.prepare.samples import Samples
from keenfit.prepare.schema import Schema, listed
from keenfit.report.results import Finding
from keenfit.study.findings.evidence import option

_MOST_ROWS = 20_000
_WILD = 30  # times the range of the other cells
_NINES = re.compile(r"-?9{2,}(\.9+)?|-?9{2,}[78]|-9")
_WIDE, _UNLIKELY = 0.1, 1e-3  # a share of the rows, and the chance of a false alarm in a table


def about_sentinels(train: Samples, schema: Schema, regression: bool) -> Iterator[Finding]:
    named = {c.name: x for c, x in zip(schema.used, train.X.T, strict=True) if c.kind == NUMBER}
    named |= {str(schema.target): train.y} if regression else {}
    found: dict[str, list[str]] = {}
    for name, x in named.items():
        for value in _sentinels(_thinned(x)):
            found.setdefault(f"{value:.15g}", []).append(name)
    for code, names in found.items():
        cells = sum(int(np.count_nonzero(named[name] == float(code))) for name in names)
        remedy = option("--missing", code)
        yield Finding(
            "sentinel",
            f"Sentinel: {code} fills {cells:,} training cells of {listed(names, 3)}, far from "
            f"their other values. If it stands for no value, give {remedy}.",
            tuple(names),
            remedy,
            {"value": float(code), "cells": cells},
        )


def _sentinels(x: np.ndarray) -> Iterator[float]:
    """The least or greatest value, if it repeats, stands alone and looks like a code."""
    values, counts = np.unique(x[~np.isnan(x)], return_counts=True)
    if len(values) < 5:
        return
    for ordered, tally in ((values, counts), (values[::-1], counts[::-1])):
        value, rest = float(ordered[0]), ordered[1:]
        if value in (0, 1) or tally[0] < max(3, 0.002 * len(x)):
            continue
        gap, width = abs(rest[0] - value), abs(rest[-1] - rest[0])
        step = np.abs(np.diff(rest[:6])).mean()
        is_code = bool(_NINES.fullmatch(f"{value:.15g}"))
        if value < 0 <= rest.min() and value % 1 == 0 and len(rest) >= 10:
            is_odd = gap > 5 * step or tally[0] > 5 * tally[1:4].max()
        elif value > 0 and not is_code and len(rest) < 10:  # sizes such as 10, 20, 50, 100, 500
            is_odd = False
        else:
            is_odd = gap > 5 * step and gap > (0.25 if is_code else 2) * width
        if is_odd:
            yield value


def about_wild_cells(train: Samples, schema: Schema, numbers: np.ndarray) -> Iterator[Finding]:
    """One cell so far out that scaling squeezes the rest of its column to a point.

    `numbers` name the rows.
    """
    for column, x in zip(schema.used, train.X.T, strict=True):
        if column.kind != NUMBER or np.isnan(x).all():
            continue
        for row in (np.nanargmax(x), np.nanargmin(x)):
            rest = np.delete(x, row)
            low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
            is_far = max(x[row] - high, low - x[row]) > _WILD * (high - low)
            if is_far and len(np.unique(_thinned(rest))) >= 20:
                remedy = option("--missing", column.label(x[row]))
                yield Finding(
                    "outliers",
                    f"Outlier: {column.name!r} is {column.label(x[row])} in row {numbers[row]}, "
                    f"but from {low:.6g} to {high:.6g} in the other training rows. Correct it, or "
                    f"give {remedy}.",
                    (column.name,),
                    remedy,
                    {"rows": [int(numbers[row])], "value": float(x[row])},
                )


def about_shift(
    train: Samples, X: np.ndarray, schema: Schema, time: str | None
) -> Iterator[Finding]:
    """X has the test rows. A distance is the greatest share of rows by which the two differ."""
    if schema.image_shape:
        old, new = _thinned(train.X.mean(axis=1)), _thinned(X.mean(axis=1))
        tests = {"brightness": _between_numbers(old, new)}
    else:
        old, new = _thinned(train.X), _thinned(X)
        tests = {
            c.name: (_between_labels if c.kind == CATEGORY else _between_numbers)(one, other)
            for c, one, other in zip(schema.used, old.T, new.T, strict=True)
            if c.name != time
        }
    wide = {name: d for name, (d, p) in tests.items() if d >= _WIDE and p < _UNLIKELY / len(tests)}
    if not (names := sorted(wide, key=lambda name: -wide[name])):
        return
    remedy = "--test-size 0.2" if schema.image_shape else option("--drop", *names[:3])
    yield Finding(
        "shift",
        f"Shift: the test rows differ from the training rows in {listed(names, 3)}, by up to "
        f"{wide[names[0]]:.0%} of the rows. Train on rows like them, or compare with {remedy}.",
        () if schema.image_shape else tuple(names),
        remedy,
        {"distance": wide},
    )


def _between_numbers(one: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    """Kolmogorov and Smirnov's distance and its p-value. A missing value sorts last."""
    one, other, both = np.sort(one), np.sort(other), np.r_[one, other]
    below = [np.searchsorted(side, both, "right") / len(side) for side in (one, other)]
    distance = float(np.abs(below[0] - below[1]).max())
    return distance, kolmogorov(distance * np.sqrt(len(one) * len(other) / len(both)))


def _between_labels(one: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    """The total variation and chi-squared's p-value, with the rare labels as one."""
    _, level, totals = np.unique(np.r_[one, other], return_inverse=True, return_counts=True)
    sizes = np.array([[len(one)], [len(other)]])
    level = np.where(totals[level] * sizes.min() / sizes.sum() < 5, len(totals), level)
    counts = np.array(
        [np.bincount(s, minlength=len(totals) + 1) for s in np.split(level, sizes[0])]
    )
    counts = counts[:, counts.any(axis=0)]
    expected = sizes * counts.sum(axis=0) / sizes.sum()
    statistic = (np.square(counts - expected) / expected).sum()
    distance = float(np.abs(np.diff(counts / sizes, axis=0)).sum() / 2)
    return distance, chdtrc(max(1, counts.shape[1] - 1), statistic)


def _thinned(rows: np.ndarray) -> np.ndarray:
    if len(rows) <= _MOST_ROWS:
        return rows
    return rows[np.random.default_rng(0).choice(len(rows), _MOST_ROWS, replace=False)]
