"""Help for linear nets. Steps crawl along directions in which the rows hardly vary."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from keenfit.compute.arrays import as_dense
from keenfit.compute.threads import spans
from keenfit.models.neural.network import Layers
from keenfit.models.neural.scaling import Scaling

_BLOCK = 2**18  # values
_LEAST_VARIANCE = 1e-10  # of the largest: below it, float32 rows hold little but rounding
_SWEEPS = 50


class Moments(NamedTuple):
    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def of(cls, source: Any, scaling: Scaling) -> Moments:
        """Of these examples, once they are scaled."""
        total = source.mean_weight * len(source)

        def blocks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            for examples in source.blocks():
                for span in spans(len(examples), _BLOCK // len(scaling.centre)):
                    picks = examples.picks[span]
                    rows = (as_dense(examples.X[picks]) - scaling.centre) * scaling.gain
                    yield examples.weights[picks] / total, rows

        mean = sum(shares @ rows for shares, rows in blocks())
        covariance = sum((shares * (rows - mean).T) @ (rows - mean) for shares, rows in blocks())
        return cls(np.asarray(mean), np.asarray(covariance))


class Whitening(NamedTuple):
    """(x - mean) @ matrix has uncorrelated columns of variance 1, or 0 if the rank is short."""

    mean: np.ndarray
    matrix: np.ndarray
    inverse: np.ndarray

    @classmethod
    def of(cls, moments: Moments) -> Whitening:
        variances, axes = np.linalg.eigh(moments.covariance)
        kept = variances > _LEAST_VARIANCE * variances.max()
        spreads, axes = np.sqrt(variances[kept]), axes[:, kept]
        return cls(moments.mean, axes / spreads @ axes.T, axes * spreads @ axes.T)

    def apply(self, X: np.ndarray) -> np.ndarray:
        return ((X - self.mean) @ self.matrix).astype(np.float32)

    def for_scaled_rows(self, layers: Layers) -> Layers:
        """Layers that do to scaled rows what these do to whitened ones."""
        weights = self.matrix @ layers[0][0]
        return [(weights, layers[0][1] - self.mean @ weights), *layers[1:]]

    def for_whitened_rows(self, layers: Layers) -> Layers:
        """The reverse of `for_scaled_rows`."""
        weights, biases = layers[0]
        return [(self.inverse @ weights, biases + self.mean @ weights), *layers[1:]]


def refined_coder(decoder: np.ndarray, moments: Moments) -> Layers:
    """A linear autoencoder's two layers, by alternating least squares from a trained decoder.

    The best codes for an orthonormal decoder B are x B, and the best decoder for those spans C B,
    where C is the covariance. The codes are given a variance of 1.
    """
    mean, covariance = moments
    basis = decoder.T
    for _ in range(_SWEEPS):
        basis = np.linalg.qr(covariance @ basis)[0]
    variances = np.sum(basis * (covariance @ basis), axis=0)
    spreads = np.sqrt(np.where(variances > _LEAST_VARIANCE * variances.max(), variances, 1))
    return [(basis / spreads, -mean @ basis / spreads), ((basis * spreads).T, mean)]
