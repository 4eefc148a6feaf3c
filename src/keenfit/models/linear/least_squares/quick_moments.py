"""Moments summed in float64, where there is enough work for that to save time.

Centred, they are as good as exact sums rounded to float64, which is all that the lasso uses.
Least squares and ridge ask for exact ones when their matrix proves ill conditioned.
"""

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.exact.moments import PEAK, Moments, rounding_of
from keenfit.compute.exact.rounded_products import sum_rounded_products
from keenfit.compute.rows.blocks import ArrayBlocks
from keenfit.models.linear.least_squares.passes import moments_of

_NARROW = 12  # up to this many columns, exact sums are as quick
_LITTLE = 2**25  # products: too few to be worth another kernel
_SAMPLE = 64  # rows


def is_rounded(blocks: ArrayBlocks) -> bool:
    """Whether `quick_moments` of these rows, or of some of them, may be less than exact."""
    X, Y, _ = blocks.whole
    columns = X.shape[1] + Y.shape[1]
    return not issparse(X) and columns > _NARROW and len(Y) * columns**2 > _LITTLE


def quick_moments(blocks: ArrayBlocks) -> Moments:
    return (_rounded_moments(blocks) if is_rounded(blocks) else None) or moments_of(blocks)


def _rounded_moments(blocks: ArrayBlocks) -> Moments | None:
    """About a sample's medians. None if that origin would cost more than a digit."""
    X, Y, _ = blocks.block(slice(0, None, -(-blocks.count // _SAMPLE)))
    weights, rows = blocks.whole.weights, blocks.count
    if weights is not None:
        rows = int(np.count_nonzero(weights if blocks.chosen is None else weights[blocks.chosen]))
    with np.errstate(all="ignore"):
        sample = np.hstack([X, Y]).T.copy()
        sample.sort()
        origin = sample[:, len(Y) // 2].copy()
        products = sum_rounded_products(blocks, origin)
    moments = Moments.from_products(rows, len(origin), products, rounding_of(X.dtype))
    peaks, squares = moments.columns[PEAK], products.sums[0].diagonal()[: len(origin)]
    ordinary = (peaks < 2.0**64) & ((peaks > 2.0**-64) | (peaks == 0))
    central = squares <= 10 * moments.scatter.pairs.diagonal().real
    return moments if (ordinary & central).all() else None
