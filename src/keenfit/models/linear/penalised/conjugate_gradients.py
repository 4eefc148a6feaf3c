"""(Z'Z + diag(l2)) v = side, by conjugate gradients. A step reads a CSR matrix once."""

import operator
from collections.abc import Callable
from functools import reduce

import numpy as np

from keenfit.compute.jit import jit
from keenfit.compute.threads import checkpoint, ordered_map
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
        image = multiply(direction) + l2 * direction
        step = left / (direction @ image)
        solution += step * direction
        residual -= step * image
        downhill = residual * inverse
        before, left = left, residual @ downhill
        direction = downhill + (left / before) * direction
    return solution, bool(left <= goal)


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

        sums = reduce(operator.iadd, ordered_map(of_rows, parts, Z.n_jobs))
        return (sums[:-1] - sums[-1] * Z.means) * Z.scales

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
