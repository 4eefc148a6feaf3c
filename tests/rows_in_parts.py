"""Arrays as `Parts`."""

import pickle
from functools import partial

import numpy as np

from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import LocalParts, Parts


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


class Elsewhere(Parts):
    """Parts as if on other machines: each function and result must survive pickling."""

    is_remote = True

    def __init__(self, parts):
        self.parts, self.n_columns, self.names = parts, parts.n_columns, parts.names

    def __len__(self):
        return len(self.parts)

    def load(self, number):
        return self.parts.load(number)

    def each(self, function, *beside):
        return map(_sent, self.parts.each(_sent(function), *beside))

    def changed(self, change, n_columns=None):
        return Elsewhere(self.parts.changed(_sent(change), n_columns))


def _sent(value):
    return pickle.loads(pickle.dumps(value))
