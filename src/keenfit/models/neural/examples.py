"""The rows to learn from, and scaled pieces of them for the kernel."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from keenfit.compute.threads import ordered_map, spans, thread_count
from keenfit.models.neural.correlations import Whitening
from keenfit.models.neural.passes import Piece
from keenfit.models.neural.scaling import Scaling, dense
from keenfit.prepare.images.augmentation import Augmenter

_WHOLE = 2**22  # values: no more than this are scaled once and kept
_PIECE = 2**20  # values: otherwise so many are scaled at a time
_MOST_THREADS = 4  # more would only hold memory while they wait for the steps


@dataclass(frozen=True)
class Examples:
    """The rows `picks` of X, with targets or class numbers (n, columns), and weights."""

    X: Any
    targets: Any
    weights: np.ndarray
    picks: np.ndarray

    @classmethod
    def of(cls, X: Any, targets: Any, weights: np.ndarray | None) -> "Examples":
        """All the rows that have some weight."""
        weights = np.ones(X.shape[0]) if weights is None else weights
        return cls(X, targets, weights, np.flatnonzero(weights))

    def __len__(self) -> int:
        return len(self.picks)

    @property
    def mean_weight(self) -> float:
        return float(self.weights[self.picks].mean())

    def merged(self) -> "Examples":
        """Sorted, with equal rows made one, so that a weight of 2 is exactly a repeated row."""
        table = np.hstack([dense(self.X[self.picks]), dense(self.targets[self.picks])])
        order, inputs = np.lexsort(table.T[::-1]), self.X.shape[1]
        firsts = np.flatnonzero(np.r_[True, (table[order[1:]] != table[order[:-1]]).any(axis=1)])
        table = table[order[firsts]]
        weights = np.add.reduceat(self.weights[self.picks[order]], firsts)
        return Examples.of(table[:, :inputs], table[:, inputs:], weights)

    def only(self, positions: np.ndarray) -> "Examples":
        return replace(self, picks=self.picks[positions])


@dataclass
class Feed:
    """Examples as the kernel takes them. Distortions and noise are made afresh every time."""

    examples: Examples
    inputs: Scaling
    targets: Scaling
    n_jobs: int | None
    augmenter: Augmenter | None = None
    noise: float = 0.0  # a standard deviation, added to the scaled inputs
    whitening: Whitening | None = None  # of the scaled inputs

    def __post_init__(self) -> None:
        examples, self._whole = self.examples, None
        self._mean_weight = examples.mean_weight
        fresh = self.augmenter is not None or self.noise > 0
        if not fresh and len(examples) * examples.X.shape[1] <= _WHOLE:
            self._whole = self._piece((np.arange(len(examples)), 0))

    def mostly_zero(self) -> bool:
        sample = self.inputs.apply(self.examples.X, self.examples.picks[:64])
        filled = self.noise or self.whitening is not None
        return not filled and bool(np.count_nonzero(sample) < 0.3 * sample.size)

    def pieces(self, order: np.ndarray, batch: int, steps: int, seed: int) -> Iterator[Piece]:
        """Up to `steps` batches at a time. Other threads make them ready, ahead of their turn."""
        if (whole := self._whole) is not None:
            return (whole._replace(picks=order[span]) for span in spans(len(order), batch * steps))
        steps = max(1, min(steps, _PIECE // (batch * self.examples.X.shape[1])))
        tasks = ((order[span], seed + span.start) for span in spans(len(order), batch * steps))
        return ordered_map(self._piece, tasks, min(thread_count(self.n_jobs), _MOST_THREADS))

    def _piece(self, task: tuple[np.ndarray, int]) -> Piece:
        examples, (positions, seed) = self.examples, task
        picks, in_order = examples.picks[positions], np.arange(len(positions))
        if self.augmenter is None:
            X = self.inputs.apply(examples.X, picks)
        else:
            distorted = self.augmenter.draw(picks, np.random.default_rng([seed, 0]), n_jobs=1)
            X = self.inputs.apply(distorted, in_order)
        if self.whitening is not None:
            X = self.whitening.apply(X)
        if self.noise:
            X += self.noise * np.random.default_rng([seed, 1]).standard_normal(X.shape, np.float32)
        weights = (examples.weights[picks] / self._mean_weight).astype(np.float32)
        return Piece(
            X, self.targets.apply(examples.targets, picks), weights, in_order.astype(np.uint32)
        )
