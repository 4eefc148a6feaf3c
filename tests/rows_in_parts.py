"""Arrays as `Parts`."""

from functools import partial

import numpy as np

from keenfit.compute.blocks import Block
from keenfit.compute.parts import LocalParts


def in_parts(X, y=None, weights=None, *, size, loads=None):
    """Parts of `size` rows, and an empty one. The first row of each load is added to `loads`."""
    y = np.zeros((X.shape[0], 0)) if y is None else y

    def load(start, stop):
        if loads is not None and stop > start:
            loads.append(start)
        own = slice(start, stop)
        return Block(X[own], y[own], None if weights is None else weights[own])

    loaders = [partial(load, start, start + size) for start in range(0, X.shape[0], size)]
    loaders.insert(1, partial(load, 0, 0))
    return LocalParts(loaders, X.shape[1])
