"""The rows to learn from, and scaled pieces of them for the kernel."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.arrays import as_dense
from keenfit.compute.rows.blocks import Block
from keenfit.compute.threads import ordered_map, spans, thread_count
from keenfit.models.neural.correlations import Whitening
from keenfit.models.neural.passes import Piece
from keenfit.models.neural.profiles import Profile
from keenfit.models.neural.scaling import Scaling
from keenfit.models.stepwise.supply import Deck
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
    def of(cls, X: Any, targets: Any, weights: np.ndarray | None) -> Examples:
        """All the rows that have some weight."""
        weights = np.ones(X.shape[0]) if weights is None else weights
        by_row = X.tocsr() if issparse(X) else X
        return cls(by_row, by_row if targets is X else targets, weights, np.flatnonzero(weights))

    def __len__(self) -> int:
        return len(self.picks)

    @property
    def mean_weight(self) -> float:
        return float(self.weights[self.picks].mean())

    @property
    def sample(self) -> Self:
        return self

    def blocks(self) -> Iterator[Self]:
        yield self

    def merged(self) -> Examples:
        """Sorted, with equal rows made one, so that a weight of 2 is exactly a repeated row."""
        table = np.hstack([as_dense(self.X[self.picks]), as_dense(self.targets[self.picks])])
        order, inputs = np.lexsort(table.T[::-1]), self.X.shape[1]
        firsts = np.flatnonzero(np.r_[True, (table[order[1:]] != table[order[:-1]]).any(axis=1)])
        table = table[order[firsts]]
        weights = np.add.reduceat(self.weights[self.picks[order]], firsts)
        return Examples.of(table[:, :inputs], table[:, inputs:], weights)

    def only(self, positions: np.ndarray) -> Examples:
        return replace(self, picks=self.picks[positions])


@dataclass(frozen=True)
class DealtExamples:
    """Examples that are not in memory. They answer as `Examples` do, a window at a time."""

    deck: Deck
    as_examples: Callable[[Block], Examples]

    def __len__(self) -> int:
        return len(self.deck)

    @property
    def mean_weight(self) -> float:
        return self.deck.stock.weight / len(self)

    @cached_property
    def sample(self) -> Examples:
        return self.as_examples(self.deck.sample())

    def blocks(self) -> Iterator[Examples]:
        return self.deck.parts.each(self.as_examples)


Source = Examples | DealtExamples


def source_profile(source: Source, of: str, n_jobs: int | None) -> Profile:
    """Of the "X" or the "targets" of every block."""
    each = (Profile.of(getattr(b, of), b.weights, b.picks, n_jobs) for b in source.blocks())
    return reduce(Profile.merge, each)


@dataclass
class Feed:
    """Examples as the kernel takes them. Distortions and noise are made afresh every time."""

    source: Source
    inputs: Scaling
    targets: Scaling
    n_jobs: int | None
    augmenter_of: Callable[[Any], Augmenter] | None = None  # for an X
    noise: float = 0.0  # a standard deviation, added to the scaled inputs
    whitening: Whitening | None = None  # of the scaled inputs
    mean_weight: float | None = None  # if the source is a window: that of all the windows

    def __post_init__(self) -> None:
        self.examples = examples = self.source.sample
        self._whole, self._mean_weight = None, self.mean_weight or self.source.mean_weight
        self.augmenter = self.augmenter_of(examples.X) if self.augmenter_of else None
        fresh = self.augmenter is not None or self.noise > 0
        reused = examples is self.source and self.mean_weight is None
        if reused and not fresh and len(examples) * examples.X.shape[1] <= _WHOLE:
            self._whole = self._piece((np.arange(len(examples)), 0))
        elif reused and not fresh and self._is_scaled():
            self._whole = self._with_targets(examples.X, examples.picks)

    def _is_scaled(self) -> bool:
        """Can the kernel read X as it is, like float32 pixels from 0 to 1?"""
        X, picks, (centre, spread, _) = self.examples.X, self.examples.picks, self.inputs
        same = self.whitening is None and not centre.any() and bool((spread == 1).all())
        plain = isinstance(X, np.ndarray) and X.dtype == np.float32 and X.flags.carray
        few = len(picks) * len(self.targets.centre) <= _WHOLE
        return same and plain and few and np.array_equal(picks, np.arange(X.shape[0]))

    def windows(self, batch: int, rng: np.random.Generator | None) -> Iterator[Feed]:
        """An epoch's rows, as feeds whose examples are in memory."""
        if isinstance(source := self.source, Examples):
            yield self
            return
        for window in map(source.as_examples, source.deck.windows(batch, rng, self.n_jobs)):
            yield replace(self, source=window, mean_weight=self._mean_weight)

    def mostly_zero(self) -> bool:
        sample = self.inputs.apply(self.examples.X, self.examples.picks[:64])
        filled = self.noise or self.whitening is not None
        return not filled and bool(np.count_nonzero(sample) < 0.3 * sample.size)

    def pieces(self, order: np.ndarray, batch: int, steps: int, seed: int) -> Iterator[Piece]:
        """Up to `steps` batches at a time. Other threads make them ready, ahead of their turn."""
        if (whole := self._whole) is not None:
            return (Piece(*whole[:3], order[span]) for span in spans(len(order), batch * steps))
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
        return self._with_targets(X, picks)

    def _with_targets(self, X: np.ndarray, picks: np.ndarray) -> Piece:
        """Given the scaled inputs of these rows."""
        weights = (self.examples.weights[picks] / self._mean_weight).astype(np.float32)
        targets = self.targets.apply(self.examples.targets, picks)
        return Piece(X, targets, weights, np.arange(len(picks), dtype=np.uint32))
