"""An augmentation describes random changes. An augmenter makes them, to one set of images."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np

from keenfit.compute.randomness import generator
from keenfit.compute.threads import run_all, spans
from keenfit.errors import InputError
from keenfit.prepare.images.canvas import Canvas, as_images
from keenfit.prepare.images.warp import add_noise, random_bits, smooth_field, warp

CHUNK_VALUES = 2**20


class Augmentation:
    """Random changes to images. `a + b` makes those of `a`, then those of `b`."""

    shape: Any = None  # of an image, where flat rows do not show it

    def move(self, maps: np.ndarray, canvas: Canvas, rng: np.random.Generator) -> None:
        """Multiply each of the `maps` (see `warp`) on the right by a random one."""

    def fields(self, canvas: Canvas) -> list[tuple[float, float]]:
        """The deviation and the sigma, in pixels, of each smooth displacement."""
        return []

    def noise_variance(self) -> float:
        """For pixels from 0 to 1."""
        return 0.0

    def __add__(self, later: Augmentation) -> Compose:
        return Compose([self, later])

    def apply(self, X: Any, seed: Any = None, *, n_jobs: int | None = None) -> np.ndarray:
        """A changed version of each image, in the shape and type of X."""
        images = as_images(X)
        out = np.empty(images.shape, images.dtype)
        rows = np.arange(len(images))
        Augmenter(self, images).draw(rows, generator(seed), out.reshape(len(out), -1), n_jobs)
        return out


@dataclass(frozen=True)
class Compose(Augmentation):
    """Several steps in one resampling: the affine ones in order, then elastic ones, then noise.

    `shape` is (height, width) or (height, width, channels), for flat rows that are not square.

    >>> from keenfit.augment import Flip
    >>> Compose([Flip(1), Flip(1, vertical=True)], shape=(2, 3)).apply([range(6)]).tolist()
    [[5, 4, 3, 2, 1, 0]]
    """

    steps: Sequence[Augmentation]
    shape: Any = None

    def __post_init__(self) -> None:
        given = self.steps if isinstance(self.steps, list | tuple) else [self.steps]
        steps: list[Augmentation] = []
        for step in given:
            if not isinstance(step, Augmentation):
                raise InputError(
                    f"An augmentation is made of steps from keenfit.augment, such as "
                    f"Shift(2) + Rotate(10), not of {step!r}."
                )
            steps += step.steps if isinstance(step, Compose) else [step]
        shapes = [each.shape for each in (self, *given) if each.shape is not None]
        object.__setattr__(self, "steps", tuple(steps))
        object.__setattr__(self, "shape", shapes[0] if shapes else None)

    def move(self, maps: np.ndarray, canvas: Canvas, rng: np.random.Generator) -> None:
        for step in self.steps:
            step.move(maps, canvas, rng)

    def fields(self, canvas: Canvas) -> list[tuple[float, float]]:
        return [field for step in self.steps for field in step.fields(canvas)]

    def noise_variance(self) -> float:
        return sum(step.noise_variance() for step in self.steps)


class Augmenter:
    """Fresh versions of these finite `images`, which it neither copies nor changes.

    >>> from keenfit.augment import Flip
    >>> augmenter = Augmenter(Flip(1), np.array([[1, 2, 3, 4], [5, 6, 7, 8]], np.uint8))
    >>> augmenter.draw(np.array([1]), np.random.default_rng(0))
    array([[6., 5., 8., 7.]], dtype=float32)
    """

    def __init__(self, augmentation: Augmentation, images: np.ndarray) -> None:
        self.augmentation = augmentation
        self.canvas = Canvas.of(images, augmentation.shape)
        self.images = images.reshape(len(images), -1)
        self.field = smooth_field(self.canvas, augmentation.fields(self.canvas))

    def draw(
        self,
        rows: np.ndarray,
        rng: np.random.Generator,
        out: np.ndarray | None = None,
        n_jobs: int | None = None,
    ) -> np.ndarray:
        """A new flat version of each of these rows, as float32 or in `out`, in the images' units.

        The result depends on the rows and the state of `rng`, and not on the number of threads.
        """
        size = self.images.shape[1]
        result = np.empty((len(rows), size), np.float32) if out is None else out
        chunks = list(spans(len(rows), CHUNK_VALUES // size))
        if len(chunks) == 1:
            self._fill(rows, rng, result)
            return result

        def fill(task: tuple[slice, int]) -> None:
            span, seed = task
            self._fill(rows[span], np.random.default_rng(seed), result[span])

        run_all(fill, zip(chunks, rng.integers(2**63, size=len(chunks)), strict=True), n_jobs)
        return result

    def _fill(self, rows: np.ndarray, rng: np.random.Generator, out: np.ndarray) -> None:
        canvas, maps = self.canvas, np.tile(np.eye(2, 3), (len(rows), 1, 1))
        self.augmentation.move(maps, canvas, rng)
        variance = self.augmentation.noise_variance()
        if not (variance or self.augmentation.fields(canvas)) and _only_mirror(maps):
            out[...] = _mirrored(self.images[rows].reshape(-1, *canvas.shape), maps)
            return
        values = floats_for(out)
        warp(self.images[rows], canvas, maps, values, self.field, rng)
        if variance:
            deviation = sqrt(variance) * (canvas.high - canvas.low)
            add_noise(values, random_bits(rng, *out.shape), deviation, canvas.low, canvas.high)
        round_into(out, values)


def _only_mirror(maps: np.ndarray) -> bool:
    return bool((abs(maps) == np.eye(2, 3)).all())


def _mirrored(images: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """Flat rows of `images` (n, height, width, channels), which are changed in place."""
    for axis, signs in ((2, maps[:, 0, 0]), (1, maps[:, 1, 1])):
        images[signs < 0] = np.flip(images[signs < 0], axis)
    return images.reshape(len(images), -1)


def floats_for(out: np.ndarray) -> np.ndarray:
    """`out` itself if a kernel can write there, or else floats that can hold its values."""
    if out.dtype in (np.float32, np.float64) and out.flags.c_contiguous:
        return out
    return np.empty(out.shape, np.result_type(out.dtype, np.float32))


def round_into(out: np.ndarray, values: np.ndarray) -> None:
    if values is not out:
        out[...] = values if out.dtype.kind == "f" else np.rint(values, out=values)
