"""How good a clustering is: by its own distances, or against known groups."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
lazy from sklearn.metrics import pairwise_distances
lazy from sklearn.utils import check_random_state

from keenfit.compute.pairwise import as_panels, distances_to
from keenfit.compute.parameters import check_whole
from keenfit.compute.progress import progress
from keenfit.compute.threads import ordered_map, serial_blas, spans
from keenfit.compute.wide_pairs import distance_sums
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_column, as_numbers, check_rows
from keenfit.evaluate.labels import distinct

_TASK_PAIRS = 2**18
_LEAST_TASK_ROWS = 32
_WIDE, _MOST_SUMS = 32, 2**23


def adjusted_rand_score(labels_true: Any, labels_pred: Any) -> float:
    """How far two groupings agree on which pairs of rows go together: 1 wholly, 0 by chance.

    >>> adjusted_rand_score(["a", "a", "b", "b"], [1, 1, 0, 0])
    1.0
    """
    true = _codes(labels_true, "labels_true")
    predicted = _codes(labels_pred, "labels_pred")
    check_rows(len(true), predicted, "labels_pred")
    cells = true * (predicted.max() + 1) + predicted
    shared = np.bincount(cells) if cells.max() < 4 * len(cells) else np.unique_counts(cells).counts
    both, first, second = map(_pairs, (shared, np.bincount(true), np.bincount(predicted)))
    if both == first == second:
        return 1.0
    every = len(true) * (len(true) - 1) // 2
    return 2 * (both * every - first * second) / ((first + second) * every - 2 * first * second)


def _codes(labels: Any, name: str) -> np.ndarray:
    return distinct(as_column(labels, name), name)[1].astype(np.int64, copy=False)


def _pairs(sizes: np.ndarray) -> int:
    """As a Python integer, since products of these overflow int64."""
    return int((sizes * (sizes - 1) // 2).sum())


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: Any = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    **options: Any,
) -> float:
    """The mean of (b - a) / max(a, b), from -1 to 1, over all rows or a sample of them.

    Here a is a row's mean distance to the rest of its cluster, and b to the nearest other cluster.
    A row that is alone scores 0. `metric` is "precomputed" or any that scikit-learn knows,
    and `options` are that metric's own.

    >>> round(silhouette_score([[0], [1], [10], [11]], [0, 0, 1, 1]), 3)
    0.9
    """
    X, codes = X.tocsr() if issparse(X) else as_numbers(X, "X"), _codes(labels, "labels")
    if X.ndim != 2 or (metric == "precomputed" and X.shape[0] != X.shape[1]):
        wanted = "a square matrix of distances" if metric == "precomputed" else "a matrix"
        raise InputError(f"X must be {wanted}, but has shape {X.shape}.")
    check_rows(X.shape[0], codes, "labels")
    picks = np.arange(len(codes))
    if sample_size is not None:
        is_generator = isinstance(random_state, np.random.Generator)
        rng = random_state if is_generator else check_random_state(random_state)
        picks = rng.permutation(len(codes))[: check_whole("sample_size", sample_size, 3)]
    picks = picks[codes[picks].argsort(kind="stable")]
    _, starts, codes, sizes = np.unique(codes[picks], True, True, True)
    if not 2 <= len(sizes) < len(picks):
        raise InputError(
            f"Number of labels is {len(sizes)}. A silhouette needs at least 2 clusters, and fewer "
            f"clusters than rows ({len(picks)})."
        )
    is_plain = metric in ("euclidean", "l2") and not (issparse(X) or options)
    with serial_blas(), progress("Measuring", len(picks)) as advance:
        if is_plain and X.shape[1] >= _WIDE and len(picks) * len(sizes) <= _MOST_SUMS:
            sums = distance_sums(_unitless(X[picks]), codes, advance)
            return float(silhouettes(sums, codes, sizes).mean())
        measure = _measurer(X, picks, metric, is_plain, options)

        def score(span: slice) -> float:
            gaps = measure(span)
            np.fill_diagonal(gaps[:, span], 0)
            advance(len(gaps))
            return silhouettes(np.add.reduceat(gaps, starts, axis=1), codes[span], sizes).sum()

        tasks = spans(len(picks), max(_TASK_PAIRS // len(picks), _LEAST_TASK_ROWS))
        return float(sum(ordered_map(score, tasks)) / len(picks))


def _unitless(rows: np.ndarray) -> np.ndarray:
    """The score has no unit, and this one keeps every square in range."""
    return np.ldexp(rows, -np.frexp(max(rows.max(), -rows.min()))[1], order="C")


def _measurer(
    X: Any, picks: np.ndarray, metric: Any, is_plain: bool, options: dict[str, Any]
) -> Any:
    """A function that gives the distances from a span of the picked rows to all of them."""
    if metric == "precomputed":
        if issparse(X) or X.min() < 0 or abs(X.diagonal()).max() > 1e-6 * X.max():
            raise InputError("Distances must be dense, not negative, and 0 on the diagonal.")
        return lambda span: X[np.ix_(picks[span], picks)]
    rows = X[picks]
    if is_plain:
        panels = as_panels(rows := _unitless(rows))
        return lambda span: distances_to(panels, len(rows), rows[span], 1)
    return lambda span: pairwise_distances(rows[span], rows, metric=metric, **options)


def silhouettes(
    sums: np.ndarray, codes: np.ndarray, sizes: np.ndarray, weights: Any = 1
) -> np.ndarray:
    """Each row's score, from the weighted sums of its distances to each cluster of these sizes."""
    own, fellows = (np.arange(len(codes)), codes), sizes[codes] - weights
    within, means = sums[own] / np.where(fellows > 0, fellows, 1), sums / sizes
    means[own] = np.inf
    between = means.min(axis=1)
    larger = np.maximum(within, between)
    return (between - within) / np.where((fellows > 0) & (larger > 0), larger, np.inf)
