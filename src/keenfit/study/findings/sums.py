"""The few columns, if any, whose weighted sum is the target."""

from typing import NamedTuple

import numpy as np

_ROUNDING = 1e-3  # of the target's spread: what printing the cells may leave of an exact sum
_FEWEST_ROWS, _MOST_TERMS = 10, 40
_KEPT = 0.95  # of the rows: a sum that holds for these is still worth a word


class Sum(NamedTuple):
    """target = constant + weights · columns, in every row or else in nearly all."""

    columns: list[int]
    weights: np.ndarray
    constant: float
    always: bool


def find_sum(X: np.ndarray, y: np.ndarray, exceptions: bool) -> Sum | None:
    """Rows in which a column has no finite value say nothing for or against it.

    >>> X = np.random.default_rng(0).normal(size=(30, 4))
    >>> found = find_sum(X, X[:, 0] - 2 * X[:, 3], exceptions=False)
    >>> found.columns, found.weights.round(9).tolist(), found.constant
    ([0, 3], [1.0, -2.0], 0.0)
    """
    known = np.isfinite(X) & np.isfinite(y)[:, None]
    shares, tried = known.mean(axis=0), 0
    for least in (1, 0.9, 0.5, 0.2):
        columns = np.flatnonzero(shares >= least)
        rows = known[:, columns].all(axis=1)
        if len(columns) > tried and rows.sum() >= _FEWEST_ROWS:
            tried = len(columns)
            complete = X[np.ix_(np.flatnonzero(rows), columns)]
            if found := _among_complete(complete, y[rows], exceptions):
                return found._replace(columns=columns[found.columns].tolist())
    return None


def _among_complete(X: np.ndarray, y: np.ndarray, exceptions: bool) -> Sum | None:
    sizes, size = np.abs(X).max(axis=0).clip(1e-300), np.abs(y).max() or 1.0
    X, y = X / sizes, y / size
    terms, rows = _forward(X, y), np.arange(len(y))
    if not terms:
        return None
    always = _is_exact(X[:, terms], y)
    if not always and exceptions and len(y) >= 10 * len(terms):
        for _ in range(4):
            weights, constant, _ = _fit(X[rows][:, terms], y[rows])
            rows = np.abs(X[:, terms] @ weights + constant - y).argsort()[: int(_KEPT * len(y))]
    X, y = X[rows], y[rows]
    if not _is_exact(X[:, terms], y):
        return None
    allowed = 2 * _fit(X[:, terms], y)[2] + 1e-13
    for term in terms[::-1]:
        rest = [other for other in terms if other != term]
        if rest and _fit(X[:, rest], y)[2] <= allowed:
            terms = rest
    terms.sort()
    weights, constant, _ = _fit(X[:, terms], y)
    constant = 0.0 if abs(constant) < allowed else constant * size
    return Sum(terms, weights * size / sizes[terms], constant, always)


def _forward(X: np.ndarray, y: np.ndarray) -> list[int]:
    """Columns in the order in which each removes the most of what the others left of y."""
    X, left, terms = X - X.mean(axis=0), y - y.mean(), []
    lengths, enough = np.einsum("ij,ij->j", X, X), 1e-26 * len(y)
    for _ in range(min(X.shape[1], len(y) // 3, _MOST_TERMS)):
        squares = np.einsum("ij,ij->j", X, X)
        gains = (left @ X) ** 2 / np.where(squares > 1e-18 * lengths, squares, np.inf)
        if left @ left <= enough or not gains.any():
            break
        terms.append(int(gains.argmax()))
        direction = X[:, terms[-1]] / np.sqrt(squares[terms[-1]])
        left -= direction * (direction @ left)
        X -= np.outer(direction, direction @ X)
    return terms


def _fit(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The weights, the constant and the root-mean-square error of least squares."""
    centre = X.mean(axis=0)
    weights = np.linalg.lstsq(X - centre, y - y.mean())[0]
    constant = float(y.mean() - centre @ weights)
    return weights, constant, float(np.std(X @ weights - y))


def _is_exact(X: np.ndarray, y: np.ndarray) -> bool:
    gaps = np.abs(y - np.median(y))
    gaps = gaps[gaps > 0]
    return len(gaps) > 3 and _fit(X, y)[2] <= _ROUNDING * float(np.median(gaps))
