"""One epoch's elastic distortion of MNIST, which a net needs afresh for every epoch."""

import numpy as np

from benchmarks.harness import OURS, Benchmark, Call, mnist

_ALPHA, _SIGMA, _BATCH = 34, 4, 500


def _ours(images: np.ndarray) -> Call:
    from keenfit.augment import Elastic

    return lambda: Elastic(_ALPHA, _SIGMA).apply(images, seed=0)


def _scipy(images: np.ndarray) -> Call:
    from scipy.ndimage import gaussian_filter, map_coordinates

    def distort() -> np.ndarray:
        rng, out = np.random.default_rng(0), np.empty_like(images)
        for start in range(0, len(images), _BATCH):
            batch = slice(start, start + _BATCH)
            noise = 2 * rng.random((len(out[batch]), 2, 28, 28), np.float32) - 1
            field = gaussian_filter(noise, _SIGMA, mode="wrap", axes=(2, 3))
            places = np.indices((28, 28)) + _ALPHA * field
            for image, place, result in zip(images[batch], places, out[batch], strict=True):
                map_coordinates(image, place, result, order=1)
        return out

    return distort


def _change(distorted: np.ndarray, images: np.ndarray) -> str:
    gap = np.maximum(distorted, images) - np.minimum(distorted, images)
    return f"mean change of a pixel {gap.mean():.1f}"


BENCHMARKS = [
    Benchmark(
        11,
        "elastic-distortion",
        "Elastic distortion of 60,000 MNIST images",
        floor=2,
        goal=10,
        data=lambda: (mnist()[0].reshape(-1, 28, 28),),
        contenders={OURS: _ours, "scipy.ndimage": _scipy},
        quality=_change,
    )
]
