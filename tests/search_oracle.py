"""Brute-force neighbours in NumPy, and synthetic data that is hard on a search.

Run as a script, it checks every kind of data and prints the vector path and a digest of answers.
"""

import hashlib
from contextlib import contextmanager

import numpy as np
import pytest

from keenfit.compute.search import cells, directions, groups, pruned, tasks
from keenfit.compute.search.distances import COSINE, EUCLIDEAN, HYPOT, MANHATTAN
from keenfit.compute.search.nearest import nearest
from keenfit.compute.target import TARGET

METRICS = {"euclidean": EUCLIDEAN, "cosine": COSINE, "manhattan": MANHATTAN}


def _summed(terms):
    """The last axis, in the promised order: eight lanes, then the leftover columns."""
    whole = terms.shape[-1] // 8 * 8
    lanes = np.zeros((*terms.shape[:-1], 8))
    for first in range(0, whole, 8):
        lanes += terms[..., first : first + 8]
    while lanes.shape[-1] > 1:
        lanes = lanes[..., ::2] + lanes[..., 1::2]
    return sum(np.moveaxis(terms[..., whole:], -1, 0), lanes[..., 0])


def _keys(rows, query, metric):
    if metric != COSINE and rows.dtype.kind != "f" and query.dtype.kind != "f":
        kind = np.int64 if max(rows.itemsize, query.itemsize) < 4 else object
        gaps = abs(rows.astype(kind) - query.astype(kind))
        return (gaps * gaps if metric == EUCLIDEAN else gaps).sum(axis=1)
    rows, query = rows.astype(float), query.astype(float)
    if metric != COSINE:
        return _summed((rows - query) ** 2 if metric == EUCLIDEAN else abs(rows - query))
    norms = np.sqrt(_summed(rows * rows) * _summed(query * query))
    return (1 - _summed(rows * query) / np.where(norms > 0, norms, 1)).clip(0, 2)


def brute_force(rows, queries, k, metric=EUCLIDEAN):
    keys = np.array([_keys(rows, query, metric) for query in queries])
    indices = keys.argsort(axis=1, kind="stable")[:, :k]
    distances = np.take_along_axis(keys, indices, axis=1).astype(float)
    return np.sqrt(distances) if metric == EUCLIDEAN else distances, indices


def checked_search(rows, queries, k, metric, n_jobs=None):
    found = nearest(rows, queries, k, metric, n_jobs)
    distances, indices = brute_force(rows, queries, k, metric)
    np.testing.assert_array_equal(found.indices, indices)
    np.testing.assert_array_equal(found.distances, distances)
    return found


@contextmanager
def sieve_forced(count):
    """Search through sketches, on `count` directions if any, and never through the scan.

    More than 16 get a gate.
    """

    def principal(samples, *_):
        found = directions._principal(samples - samples.mean(axis=0, dtype="f4"), count)
        return [found[:16], found] if count > 16 else [found]

    def scan_only_out_of_range(rows, queries, k, metric, n_jobs):
        assert metric == HYPOT
        return scan_all(rows, queries, k, metric, n_jobs)

    scan_all = tasks._scan_all
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tasks, "suits_a_sieve", lambda *arguments: arguments[-1] != HYPOT)
        patch.setattr(tasks, "_scan_all", scan_only_out_of_range)
        patch.setattr(pruned, "affordable_counts", lambda *_: [count] if count else [])
        patch.setattr(pruned, "best_directions", principal)
        patch.setattr(pruned, "SAMPLE", 32)
        patch.setattr(groups, "_PATIENCE", 1e9)
        patch.setattr(cells, "_QUERIES_A_CELL", 7)
        yield patch


def low_rank(rng, shape):
    return rng.normal(size=(shape[0], 9)) @ rng.normal(size=(9, shape[1])) + rng.random(shape) / 9


def _far_clusters(rng, shape):
    return 1e7 * rng.normal(size=(3, shape[1]))[rng.integers(0, 3, shape[0])] + rng.random(shape)


def _with_zero_rows(rng, shape):
    return rng.integers(0, 256, shape) * (rng.random((shape[0], 1)) < 0.7)


BYTES = {
    "pixels": lambda rng, shape: rng.integers(0, 256, shape),
    "extremes": lambda rng, shape: 255 * rng.integers(0, 2, shape),
    "bits": lambda rng, shape: rng.integers(0, 2, shape),
    "smooth": lambda rng, shape: (128 + 15 * low_rank(rng, shape)).clip(0, 255),
    "bright": lambda rng, shape: rng.integers(253, 256, shape),
    "zero rows": _with_zero_rows,
    "mostly zeros": lambda rng, shape: rng.integers(0, 256, shape) * (rng.random(shape) < 0.04),
}
FLOATS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "offset": lambda rng, shape: 1.7e9 + rng.integers(0, 9, shape),
    "mixed scales": lambda rng, shape: rng.normal(size=shape) * np.logspace(-9, 9, shape[1]),
    "outliers": lambda rng, shape: rng.normal(size=shape) * 10.0 ** rng.integers(-30, 30, shape),
    "uneven rows": lambda rng, shape: (
        rng.normal(size=shape) * 10.0 ** rng.integers(-30, 30, (shape[0], 1))
    ),
    "near ties": lambda rng, shape: rng.integers(0, 3, shape) / 10 + 1e-12 * rng.random(shape),
    "duplicates": lambda rng, shape: rng.normal(size=(9, shape[1]))[rng.integers(0, 9, shape[0])],
    "low rank": low_rank,
    "constant columns": lambda rng, shape: 7 + low_rank(rng, shape) * (rng.random(shape[1]) < 0.3),
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape),
    "far clusters": _far_clusters,
    "zero rows": _with_zero_rows,
    "mostly zeros": lambda rng, shape: rng.integers(0, 256, shape) * (rng.random(shape) < 0.04),
}
INTEGERS = {
    "nanoseconds": lambda rng, shape: 1_700_000_000 * 10**9 + rng.integers(0, 999, shape),
    "full range": lambda rng, shape: rng.integers(-(2**63), 2**63, shape),
    "rounded ties": lambda rng, shape: (
        2**60 * rng.integers(-1, 2, shape) + rng.integers(0, 3, shape)
    ),
}


def sample(make, seed, rows, queries, columns, kinds):
    """Rows, and queries of which the first few are among the rows."""
    X = make(np.random.default_rng(seed), (rows + queries, columns))
    X[rows : rows + min(3, rows, queries)] = X[: min(3, rows, queries)]
    return X[:rows].astype(kinds[0]), X[rows:].astype(kinds[1])


if __name__ == "__main__":
    digest = hashlib.sha256()
    for makers, kind in [(BYTES, "u1"), (FLOATS, "f8")]:
        for make in makers.values():
            for metric in METRICS.values():
                for columns in (3, 37):
                    data = sample(make, 0, 1301, 25, columns, (kind, kind))
                    digest.update(b"".join(checked_search(*data, 4, metric)))
                for count in [32] * (metric != MANHATTAN) + [0] * (kind != "u1"):
                    with sieve_forced(count):
                        data = sample(make, 0, 301, 13, 75, (kind, kind))
                        digest.update(b"".join(checked_search(*data, 4, metric)))
    print(TARGET.name, digest.hexdigest())
