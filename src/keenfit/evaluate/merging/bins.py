"""Probabilities in a bounded number of bins, from which areas under curves can be worked out.

A bin holds the log-odds that share their leading bits. No more bits are dropped than it takes to
keep within the bound, so the bins are the same however the rows came in parts.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import logit

from keenfit.evaluate.metrics.registry import METRICS, Metric
from keenfit.evaluate.uncertainty.influence import influence


class Bins(NamedTuple):
    """Rising `keys` without their last bits, and the `counts` (bins, 2) of other and own rows."""

    keys: np.ndarray
    counts: np.ndarray
    dropped: int
    most: int

    @classmethod
    def of(cls, is_own: np.ndarray, chances: np.ndarray, most: int) -> Bins:
        odds = logit(chances.astype(np.float64))
        keys = np.abs(odds).view(np.int64) * np.where(odds < 0, -1, 1)  # which sort as the odds do
        ordered = np.sort(keys)
        dropped = _bits_to_drop(ordered, most)
        ordered >>= dropped
        starts = _starts(ordered)
        own = np.sort(keys[is_own] >> dropped).searchsorted(ordered[starts], "right")
        own, rows = np.diff(own, prepend=0), np.diff(starts, append=len(keys))
        return cls(ordered[starts], np.column_stack([rows - own, own]), dropped, most)

    @classmethod
    def tied(cls, own: int, rows: int) -> Bins:
        return cls(np.zeros(1, np.int64), np.array([[rows - own, own]]), 0, 1)

    @property
    def is_coarse(self) -> bool:
        return self.dropped > 0

    def merge(self, later: Bins) -> Bins:
        dropped = max(self.dropped, later.dropped)
        keys = np.concatenate([each.keys >> (dropped - each.dropped) for each in (self, later)])
        order = keys.argsort(kind="stable")
        more = _bits_to_drop(keys := keys[order], self.most)
        starts = _starts(keys := keys >> more)
        counts = np.add.reduceat(np.concatenate([self.counts, later.counts])[order], starts)
        return Bins(keys[starts], counts, dropped + more, self.most)

    def area(self, metric: Metric) -> tuple[float, float]:
        """The area of this class against the rest, and its standard error."""
        metric = metric if metric.name == "average_precision" else METRICS["roc_auc"]
        ranks, is_own = self.counts.nonzero()
        scores, weights = ranks.astype(float), self.counts[ranks, is_own].astype(float)
        value = metric(is_own, scores, sample_weight=weights, classes=[0, 1], pos_label=1)
        pulls = influence(metric, is_own, scores, weights).pulls
        return value, float(np.sqrt((pulls**2 / weights).sum()))


def _bits_to_drop(keys: np.ndarray, most: int) -> int:
    """Two neighbours stay apart until the highest bit in which they differ is dropped."""
    if len(keys) <= most:
        return 0
    differences = (keys[1:] ^ keys[:-1]).view(np.uint64)
    return int(np.partition(differences, -most)[-most]).bit_length()


def _starts(keys: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
