"""Cholesky's factorisation in float64, for the Gram matrices that it proves fit for."""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg.lapack import dlange, dpocon, dpotrf, dpotrs, dtrtri

from keenfit.compute.threads import checkpoint

WELL_CONDITIONED = 1e5  # least squares may then lose five digits of sixteen


class Cholesky(NamedTuple):
    """L L' = diag(unit) A diag(unit), which has ones on its diagonal. Use under `serial_blas`."""

    lower: np.ndarray
    unit: np.ndarray
    condition: float  # of L L', in the 1-norm

    @classmethod
    def of(cls, matrix: np.ndarray, diagonal: np.ndarray, most_condition: float) -> Self | None:
        """A is `matrix` with this `diagonal`. None if its condition is worse than allowed."""
        checkpoint()
        if not (diagonal > 0).all():
            return None
        unit = 1 / np.sqrt(diagonal)
        scaled = np.multiply(matrix, unit, order="C")
        scaled *= unit[:, None]
        np.fill_diagonal(scaled, 1.0)
        norm = dlange("1", scaled.T)
        lower, failed = dpotrf(scaled.T, lower=True, overwrite_a=True)
        inverse = 0.0 if failed else dpocon(lower, norm, uplo="L")[0]
        return cls(lower, unit, 1 / inverse) if inverse * most_condition > 1 else None

    def inverse_root(self) -> np.ndarray:
        """T, such that T A T' is the identity."""
        return dtrtri(self.lower, lower=True)[0] * self.unit

    def solve(self, sides: np.ndarray) -> np.ndarray:
        """x with x A = side, for each row of `sides`."""
        return dpotrs(self.lower, (sides * self.unit).T, lower=True)[0].T * self.unit
