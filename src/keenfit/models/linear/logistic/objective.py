"""sum(weight * cross-entropy) + sum(l2 w² / 2) + sum(l1 |w|), in variables that units cannot upset.

The variables x are a table (columns + 1, scores), flattened. A score is
`x[-1] + ((X - frame.origin) * frame.unit[:-1]) @ x[:-1]`.
"""

from collections.abc import Callable
from functools import partial
from math import ceil
from typing import NamedTuple, Self

import numpy as np

from keenfit.compute.jit import frozen
from keenfit.compute.rows.blocks import Block
from keenfit.models.linear.logistic.rows import (
    Question,
    Rows,
    Spread,
    Sums,
    answer,
    passes_over,
    weights_of,
)
from keenfit.models.linear.logistic.slopes import as_odds, bend_of_rows

MOST_KEPT = 768  # variables, for which the Hessian is kept for `partial_fit`
Weigh = Callable[[np.ndarray], np.ndarray]


class Terms(NamedTuple):
    """Each column's penalties, in the user's units, and whether there is an intercept."""

    l1: np.ndarray
    l2: np.ndarray
    intercept: bool

    @classmethod
    def of(cls, strength: float, l1_ratio: float, scale: np.ndarray, intercept: bool) -> Self:
        """For a penalty on the coefficients times `scale`."""
        return cls(strength * l1_ratio * scale, strength * (1 - l1_ratio) * scale**2, intercept)

    @property
    def penalised(self) -> bool:
        return bool(self.l1.any() or self.l2.any())


class Plane(NamedTuple):
    """The scores are `level + (X - origin) @ slopes`, and `slopes` is (columns, scores)."""

    slopes: np.ndarray
    origin: np.ndarray
    level: np.ndarray

    def at(self, point: np.ndarray) -> np.ndarray:
        return self.level + (point - self.origin) @ self.slopes

    def balanced(self) -> Plane:
        """Only differences between classes' scores matter, so the intercepts can sum to 0."""
        if len(self.level) == 1:
            return self
        return self._replace(level=self.level - (self.level - self.origin @ self.slopes).mean())


class Frame(NamedTuple):
    """A `unit` of 0 holds a variable at 0: a constant column's, or an unwanted intercept."""

    origin: np.ndarray
    unit: np.ndarray

    @classmethod
    def of(cls, spread: Spread, terms: Terms, origin: np.ndarray | None = None) -> Self:
        origin = spread.mean * terms.intercept if origin is None else origin
        variance = spread.squares / spread.weight + (spread.mean - origin) ** 2
        scale = np.sqrt(variance + terms.l2 / spread.weight)
        unit = np.divide(1, scale, out=np.zeros(len(scale)), where=variance > 0)
        return cls(origin, np.append(unit, terms.intercept))


class Objective:
    last_pass: tuple[np.ndarray, float, np.ndarray]  # x, and the value and gradient there
    last_hessian: np.ndarray | None = None  # of the loss

    def __init__(self, rows: Rows, terms: Terms, frame: Frame) -> None:
        self.rows, self.terms, self.frame = rows, terms, frame
        self.shape = rows.columns + 1, rows.scores
        self.l2 = np.append(terms.l2, 0) * frame.unit * frame.unit
        l1 = np.append(terms.l1, 0) * frame.unit
        self.l1 = np.repeat(l1, rows.scores) if l1.any() else None

    def plane(self, x: np.ndarray) -> Plane:
        table = x.reshape(self.shape) * self.frame.unit[:, None]
        return Plane(table[:-1], self.frame.origin, table[-1])

    def variables(self, plane: Plane) -> np.ndarray:
        table = np.concatenate([plane.slopes, plane.at(self.frame.origin)[None]])
        if self.rows.scores > 1:  # with no L1 penalty, the optimum sums to 0 over the classes
            table -= table.mean(axis=1, keepdims=True) * np.append(self.terms.l1 == 0, 1)[:, None]
        unit = self.frame.unit[:, None]
        return np.divide(table, unit, out=np.zeros(self.shape), where=unit > 0).ravel()

    def coefficients(self, x: np.ndarray) -> np.ndarray:
        """As the passes over a block take them."""
        theta = x.reshape(self.shape) * self.frame.unit[:, None]
        if self.rows.sparse:
            theta[-1] -= self.frame.origin @ theta[:-1]
        return theta

    def evaluate(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        return answer(self.rows, self.ask_value(x))

    def ask_value(self, x: np.ndarray) -> Question:
        """For the smooth part and its gradient."""
        theta = self.coefficients(x)
        summarise = partial(_loss_and_gradient, theta, self.frame.origin)
        return Question(summarise, partial(self.value_from, x, theta))

    def value_from(self, x: np.ndarray, theta: np.ndarray, sums: Sums) -> tuple[float, np.ndarray]:
        """The same, from the loss and its gradient by `theta`. It overwrites both arrays."""
        (loss, gradient), (origin, unit) = sums, self.frame
        if not gradient.flags.writeable:  # it has come from a worker
            gradient = gradient.copy()
        if self.rows.sparse:
            gradient[:-1] -= np.multiply(origin[:, None], gradient[-1], out=theta[:-1])
        gradient *= unit[:, None]
        shrinkage = np.multiply(x.reshape(self.shape), self.l2[:, None], out=theta)
        gradient += shrinkage
        self.last_pass = x, loss + float(x @ shrinkage.ravel()) / 2, gradient.ravel()
        return self.last_pass[1:]

    def spread(self, x: np.ndarray, weigh: Weigh, share: float = 1.0) -> Spread:
        """Of the columns in a `share` of the rows, each weighted also by `weigh(its curvature)`."""
        return answer(self.rows, self.ask_spread(x, weigh, share))

    def ask_spread(self, x: np.ndarray, weigh: Weigh, share: float = 1.0) -> Question:
        return Question(partial(_spread, self.coefficients(x), self.frame.origin, weigh, share))


def _loss_and_gradient(theta: np.ndarray, origin: np.ndarray, block: Block) -> Sums:
    passes = passes_over(block, origin)
    return Sums(*passes.loss_and_gradient(theta, frozen(block.y), weights_of(block)))


def _spread(
    theta: np.ndarray, origin: np.ndarray, weigh: Weigh, share: float, block: Block
) -> Spread:
    span = slice(0, ceil(share * len(block.y)))
    part = Block(block.X[span], block.y[span], weights_of(block)[span])
    odds = as_odds(passes_over(part, origin).scores(theta))
    return Spread.of(part, weights_of(part) * weigh(bend_of_rows(odds)))
