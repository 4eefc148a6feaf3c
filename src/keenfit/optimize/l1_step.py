"""The step d that minimises g'd + d'Hd / 2 + sum(l1 |x + d|), by coordinate descent.

H is a `Curvature` M with the L-BFGS corrections in their compact form: H = M - U'V.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dger

from keenfit.compute.jit import jit
from keenfit.optimize.curvature import Diagonal, Unfactored, factorise

_SWEEPS = 30
_POLISHES = 20


class Pair(NamedTuple):
    """A past step, the change that it made in the gradient, and their product."""

    moved: np.ndarray
    change: np.ndarray
    bend: float


def least_subgradient(x: np.ndarray, gradient: np.ndarray, l1: np.ndarray) -> np.ndarray:
    """What is left of the gradient once the L1 penalty has offset all it can: 0 at the optimum."""
    return gradient + np.where(x == 0, np.clip(-gradient, -l1, l1), l1 * np.sign(x))


def l1_step(
    curvature: Diagonal | Unfactored,
    pairs: list[Pair],
    x: np.ndarray,
    gradient: np.ndarray,
    l1: np.ndarray,
) -> np.ndarray:
    blocks, target = curvature.blocks, x.copy()
    model = blocks, *_corrections(blocks, pairs)
    if not curvature.exact:
        _descend(*model, gradient, l1, target, 0.0, 1e-3, _SWEEPS)
        return target - x
    slopes, gained = gradient, 0.0
    precision = 1e-8 if len(x) <= 128 else 1e-5
    sweeps = min(max(len(x) // 4, _SWEEPS), 4 * _SWEEPS)  # about what a polish costs
    for _ in range(_POLISHES):
        if _descend(*model, slopes, l1, target, gained, precision, sweeps):
            break
        _polish(blocks[0], gradient + blocks[0] @ (target - x), l1, target)
        slopes = gradient + blocks[0] @ (target - x)
        gained = float((slopes - gradient) @ (target - x))
    return target - x


def _corrections(blocks: np.ndarray, pairs: list[Pair]) -> tuple[float, np.ndarray, np.ndarray]:
    """The scale of M, and U and V, each (variables, 2 pairs), after Byrd, Nocedal and Schnabel."""
    count, size, _ = blocks.shape
    if not pairs:
        return 1.0, np.empty((count * size, 0)), np.empty((count * size, 0))
    S = np.array([pair.moved / pair.bend**0.5 for pair in pairs])
    Y = np.array([pair.change / pair.bend**0.5 for pair in pairs])
    if size == 1:
        MS = S * blocks.ravel()
    else:
        by_block = np.ascontiguousarray(S.reshape(-1, size, count).transpose(2, 0, 1))
        MS = (by_block @ blocks).transpose(1, 2, 0).reshape(S.shape)
    # A diagonal says little of the Hessian's size, so it is scaled to the last step, as in L-BFGS.
    scale = float(Y[-1] ** 2 @ ((S[-1] != 0) / blocks.ravel())) if size == 1 else 1.0
    MS *= scale
    lower = np.tril(S @ Y.T, -1)
    middle = np.block([[S @ MS.T, lower], [lower.T, -np.eye(len(S))]])
    U = np.ascontiguousarray(np.concatenate([MS, Y]).T)
    return scale, U, U @ np.linalg.pinv(middle, hermitian=True)


def _polish(hessian: np.ndarray, slopes: np.ndarray, l1: np.ndarray, x: np.ndarray) -> None:
    """Move x to the minimum among points with its signs, dropping variables that reach zero.

    Coordinate descent finds those signs quickly, but crawls along correlated variables.
    """
    free = np.flatnonzero(((x != 0) | (l1 == 0)) & (hessian.diagonal() > 0))
    if not len(free):
        return
    part = hessian[np.ix_(free, free)]
    part.flat[:: len(free) + 1] *= 1 + 1e-9  # more variables than rows make it singular
    inverse, here = factorise(part).inverse(), x[free]
    step = -inverse @ (slopes[free] + l1[free] * np.sign(here))
    while len(crossing := np.flatnonzero((l1[free] > 0) & (here * (here + step) < 0))):
        lengths = -here[crossing] / step[crossing]
        j, length = crossing[lengths.argmin()], lengths.min()
        here, step, column = here + length * step, (1 - length) * step, inverse[:, j].copy()
        step -= column * (step[j] / column[j])  # the rest of the way, with variable j held
        inverse = dger(-1 / column[j], column, column, a=inverse, overwrite_a=True)
        here[j] = step[j] = inverse[j] = inverse[:, j] = 0
    x[free] = here + step


@jit
def _descend(
    blocks: np.ndarray,
    scale: float,
    U: np.ndarray,
    V: np.ndarray,
    slopes: np.ndarray,
    l1: np.ndarray,
    x: np.ndarray,
    gained: float,
    precision: float,
    sweeps: int,
) -> bool:
    """Sweep over x, where the quadratic has `slopes`. True once sweeps add little to `gained`."""
    count, size, rank = len(blocks), blocks.shape[1], U.shape[1]
    pushed, along, bends = np.zeros((count, size)), np.zeros(rank), np.empty(len(x))
    for i in range(size):
        for b in range(count):
            j = i * count + b
            bends[j] = scale * blocks[b, i, i]
            for r in range(rank):
                bends[j] -= U[j, r] * V[j, r]
    for _ in range(sweeps):
        gain = 0.0
        for i in range(size):
            for b in range(count):
                j = i * count + b
                if bends[j] <= 0:
                    continue
                slope = slopes[j] + pushed[b, i]
                for r in range(rank):
                    slope -= V[j, r] * along[r]
                free = x[j] - slope / bends[j]
                shrunk = np.sign(free) * max(abs(free) - l1[j] / bends[j], 0.0)
                move, x[j] = shrunk - x[j], shrunk
                if move != 0:
                    gain += bends[j] * move * move
                    line, column = pushed[b], blocks[b, i]
                    for other in range(size):
                        line[other] += scale * move * column[other]
                    for r in range(rank):
                        along[r] += move * U[j, r]
        gained += gain
        if gain <= precision * gained:
            return True
    return False
