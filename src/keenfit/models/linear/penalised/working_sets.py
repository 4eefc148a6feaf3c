"""A path over many columns, as paths over the few that are likely to matter.

Several levels are solved on one working set. One pass over X then checks the optimality of every
other column at all of those levels, for little more than the cost of checking one. The levels
before the first failure are final, and the slopes at the rest choose the next working set.
"""

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.progress import progress
from keenfit.models.linear.penalised.column_descent import column_path
from keenfit.models.linear.penalised.columns import Columns
from keenfit.models.linear.penalised.gram_descent import gram_path
from keenfit.models.linear.penalised.optimality import ROUNDING, Limits, Path
from keenfit.models.linear.penalised.thin_product import ROWS

_REACH = 0.3  # the least l1 of the levels that are checked together, as a share of the greatest
_NEAR = 0.8  # a column whose slope is this share of its penalty may join the working set
_ROOM = 200  # columns that may join at once, besides as many as are in use
_SPARSE_GROWTH = 3  # times as many, where no Gram matrix is at stake
_FIRST, _PROBE = 100, 64  # columns
_FEW_PULLING = 1 / 8  # of the columns
_SMALL_GRAM, _SMALL_SPARSE_GRAM = 1500, 300  # columns
_ROUGH = 1e-2  # the tolerance at a stepping stone


def working_set_path(
    Z: Columns,
    target: np.ndarray,
    slopes: np.ndarray,
    factors: np.ndarray,
    levels: np.ndarray,
    limits: Limits,
) -> Path:
    """Solve for each row (l1, l2) of `levels`, which must not increase. `slopes` are Z't."""
    path, coefs = Path.blank(len(levels), len(factors)), np.zeros(len(factors))
    pulls = _pulls(slopes[None].copy(), coefs[None], factors, limits)
    # One working set holds every column that pulls harder than this: no stones are needed above it.
    crowded = np.sort(pulls[0])[-min(_FIRST, len(factors))]
    levels, places = _with_stepping_stones(levels, min(pulls.max(), 2 * max(crowded, 0.0)))
    level, kept, least = 0, np.empty(0, np.intp), np.maximum(levels[:, :1], 1e-200)
    nearness, growth = pulls[0] / least[0], _SPARSE_GROWTH if issparse(Z.X) else 1
    with progress("Fitting", len(levels)) as advance:
        while level < len(levels):
            ahead = levels[level : level + ROWS]
            batch = ahead[ahead[:, 0] >= _REACH * ahead[0, 0]]
            chosen = _choose(kept, nearness, _ROOM + growth * len(kept))
            if issparse(Z.X) and len(chosen) > max(len(factors) / 2, _SMALL_GRAM):
                given = places[level:] >= 0  # too few columns are left out to be worth checking
                found = column_path(Z, target, factors, levels[level:][given], coefs, limits)
                _note(path, places[level:][given], slice(None), found)
                break
            stones = places[level : level + len(batch)] < 0
            part = Z.take(chosen)
            found = _solve(part, target, factors[chosen], batch, coefs[chosen], limits, stones)
            residuals = target - part.times(found.coefs)
            pulls = _pulls(Z.against(residuals), found.coefs, factors, limits)
            ratios = np.divide(pulls, least[level : level + len(pulls)], out=pulls)
            nearness, ratios[:, chosen] = ratios[-1].copy(), 0
            passed = int(np.append(ratios.max(axis=1) <= 1, False).argmin())
            _note(path, places[level : level + passed], chosen, found)
            start = min(passed, len(ratios) - 1)
            coefs = np.zeros_like(coefs)
            coefs[chosen] = found.coefs[start]
            nearness = np.maximum(nearness, ratios[start:].max(axis=0))
            # With no level passed the set only grows, so the loop ends.
            kept = chosen[found.coefs[start:].any(axis=0)] if passed else chosen
            level += passed
            advance(passed)
    return path


def needs_few_columns(
    Z: Columns, target: np.ndarray, slopes: np.ndarray, factors: np.ndarray, level: np.ndarray
) -> bool:
    """A guess. Correlated columns all pull at first, but stop once a few of them are fitted."""

    def are_few(slopes: np.ndarray) -> bool:
        return bool((np.abs(slopes) > level[0] * factors).mean() <= _FEW_PULLING)

    if are_few(slopes):
        return True
    chosen = np.sort(np.argsort(-np.abs(slopes) / factors)[:_PROBE])
    part, start, limits = Z.take(chosen), np.zeros(len(chosen)), Limits(False, 100, _ROUGH)
    found = gram_path(part.gram(), slopes[chosen], factors[chosen], level[None], start, limits)
    return are_few(Z.against(target - part.times(found.coefs[0])))


def _solve(
    part: Columns,
    target: np.ndarray,
    factors: np.ndarray,
    batch: np.ndarray,
    start: np.ndarray,
    limits: Limits,
    stones: np.ndarray,
) -> Path:
    """The first level of the batch, at least."""
    if _suits_gram(part, len(batch)):
        return gram_path(part.gram(), part.against(target), factors, batch, start, limits)
    if stones[0]:  # let them settle the working set, before any level is solved in full
        batch = batch[: np.append(stones, False).argmin()]
        limits = limits._replace(tol=max(_ROUGH, limits.tol))
    return column_path(part, target, factors, batch, start, limits)


def _note(path: Path, places: np.ndarray, chosen: np.ndarray | slice, found: Path) -> None:
    for i in np.flatnonzero(places >= 0):
        at = places[i]
        path.coefs[at, chosen], path.gaps[at] = found.coefs[i], found.gaps[i]
        path.rounds[at], path.converged[at] = found.rounds[i], found.converged[i]


def _pulls(
    slopes: np.ndarray, coefs: np.ndarray, factors: np.ndarray, limits: Limits
) -> np.ndarray:
    """The least l1 at which each column, if it is zero, may stay so. Overwrites `slopes`."""
    pulls = slopes if limits.positive else np.abs(slopes, out=slopes)
    pulls -= ROUNDING * (1 + np.abs(coefs).sum(axis=1, keepdims=True))
    pulls /= factors
    return pulls


def _with_stepping_stones(levels: np.ndarray, l1: float) -> tuple[np.ndarray, np.ndarray]:
    """Levels that at most halve from `l1` on, and each one's place among those given, or -1.

    After a stone, the next level is tried as a stone too.
    """
    steps, places = [], []
    for place, (goal, l2) in enumerate(levels.tolist()):
        for _ in range(40 if goal else 0):
            if (l1 := l1 / 2) <= goal:
                break
            steps.append((l1, l2))
            places.append(-1)
        if places and places[-1] < 0:
            steps.append((goal, l2))
            places.append(-1)
        l1 = min(goal, 2 * l1)
        steps.append((goal, l2))
        places.append(place)
    return np.array(steps), np.array(places)


def _choose(kept: np.ndarray, nearness: np.ndarray, room: int) -> np.ndarray:
    nearness[kept] = 0
    near = np.flatnonzero(nearness > _NEAR)
    if len(near) > room:
        near = near[np.argpartition(-nearness[near], room)[:room]]
    return np.union1d(kept, near)


def _suits_gram(Z: Columns, levels: int) -> bool:
    """A sparse matrix's own size counts what is stored."""
    size, stored = len(Z.scales), Z.X.size
    if not issparse(Z.X):
        return size <= _SMALL_GRAM or size * size <= 8 * stored
    quick_to_make = stored <= 2 * levels * len(Z.roots)
    return size <= _SMALL_SPARSE_GRAM or (size * size <= 8 * stored and quick_to_make)
