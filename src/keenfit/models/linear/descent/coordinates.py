"""The coordinates in which descent runs, and the way back to the user's units.

They change the route and not the destination: the penalty is converted along with the weights.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dsyevd

from keenfit.compute.arrays import aligned_zeros
from keenfit.compute.vector import LANES
from keenfit.models.linear.descent.aim import Aim
from keenfit.models.linear.descent.columns import Columns
from keenfit.models.linear.descent.gradients import Scaling
from keenfit.models.linear.descent.settings import Settings
from keenfit.optimize.losses import ABSOLUTE
from keenfit.optimize.penalties import Penalty

NO_WHITENER = np.empty((0, 0))
_DEPENDENT = 1e-13  # a direction with this share of the largest variance is rounding error
_BLURRED = 1e-4  # of the largest spread
_FAINTEST = 1e-11  # the same for a spread that was never squared


@dataclass(frozen=True)
class Coordinates:
    scaling: Scaling
    aim: Aim

    @classmethod
    def of(
        cls, aim: Aim, centre: np.ndarray, scale: np.ndarray, intercept: bool, scale_y: bool
    ) -> Coordinates:
        p = len(centre)
        padded = aligned_zeros((2, p + LANES - p % LANES))
        padded[:, :p] = centre, scale
        padded[:, p] = -1.0, intercept
        of_y = (aim.centre, 1 / aim.spread) if scale_y else (0.0, 1.0)
        return cls(Scaling(padded[0], padded[1], p, *of_y), aim)

    @classmethod
    def as_given(cls, aim: Aim, columns: int, intercept: bool = True) -> Coordinates:
        return cls.of(aim, np.zeros(columns), np.ones(columns), intercept, scale_y=False)

    @property
    def y_unit(self) -> float:
        return 1 / self.scaling.y_scale

    @property
    def cost_unit(self) -> float:
        return self.aim.cost_unit(self.y_unit)

    @property
    def centre(self) -> np.ndarray:
        return self.scaling.centre[: self.scaling.columns]

    def penalty(self, l1: float, l2: float) -> Penalty:
        scale, p = self.scaling.scale, self.scaling.columns
        strengths = aligned_zeros((2, self.aim.outputs, len(scale)))
        if not (l1 or l2):
            return Penalty(strengths[0].ravel(), strengths[1].ravel(), False, False)
        units = scale[:p] * self.y_unit
        if l1:
            strengths[0, :, :p] = l1 * units / self.cost_unit
        if l2:
            strengths[1, :, :p] = l2 * units**2 / self.cost_unit
        return Penalty.of(strengths[0].ravel(), strengths[1].ravel())

    def line(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients (outputs, p), and the scores at the centre."""
        _, scale, p, y_centre, _ = self.scaling
        weights = parameters.reshape(-1, len(scale)) * scale * self.y_unit
        return weights[:, :p].copy(), weights[:, p] + y_centre

    def parameters(self, coef: np.ndarray, level: np.ndarray) -> np.ndarray:
        """The inverse of `line`."""
        _, scale, p, y_centre, y_scale = self.scaling
        parameters = aligned_zeros((len(coef), len(scale)))
        parameters[:, :p], parameters[:, p] = coef, level - y_centre
        parameters *= np.divide(y_scale, scale, out=np.zeros_like(scale), where=scale > 0)
        return parameters.ravel()

    def weights(self, parameters: np.ndarray) -> np.ndarray:
        """The intercept and then the coefficients, in a row for each output if there are many."""
        coef, level = self.line(parameters)
        weights = np.column_stack([level - coef @ self.centre, coef])
        return weights[0] if len(weights) == 1 else weights


def chosen_coordinates(
    columns: Columns, aim: Aim, settings: Settings, touches: np.ndarray | None
) -> Coordinates:
    """Unit curvature along each column, the penalty's included.

    `touches` is the chance that a step touches each column, if it does not touch them all. Such
    columns are rare, and are scaled by their peak so that a step on one does not overshoot.
    """
    if not settings.standardize:
        return Coordinates.as_given(aim, len(columns.mean) - 1, settings.fit_intercept)
    centre = np.where(settings.fit_intercept & (columns.stored == columns.rows), columns.mean, 0.0)
    spread = (columns.spread(centre) if touches is None else columns.peak(centre))[:-1]
    stiffness = settings.l2 * aim.reach(aim.spread) * (aim.spread if aim.kind == ABSOLUTE else 1)
    size = np.hypot(spread, (stiffness / (1 if touches is None else touches)) ** 0.5)
    scale = 1 / np.where(spread > 0, size, np.inf)
    return Coordinates.of(aim, centre[:-1], scale, settings.fit_intercept, scale_y=True)


class Bowl(NamedTuple):
    """The mean of z z', plus the L2 penalty's curvature, is `scatter + outer(offset, offset)`."""

    scatter: np.ndarray
    offset: np.ndarray

    @property
    def matrix(self) -> np.ndarray:
        return self.scatter + self.offset[:, None] * self.offset

    def axes(self) -> tuple[np.ndarray, np.ndarray]:
        """The spreads along the directions that are more than rounding, and those, as columns."""
        variances, directions, _ = dsyevd(self.matrix)
        real = variances > _DEPENDENT * variances[-1]
        if real[0]:
            return np.sqrt(variances), directions
        if not self.offset[:-1].any():
            return np.sqrt(variances[real]), directions[:, real]
        # The sum drowns the scatter of uncentred columns such as times. Its square root does not.
        sizes = np.sqrt(np.maximum(self.scatter.diagonal(), 1e-30))
        variances, directions = np.linalg.eigh(self.scatter / sizes / sizes[:, None])
        real = variances > _DEPENDENT * variances[-1]
        root = (directions[:, real] * np.sqrt(variances[real])).T * sizes
        _, spreads, rows = np.linalg.svd(np.vstack([root, self.offset]), full_matrices=False)
        real = spreads > _FAINTEST * spreads[0]
        return spreads[real], rows[real].T


def bowl(columns: Columns, coordinates: Coordinates, penalty: Penalty) -> Bowl | None:
    """None if the columns are too large or too small to square."""
    centre, scale, p, _, _ = coordinates.scaling
    if columns.products is None:
        return None
    used = [size for size in scale.tolist() if size]
    if not used or min(used) < 1e-140 or max(used) > 1e140:
        return None
    scatter, offset = np.zeros((p + 1, p + 1)), (columns.mean - centre[: p + 1]) * scale[: p + 1]
    scatter[:p, :p] = columns.products / columns.weight * (scale[:p, None] * scale[:p])
    if penalty.has_l2:
        scatter.flat[:: p + 2] += penalty.l2[: p + 1] * coordinates.aim.reach(coordinates.y_unit)
    offset[p] = scale[p]  # the intercept's column of ones stands where y does
    return Bowl(scatter, offset)


def whitener(
    columns: Columns, coordinates: Coordinates, penalty: Penalty, doubt: float, leeway: float
) -> tuple[np.ndarray, bool]:
    """(bowl + doubt) ** -1/2. Dependent directions get 0, so that weights stay small.

    Also whether faint directions fade into those, which may then be real too. There is no
    whitener if the bowl's spreads differ by a factor of less than `leeway`.
    """
    if (found := bowl(columns, coordinates, penalty)) is None:
        return NO_WHITENER, False
    size, width = len(found.offset), len(coordinates.scaling.scale)
    found.scatter.flat[:: size + 1] += doubt
    spreads, directions = found.axes()
    left_out = len(spreads) < np.count_nonzero(coordinates.scaling.scale)
    low, high = sorted((spreads[0], spreads[-1]))
    if high < leeway * low and not left_out:
        return NO_WHITENER, False
    result, halves = aligned_zeros((width, width)), directions / np.sqrt(spreads)
    result[:size, :size] = halves @ halves.T
    return result, bool(left_out and low < _BLURRED * high)
