"""The elastic net's path from the columns themselves, where their Gram matrix would be too large.

A round is a few sweeps of coordinate descent on the residual, and then Anderson's leap to where
they are heading. If rounds crawl even so, conjugate gradients add a Newton step to each.
Rounds end when the duality gap is within the tolerance.
"""

import numpy as np
from scipy.sparse import csc_array

from keenfit.compute.jit import frozen, jit, jit_part
from keenfit.compute.threads import brief_map, checkpoint
from keenfit.models.linear.penalised.cholesky import dot
from keenfit.models.linear.penalised.columns import Columns
from keenfit.models.linear.penalised.conjugate_gradients import conjugate_gradients
from keenfit.models.linear.penalised.optimality import Limits, Path, best_coordinate, certify
from keenfit.models.linear.sparse_lines import add_line, compressed, line_product

_SWEEPS = 8  # in a round, at most
_PATIENCE = 8  # rounds, after which each begins with a Newton step
_GRADIENT_STEPS = 40
_LONG = 4  # levels
_TURN = 2**27  # stored values that one call may sweep: it must return for Ctrl-C


def column_path(
    Z: Columns,
    target: np.ndarray,
    factors: np.ndarray,
    levels: np.ndarray,
    start: np.ndarray,
    limits: Limits,
) -> Path:
    """Solve for each row (l1, l2) of `levels`.

    A start from two levels back is nearly as good as from one, so odd and even go side by side.
    """
    lanes = 2 if len(levels) >= _LONG else 1

    def follow(lane: int) -> Path:
        return _follow(Z, target, factors, levels[lane::lanes], start, limits)

    path = Path.blank(len(levels), len(start))
    for lane, found in enumerate(brief_map(follow, range(lanes), Z.n_jobs)):
        for whole, part in zip(path, found, strict=True):
            whole[lane::lanes] = part
    return path


def _follow(
    Z: Columns,
    target: np.ndarray,
    factors: np.ndarray,
    levels: np.ndarray,
    start: np.ndarray,
    limits: Limits,
) -> Path:
    descent, path = _Descent(Z, target, start, limits.positive), Path.blank(len(levels), len(start))
    for level, (l1, l2) in enumerate(levels):
        descent.l1, descent.l2 = l1 * factors, l2 * factors**2
        if level > 1 and (last := levels[level - 1, 0] - levels[level - 2, 0]):
            slope = (path.coefs[level - 1] - path.coefs[level - 2]) / last  # of the lasso's path
            descent.try_step(slope * (l1 - levels[level - 1, 0]))
        while True:
            gap, done = descent.certify(limits)
            if done or path.rounds[level] == limits.max_iter:
                break
            path.rounds[level] += 1
            if path.rounds[level] >= _PATIENCE:
                descent.newton()
            descent.round(limits.tol * descent.objective() / gap)
        path.coefs[level], path.gaps[level], path.converged[level] = descent.coefs, gap, done
    return path


class _Descent:
    """The coefficients and their residual, under the penalties `l1` and `l2`."""

    l1: np.ndarray
    l2: np.ndarray

    def __init__(self, Z: Columns, target: np.ndarray, start: np.ndarray, positive: bool) -> None:
        self.Z, self.coefs, self.positive = Z, start.copy(), positive
        self.residual = target - Z.times(start)
        (values, rows, starts), scales = compressed(csc_array(Z.X)), Z.scales * Z.roots[0]
        if (Z.roots != Z.roots[0]).any():
            values, scales = frozen(values * Z.roots[rows]), Z.scales
        self._stored = values, rows, starts, frozen(scales), frozen(Z.means * Z.scales)

    def certify(self, limits: Limits) -> tuple[float, bool]:
        slopes, squares = self.Z.against(self.residual), self.residual @ self.residual
        return certify(self.coefs, slopes, squares, self.l1, self.l2, limits)

    def objective(self) -> float:
        squares = self.residual @ self.residual + self.l2 @ self.coefs**2
        return squares / 2 + self.l1 @ np.abs(self.coefs)

    def round(self, enough: float) -> None:
        """It ends early once the steps have shrunk to `enough` of the first."""
        steps, state = np.empty((_SWEEPS, len(self.coefs))), (self.coefs, self.residual)
        penalties, lean = (self.l1, self.l2, self.positive), self.Z.roots @ self.residual
        made, total, settled = 0, lean, False
        while made < _SWEEPS and not settled:
            checkpoint()
            made, total, settled = _sweeps(
                self._stored, *penalties, *state, total, steps, made, enough
            )
        self.residual += (lean - total) * self.Z.roots
        if made == _SWEEPS and steps[-1] @ steps[-1] > 0:
            self.try_step(_leap(steps))

    def newton(self) -> None:
        """Towards the least objective with these signs."""
        kept, v, step = np.flatnonzero(self.coefs), self.coefs, np.zeros(len(self.coefs))
        pulls = self.Z.against(self.residual) - self.l2 * v - self.l1 * np.sign(v)
        system = self.Z.take(kept), self.l2[kept], pulls[kept]
        step[kept] = conjugate_gradients(*system, 1e-4, _GRADIENT_STEPS)[0]
        for share in 0.25 ** np.arange(5):
            if self.try_step(share * step):
                return

    def try_step(self, step: np.ndarray) -> bool:
        """Take it, stopping each coefficient at zero, if that lowers the objective."""
        v = self.coefs
        moved = np.where((v + step) * v > 0, v + step, 0.0)
        step = moved - v
        image = self.Z.times(step)
        # The change itself: near the end it is far below the rounding of the objective.
        rise = self.l1 * np.sign(v) + self.l2 * (v + step / 2)
        change = image @ (image / 2 - self.residual) + step @ rise
        if change < 0:
            self.coefs, self.residual = moved, self.residual - image
        return bool(change < 0)


def _leap(steps: np.ndarray) -> np.ndarray:
    """From the last sweep's result to the mixture of all their results whose step is shortest."""
    products = steps @ steps.T
    products += np.diag(1e-12 * products.diagonal() + 1e-300)
    shares = np.linalg.solve(products, np.ones(len(steps)))
    return -(shares.cumsum()[:-1] / shares.sum()) @ steps[1:]


@jit
def _sweeps(
    stored: tuple[np.ndarray, ...],
    l1: np.ndarray,
    l2: np.ndarray,
    positive: bool,
    coefs: np.ndarray,
    residual: np.ndarray,
    total: float,
    steps: np.ndarray,
    made: int,
    enough: float,
) -> tuple[int, float, bool]:
    """Fill rows of `steps` for one turn. Gives `made`, `total`, and whether they shrank enough."""
    work, settled = 0, False
    while made < len(steps) and work < _TURN and not settled:
        total = _sweep(stored, l1, l2, positive, coefs, residual, total, steps[made])
        settled = dot(steps[made], steps[made]) <= enough * enough * dot(steps[0], steps[0])
        made, work = made + 1, work + len(stored[0])
    return made, total, settled


@jit_part
def _sweep(
    stored: tuple[np.ndarray, ...],
    l1: np.ndarray,
    l2: np.ndarray,
    positive: bool,
    coefs: np.ndarray,
    residual: np.ndarray,
    total: float,
    steps: np.ndarray,
) -> float:
    """Update `coefs` and `residual`, note the `steps`, and give the new `total`: roots'residual.

    Centring would touch every row at each step, so it is left out of `residual`. That adds a
    multiple of the roots, to which a centred column is blind.
    """
    values, rows, starts, scales, means = stored
    for j in range(len(coefs)):
        slope = line_product(values, rows, starts, j, residual) * scales[j] - means[j] * total
        best = best_coordinate(slope + coefs[j], 1 + l2[j], l1[j], positive)
        steps[j], coefs[j] = best - coefs[j], best
        if steps[j] != 0:
            total -= steps[j] * means[j]
            add_line(values, rows, starts, j, -steps[j] * scales[j], residual)
    return total
