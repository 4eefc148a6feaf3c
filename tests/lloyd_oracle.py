"""Plain float64 Lloyd, and synthetic rows that are hard on bounds and byte codes."""

import numpy as np
from scipy.spatial.distance import cdist


def nearest_centres(X, centres):
    return cdist(X, centres, "sqeuclidean").argmin(axis=1)


def plain_lloyd(X, centres, steps, weights=None):
    X = X.astype(float)
    weights = np.ones(len(X)) if weights is None else weights
    for _ in range(steps):
        members = np.eye(len(centres))[nearest_centres(X, centres)].T * weights
        centres = members @ X / members.sum(axis=1)[:, None]
    return centres, nearest_centres(X, centres)


def _outliers(rng, shape):
    X = rng.normal(size=shape)
    X[rng.choice(len(X), 9), rng.choice(shape[1], 9)] = 10.0 ** rng.uniform(1, 14, 9)
    return X


KINDS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "far from zero": lambda rng, shape: 1.7e9 + 1000 * rng.normal(size=shape),
    "mixed units": lambda rng, shape: rng.normal(size=shape) * np.geomspace(1e-3, 1e3, shape[1]),
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape),
    "outliers": _outliers,
    "mostly zero": lambda rng, shape: rng.random(shape) * (rng.random(shape) < 0.3),
    "tight blobs": lambda rng, shape: 1e4 * rng.integers(0, 3, (shape[0], 1)) + rng.random(shape),
    "tiny": lambda rng, shape: 1e-100 * rng.normal(size=shape),
    "huge": lambda rng, shape: 1e100 * rng.normal(size=shape),
}
