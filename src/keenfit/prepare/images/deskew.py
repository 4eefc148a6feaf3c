"""Straightening slanted handwriting."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data
lazy from scipy.ndimage import gaussian_filter

from keenfit.compute.jit import jit
from keenfit.compute.threads import run_all, spans
from keenfit.errors import InputError
from keenfit.prepare.images.augmentation import CHUNK_VALUES, floats_for, round_into
from keenfit.prepare.images.canvas import Canvas, as_images, some_of
from keenfit.prepare.images.steps import check_amount
from keenfit.prepare.images.warp import for_kernel, smooth_field, warp

_STEEPEST = 1.5  # of a shear. A nearly level stroke has a huge slant, which is no writer's.
_PIXEL_VARIANCE = 1 / 12


class Deskew(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Shear each image until its ink stands upright, and put the ink's centre in the middle.

    Ink is whatever differs from the background, which `fit` learns. `resize`, from 0 to 1, is how
    far the ink's width and height are brought to those usual in training. `blur` is the sigma, in
    pixels, of a last Gaussian blur. `shape` is for flat rows that are not square. The result has
    the shape and type of X.

    >>> Deskew().fit_transform([np.eye(3, dtype=np.uint8) * 9])[0]
    array([[0, 9, 0],
           [0, 9, 0],
           [0, 9, 0]], dtype=uint8)
    """

    def __init__(
        self,
        *,
        resize: float = 0.0,
        blur: float = 0.0,
        shape: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.resize, self.blur, self.shape, self.n_jobs = resize, blur, shape, n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        images = as_images(X)
        canvas = Canvas.of(images, self.shape)
        self._check_amounts(canvas)
        validate_data(self, X, skip_check_array=True)
        self.canvas_, self.n_features_in_ = canvas, images[0].size
        self.spreads_ = np.median(_poses(some_of(images), canvas)[2], axis=0)
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        images, canvas = as_images(X), self.canvas_
        self._check_amounts(canvas)
        if images.shape[1:] not in (canvas.shape, (np.prod(canvas.shape),), _grey(canvas)):
            raise InputError(
                f"X has images of shape {images.shape[1:]}, but Deskew was fitted on "
                f"{_grey(canvas)}. Give it images like those."
            )
        if hasattr(X, "columns"):
            validate_data(self, X, reset=False, skip_check_array=True)
        rows = images.reshape(len(images), -1)
        out, no_field = np.empty(rows.shape, rows.dtype), smooth_field(canvas, [])

        def straighten(span: slice) -> None:
            chunk, target = rows[span], out[span]
            values = floats_for(target)
            warp(chunk, canvas, self._maps(chunk), values, no_field)
            round_into(target, _blurred(values, canvas, self.blur) if self.blur else values)

        run_all(straighten, spans(len(rows), CHUNK_VALUES // rows.shape[1]), self.n_jobs)
        return out.reshape(images.shape)

    def _check_amounts(self, canvas: Canvas) -> None:
        check_amount("resize", self.resize, 0, 1)
        check_amount("blur", self.blur, 0, canvas.side)

    def _maps(self, images: np.ndarray) -> np.ndarray:
        centres, slants, spreads = _poses(images, self.canvas_)
        maps = np.tile(np.eye(2, 3), (len(images), 1, 1))
        maps[:, 0, 1], maps[:, :, 2] = slants, centres
        maps[:, :, :2] *= ((spreads / self.spreads_) ** self.resize)[:, None, :]
        return maps

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32", "uint8"]
        return tags


def _grey(canvas: Canvas) -> tuple[int, ...]:
    """The shape, without the axis of a lone channel."""
    return canvas.shape if canvas.shape[2] > 1 else canvas.shape[:2]


def _blurred(values: np.ndarray, canvas: Canvas, sigma: float) -> np.ndarray:
    images = values.reshape(-1, *canvas.shape)
    return gaussian_filter(images, sigma, mode="nearest", axes=(1, 2)).reshape(values.shape)


def _poses(images: np.ndarray, canvas: Canvas) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each image's centre of ink (x, y), its slant, and its spreads (x, y) once it is upright."""
    rows = for_kernel(images.reshape(len(images), -1))
    x, y, xx, xy, yy = _ink_means(rows, *canvas.shape[:2], np.array(canvas.ground, float)).T
    xx, xy, yy = xx - x * x, xy - x * y, yy - y * y
    slant = np.clip(xy / np.maximum(yy, 1e-6), -_STEEPEST, _STEEPEST)
    variances = np.column_stack([xx - 2 * slant * xy + slant**2 * yy, yy]) + _PIXEL_VARIANCE
    return np.column_stack([x, y]), slant, np.sqrt(variances)


@jit
def _ink_means(images: np.ndarray, height: int, width: int, ground: np.ndarray) -> np.ndarray:
    """The means of x, y, x², xy and y² over each image's ink, from the centre. Zeros if blank."""
    means, channels = np.zeros((len(images), 5)), len(ground)
    for i in range(len(images)):
        mass = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
        for row in range(height):
            y, row_mass, row_x = row - (height - 1) / 2, 0.0, 0.0
            for channel in range(channels):
                for column in range(width):
                    at = np.uint64((row * width + column) * channels + channel)
                    x, ink = column - (width - 1) / 2, abs(images[i, at] - ground[channel])
                    row_mass, row_x, sum_xx = row_mass + ink, row_x + ink * x, sum_xx + ink * x * x
            mass, sum_x, sum_y = mass + row_mass, sum_x + row_x, sum_y + y * row_mass
            sum_xy, sum_yy = sum_xy + y * row_x, sum_yy + y * y * row_mass
        if mass > 0:
            for k, total in enumerate((sum_x, sum_y, sum_xx, sum_xy, sum_yy)):
                means[i, k] = total / mass
    return means
