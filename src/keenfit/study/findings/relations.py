"""Columns from which the target can be read off: by a formula, a look-up or their order."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from keenfit.models.linear.equation import as_factor, write_sum
from keenfit.prepare.column import CATEGORY, DATE, Column
from keenfit.prepare.schema import listed
from keenfit.study.findings.sums import Sum, find_sum

_SUM_ROWS, _MOST_COLUMNS = 1_000, 300
_FEWEST_TO_ORDER = 40  # rows
_UNLIKELY = -15  # the logarithm of a chance


class Relation(NamedTuple):
    """`exact` columns reproduce the target. Others come so near that they are suspect."""

    columns: tuple[str, ...]
    statement: str
    exact: bool


class _Scale(NamedTuple):
    words: str
    apply: Callable[[np.ndarray], np.ndarray]


_PLAIN, _LOG = _Scale("{}", np.asarray), _Scale("log({})", np.log)
_SCALES = [
    (_PLAIN, _PLAIN),
    (_LOG, _LOG),
    (_LOG, _PLAIN),
    (_Scale("log(1 + {})", np.log1p), _PLAIN),
]


def find_relations(
    X: np.ndarray, columns: Sequence[Column], y: np.ndarray, target: str, classify: bool
) -> list[Relation]:
    """From distinct rows of codes. For classes, y holds their numbers."""
    with np.errstate(all="ignore"):  # logarithms of any sign are tried, and columns of any size
        likely = _likeliest(X, y)
        free = [j for j in likely if columns[j].kind != CATEGORY]
        rows = slice(None, None, len(y) // _SUM_ROWS + 1)
        numbers = {columns[j].name: X[rows, j] for j in free}
        found = list(_formulas(numbers, y[rows] * 1.0, target, classify))
        named = {name for relation in found for name in relation.columns}
        alone = (j for j in likely if columns[j].name not in named)
        singles = (_single(X[:, j], columns[j], y, target, classify) for j in alone)
        return found + list(filter(None, singles))


def _likeliest(X: np.ndarray, y: np.ndarray) -> list[int]:
    """Every column, or of very many those most correlated with y."""
    if X.shape[1] <= _MOST_COLUMNS:
        return list(range(X.shape[1]))
    centred = np.nan_to_num(X - X.mean(axis=0))
    strength = np.nan_to_num(np.abs((y - y.mean()) @ centred) / np.linalg.norm(centred, axis=0))
    return sorted(strength.argsort()[-_MOST_COLUMNS:].tolist())


def _formulas(
    numbers: dict[str, np.ndarray], y: np.ndarray, target: str, classify: bool
) -> Iterator[Relation]:
    """Sums, and through logarithms products. After each, the other columns are searched again."""
    for outer, inner in _SCALES[: 1 if classify else None]:
        while numbers:
            names, X = list(numbers), inner.apply(np.column_stack(list(numbers.values())))
            if not (found := find_sum(X, outer.apply(y), exceptions=not classify)):
                break
            used = tuple(names[j] for j in found.columns)
            formula = _formula(found, used, target, outer, inner)
            used += _twins(numbers, used)
            statement = f"{target} can be read off from {listed(used)}" if classify else formula
            yield Relation(used, statement + " in most rows" * (not found.always), found.always)
            numbers = {name: x for name, x in numbers.items() if name not in used}


def _twins(numbers: dict[str, np.ndarray], used: Sequence[str]) -> tuple[str, ...]:
    """The other columns that are one of these in other units."""
    likeness = np.corrcoef([*(numbers[name] for name in used), *numbers.values()])
    is_twin = (np.abs(likeness[: len(used), len(used) :]) > 1 - 1e-9).any(axis=0)
    return tuple(name for name in compress(numbers, is_twin) if name not in used)


def _formula(found: Sum, used: Sequence[str], target: str, outer: _Scale, inner: _Scale) -> str:
    is_product = (outer, inner) == (_LOG, _LOG) and abs(found.constant) < 1e-3
    if is_product and np.allclose(found.weights, 1, atol=1e-3):
        return f"{target} = {' * '.join(map(as_factor, used))}"
    terms = [inner.words.format(as_factor(name)) for name in used]
    total = write_sum(np.r_[found.constant, found.weights], ["", *terms], 4)
    return f"{outer.words.format(target)} = {total}"


def _single(
    x: np.ndarray, column: Column, y: np.ndarray, target: str, classify: bool
) -> Relation | None:
    name, missing = column.name, np.isnan(x)
    _, level, counts = np.unique(x, return_inverse=True, return_counts=True)
    # Measurements of classes that lie far apart never share a value, and that proves nothing.
    is_measured = classify and column.kind != CATEGORY and len(counts) > max(10, y.max() + 1)
    are_in_order = is_measured and np.count_nonzero(np.diff(y[x.argsort()])) <= y.max()
    ways = {} if are_in_order else {f"{name!r}": level}
    if classify:
        ways[f"whether {name!r} is missing"] = missing
        usual = x[(level == counts.argmax()).argmax()]
        ways[f"whether {name!r} is {column.label(usual)}"] = level == counts.argmax()
    for words, levels in ways.items():
        if _is_looked_up(levels.astype(int), y):
            return Relation((name,), f"{target} can be read off from {words}", True)
    if column.kind in (CATEGORY, DATE) or missing.mean() > 0.5 or len(counts) < 3:
        return None
    x, y = x[~missing], y[~missing]
    if len(y) < _FEWEST_TO_ORDER or np.ptp(y) == 0:
        return None
    return (_by_cuts if classify else _by_order)(x, name, y, target)


def _is_looked_up(level: np.ndarray, y: np.ndarray) -> bool:
    """Whether rows of one level always agree on y, more often than luck could have it."""
    answers = np.empty(level.max() + 1, y.dtype)
    answers[level] = y
    if len(answers) > len(y) / 3 or (answers[level] != y).any():
        return False
    values, counts = np.unique(y, return_counts=True)
    surprise = np.log(counts / len(y))
    first_rows = surprise[np.searchsorted(values, answers[np.unique(level)])].sum()
    return bool(counts @ surprise - first_rows < _UNLIKELY)


def _by_cuts(x: np.ndarray, name: str, y: np.ndarray, target: str) -> Relation | None:
    """Classes cut from x have no valley between them, and in a copy of them x hardly spreads.

    Between the two lie classes that are simply far apart, as species can be.
    """
    order = x.argsort()
    x, y = x[order], y[order]
    cuts, counts = np.flatnonzero(np.diff(y)), np.bincount(y)
    gaps = x[cuts + 1] - x[cuts]
    if len(cuts) >= np.count_nonzero(counts) or not gaps.all() or counts[counts > 0].min() < 5:
        return None
    within = np.var(x - (np.bincount(y, x) / counts.clip(1))[y])
    exact = within < 2e-3 * x.var() or _has_no_valleys(x, cuts)
    return Relation((name,), f"{name!r} alone separates the classes of {target}", bool(exact))


def _has_no_valleys(x: np.ndarray, cuts: np.ndarray) -> bool:
    """Whether sorted values lie about as thick round each cut as amid a class beside it."""
    edges = np.r_[0, cuts + 1, len(x)]
    reach, middles = min(25, np.diff(edges).min() // 4), (edges[:-1] + edges[1:]) // 2
    at_cuts, amid = (x[places + reach - 1] - x[places - reach] for places in (cuts + 1, middles))
    step = np.diff(np.unique(x)).min()
    return bool(reach >= 5 and (at_cuts <= 1.8 * np.maximum(amid[:-1], amid[1:]) + step).all())


def _by_order(x: np.ndarray, name: str, y: np.ndarray, target: str) -> Relation | None:
    for sign in (1, -1):
        if (np.diff(y[np.lexsort((y, sign * x))]) >= 0).all():
            return Relation((name,), f"{name!r} puts the rows in the order of {target}", False)
    if np.corrcoef(x, y)[0, 1] ** 2 > 1 - 2e-4:
        return Relation((name,), f"{name!r} is almost a copy of {target}", False)
    return None
