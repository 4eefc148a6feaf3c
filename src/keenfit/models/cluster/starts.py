"""What `init` and `n_init` ask for."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from keenfit.compute.parameters import check_option, check_whole
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_numbers
from keenfit.models.cluster.assignment import Assignment
from keenfit.models.cluster.lloyd import Clustering
from keenfit.models.cluster.passes import SpreadMembers
from keenfit.models.cluster.points import LARGEST, Points
from keenfit.models.cluster.sample import Spread
from keenfit.models.cluster.seeding import seeds, swapped
from keenfit.models.cluster.sparse_points import SparsePoints

_RANDOM_RUNS, _CHEAP_RUNS = 10, 3
_CHEAP_ROWS, _CHEAP_WORK = 2000, 2**20  # the work is rows x columns x clusters
_FAR_ROWS, _WORTH_A_PASS = 256, 0.99  # a pass is worth it for less than this share of the inertia


def check_init(init: Any, n_init: Any, k: int | None) -> None:
    if isinstance(init, str):
        check_option("init", init, ("k-means++", "random"))
    elif k is None and not callable(init):
        raise InputError("An array of centres fixes their number. Set n_clusters to it.")
    if n_init != "auto":
        check_whole("n_init", n_init, 1)


def run_count(init: Any, n_init: Any, points: Points, k: int) -> int:
    if k == 1 or not (isinstance(init, str) or callable(init)):
        return 1
    if n_init != "auto":
        return n_init
    if init != "k-means++":
        return _RANDOM_RUNS
    is_cheap = len(points.X) <= _CHEAP_ROWS and prod(points.X.shape) * k <= _CHEAP_WORK
    return _CHEAP_RUNS if is_cheap else 1


def start(init: Any, points: Points, k: int, rng: np.random.Generator) -> np.ndarray:
    if isinstance(init, str):
        if init == "k-means++":
            return seeds(points, k, rng)
        odds = points.weights / points.weights.sum()
        return points.rows(rng.choice(len(odds), k, bool(np.count_nonzero(odds) < k), odds))
    if callable(init):
        X = points.X.matrix if isinstance(points, SparsePoints) else points.X
        init = init(X, k, random_state=np.random.RandomState(rng.integers(2**32)))
    return given_centres(init, (k, points.X.shape[1]))


def given_centres(init: Any, shape: tuple[int, int]) -> np.ndarray:
    centres = as_numbers(init, "init")
    if centres.shape != shape:
        raise InputError(f"init must have shape {shape}, a row a centre, not {centres.shape}.")
    if abs(centres).max() >= LARGEST:
        raise InputError("The values of init are too large to square. Use the units of X.")
    return centres


def mended(
    spread: Spread,
    sample: Points,
    found: Clustering,
    refine: Callable[[Points, np.ndarray], Clustering],
    rng: np.random.Generator,
) -> SpreadMembers:
    """All the rows, at the centres `found` in a sample, or at better ones for those that it missed.

    The first pass brings back the furthest rows. The sample then stands only for the others.
    """
    k, n_jobs = len(found.centres), sample.n_jobs
    members = SpreadMembers(spread, found.centres, n_jobs, _FAR_ROWS)
    for _ in range(k - 1):
        far, squares = members.far, Assignment(sample, members.centres).costs() / sample.weights
        near = squares <= far.squares.min()
        rows = np.concatenate([sample.X[near], far.rows])
        sample = Points(rows, np.concatenate([sample.weights[near], far.weights]), k, n_jobs)
        swaps = refine(sample, swapped(sample, members.centres, rng))
        if not swaps.inertia < _WORTH_A_PASS * refine(sample, members.centres).inertia:
            break
        members = SpreadMembers(spread, swaps.centres, n_jobs, _FAR_ROWS)
    return members
