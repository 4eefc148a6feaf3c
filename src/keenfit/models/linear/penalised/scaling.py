"""Between the user's units and the solvers' problem, which has none."""

from typing import NamedTuple, Self

import numpy as np

_ROUNDING = 4 * np.finfo(float).eps
_GREATEST_FACTOR = 1e120  # its square stays finite; a column this small has no say in any case


class Setting(NamedTuple):
    fit_intercept: bool
    standardize: bool
    n_jobs: int | None


class Scaling(NamedTuple):
    """The weighted statistics of the columns `[X, Y]`, and the penalty factors of X's."""

    weight: float  # of all rows
    centre: np.ndarray  # the means, rounded; zeros without an intercept
    remainder: np.ndarray  # what that rounding lost
    lengths: np.ndarray  # the root mean square about the centre; 1 where that is 0
    factors: np.ndarray

    @classmethod
    def of(
        cls,
        weight: float,
        means: np.ndarray,
        remainder: np.ndarray,
        deviations: np.ndarray,
        n_features: int,
        setting: Setting,
    ) -> Self:
        lengths = deviations if setting.fit_intercept else np.hypot(deviations, means)
        lengths = np.where(lengths > 0, lengths, 1.0)
        units: np.ndarray | float = 1.0
        if setting.standardize:  # rounding noise must not be blown up to unit variance
            units = np.where(deviations > _ROUNDING * np.abs(means), deviations, 1.0)
        factors = (units / np.maximum(lengths, units / _GREATEST_FACTOR))[:n_features]
        if not setting.fit_intercept:
            means = remainder = np.zeros_like(means)
        return cls(weight, means, remainder, lengths, factors)

    @property
    def x_lengths(self) -> np.ndarray:
        return self.lengths[: len(self.factors)]

    @property
    def y_lengths(self) -> np.ndarray:
        return self.lengths[len(self.factors) :]

    def to_user(self, coefs: np.ndarray) -> np.ndarray:
        """Coefficients (..., outputs, features) in the user's units."""
        return coefs * (self.y_lengths[:, None] / self.x_lengths)

    def line(self, coefs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The user's coefficients, the central row of X, and the predictions there."""
        p, coef = len(self.factors), self.to_user(coefs)
        return coef, self.centre[:p], self.centre[p:] - (coef * self.remainder[:p]).sum(axis=-1)
