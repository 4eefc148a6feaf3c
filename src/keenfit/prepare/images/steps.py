"""The random changes that an augmentation is made of."""

from dataclasses import dataclass
from math import pi, sqrt
from numbers import Real
from typing import Any

import numpy as np

from keenfit.errors import InputError
from keenfit.prepare.images.augmentation import Augmentation
from keenfit.prepare.images.canvas import LONGEST_SIDE, Canvas

_MNIST_SIDE = 28


def check_amount(name: str, value: Any, least: float, most: float) -> None:
    if isinstance(value, bool) or not (isinstance(value, Real) and least <= float(value) <= most):
        raise InputError(f"{name} must be a number from {least:g} to {most:g}, not {value!r}.")


@dataclass(frozen=True)
class Shift(Augmentation):
    """Move by up to `pixels` along each axis: by default, a twentieth of the shorter side.

    >>> Shift(1).apply([[0, 0, 0, 0, 8.0, 0, 0, 0, 0]], seed=0).sum().round(9).item()
    8.0
    """

    pixels: float | None = None

    def __post_init__(self) -> None:
        if self.pixels is not None:
            check_amount("Shift's pixels", self.pixels, 0, LONGEST_SIDE)

    def move(self, maps: np.ndarray, canvas: Canvas, rng: np.random.Generator) -> None:
        most = canvas.side / 20 if self.pixels is None else self.pixels
        x, y = rng.uniform(-most, most, (2, len(maps), 1))
        maps[:, :, 2] += x * maps[:, :, 0] + y * maps[:, :, 1]


@dataclass(frozen=True)
class Rotate(Augmentation):
    """Turn about the centre, by up to `degrees` either way.

    >>> Rotate(180).apply([[0, 0, 0, 0, 8, 0, 0, 0, 0]])[0, 4].item()
    8
    """

    degrees: float = 10

    def __post_init__(self) -> None:
        check_amount("Rotate's degrees", self.degrees, 0, 360)

    def move(self, maps: np.ndarray, canvas: Canvas, rng: np.random.Generator) -> None:
        angle = np.radians(rng.uniform(-self.degrees, self.degrees, (len(maps), 1)))
        cos, sin, x, y = np.cos(angle), np.sin(angle), maps[:, :, 0], maps[:, :, 1]
        maps[:, :, 0], maps[:, :, 1] = cos * x + sin * y, cos * y - sin * x


@dataclass(frozen=True)
class Scale(Augmentation):
    """Enlarge or shrink about the centre, by a factor within 1 ± `share`.

    >>> Scale(0.2).apply(np.zeros((5, 28, 28))).shape
    (5, 28, 28)
    """

    share: float = 0.1

    def __post_init__(self) -> None:
        check_amount("Scale's share (0.1 is 10%)", self.share, 0, 0.9)

    def move(self, maps: np.ndarray, canvas: Canvas, rng: np.random.Generator) -> None:
        maps[:, :, :2] /= rng.uniform(1 - self.share, 1 + self.share, (len(maps), 1, 1))


@dataclass(frozen=True)
class Shear(Augmentation):
    """Slant upright lines by up to `degrees` either way. Level lines stay level.

    >>> Shear(30).apply([[0, 0, 0, 1, 2, 3, 0, 0, 0]]).tolist()
    [[0, 0, 0, 1, 2, 3, 0, 0, 0]]
    """

    degrees: float = 10

    def __post_init__(self) -> None:
        check_amount("Shear's degrees", self.degrees, 0, 80)

    def move(self, maps: np.ndarray, canvas: Canvas, rng: np.random.Generator) -> None:
        angle = np.radians(rng.uniform(-self.degrees, self.degrees, (len(maps), 1)))
        maps[:, :, 1] += np.tan(angle) * maps[:, :, 0]


@dataclass(frozen=True)
class Flip(Augmentation):
    """Mirror with this `probability`: left to right, or top to bottom if `vertical`.

    >>> Flip(1).apply([[1, 2, 3, 4]]).tolist()
    [[2, 1, 4, 3]]
    """

    probability: float = 0.5
    vertical: bool = False

    def __post_init__(self) -> None:
        check_amount("Flip's probability", self.probability, 0, 1)
        if not isinstance(self.vertical, bool):
            raise InputError(f"Flip's vertical must be True or False, not {self.vertical!r}.")

    def move(self, maps: np.ndarray, canvas: Canvas, rng: np.random.Generator) -> None:
        maps[rng.random(len(maps)) < self.probability, :, int(self.vertical)] *= -1


@dataclass(frozen=True)
class Elastic(Augmentation):
    """Simard's distortion: displace by `alpha` times noise on [-1, 1], blurred by `sigma` pixels.

    The defaults are 34 and 4 for a side of 28, and look the same at any other size.

    >>> Elastic().apply(np.zeros((5, 784), np.uint8), seed=0).dtype
    dtype('uint8')
    """

    alpha: float | None = None
    sigma: float | None = None

    def __post_init__(self) -> None:
        if self.alpha is not None:
            check_amount("Elastic's alpha", self.alpha, 0, LONGEST_SIDE**2)
        if self.sigma is not None:
            check_amount("Elastic's sigma", self.sigma, 0.5, LONGEST_SIDE)

    def fields(self, canvas: Canvas) -> list[tuple[float, float]]:
        size = canvas.side / _MNIST_SIDE
        alpha = 34 * size**2 if self.alpha is None else self.alpha
        sigma = 4 * size if self.sigma is None else self.sigma
        # The noise has the variance 1/3, and the blur's squared weights sum to 1 / (4 pi sigma²).
        return [(alpha / (sigma * sqrt(12 * pi)), sigma)]


@dataclass(frozen=True)
class Noise(Augmentation):
    """Add normal noise, whose deviation is this `share` of the images' range, within that range.

    >>> Noise(0.5).apply([[0, 16, 16, 0]] * 50, seed=0).max().item()
    16
    """

    share: float = 0.05

    def __post_init__(self) -> None:
        check_amount("Noise's share of the pixels' range", self.share, 0, 1)

    def noise_variance(self) -> float:
        return self.share**2
