"""Least squares in exact rational arithmetic: the oracle for the fits."""

from fractions import Fraction

import numpy as np


def exact(values):
    return np.vectorize(Fraction, otypes=[object])(np.asarray(values, np.float64))


def solve(matrix, right):
    table = np.column_stack([matrix, right])
    for i in range(len(table)):
        pivot = next(k for k in range(i, len(table)) if table[k, i])
        table[[i, pivot]] = table[[pivot, i]]
        table[i] = table[i] / table[i, i]
        for k in range(len(table)):
            if k != i:
                table[k] = table[k] - table[k, i] * table[i]
    return table[:, -1]


def least_squares(design, y, weights=None, intercept=True):
    """The intercept, if any, and then the coefficients. `design` holds Fractions."""
    if intercept:
        design = np.column_stack([exact(np.ones(len(design))), design])
    weighted = design.T if weights is None else design.T * exact(weights)
    return solve(weighted @ design, weighted @ exact(y)).astype(float)
