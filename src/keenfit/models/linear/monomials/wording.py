"""A polynomial's terms and equation, in the user's names."""

import numpy as np

from keenfit.models.linear.equation import as_factor, lost_digits, write_number, write_sum
from keenfit.models.linear.monomials.basis import Monomials

_MOST_LOST = 7  # digits that may cancel before the equation is written about the centre


def term_names(basis: Monomials, names: list[str]) -> list[str]:
    """Such as "age^2*area". The first is the constant's, and is empty."""
    return _products(basis, list(map(as_factor, names)))


def _products(basis: Monomials, factors: list[str]) -> list[str]:
    return [
        "*".join(factors[j] + f"^{powers[j]}" * int(powers[j] > 1) for j in np.flatnonzero(powers))
        for powers in basis.terms.powers
    ]


def write_polynomial(
    basis: Monomials,
    coef: np.ndarray,
    basis_coef: np.ndarray,
    size: float,
    names: list[str],
    digits: int,
) -> str:
    """One output, whose greatest size is `size`, from its coefficients on x and on the basis."""
    powers = basis.terms.powers
    with np.errstate(over="ignore"):
        reach = np.prod(basis.peak**powers, axis=1).clip(max=1e300)
        if lost_digits(coef * reach, size) <= _MOST_LOST or not basis.intercept:
            return write_sum(coef, term_names(basis, names), digits, reach, size)
        scales = np.prod(basis.scale**powers, axis=1)
    factors = [
        f"({name} {'-' if centre > 0 else '+'} {write_number(abs(centre), 17)})" if centre else name
        for name, centre in zip(map(as_factor, names), basis.centre.tolist(), strict=True)
    ]
    return write_sum(basis_coef * scales, _products(basis, factors), digits, 1 / scales, size)
