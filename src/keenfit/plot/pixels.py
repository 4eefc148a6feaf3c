"""Rows of numbers as images."""

from math import isqrt, prod
from typing import Any

import numpy as np

from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_numbers
from keenfit.evaluate.rows import take

_LONGEST_SIDE = 96


def pictures(images: Any, rows: np.ndarray, shape: Any) -> np.ndarray:
    """These rows as float64 images, shape (n, height, width, 1 or 3), shrunk if they are large."""
    chosen = take(images, rows)
    values = as_numbers(chosen.toarray() if hasattr(chosen, "toarray") else chosen, "An image")
    height, width, *channels = _shape(values.shape[1:], shape)
    values = values.reshape(len(rows), height, width, *(channels or [1]))[..., :3]
    step = -(-max(height, width) // _LONGEST_SIDE)
    for axis in (1, 2):
        starts = np.arange(0, values.shape[axis], step)
        sizes = np.diff(starts, append=values.shape[axis]).reshape(-1, *[1] * (3 - axis))
        values = np.add.reduceat(values, starts, axis) / sizes
    return values


def _shape(own: tuple[int, ...], shape: Any) -> tuple[int, ...]:
    size = prod(own)
    if not own:
        raise InputError("Pass several images, a row for each. For one image, pass [image].")
    if shape is None and len(own) == 1:
        if isqrt(size) ** 2 != size:
            raise InputError(f"{size} pixels make no square. Pass shape=(height, width).")
        return isqrt(size), isqrt(size)
    sides = np.asarray(own if shape is None else shape)
    whole = sides.ndim == 1 and sides.dtype.kind in "iu" and len(sides) >= 2 and sides.min() > 0
    if not whole or sides[2:].tolist() not in ([], [1], [3], [4]) or sides.prod() != size:
        raise InputError(
            f"Images of {size} values cannot be drawn with shape {shape or own}. "
            "Pass shape=(height, width), or (height, width, 3) for colour."
        )
    return tuple(sides.tolist())


def as_bytes(images: np.ndarray) -> np.ndarray:
    """One scale for all the images, from black at their least value to white at their greatest."""
    low, high = images.min(), images.max()
    if low == high:
        low, high = min(low, 0), max(high, 0) or 1
    return np.rint((images - low) / (high - low) * 255).astype(np.uint8)
