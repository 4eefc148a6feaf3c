"""Columns that are all but dependent, such as a year and its powers, turned into ones that are not.

A Hessian squares the columns' condition number, and so loses directions that the rows still hold.
A QR factorisation does not. It gives a basis in which the columns are uncorrelated and the L2
penalty is still a sum of squares, so the same solver serves there.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.rows.blocks import Block, Mergeable
from keenfit.models.linear.logistic.objective import Frame, Plane, Terms
from keenfit.models.linear.logistic.rows import Rows, Spread, as_scipy, weights_of

_FAINT = 1e-4  # a direction's spread, as a share of a column's, that a Hessian sees poorly
_BLURRED = 1e-8
_ROUNDING = 2e-15  # of a value
_UNRESOLVED = 2e-13  # of the widest spread: what long sums and the factorisation may leave


@dataclass(frozen=True)
class Rotation:
    """The new columns are `(X - origin) @ basis`, worked out a block at a time."""

    source: Rows
    origin: np.ndarray
    basis: np.ndarray
    terms: Terms
    blurred: bool  # faint directions fade into those left out, so those may be real too

    @property
    def rows(self) -> Rows:
        blocks: Any = self
        entries = self.source.count * self.source.columns
        return replace(self.source, blocks=blocks, entries=entries, sparse=False)

    @property
    def n_columns(self) -> int:
        return self.basis.shape[1]

    def map_merge[Summary: Mergeable](
        self, summarise: Callable[[Block], Summary], size: int
    ) -> Summary:
        return self.source.blocks.map_merge(
            partial(_rotated, summarise, self.origin, self.basis), size
        )

    def restored(self, plane: Plane) -> Plane:
        """A plane over the new columns, as one over the old."""
        return Plane(self.basis @ plane.slopes, self.origin, plane.at(np.zeros(self.n_columns)))


def rotation(rows: Rows, spread: Spread, terms: Terms) -> Rotation | None:
    """None if every direction is either plain to see, or no more than the values' rounding."""
    origin, unit = Frame.of(spread, terms)
    unit, used = unit[:-1], np.flatnonzero(unit[:-1])

    triangle = partial(_triangle, origin, unit, spread.weight)
    data = rows.blocks.map_merge(triangle, max(2**18 // rows.columns, 4 * rows.columns))
    penalty = np.diag((np.sqrt(terms.l2 / spread.weight) * unit)[used])
    _, spreads, directions = np.linalg.svd(data.merge(_Triangle(penalty)).upper)
    sizes = 1 + np.abs(spread.mean * unit)[used]
    noise = _ROUNDING * np.linalg.norm(directions * sizes, axis=1)
    real = spreads > np.maximum(noise, _UNRESOLVED * spreads.max(initial=0))
    if not (spreads[real] < _FAINT).any():
        return None
    blurred = not real.all() and bool(spreads[real].min() < _BLURRED)
    whitening = directions[real].T / spreads[real]
    _, strengths, turn = np.linalg.svd(penalty @ whitening, full_matrices=False)
    basis = np.zeros((rows.columns, len(strengths)))
    basis[used] = unit[used, None] * (whitening @ turn.T)
    l2 = spread.weight * strengths**2
    return Rotation(rows, origin, basis, Terms(np.zeros_like(l2), l2, terms.intercept), blurred)


class _Triangle(NamedTuple):
    """R in the QR factorisation of some rows."""

    upper: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> _Triangle:
        return cls(np.asarray(np.linalg.qr(rows, "r")))

    def merge(self, later: _Triangle) -> _Triangle:
        return self.of(np.vstack([self.upper, later.upper]))


def _triangle(origin: np.ndarray, unit: np.ndarray, weight: float, block: Block) -> _Triangle:
    roots = np.sqrt(weights_of(block) / weight)[:, None]
    return _Triangle.of((_centred(block, origin) * unit * roots)[:, unit > 0])


def _rotated[Summary: Mergeable](
    summarise: Callable[[Block], Summary], origin: np.ndarray, basis: np.ndarray, block: Block
) -> Summary:
    return summarise(block._replace(X=_centred(block, origin) @ basis))


def _centred(block: Block, origin: np.ndarray) -> np.ndarray:
    X = as_scipy(block.X)
    return (X.toarray() if issparse(X) else X) - origin
