"""Double-double numbers: an unevaluated sum `high + low` of two float64.

A pair is stored as one complex128, only so that NumPy can slice and index it. Complex arithmetic
is wrong for it, except negation and scaling by a power of two. Errors are relative to the operands:
about 1e-31 of the larger.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from keenfit.compute.jit import frozen, jit, jit_part
from keenfit.compute.vector import fma


@jit_part
def exact_sum(a: float, b: float) -> complex:
    high = a + b
    b_taken = high - a
    return complex(high, (a - (high - b_taken)) + (b - b_taken))


@jit_part
def add(a: complex, b: complex) -> complex:
    leading = exact_sum(a.real, b.real)
    return exact_sum(leading.real, leading.imag + (a.imag + b.imag))


@jit_part
def multiply(a: complex, b: complex) -> complex:
    """The low part may exceed half a unit of the high part; `add` tidies it."""
    high = a.real * b.real
    return complex(high, fma(a.real, b.imag, fma(a.imag, b.real, fma(a.real, b.real, -high))))


@jit_part
def divide(a: complex, b: complex) -> complex:
    first = a.real / b.real
    rest = add(a, -multiply(complex(first), b))
    return exact_sum(first, rest.real / b.real)


@jit_part
def add_multiple(target: np.ndarray, factor: complex, source: np.ndarray) -> None:
    """target += factor * source, over the length of `target`."""
    for j in range(len(target)):
        target[j] = add(target[j], multiply(factor, source[j]))


@jit
def _add_product(result: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    for i in range(left.shape[0]):
        for k in range(left.shape[1]):
            if left[i, k] != 0:
                add_multiple(result[i], left[i, k], right[k])


_ADD, _MULTIPLY, _DIVIDE = range(3)


@jit
def _combine(operation: int, result: np.ndarray, other: np.ndarray) -> None:
    for i in range(len(result)):
        if operation == _ADD:
            result[i] = add(result[i], other[i])
        elif operation == _MULTIPLY:
            result[i] = add(multiply(result[i], other[i]), 0j)
        else:
            result[i] = divide(result[i], other[i])


@dataclass(frozen=True)
class Extended:
    """An array of double-double numbers. Operands broadcast, and may be plain float64.

    >>> ((Extended.of(1e20) + 1.0) - 1e20).rounded
    array(1.)
    """

    pairs: np.ndarray

    __array_ufunc__ = None  # an array on the left must not take this for one element

    @classmethod
    def of(cls, values: Any) -> Extended:
        return values if isinstance(values, cls) else cls(np.asarray(values, np.complex128))

    @property
    def rounded(self) -> np.ndarray:
        return self.pairs.real.copy()

    @property
    def T(self) -> Extended:
        return Extended(self.pairs.T)

    def __getitem__(self, index: Any) -> Extended:
        return Extended(np.asarray(self.pairs[index]))

    def __neg__(self) -> Extended:
        return Extended(np.asarray(-self.pairs))

    def __add__(self, other: Any) -> Extended:
        return self._with(_ADD, other)

    def __sub__(self, other: Any) -> Extended:
        return self._with(_ADD, -Extended.of(other))

    def __mul__(self, other: Any) -> Extended:
        return self._with(_MULTIPLY, other)

    def __truediv__(self, other: Any) -> Extended:
        return self._with(_DIVIDE, other)

    def __matmul__(self, other: Any) -> Extended:
        """The product of two matrices. Fastest when `other` is wide."""
        left, right = (frozen(np.ascontiguousarray(Extended.of(x).pairs)) for x in (self, other))
        result = np.zeros((left.shape[0], right.shape[1]), np.complex128)
        _add_product(result, left, right)
        return Extended(result)

    def _with(self, operation: int, other: Any) -> Extended:
        other = other.pairs if isinstance(other, Extended) else other
        shape = np.broadcast(self.pairs, other).shape
        result, operand = np.empty(shape, np.complex128), np.empty(shape, np.complex128)
        result[...], operand[...] = self.pairs, other
        _combine(operation, result.ravel(), operand.ravel())
        return Extended(result)
