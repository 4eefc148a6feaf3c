"""(Z'Z + diag(l2)) v = side, by conjugate gradients. A step reads a CSR matrix once."""

import operator
from collections.abc import Callable
from functools import reduce

import numpy as np

from keenfit.compute.jit import jit
from keenfit.compute.threads import brief_map, checkpoint
from keenfit.models.linear.penalised.cholesky import dot, subtract
from keenfit.models.linear.penalised.columns import Columns
from keenfit.models.linear.sparse_lines import add_line, compressed, line_product, shared_out


def conjugate_gradients(
    Z: Columns,
    l2: np.ndarray,
    side: np.ndarray,
    tolerance: float,
    most: int,
    sizes: np.ndarray | None = None,
) -> tuple[np.ndarray, bool]:
    """Says whether it converged. The preconditioner is `sizes`: by default, the diagonal."""
    multiply, inverse = _gram_product(Z), 1 / (1 + l2 if sizes is None else sizes)
    l2 = l2 + 1e-15  # never divide by 0 curvature
    solution, residual, direction = np.zeros(len(side)), side.copy(), side * inverse
    left = residual @ direction
    goal = tolerance * tolerance * left
    for _ in range(most):
        if left <= goal:
            break
        checkpoint()
        left = _step(multiply(direction), l2, inverse, left, solution, residual, direction)
    return solution, bool(left <= goal)


@jit
def _step(
    image: np.ndarray,
    l2: np.ndarray,
    inverse: np.ndarray,
    before: float,
    solution: np.ndarray,
    residual: np.ndarray,
    direction: np.ndarray,
) -> float:
    """Update the last three, given the `image` Z'Z direction, which is overwritten.

    Gives the residual's product with its preconditioned self, which was `before`.
    """
    for j in range(len(image)):
        image[j] += l2[j] * direction[j]
    length, downhill = before / dot(direction, image), image
    subtract(solution, -length, direction)
    subtract(residual, length, image)
    for j in range(len(image)):
        downhill[j] = residual[j] * inverse[j]
    left = dot(residual, downhill)
    for j in range(len(image)):
        direction[j] = downhill[j] + (left / before) * direction[j]
    return left


def _gram_product(Z: Columns) -> Callable[[np.ndarray], np.ndarray]:
    if getattr(Z.X, "format", None) != "csr":
        return lambda v: Z.against(Z.times(v))
    (values, columns, starts), shares = compressed(Z.X), np.square(Z.roots)
    parts = shared_out(Z.X)

    def multiply(v: np.ndarray) -> np.ndarray:
        raw = v * Z.scales
        level = raw @ Z.means

        def of_rows(rows: slice) -> np.ndarray:
            sums = np.zeros(len(raw) + 1)
            _add_rows(values, columns, starts[rows.start :], shares[rows], raw, level, sums)
            return sums

        sums = reduce(operator.iadd, brief_map(of_rows, parts, Z.n_jobs))
        image = sums[:-1]
        image -= sums[-1] * Z.means
        image *= Z.scales
        return image

    return multiply


@jit
def _add_rows(
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    shares: np.ndarray,
    coef: np.ndarray,
    level: float,
    sums: np.ndarray,
) -> None:
    """With r = shares * (X coef - level), add X'r to `sums`, and set its last place to sum(r)."""
    total = 0.0
    for i in range(len(shares)):
        score = shares[i] * (line_product(values, columns, starts, i, coef) - level)
        add_line(values, columns, starts, i, score, sums)
        total += score
    sums[-1] = total
