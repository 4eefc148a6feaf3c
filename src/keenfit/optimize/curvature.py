"""Models of a Hessian, for `quasi_newton`: a diagonal, or dense blocks along the diagonal.

With B blocks, place i of block b is variable i * B + b. So a table of coefficients with a column
for each class can have a block for each class, or one block for everything.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import get_lapack_funcs
from scipy.linalg.blas import dtrsv, strsv

# A pivot below this, in a matrix with a unit diagonal, has too few right digits to be trusted.
_LEAST_PIVOT = {4: 1e-4, 8: 1e-10}  # by the bytes of a float
_RIDGE = 1e-11


class Factor(NamedTuple):
    """diag(unit) H diag(unit) = U'U, plus a small ridge if H is `singular` to working precision."""

    upper: np.ndarray
    unit: np.ndarray
    singular: bool

    def solve(self, vector: np.ndarray) -> np.ndarray:
        scaled = (self.unit * vector).astype(self.upper.dtype)
        substitute = dtrsv if scaled.dtype == np.float64 else strsv
        return self.unit * substitute(self.upper, substitute(self.upper, scaled, trans=1))

    def inverse(self) -> np.ndarray:
        half = np.triu(get_lapack_funcs("potri", [self.upper])(self.upper)[0])
        return np.asfortranarray((half + np.triu(half, 1).T) * self.unit * self.unit[:, None])


def factorise(matrix: np.ndarray) -> Factor:
    """Cholesky's factor of a positive semi-definite matrix, in the matrix's own precision."""
    diagonal = matrix.diagonal()
    unit = np.where(diagonal > 0, diagonal, 1) ** -0.5
    cholesky, ridge = get_lapack_funcs("potrf", [matrix]), 0.0
    while True:
        scaled = matrix * unit
        scaled *= unit[:, None]
        scaled.flat[:: len(matrix) + 1] = 1 + ridge
        upper, failed = cholesky(scaled.T, overwrite_a=True, clean=False)
        if not failed and (ridge or upper.diagonal().min() ** 2 > _LEAST_PIVOT[matrix.itemsize]):
            return Factor(upper, unit.astype(np.float64), ridge > 0)
        ridge = max(100 * ridge, _RIDGE, 100 * float(np.finfo(matrix.dtype).eps))


@dataclass(frozen=True)
class Diagonal:
    """`entries` guide the steps. The Hessian is taken to be at least diag(`least`)."""

    entries: np.ndarray
    least: np.ndarray
    exact = False

    @property
    def blocks(self) -> np.ndarray:
        return self.entries[:, None, None]

    def solve(self, vector: np.ndarray) -> np.ndarray:
        return vector / self.entries

    def gap(self, gradient: np.ndarray) -> float:
        """How far above its minimum a function with this gradient can be."""
        return float(gradient @ (gradient / self.least)) / 2


@dataclass(frozen=True)
class Factored:
    """Blocks to solve with. The Hessian is taken to be at least them over `slack`; with 1, it is.

    If `balanced`, every step sums to zero across the blocks.
    """

    factors: list[Factor]
    slack: float
    balanced: bool = False

    @property
    def singular(self) -> bool:
        return any(factor.singular for factor in self.factors)

    @property
    def exact(self) -> bool:
        return self.slack == 1 and not self.singular

    def solve(self, vector: np.ndarray) -> np.ndarray:
        if len(self.factors) == 1:
            return self.factors[0].solve(vector)
        steps = np.empty((len(vector) // len(self.factors), len(self.factors)))
        for b, factor in enumerate(self.factors):
            steps[:, b] = factor.solve(vector[b :: len(self.factors)])
        if self.balanced:
            steps -= steps.mean(axis=1, keepdims=True)
        return steps.ravel()

    def gap(self, gradient: np.ndarray) -> float:
        """Half the squared Newton decrement, with room for what the blocks leave out."""
        hidden_by_ridge = 1e4 if self.singular else 1
        return self.slack * hidden_by_ridge * float(gradient @ self.solve(gradient)) / 2


@dataclass(frozen=True)
class Unfactored:
    """The same as matrices (B, q, q), for an L1 penalty: only part of them is ever solved with."""

    blocks: np.ndarray
    slack: float

    @property
    def exact(self) -> bool:
        return self.slack == 1

    def gap(self, gradient: np.ndarray) -> float:
        """The variables with a gradient of 0 are those that the penalty holds in place."""
        gap = 0.0
        for b, block in enumerate(self.blocks):
            part = gradient[b :: len(self.blocks)]
            if len(free := np.flatnonzero(part)):
                gap += Factored([factorise(block[np.ix_(free, free)])], self.slack).gap(part[free])
        return gap


Curvature = Diagonal | Factored | Unfactored
