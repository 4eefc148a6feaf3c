"""How a model's training images look, and a person's picture made to look like them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
lazy from scipy import ndimage

from keenfit.prepare.images.canvas import Canvas, border_of, some_of
from keenfit.prepare.images.ink import box_of, find_ink

_INKED = 0.25  # of full ink
_TRACED_SIDE = 160  # pixels, at which strokes are thickened
_PEN_RADII = np.arange(0, 0.16, 0.01) * _TRACED_SIDE


@dataclass(frozen=True)
class Look:
    """Grey subjects on a plain ground fit in a `box` of (height, width). Other images have none.

    The subject's centre, of its mass or else of its box, lies at `centre`. `full_ink` is the value
    of a fully inked pixel, and `boldness` that of the strokes, or None for solid objects.
    With `full_height`, a wide subject is squeezed into the box instead of being shrunk. Strokes
    that lean beyond the usual `slants` are sheared back to them.
    """

    canvas: Canvas
    box: tuple[float, float] | None = None
    centre: tuple[float, float] = (0.0, 0.0)
    by_mass: bool = True
    full_ink: float = 1.0
    boldness: float | None = None
    full_height: bool = False
    slants: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def of(cls, images: np.ndarray, shape: Any = None) -> Self:
        canvas = Canvas.of(images, shape)
        inks = canvas.ink(some_of(images))
        peak = float(np.median(inks.max(axis=(1, 2))))
        if not canvas.plain or canvas.shape[2] > 1 or peak == 0:
            return cls(canvas)
        inks = inks[inks.max(axis=(1, 2)) > _INKED * peak] / peak
        inked = inks > _INKED
        edges = np.array(list(map(_edges, inked)))
        sizes = edges[..., 1] - edges[..., 0]
        height, width = np.quantile(sizes, 0.9, axis=0).tolist()
        full_height = bool(np.mean(sizes[:, 0] < 0.9 * height) < 0.01)
        masses, middles = np.array(list(map(_centre_of_mass, inks))), edges.mean(axis=2)
        by_mass = bool(masses.var(axis=0).sum() <= middles.var(axis=0).sum())
        y, x = np.median(masses if by_mass else middles, axis=0).tolist()
        core = max(3, round(max(height, width) / 4))
        is_solid = ndimage.minimum_filter(inked, (1, core, core)).sum() > 0.25 * inked.sum()
        boldness = None if is_solid else float(np.median(list(map(_boldness, inks))))
        (ground,) = canvas.ground
        full_ink = ground + (peak if ground <= (canvas.low + canvas.high) / 2 else -peak)
        slants = tuple(np.quantile(list(map(_slant, inks)), [0.25, 0.75]).tolist())
        return cls(
            canvas, (height, width), (y, x), by_mass, full_ink, boldness, full_height, slants
        )

    def imitate(self, colours: np.ndarray) -> np.ndarray:
        """An RGB picture, from 0 to 1, as a flat row like those of the training images."""
        low, high = self.canvas.low, self.canvas.high
        if self.box is None:
            return (low + (high - low) * self._filled(colours)).ravel()
        image = self._filled(colours)[..., 0]
        image = 1 - image if np.median(border_of(image[None, ..., None])) > 0.5 else image
        if not self._is_like_training(image, colours.shape, self.box):
            image = self._redrawn(colours, self.box)
        (ground,) = self.canvas.ground
        return np.clip(ground + (self.full_ink - ground) * image, low, high).ravel()

    def _redrawn(self, colours: np.ndarray, box: tuple[float, float]) -> np.ndarray:
        if self.boldness is None:
            return self._placed(find_ink(colours, strokes=False), box)
        ink = _leaning_within(find_ink(colours, strokes=True), self.slants)
        image = self._placed(ink, box)
        is_thin = _boldness(image) < 0.8 * self.boldness
        return self._thickened(ink, box, self.boldness) if is_thin else image

    def _is_like_training(
        self, image: np.ndarray, source: tuple[int, ...], box: tuple[float, float]
    ) -> bool:
        """Whether the whole picture is framed as they are, so that redrawing could only harm it."""
        same_proportions = source[0] * image.shape[1] == source[1] * image.shape[0]
        if not same_proportions or np.quantile(image, 0.1) > 0.01 or image.max() < 0.75:
            return False
        edges = _edges(image > _INKED)
        centre = _centre_of_mass(image) if self.by_mass else edges.mean(axis=1)
        return bool(
            abs(((edges[:, 1] - edges[:, 0]) / box).max() - 1) < 0.2
            and abs(centre - self.centre).max() <= max(1, self.canvas.side / 28)
        )

    def _filled(self, colours: np.ndarray) -> np.ndarray:
        """The middle of the picture, over the whole canvas."""
        channels, sides = self.canvas.shape[2], np.array(self.canvas.shape[:2])
        planes = [colours.mean(axis=2)] if channels < 3 else list(np.moveaxis(colours, 2, 0))
        planes += [np.ones(colours.shape[:2])] * (channels - len(planes))
        size = np.array(colours.shape[:2])
        scale = (sides / size).max()
        return np.dstack([_resized(p, scale, (sides - scale * size) / 2, sides) for p in planes])

    def _placed(self, ink: np.ndarray, box: tuple[float, float]) -> np.ndarray:
        size = np.array(ink.shape)
        scale = np.full(2, (box / size).min())
        if self.full_height:
            scale[0] = box[0] / size[0]
        corner = self.centre - scale * (_centre_of_mass(ink) if self.by_mass else size / 2)
        sides = np.array(self.canvas.shape[:2])
        return _resized(ink, scale, np.clip(corner, 0, sides - scale * size), sides)

    def _thickened(self, ink: np.ndarray, box: tuple[float, float], boldness: float) -> np.ndarray:
        """The strokes, traced with the finest pen that makes them this bold."""
        scale = _TRACED_SIDE / max(ink.shape)
        spread = ndimage.maximum_filter(ink, max(1, int(1 / scale)))  # so that no hairline is lost
        traced = _resized(spread, scale, np.zeros(2), np.ceil(scale * np.array(ink.shape)))
        marked = np.pad(traced > 0.4 * traced.max(), int(_PEN_RADII[-1]) + 1)
        distances = ndimage.distance_transform_edt(~marked)
        for radius in _PEN_RADII:
            drawn = distances <= radius
            image = self._placed(drawn[box_of(drawn)].astype(float), box)
            if _boldness(image) >= 0.95 * boldness:
                break
        return image


def _edges(inked: np.ndarray) -> np.ndarray:
    """[[top, bottom], [left, right]]."""
    return np.array([(side.start, side.stop) for side in box_of(inked)])


def _centre_of_mass(ink: np.ndarray) -> np.ndarray:
    """From the image's top left corner, so that the first pixel's own centre is (0.5, 0.5)."""
    return np.array(ndimage.center_of_mass(ink)) + 0.5


def _slant(ink: np.ndarray) -> float:
    """The slope of x on y, over the ink."""
    y, x = np.indices(ink.shape) + 0.5 - _centre_of_mass(ink)[:, None, None]
    return float((ink * x * y).sum() / (ink * (y * y + 1 / 12)).sum())


def _leaning_within(ink: np.ndarray, slants: tuple[float, float]) -> np.ndarray:
    slant = _slant(ink)
    excess = float(np.clip(slant - np.clip(slant, *slants), -1, 1))
    (height, width), room = ink.shape, int(abs(excess) * len(ink)) + 1
    sheared = ndimage.affine_transform(
        ink,
        [[1, 0], [excess, 1]],
        offset=[0, -room * (excess > 0)],
        output_shape=(height, width + room),
        order=1,
        mode="grid-constant",
    )
    return sheared[box_of(sheared > _INKED * sheared.max())]


def _boldness(ink: np.ndarray) -> float:
    """About half a stroke's width: its area over its outline. A faint stroke counts as thinner."""
    framed = np.pad(ink, 1)
    outline = sum(abs(np.diff(framed, axis=axis)).sum() for axis in (0, 1))
    return float(np.square(ink).sum() / outline)


def _resized(image: np.ndarray, scale: Any, corner: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """The image, scaled and laid at `corner`. Each new pixel is the mean over its area."""

    def overlaps(axis: int) -> np.ndarray:
        edges = corner[axis] + np.broadcast_to(scale, 2)[axis] * np.arange(image.shape[axis] + 1)
        return np.diff(np.clip(edges - np.arange(sides[axis])[:, None], 0, 1), axis=1)

    return overlaps(0) @ image @ overlaps(1).T
