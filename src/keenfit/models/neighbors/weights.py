"""How much each neighbour counts."""

from collections.abc import Callable

import numpy as np

from keenfit.errors import InputError

Weights = str | Callable[[np.ndarray], np.ndarray] | None


def weigh(weights: Weights, distances: np.ndarray) -> np.ndarray:
    """Finite weights for sorted distances (queries, k), in proportion within each row.

    Infinite weights, as at distance 0, share the whole vote.

    >>> weigh("distance", np.array([[1.0, 2, 4], [0, 0, 1]]))
    array([[2. , 1. , 0.5],
           [1. , 1. , 0. ]])
    """
    if callable(weights):
        raw = _checked(np.array(weights(distances.copy()), np.float64, order="C"), distances.shape)
    elif weights == "distance":
        # Scaling by a power of two keeps the inverse of a tiny distance finite, and ties tied.
        with np.errstate(divide="ignore", over="ignore"):
            raw = 1 / np.ldexp(distances, -np.frexp(distances[:, :1])[1])
        raw[(raw == np.inf) & (distances > 0)] = 0
    else:
        return np.ones(distances.shape)
    infinite = raw == np.inf
    return np.where(infinite.any(axis=1, keepdims=True), infinite, raw) if infinite.any() else raw


def _checked(weights: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if weights.shape != shape:
        raise InputError(f"The weights function must give shape {shape}, not {weights.shape}.")
    if not (weights >= 0).all():
        raise InputError("The weights function gave a negative weight or NaN. Give 0 or more.")
    if not weights.any(axis=1).all():
        raise InputError(
            "The weights function gave 0 to all the neighbours of a row. "
            "Use one that is positive at every distance."
        )
    return weights
