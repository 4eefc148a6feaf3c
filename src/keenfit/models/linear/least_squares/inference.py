"""Standard errors, tests and prediction intervals for a least-squares fit.

Elimination gives coordinates in which the intercept and the kept columns are orthonormal. There
the fitted coefficients are uncorrelated, each with the variance of the noise. So whatever is a
linear function u of them, be it a coefficient or a prediction, has the variance s² |u|².
"""

from collections.abc import Iterator

import numpy as np

from keenfit.compute.exact.extended import Extended
from keenfit.models.linear.least_squares.normal_equations import RESOLUTION, NormalEquations

ROBUST = ("HC0", "HC1", "HC2", "HC3")


class Uncertainty:
    """What can be said of a fit from its normal equations. Results are in the user's units."""

    def __init__(self, equations: NormalEquations, n_jobs: int | None = None) -> None:
        moments, inputs = equations.moments, equations.inputs
        elimination = equations.eliminate(n_jobs)
        kept, remainders = elimination.kept, elimination.remainders.rounded
        self.rows, self.rank, self.centred = moments.rows, int(kept.sum()), equations.centred
        self.freedom = max(self.rows - self.rank - self.centred, 0)
        self.aside, self.dependencies = np.flatnonzero(~kept), equations.dependencies(elimination)
        self._scale, self._weight = moments.scale[:inputs], moments.weight.real
        self._mean = moments.mean[:inputs] * float(self.centred)
        inverse = elimination.substitute(Extended.of(np.eye(inputs)[kept]))
        self._basis = inverse.T / np.sqrt(remainders[:inputs][kept])
        self._noise = equations.noise / np.sqrt(self._weight)

        total, left = equations.gram.pairs.diagonal().real[inputs:], remainders[inputs:]
        left = np.where(left > RESOLUTION**2 * total, left, 0.0)
        with np.errstate(invalid="ignore"):
            self.unexplained = left / total
        self.residual_length = np.sqrt(left) / moments.scale[inputs:]
        self.sigma = self.residual_length / np.sqrt(self.freedom or np.nan)

    def of_functions(self, functions: Extended) -> np.ndarray:
        """The coordinates of linear functions of [intercept, *coef], one a row.

        A function that dependent columns leave undetermined gets NaN.
        """
        constant = functions[:, :1] * float(self.centred)
        slopes = functions[:, 1:] * self._scale - constant * self._mean
        coordinates = self._with_constant(constant.rounded, (slopes @ self._basis).rounded)
        slopes_, T = slopes.rounded, self.dependencies.rounded
        change = np.abs(slopes_[:, self.aside] - slopes_ @ T.T)
        rounding = 1e-9 * (np.abs(slopes_[:, self.aside]) + np.abs(slopes_) @ np.abs(T).T)
        rounding += np.abs(constant.rounded) * (self._noise[self.aside] + np.abs(T) @ self._noise)
        coordinates[(change > rounding).any(axis=1)] = np.nan
        return coordinates

    def of_rows(self, design: np.ndarray) -> np.ndarray:
        """The coordinates of the predictions for these rows of the design matrix."""
        slopes = design * self._scale - self._mean.pairs.real - self._mean.pairs.imag
        constant = np.full((len(design), 1), float(self.centred))
        return self._with_constant(constant, slopes @ self._basis.pairs.real)

    def _with_constant(self, constant: np.ndarray, others: np.ndarray) -> np.ndarray:
        return np.hstack([constant / np.sqrt(self._weight), others])

    def relations(self) -> Iterator[tuple[int, np.ndarray]]:
        """For each column that was set aside: its constant and coefficients on the kept ones."""
        T = self.dependencies
        constants = (self._mean[self.aside] - (T @ self._mean[:, None])[:, 0]).rounded
        for column, constant, row in zip(self.aside.tolist(), constants, T.rounded, strict=True):
            real = abs(constant) > self._noise[column] + np.abs(row) @ self._noise
            yield column, np.append(constant * real, row * self._scale) / self._scale[column]

    def robust_covariance(
        self, design: np.ndarray, residuals: np.ndarray, weights: np.ndarray, kind: str
    ) -> np.ndarray:
        """These rows' share of White's covariance in our coordinates, a matrix for each output."""
        rows = self.of_rows(design)
        free = np.maximum(1 - weights * np.square(rows).sum(axis=1), 0.0)  # 1 - leverage
        # A row with a column to itself is fitted exactly, and says nothing of the noise.
        free = np.where(free > 1e-9, free, np.inf) ** {"HC2": 0.5, "HC3": 1}.get(kind, 0)
        pulls = residuals.T[:, :, None] * (weights / free)[:, None] * rows
        inflation = self.rows / (self.freedom or np.nan) if kind == "HC1" else 1.0
        return inflation * (pulls.transpose(0, 2, 1) @ pulls)
