"""Moments summed in float64 by BLAS, where there are enough columns for that to save time.

Centred, they are as good as exact sums rounded to float64, which is all that the lasso uses.
Ridge asks for exact ones when its matrix proves ill conditioned.
"""

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.blocks import ArrayBlocks, Block
from keenfit.compute.exact.extended import Extended
from keenfit.compute.exact.moments import BASE, PEAK, Moments, block_rows, rounding_of
from keenfit.compute.threads import spans
from keenfit.models.linear.least_squares.passes import moments_of

_NARROW = 64  # up to this many columns, exact sums are as quick
_CHUNK = 1024  # rows in one product


def quick_moments(blocks: ArrayBlocks) -> Moments:
    """Call it under `serial_blas`."""
    n, p = blocks.whole.X.shape
    if issparse(blocks.whole.X):
        return moments_of(blocks)

    def summarise(block: Block) -> Moments:
        rounded = _rounded_moments(block) if p > _NARROW else None
        return rounded or Moments.of(*block, n_jobs=blocks.n_jobs)

    # A block may be copied, so it is a small share of the rows.
    return blocks.map_merge(summarise, max(min(block_rows(p), n // 24), 2 * _CHUNK, 2 * p))


def _rounded_moments(block: Block) -> Moments | None:
    """About an origin from the first rows. None if that origin would cost more than two digits."""
    X, Y, weights = block
    (n, p), size = X.shape, X.shape[1] + Y.shape[1]
    sums, buffer = np.zeros((size + 1, size + 1)), np.empty((min(n, _CHUNK), size + 1))
    with np.errstate(all="ignore"):
        head = np.hstack([X[:32], Y[:32]])
        origin = head[0] + (head - head[0]).mean(axis=0)
        for span in spans(n, _CHUNK):
            chunk = buffer[: span.stop - span.start]
            np.subtract(X[span], origin[:p], out=chunk[:, :p])
            chunk[:, p:size], chunk[:, size] = Y[span] - origin[p:], 1.0
            if weights is not None:
                chunk *= np.sqrt(weights[span, None])
            sums += chunk.T @ chunk
        weight, squares = sums[size, size], sums.diagonal()[:size]
        offset = sums[size, :size] / weight
        scatter = sums[:size, :size] - weight * np.outer(offset, offset)
        columns = np.ones((3, size))
        columns[BASE], columns[PEAK] = origin, np.abs(origin) + np.sqrt(squares)
    ordinary = (columns[PEAK] < 2.0**64) & ((columns[PEAK] > 2.0**-64) | (columns[PEAK] == 0))
    if not (ordinary & (squares <= 100 * scatter.diagonal())).all():
        return None
    rows = n if weights is None else int(np.count_nonzero(weights))
    both = Extended.of(offset), Extended.of(scatter)
    return Moments(rows, complex(weight), columns, *both, rounding_of(X.dtype))
