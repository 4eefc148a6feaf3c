"""The terms that a polynomial is fitted on, and their conversion to the user's own.

Powers of a year are nearly the same column. Powers of u = (year - centre) * scale are not, and
they span the same polynomials.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement
from math import comb, floor, log10
from typing import NamedTuple, Self

import numpy as np

from keenfit.compute.exact.extended import Extended, add, multiply
from keenfit.compute.jit import frozen, jit
from keenfit.models.linear.monomials.extent import Extent


class Terms(NamedTuple):
    """Monomials in scikit-learn's order. Number 0 is the constant; each other one is its parent
    times a variable."""

    powers: np.ndarray  # (terms + 1, inputs)
    parents: np.ndarray
    variables: np.ndarray
    products: np.ndarray  # [term, variable]: the number of their product, below the top degree


def count_terms(inputs: int, degree: int) -> int:
    """Not counting the constant."""
    return comb(inputs + degree, degree) - 1


@lru_cache(maxsize=16)
def list_terms(inputs: int, degree: int) -> Terms:
    terms = [
        term
        for size in range(degree + 1)
        for term in combinations_with_replacement(range(inputs), size)
    ]
    number = {term: t for t, term in enumerate(terms)}
    powers = np.array([np.bincount(np.array(term, int), minlength=inputs) for term in terms], "i1")
    products = [
        [number[tuple(sorted((*term, variable)))] for variable in range(inputs)]
        for term in terms
        if len(term) < degree
    ]
    return Terms(
        frozen(powers),
        frozen(np.array([number[term[:-1]] for term in terms])),
        frozen(np.array([term[-1] if term else 0 for term in terms])),
        frozen(np.array(products, np.intp).reshape(-1, inputs)),
    )


@dataclass(frozen=True)
class Monomials:
    """Products of up to `degree` of the u = (x - centre) * scale.

    Without an intercept every term must vanish at x = 0, so its first factor is x * scale.
    """

    degree: int
    intercept: bool
    centre: np.ndarray
    scale: np.ndarray  # powers of two that bring every training row's u within 1
    peak: np.ndarray  # each input's greatest size

    @classmethod
    def over(cls, extent: Extent, degree: int, intercept: bool) -> Self:
        low, high = extent.low, extent.high
        means = np.clip(extent.total / extent.weight, low, high)
        centre = np.array(list(map(_round_number, means.tolist(), (high - low).tolist())))
        scale = np.ldexp(1.0, -np.frexp(np.maximum(high - centre, centre - low))[1].clip(-1000))
        return cls(degree, intercept, centre, scale, np.maximum(high, -low))

    @property
    def terms(self) -> Terms:
        return list_terms(len(self.centre), self.degree)

    def rounding(self, of_inputs: float) -> float | np.ndarray:
        """The relative error in each term. In one variable, any distinct values are independent."""
        if len(self.centre) == 1:
            return 0.0
        return self.terms.powers[1:] @ (of_inputs * self.peak * self.scale)

    def conversion(self) -> Extended:
        """A row for each term: its coefficients on the same monomials of x itself."""
        return self._multiplied_out(Extended.of(-self.centre * self.scale), self.scale.copy())

    def in_terms_of(self, other: Self) -> Extended:
        """A row for each term but the constant: its coefficients on the terms of `other`."""
        shifts = (Extended.of(other.centre) - self.centre) * self.scale
        with np.errstate(over="ignore"):
            table = self._multiplied_out(shifts, self.scale / other.scale).pairs[1:]
        # Only an input that has been constant has a scale so far off, and then its u is all 0.
        return Extended(np.where(np.isfinite(table), table, 0))

    def _multiplied_out(self, shifts: Extended, scales: np.ndarray) -> Extended:
        terms = self.terms
        table = np.zeros((len(terms.parents), len(terms.parents)), np.complex128)
        _convert(*terms[1:], shifts.pairs, scales, self.intercept, table)
        return Extended(table)


def _round_number(mean: float, width: float) -> float:
    """A number near the mean that is short to write."""
    return round(mean, 1 - floor(log10(width))) if 0 < width < np.inf else mean


@jit
def _convert(
    parents: np.ndarray,
    variables: np.ndarray,
    products: np.ndarray,
    shifts: np.ndarray,
    scales: np.ndarray,
    intercept: bool,
    table: np.ndarray,
) -> None:
    """Multiply out each term: its parent's row times (scale * x + shift)."""
    table[0, 0] = 1.0
    for term in range(1, len(parents)):
        parent, variable = parents[term], variables[term]
        shift = shifts[variable] if parent or intercept else 0j
        for low in range(parent + 1):
            share, raised = table[parent, low], products[low, variable]
            table[term, low] = add(table[term, low], multiply(share, shift))
            table[term, raised] = add(
                table[term, raised], multiply(share, complex(scales[variable]))
            )
