"""What a set of images has in common: their shape, their range and their background."""

from dataclasses import dataclass
from math import isqrt, prod
from typing import Any, Self

import numpy as np
from sklearn.utils import check_array

from keenfit.errors import InputError

LONGEST_SIDE = 4096
_SURVEYED_VALUES = 2**19


def as_images(X: Any) -> np.ndarray:
    """Finite numbers in their own type and shape, with an image along the first axis."""
    if np.ma.is_masked(X):
        raise InputError("X has masked values. Drop or fill their images.")
    try:
        images = check_array(X, allow_nd=True, ensure_2d=False, input_name="X")
    except (TypeError, ValueError) as error:
        raise InputError(f"X cannot be read as images: {error}".splitlines()[0]) from None
    if images.ndim < 2 or images.size == 0:
        raise InputError("X must have a row of pixels for each image. For one, pass [image].")
    return images.view(np.uint8) if images.dtype == bool else images


def full_shape(own: tuple[int, ...], shape: Any) -> tuple[int, int, int]:
    """Height, width and channels, of images that have their `own` shape or are given one.

    >>> full_shape((784,), None), full_shape((3072,), None), full_shape((6,), (2, 3))
    ((28, 28, 1), (32, 32, 3), (2, 3, 1))
    """
    size = prod(own)
    if shape is None and len(own) == 1:
        for channels in (1, 3):
            if isqrt(size // channels) ** 2 * channels == size:
                return full_shape(own, (isqrt(size // channels),) * 2 + (channels,))
        raise InputError(f"Rows of {size} values make no square image. Give shape=(height, width).")
    sides = np.asarray(own if shape is None else shape)
    whole = sides.shape in ((2,), (3,)) and sides.dtype.kind in "iu" and sides.min() > 0
    if not whole or prod(sides.tolist()) != size or sides[2:].sum() > 4:
        raise InputError(
            f"Images of {size} values cannot have the shape {own if shape is None else shape}. "
            "Give shape=(height, width), or (height, width, channels) with up to 4 channels."
        )
    height, width, channels = (*sides.tolist(), 1)[:3]
    if max(height, width) > LONGEST_SIDE:
        raise InputError(f"An image's sides can be at most {LONGEST_SIDE} pixels. Shrink them.")
    return height, width, channels


def some_of(images: np.ndarray) -> np.ndarray:
    """Evenly spaced images as float64: enough to show what they are like."""
    return _spaced(images).astype(np.float64)


def _spaced(images: np.ndarray) -> np.ndarray:
    return images[:: min(len(images), -(-images.size // _SURVEYED_VALUES))]


def border_of(images: np.ndarray) -> np.ndarray:
    """The outermost pixels of images (n, height, width, channels), as (pixels, channels)."""
    outermost = np.ones(images.shape[1:3], bool)
    outermost[1:-1, 1:-1] = False
    return images[:, outermost].reshape(-1, images.shape[3])


@dataclass(frozen=True)
class Canvas:
    """`ground` is the border's median in each channel. It is `plain` if half the border has it."""

    shape: tuple[int, int, int]
    low: float
    high: float
    ground: tuple[float, ...]
    plain: bool

    def __post_init__(self) -> None:
        if full_shape(self.shape, None) != self.shape or len(self.ground) != self.shape[2]:
            raise InputError("A canvas needs three sides, and a background for each channel.")

    @classmethod
    def of(cls, images: np.ndarray, shape: Any = None) -> Self:
        sides = full_shape(images.shape[1:], shape)
        low, high = float(images.min()), float(images.max())
        border = border_of(_spaced(images).reshape(-1, *sides)).astype(np.float64)
        ground = np.median(border, axis=0)
        plain = np.mean(abs(border - ground) <= 0.02 * (high - low)) >= 0.5
        return cls(sides, low, high, tuple(ground.tolist()), bool(plain))

    @property
    def side(self) -> int:
        return min(self.shape[:2])

    def ink(self, images: np.ndarray) -> np.ndarray:
        """How far each pixel is from the background, shape (n, height, width)."""
        return abs(images.reshape(-1, *self.shape) - np.array(self.ground)).mean(axis=3)
