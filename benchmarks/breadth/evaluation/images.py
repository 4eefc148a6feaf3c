"""Reading and distorting images."""

import gzip
import struct
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from benchmarks.breadth.case import Case
from benchmarks.breadth.evaluation.calls import function, scratch
from benchmarks.harness import OURS, Call


def _images(count: int, side: int, dtype: str) -> tuple[np.ndarray]:
    """Synthetic: a bright patch of noise, with a dark margin."""
    images, inner = np.zeros((count, side, side), dtype), slice(side // 4, -side // 4)
    patches = images[:, inner, inner]
    patches[:] = np.random.default_rng(count).integers(256, size=patches.shape, dtype=np.uint8)
    return (images,)


def _idx(count: int, suffix: str) -> tuple[Path]:
    (images,), path = _images(count, 28, "uint8"), scratch(f"images-idx3-ubyte{suffix}")
    content = struct.pack(">4i", 0x803, *images.shape) + images.tobytes()
    path.write_bytes(gzip.compress(content, 1) if suffix else content)
    return (path,)


def _by_hand(path: Path) -> np.ndarray:
    """The usual recipe, with a copy so that the array can be written to."""
    with (gzip.open if path.suffix else open)(path, "rb") as file:
        return np.frombuffer(file.read(), np.uint8, offset=16).reshape(-1, 28, 28).copy()


def _reading(count: int, suffix: str) -> Case:
    contenders = {
        OURS: partial(function, "keenfit", "read_idx", {}),
        "NumPy": lambda path: partial(_by_hand, path),
    }
    name = f"read_idx, {count:,} images" + ", gzipped" * bool(suffix)
    return Case(name, partial(_idx, count, suffix), contenders)


def _mapped(image: np.ndarray, matrix: Any) -> np.ndarray:
    centre = (np.array(image.shape) - 1) / 2
    return ndimage.affine_transform(image, matrix, centre - matrix @ centre, order=1)


def _elastic(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    field = ndimage.gaussian_filter(rng.uniform(-1, 1, (2, *image.shape)), 4, axes=(1, 2))
    return ndimage.map_coordinates(image, np.indices(image.shape) + 34 * field, order=1)


def _deskewed(image: np.ndarray, _: np.random.Generator) -> np.ndarray:
    down, across = np.indices(image.shape) - np.reshape(ndimage.center_of_mass(image), (2, 1, 1))
    slant = (image * down * across).sum() / (image * down * down).sum()
    return _mapped(image, np.array([[1, 0], [slant, 1]]))


def _noisy(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return (image + 13 * rng.standard_normal(image.shape, np.float32)).clip(0, 255)


_ONE_IMAGE = {
    "Shift": lambda x, rng: ndimage.shift(x, rng.uniform(-1.4, 1.4, 2), order=1),
    "Rotate": lambda x, rng: ndimage.rotate(x, rng.uniform(-10, 10), reshape=False, order=1),
    "Scale": lambda x, rng: _mapped(x, np.eye(2) * rng.uniform(0.9, 1.1)),
    "Shear": lambda x, rng: _mapped(x, np.array([[1, 0], [rng.uniform(-0.17, 0.17), 1]])),
    "Flip": lambda x, rng: x[:, ::-1] if rng.random() < 0.5 else x,
    "Noise": _noisy,
    "Elastic": _elastic,
    "Deskew": _deskewed,
}


def _distortion(name: str, count: int, side: int, dtype: str) -> Case:
    def ours(images: np.ndarray) -> Call:
        step = getattr(import_module("keenfit.augment"), name)()
        return partial(step.fit_transform if name == "Deskew" else step.apply, images)

    def peer(images: np.ndarray) -> Call:
        rng, change = np.random.default_rng(0), _ONE_IMAGE[name]
        return lambda: np.array([change(image, rng) for image in images], images.dtype)

    title = f"augment.{name}, {count:,} of {side} x {side} {dtype}"
    return Case(title, partial(_images, count, side, dtype), {OURS: ours, "NumPy and SciPy": peer})


CASES = [
    _reading(60_000, ""),
    _reading(20_000, ".gz"),
    *(_distortion(name, 2000, 28, "uint8") for name in _ONE_IMAGE),
    *(_distortion(name, 30, 256, "float32") for name in ("Rotate", "Elastic", "Noise")),
    _distortion("Rotate", 10, 8, "float64"),
]
