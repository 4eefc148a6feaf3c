"""The neighbours' vote. A tie goes to the class with the nearest member."""

from typing import Any

import numpy as np

from keenfit.compute.jit import jit
from keenfit.errors import InputError
from keenfit.evaluate.labels import find


@jit
def winners(codes: np.ndarray, weights: np.ndarray, n_classes: int) -> np.ndarray:
    """The class with the most weight in each row of `codes` (queries, k), nearest first."""
    totals, chosen = np.zeros(n_classes), np.empty(len(codes), np.intp)
    for query in range(len(codes)):
        for j in range(codes.shape[1]):
            totals[codes[query, j]] += weights[query, j]
        most = -1.0
        for j in range(codes.shape[1]):
            code = codes[query, j]
            if totals[code] > most:
                most, chosen[query] = totals[code], code
            totals[code] = 0.0
    return chosen


def shares(codes: np.ndarray, weights: np.ndarray, n_classes: int) -> np.ndarray:
    """Each class's share of the weight, shape (queries, n_classes)."""
    cells = codes + n_classes * np.arange(len(codes))[:, None]
    flat = np.bincount(cells.ravel(), weights.ravel(), len(codes) * n_classes)
    totals = flat.reshape(len(codes), n_classes)
    return favouring(winners(codes, weights, n_classes), totals / totals.sum(axis=1)[:, None])


def favouring(chosen: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Raise each row's chosen score by one ulp where another equals it, so that argmax agrees."""
    top = scores.max(axis=1)
    tied = np.flatnonzero((scores == top[:, None]).sum(axis=1) > 1)
    scores[tied, chosen[tied]] = np.nextafter(top[tied], np.inf)
    return scores


def require_listed(seen: np.ndarray, classes: Any) -> None:
    """Refuse a class that is not among the `classes` of a `partial_fit`, if it gave them."""
    if classes is not None and (unlisted := find(seen, np.asarray(classes)) < 0).any():
        stranger = seen[unlisted].tolist()[0]
        raise InputError(f"The label {stranger!r} is not in classes. Add it, or leave classes out.")
