"""The elastic net's path from the columns themselves, where their Gram matrix would be too large.

A round is a few sweeps of coordinate descent on the residual, and if those crawl, a Newton step by
conjugate gradients. Rounds end when the duality gap is within the level's tolerance.
"""

import numpy as np
from scipy.sparse import csc_array

from keenfit.compute.jit import frozen, jit
from keenfit.compute.threads import checkpoint
from keenfit.models.linear.penalised.columns import Columns
from keenfit.models.linear.penalised.conjugate_gradients import conjugate_gradients
from keenfit.models.linear.penalised.optimality import Limits, Path, best_coordinate, certify
from keenfit.models.linear.sparse_lines import compressed, line_product

_SWEEPS = 5
_GRADIENT_STEPS = 40
_PACE = 0.15  # of the gap: if a round's sweeps leave more, they need Newton's help


def column_path(
    Z: Columns,
    target: np.ndarray,
    factors: np.ndarray,
    levels: np.ndarray,
    start: np.ndarray,
    limits: Limits,
    tolerances: np.ndarray,
) -> Path:
    """Solve for each row (l1, l2) of `levels` in turn. No column of Z may be constant."""
    X, coefs, path = csc_array(Z.X), start.copy(), Path.blank(len(levels), len(start))
    stored = *compressed(X), *map(frozen, (Z.roots**2, Z.means, Z.scales))
    for level, (l1, l2) in enumerate((a * factors, b * factors**2) for a, b in levels):
        own, before, crawling = limits._replace(tol=float(tolerances[level])), np.inf, False
        while True:
            residual = target - Z.times(coefs)
            gap, done = certify(coefs, Z.against(residual), residual @ residual, l1, l2, own)
            if done or path.rounds[level] == limits.max_iter:
                break
            crawling, before = crawling or gap > _PACE * before, gap
            weighted = residual * Z.roots
            for _ in range(_SWEEPS):
                checkpoint()
                _sweep(stored, l1, l2, limits.positive, coefs, weighted)
            if crawling and len(kept := np.flatnonzero(coefs)):
                coefs[kept] = _newton(Z.take(kept), target, l1[kept], l2[kept], coefs[kept])
            path.rounds[level] += 1
        path.coefs[level], path.gaps[level], path.converged[level] = coefs, gap, done
    return path


@jit
def _sweep(
    stored: tuple[np.ndarray, ...],
    l1: np.ndarray,
    l2: np.ndarray,
    positive: bool,
    coefs: np.ndarray,
    weighted: np.ndarray,
) -> None:
    """Update `coefs`, and `weighted`: the residual times the roots of the rows' `shares`.

    Centring would touch every row at each step, so it is left out of `weighted`. That adds a
    constant to the residual, to which a centred column is blind.
    """
    values, rows, starts, shares, means, scales = stored
    total = weighted.sum()
    for j in range(len(coefs)):
        product = line_product(values, rows, starts, j, weighted) - means[j] * total
        old = coefs[j]
        coefs[j] = best_coordinate(product * scales[j] + old, 1 + l2[j], l1[j], positive)
        step = (coefs[j] - old) * scales[j]
        if step != 0:
            total -= step * means[j]
            for k in range(np.uint64(starts[j]), np.uint64(starts[j + 1])):
                weighted[rows[k]] -= step * values[k] * shares[rows[k]]


def _newton(
    Z: Columns, target: np.ndarray, l1: np.ndarray, l2: np.ndarray, coefs: np.ndarray
) -> np.ndarray:
    """Better coefficients with the same signs or zeros, if a step finds any."""

    def objective(v: np.ndarray) -> float:
        residual = target - Z.times(v)
        return residual @ residual / 2 + l1 @ np.abs(v) + l2 @ v**2 / 2

    pulls = Z.against(target - Z.times(coefs)) - l2 * coefs - l1 * np.sign(coefs)
    step = conjugate_gradients(Z, l2, pulls, 1e-4, _GRADIENT_STEPS)[0]
    before = objective(coefs)
    for share in 0.25 ** np.arange(5):
        moved = coefs + share * step
        moved[moved * coefs < 0] = 0
        if objective(moved) <= before:
            return moved
    return coefs
