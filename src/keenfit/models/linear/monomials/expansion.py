"""The monomials of some rows, in double-double: rounded to float64, they would lose half the fit's
digits."""

from functools import partial
from typing import NamedTuple

import numpy as np

from keenfit.compute.arrays import Strided, strided
from keenfit.compute.exact.extended import Extended, add, exact_sum, multiply
from keenfit.compute.exact.moments import Moments, block_rows
from keenfit.compute.jit import frozen, jit
from keenfit.compute.rows.blocks import ArrayBlocks, Block
from keenfit.compute.threads import run_all, spans
from keenfit.models.linear.least_squares.rows import PartRows
from keenfit.models.linear.monomials.basis import Monomials
from keenfit.models.linear.monomials.power_sums import moments_of_powers, suits_powers

LONE_ROWS = 2**19  # in a block of one column
_IN_CACHE = 2**15  # monomials made at a time
_SIDE_BY_SIDE = 128  # rows evaluated at a time
_TASK = 2**21  # products


class _Recipe(NamedTuple):
    frame: np.ndarray  # the centres, and then the scales
    parents: np.ndarray
    variables: np.ndarray
    intercept: bool


def _recipe(basis: Monomials) -> _Recipe:
    frame, terms = np.array([basis.centre, basis.scale]), basis.terms
    return _Recipe(frame, terms.parents, terms.variables, basis.intercept)


def expand(basis: Monomials, X: np.ndarray) -> np.ndarray:
    """Shape (2, rows, terms): high parts and low parts."""
    monomials = np.empty((2, len(basis.terms.parents), len(X)))
    _expand(_recipe(basis), strided(X), 0, len(X), monomials)
    return monomials[:, 1:].transpose(0, 2, 1)


def moments_of_monomials(basis: Monomials, blocks: ArrayBlocks | PartRows) -> Moments:
    """The moments of the terms, and then the targets."""
    summarise = partial(_moments_of_block, basis, blocks.n_jobs)
    rows = LONE_ROWS if blocks.n_columns == 1 else block_rows(len(basis.terms.parents))
    return blocks.map_merge(summarise, rows)


def _moments_of_block(basis: Monomials, n_jobs: int | None, block: Block) -> Moments:
    def summarise(rows: Block) -> Moments:
        high, low = expand(basis, rows.X)
        return Moments.of(high, rows.y, rows.weights, low, n_jobs)

    if block.weights is not None and not block.weights.all():  # their powers could overflow
        block = Block(*(part[block.weights > 0] for part in block))  # type: ignore[index]
    if suits_powers(basis, block):
        return moments_of_powers(basis, block)
    rows = max(_IN_CACHE // len(basis.terms.parents), 1024)
    return ArrayBlocks(block, 1).map_merge(summarise, rows)


def evaluate(basis: Monomials, coef: Extended, X: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """Shape (rows, outputs), for `coef` of shape (outputs, 1 + terms)."""
    values, pairs = np.empty((len(X), len(coef.pairs))), frozen(np.ascontiguousarray(coef.pairs))
    recipe = _recipe(basis)

    def evaluate_rows(rows: slice) -> None:
        _evaluate(recipe, pairs, strided(X[rows]), values[rows])

    run_all(evaluate_rows, spans(len(X), max(_TASK // pairs.size, _SIDE_BY_SIDE)), n_jobs)
    return values


@jit
def _expand(recipe: _Recipe, X: Strided, first: int, rows: int, monomials: np.ndarray) -> None:
    """Fill `monomials[:, :, :rows]`, of shape (2, 1 + terms, ...), from row `first` on."""
    (centres, scales), high, low = recipe.frame, monomials[0], monomials[1]
    x = np.empty((X.columns, rows))
    for i in range(rows):
        high[0, i], low[0, i] = 1.0, 0.0
    for j in range(X.columns):
        for i in range(rows):
            x[j, i] = X.flat[np.uint64((first + i) * X.down + j * X.across)] * scales[j]
    for term in range(1, len(recipe.parents)):
        parent, variable = recipe.parents[term], recipe.variables[term]
        shift = -centres[variable] * scales[variable] if parent or recipe.intercept else 0.0
        factor, old_high, old_low = x[variable], high[parent], low[parent]
        new_high, new_low = high[term], low[term]
        for i in range(rows):
            value = multiply(complex(old_high[i], old_low[i]), exact_sum(factor[i], shift))
            new_high[i], new_low[i] = value.real, value.imag


@jit
def _evaluate(recipe: _Recipe, coef: np.ndarray, X: Strided, values: np.ndarray) -> None:
    """Sum the terms in double-double, because at high degrees they cancel."""
    monomials = np.empty((2, coef.shape[1], min(X.rows, _SIDE_BY_SIDE)))
    high, low = np.empty(_SIDE_BY_SIDE), np.empty(_SIDE_BY_SIDE)
    for first in range(0, X.rows, _SIDE_BY_SIDE):
        rows = min(_SIDE_BY_SIDE, X.rows - first)
        _expand(recipe, X, first, rows, monomials)
        for output in range(len(coef)):
            for i in range(rows):
                high[i] = low[i] = 0.0
            for term in range(coef.shape[1]):
                term_high, term_low = monomials[0, term], monomials[1, term]
                factor = coef[output, term]
                for i in range(rows):
                    part = multiply(factor, complex(term_high[i], term_low[i]))
                    total = add(complex(high[i], low[i]), part)
                    high[i], low[i] = total.real, total.imag
            for i in range(rows):
                values[first + i, output] = high[i]
