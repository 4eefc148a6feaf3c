"""Straightening slanted handwriting."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from keenfit.compute.jit import jit
from keenfit.compute.threads import run_all, spans
from keenfit.errors import InputError
from keenfit.prepare.images.augmentation import CHUNK_VALUES, floats_for, round_into
from keenfit.prepare.images.canvas import Canvas, as_images
from keenfit.prepare.images.steps import check_amount
from keenfit.prepare.images.warp import for_kernel, smooth_field, warp

_STEEPEST = 1.5  # of a shear. A nearly level stroke has a huge slant, which is no writer's.


class Deskew(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Shear each image until its ink stands upright, and put the ink's centre in the middle.

    Ink is whatever differs from the background, which `fit` learns. `blur` is the sigma, in pixels,
    of a Gaussian blur applied afterwards. `shape` is for flat rows that are not square. The result
    has the shape and type of X.

    >>> Deskew().fit_transform([np.eye(3, dtype=np.uint8) * 9])[0]
    array([[0, 9, 0],
           [0, 9, 0],
           [0, 9, 0]], dtype=uint8)
    """

    def __init__(self, *, blur: float = 0.0, shape: Any = None, n_jobs: int | None = None) -> None:
        self.blur, self.shape, self.n_jobs = blur, shape, n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        images = as_images(X)
        canvas = Canvas.of(images, self.shape)
        check_amount("blur", self.blur, 0, canvas.side)
        validate_data(self, X, skip_check_array=True)
        self.canvas_, self.n_features_in_ = canvas, images[0].size
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        images, canvas = as_images(X), self.canvas_
        check_amount("blur", self.blur, 0, canvas.side)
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
            chunk, values = for_kernel(rows[span]), floats_for(target := out[span])
            maps = _upright_maps(chunk, *canvas.shape[:2], np.array(canvas.ground, float))
            warp(chunk, canvas, maps, values, no_field)
            round_into(target, _blurred(values, canvas, self.blur) if self.blur else values)

        run_all(straighten, spans(len(rows), CHUNK_VALUES // rows.shape[1]), self.n_jobs)
        return out.reshape(images.shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32", "uint8"]
        return tags


def _grey(canvas: Canvas) -> tuple[int, ...]:
    """The shape, without the axis of a lone channel."""
    return canvas.shape if canvas.shape[2] > 1 else canvas.shape[:2]


def _blurred(values: np.ndarray, canvas: Canvas, sigma: float) -> np.ndarray:
    from scipy.ndimage import gaussian_filter

    images = values.reshape(-1, *canvas.shape)
    return gaussian_filter(images, sigma, mode="nearest", axes=(1, 2)).reshape(values.shape)


@jit
def _upright_maps(images: np.ndarray, height: int, width: int, ground: np.ndarray) -> np.ndarray:
    """The maps (n, 2, 3) that bring the ink's mean to the centre, and its cov(x, y) to zero."""
    maps, channels = np.zeros((len(images), 2, 3)), len(ground)
    for i in range(len(images)):
        mass = sum_x = sum_y = sum_xy = sum_yy = 0.0
        for row in range(height):
            y, row_mass, row_x = row - (height - 1) / 2, 0.0, 0.0
            for channel in range(channels):
                for column in range(width):
                    at = np.uint64((row * width + column) * channels + channel)
                    ink = abs(images[i, at] - ground[channel])
                    row_mass += ink
                    row_x += ink * (column - (width - 1) / 2)
            mass, sum_x, sum_y = mass + row_mass, sum_x + row_x, sum_y + y * row_mass
            sum_xy, sum_yy = sum_xy + y * row_x, sum_yy + y * y * row_mass
        maps[i, 0, 0] = maps[i, 1, 1] = 1.0
        if mass > 0:
            mean_x, mean_y = sum_x / mass, sum_y / mass
            maps[i, 0, 2], maps[i, 1, 2] = mean_x, mean_y
            covariance, variance = sum_xy / mass - mean_x * mean_y, sum_yy / mass - mean_y**2
            if variance > 1e-6:
                maps[i, 0, 1] = min(max(covariance / variance, -_STEEPEST), _STEEPEST)
    return maps
