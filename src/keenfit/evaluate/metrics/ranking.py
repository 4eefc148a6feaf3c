"""The scores of two classes, each sorted: all that ROC and precision-recall curves need.

Sorting values is several times quicker than sorting row numbers by them, so the classes are parted
first, and row numbers are sorted only to carry weights along.
"""

from typing import Any, Literal, NamedTuple

import numpy as np

from keenfit.compute.threads import ordered_map, spans
from keenfit.evaluate.inputs import BLOCK_ROWS, as_array, as_numbers
lazy from keenfit.evaluate.kernels import merge_places

_MANY_ROWS = 1 << 15  # below this, neither threads nor a kernel pay
_WORTH_LOADING = 1 << 19  # and below this, loading the kernel takes longer than any search


def as_scores(y_score: Any) -> np.ndarray:
    scores = as_array(y_score, "y_score")
    exact = scores.dtype in (np.int64, np.uint64) and max(-int(scores.min()), scores.max()) > 2**53
    return scores if exact else as_numbers(scores, "y_score")  # rounding would invent ties


class SortedScores(NamedTuple):
    """One class's scores, ascending, and the weight `above[i]` of `scores[i:]` if weighted."""

    scores: np.ndarray
    weights: np.ndarray | None = None
    above: np.ndarray | None = None

    @classmethod
    def of(cls, chosen: np.ndarray, scores: np.ndarray, weights: Any) -> SortedScores:
        if weights is None:
            own = scores.compress(chosen)
            own.sort()
            return cls(own)
        rows = np.flatnonzero(chosen & (weights > 0))
        own, weights = _sort_together(scores.take(rows), weights.take(rows))
        above = np.zeros(len(own) + 1)
        np.cumsum(weights[::-1], out=above[-2::-1])
        return cls(own, weights, above)

    @property
    def weight(self) -> Any:
        return len(self.scores) if self.above is None else self.above[0]

    def weight_above(self, thresholds: np.ndarray, side: Literal["left", "right"]) -> np.ndarray:
        """The weight above each ascending threshold. On side "left", ties count as above."""
        sizes = len(self.scores), len(thresholds)
        if min(sizes) < _MANY_ROWS or max(sizes) < _WORTH_LOADING:
            places = self.scores.searchsorted(thresholds, side)
        else:
            places = merge_places(self.scores, thresholds, side)
        return self.weight_from(places)

    def weight_from(self, places: np.ndarray) -> np.ndarray:
        """The weight of the scores from each of these places on."""
        return len(self.scores) - places if self.above is None else self.above.take(places)


def _sort_together(scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(scores) >= _MANY_ROWS:
        # Write each row's number over its score's last bits, and sort those values. That leaves
        # only near ties out of order, and a stable sort is quick on nearly sorted input.
        last_bits = (1 << len(scores).bit_length()) - 1
        keys = scores.astype(np.float64)
        order = keys.view(np.int64)
        order &= ~last_bits
        order |= np.arange(len(scores), dtype=np.uint32)
        keys.sort()
        order &= last_bits
        scores, weights = scores.take(order), weights.take(order)
        if (scores[:-1] <= scores[1:]).all():
            return scores, weights
    order = scores.argsort(kind="stable")
    return scores.take(order), weights.take(order)


class Ranking(NamedTuple):
    positives: SortedScores
    negatives: SortedScores

    @classmethod
    def of(cls, positive: np.ndarray, scores: np.ndarray, weights: Any) -> Ranking:
        n_jobs = 1 if len(scores) < 4 * _MANY_ROWS else None
        sides = (positive, ~positive)
        return cls(*ordered_map(lambda side: SortedScores.of(side, scores, weights), sides, n_jobs))

    def area(self) -> float:
        """The chance that a positive outscores a negative. A tie counts half."""
        positives, negatives = self

        def doubled_wins(span: slice) -> Any:
            rivals = negatives.scores[span]
            wins = positives.weight_above(rivals, "left") + positives.weight_above(rivals, "right")
            if negatives.weights is None:
                return int(wins.sum())
            return (wins / positives.weight * (negatives.weights[span] / negatives.weight)).sum()

        wins = sum(ordered_map(doubled_wins, spans(len(negatives.scores), BLOCK_ROWS)))
        pairs = positives.weight * negatives.weight if negatives.weights is None else 1
        return min(1.0, float(wins / (2 * pairs)))

    def counts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each different score, descending, and the true and false positives at or above it."""
        scores = np.concatenate([side.scores for side in self])
        order = scores.argsort(kind="stable")  # which merges the two sorted runs
        scores, is_positive = scores.take(order), order < len(self.positives.scores)
        below = np.zeros(len(scores), np.intp)  # the positives before each place
        np.cumsum(is_positive[:-1], out=below[1:])
        firsts = np.flatnonzero(np.append(True, scores[1:] != scores[:-1]))
        if len(firsts) < len(scores):
            scores, below = scores.take(firsts), below.take(firsts)
        true, false = self.positives.weight_from(below), self.negatives.weight_from(firsts - below)
        return scores[::-1], true[::-1], false[::-1]
