"""Least squares with no coefficient below 0."""

import numpy as np
from scipy.optimize import nnls

from keenfit.compute.exact.extended import Extended
from keenfit.compute.threads import serial_blas
from keenfit.models.linear.least_squares.normal_equations import NormalEquations, Solution


def solve_nonnegative(equations: NormalEquations, n_jobs: int | None) -> Solution:
    """Find which columns to use from the Gram matrix's root, then fit those exactly."""
    elimination, inputs = equations.eliminate(n_jobs), equations.inputs
    root = equations.root(elimination)
    lengths = np.linalg.norm(root, axis=0)
    root /= np.where(lengths > 0, lengths, 1.0)
    coef = np.zeros((len(equations.targets), inputs), np.complex128)
    for row, target in zip(coef, equations.targets if len(root) else (), strict=False):
        with serial_blas():
            used = np.flatnonzero(nnls(root[:, :inputs], root[:, target], maxiter=30 * inputs)[0])
        moments = equations.moments.of_columns(np.append(used, target))
        part = NormalEquations(moments, equations.noise[used], equations.centred)
        exact = part.eliminate(n_jobs).express(part.targets).pairs[0]
        row[used] = np.where(exact.real > 0, exact, 0)
    dependent = ~elimination.kept | equations.dependencies(elimination).pairs.any(axis=0)
    return Solution(equations.line(Extended(coef)), int(elimination.kept.sum()), dependent)
