"""The monomials of some rows, in double-double: rounded to float64, they would lose half the fit's
digits."""

import numpy as np

from keenfit.compute.arrays import Strided, strided
from keenfit.compute.blocks import ArrayBlocks, Block, Blocks
from keenfit.compute.exact.extended import Extended, add, exact_sum, multiply
from keenfit.compute.exact.moments import Moments, block_rows
from keenfit.compute.jit import frozen, jit
from keenfit.compute.threads import run_all, spans
from keenfit.models.linear.monomials.basis import Monomials
from keenfit.models.linear.monomials.power_sums import moments_of_powers

_IN_CACHE = 2**15  # monomials made at a time


def expand(basis: Monomials, X: np.ndarray) -> np.ndarray:
    """Shape (2, rows, terms): high parts and low parts."""
    return _monomials(basis, X)[:, 1:].transpose(0, 2, 1)


def moments_of_monomials(basis: Monomials, blocks: Blocks, n_jobs: int | None) -> Moments:
    """The moments of the terms, and then the targets."""
    terms = len(basis.terms.parents)

    def summarise_rows(rows: Block) -> Moments:
        high, low = expand(basis, rows.X)
        return Moments.of(high, rows.y, rows.weights, low, n_jobs)

    def summarise(block: Block) -> Moments:
        if block.weights is not None and not block.weights.all():  # their powers could overflow
            block = Block(*(part[block.weights > 0] for part in block))  # type: ignore[index]
        if block.X.shape[1] == block.y.shape[1] == 1 and basis.intercept and len(block.X):
            return moments_of_powers(basis, block)
        return ArrayBlocks(block, 1).map_merge(summarise_rows, max(_IN_CACHE // terms, 1024))

    return blocks.map_merge(summarise, block_rows(terms))


def evaluate(basis: Monomials, coef: Extended, X: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """Shape (rows, outputs), for `coef` of shape (outputs, 1 + terms)."""
    values, pairs = np.empty((len(X), len(coef.pairs))), frozen(np.ascontiguousarray(coef.pairs))
    step = max(_IN_CACHE // pairs.shape[1], 64)

    def evaluate_rows(task: slice) -> None:
        rows, result = X[task], values[task]
        for span in spans(len(rows), step):
            _combine(pairs, _monomials(basis, rows[span]), result[span])

    run_all(evaluate_rows, spans(len(X), 32 * step), n_jobs)
    return values


def _monomials(basis: Monomials, X: np.ndarray) -> np.ndarray:
    terms = basis.terms
    monomials = np.empty((2, len(terms.parents), len(X)))
    frame = frozen(np.stack([basis.centre, basis.scale]))
    _expand(strided(X), frame, terms.parents, terms.variables, basis.intercept, monomials)
    return monomials


@jit
def _expand(
    X: Strided,
    frame: np.ndarray,
    parents: np.ndarray,
    variables: np.ndarray,
    intercept: bool,
    monomials: np.ndarray,
) -> None:
    """Fill `monomials` (2, 1 + terms, rows). `frame` holds the centres and then the scales."""
    high, low, x = monomials[0], monomials[1], np.empty((X.columns, X.rows))
    for i in range(X.rows):
        high[0, i], low[0, i] = 1.0, 0.0
        for j in range(X.columns):
            x[j, i] = X.flat[i * X.down + j * X.across] * frame[1, j]
    for term in range(1, len(parents)):
        parent, variable = parents[term], variables[term]
        shift = -frame[0, variable] * frame[1, variable] if parent or intercept else 0.0
        factor, old_high, old_low = x[variable], high[parent], low[parent]
        new_high, new_low = high[term], low[term]
        for i in range(X.rows):
            value = multiply(complex(old_high[i], old_low[i]), exact_sum(factor[i], shift))
            new_high[i], new_low[i] = value.real, value.imag


@jit
def _combine(coef: np.ndarray, monomials: np.ndarray, values: np.ndarray) -> None:
    """values = monomials' coef', summed in double-double because high degrees cancel."""
    high, low = np.empty(len(values)), np.empty(len(values))
    for output in range(len(coef)):
        for i in range(len(values)):
            high[i] = low[i] = 0.0
        for term in range(coef.shape[1]):
            factor, term_high, term_low = coef[output, term], monomials[0, term], monomials[1, term]
            for i in range(len(values)):
                part = multiply(factor, complex(term_high[i], term_low[i]))
                total = add(complex(high[i], low[i]), part)
                high[i], low[i] = total.real, total.imag
        for i in range(len(values)):
            values[i, output] = high[i]
