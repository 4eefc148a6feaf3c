"""The tallies of predicted numbers and of predicted classes."""

from dataclasses import dataclass, replace
from math import nan, sqrt
from typing import Any, Self

import numpy as np

from keenfit.compute.rows.blocks import Block
from keenfit.errors import InputError
from keenfit.evaluate.labels import encode_pair, find, positive_index, unite
from keenfit.evaluate.merging.bins import Bins
from keenfit.evaluate.merging.tally import Tally
from keenfit.evaluate.metrics.probability import log_losses
from keenfit.evaluate.metrics.registry import METRICS, Metric, usual_positive
from keenfit.evaluate.metrics.regression import absolute_errors, in_safe_units, number_block
from keenfit.evaluate.metrics.sums import Spread
from keenfit.evaluate.uncertainty.influence import influence

_BINS, _FEWEST_BINS = 1 << 16, 1 << 8  # for all classes together, and for each


def _spread(values: np.ndarray) -> Spread:
    return Spread.of(Block(values, values))


def _mean(spread: Spread) -> tuple[float, float]:
    """A mean, and its variance."""
    return float(spread.origin + spread.offset), float(spread.squares) / spread.weight**2


@dataclass(frozen=True, eq=False)
class ErrorTally(Tally):
    """All is in `unit`s. `products` sums those of 1, u, u² and error², where u is y less its
    origin: the interval of R² needs them.
    """

    unit: float
    y: Spread
    sizes: Spread
    squares: Spread
    products: np.ndarray

    @classmethod
    def of_rows(cls, y_true: Any, y_pred: Any) -> Self:
        block, unit = in_safe_units(number_block(y_true, y_pred, None))
        y, sizes = block.y.ravel(), absolute_errors(block).ravel()
        terms = np.array([np.ones(len(y)), y - y[0], (y - y[0]) ** 2, sizes**2])
        products = np.einsum("in,jn->ij", terms, terms)  # not BLAS: its bits vary
        return cls(unit, _spread(y), _spread(sizes), _spread(terms[3]), products)

    @property
    def rows(self) -> int:
        return int(self.y.weight)

    def _joined(self, later: Self) -> Self:
        unit = max(self.unit, later.unit)
        one, other = self._in(unit), later._in(unit)
        gap, shift = other.y.origin - one.y.origin, np.eye(4)
        shift[1, 0], shift[2, :2] = gap, (gap**2, 2 * gap)
        spreads = (
            one.y.merge(other.y),
            one.sizes.merge(other.sizes),
            one.squares.merge(other.squares),
        )
        return type(self)(unit, *spreads, one.products + shift @ other.products @ shift.T)

    def _in(self, unit: float) -> Self:
        if unit == self.unit:
            return self
        ratio = self.unit / unit
        scales = ratio ** np.array([0, 1, 2, 2])
        spreads = self.y.scaled(ratio), self.sizes.scaled(ratio), self.squares.scaled(ratio**2)
        return type(self)(unit, *spreads, self.products * np.outer(scales, scales))

    def _estimate(self, metric: Metric) -> tuple[float, float]:
        mse, variance = _mean(self.squares)
        if metric.name == "rmse":
            return sqrt(mse) * self.unit, variance / (2 * mse) ** 2 if mse else 0
        if metric.name != "r2":
            is_mae = metric.name == "mae"
            value, variance = _mean(self.sizes) if is_mae else (mse, variance)
            unit = self.unit if is_mae else self.unit * self.unit
            return value * unit, variance * unit * unit
        if not (spread := float(self.y.squares)):
            return nan, nan
        ratio, mean = mse * self.rows / spread, self.y.offset
        pull = np.array([ratio * mean**2, -2 * ratio * mean, ratio, -1]) / spread
        return 1 - ratio, float(pull @ self.products @ pull)


@dataclass(frozen=True, eq=False)
class LabelTally(Tally):
    """`counts[i]` rows of class `seen[pairs[i] // k]` were predicted as `seen[pairs[i] % k]`.

    Without probabilities there are no `losses`, and no `bins` for the model's `classes`.
    """

    classes: np.ndarray
    positive: Any
    seen: np.ndarray
    pairs: np.ndarray
    counts: np.ndarray
    losses: Spread | None = None
    bins: tuple[Bins, ...] = ()

    @classmethod
    def of_rows(
        cls, y: np.ndarray, predicted: Any, chances: Any, classes: np.ndarray, positive: Any
    ) -> Self:
        seen, true, given = encode_pair(y, np.ravel(predicted))
        tally = cls(
            classes, positive, seen, *np.unique(true * len(seen) + given, return_counts=True)
        )
        if chances is None:
            return tally
        losses = log_losses(*METRICS["log_loss"].over_all_classes(seen[true], chances, classes))
        most = max(_FEWEST_BINS, _BINS // len(classes))
        columns = zip(find(classes, seen), chances.T, strict=True)
        bins = tuple(Bins.of(true == code, column, most) for code, column in columns)
        return replace(tally, losses=_spread(losses), bins=bins)

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    @property
    def labels(self) -> np.ndarray:
        return self.seen[np.unique(self.pairs // len(self.seen))]

    @property
    def binned(self) -> tuple[str, ...]:
        areas = (m.name for m in METRICS.values() if m.method != "predict" and m.range == (0, 1))
        return tuple(areas) if any(bins.is_coarse for bins in self.bins) else ()

    def _joined(self, later: Self) -> Self:
        seen, *places = unite(self.seen, later.seen)
        both = [
            new[old.pairs // len(new)] * len(seen) + new[old.pairs % len(new)]
            for old, new in zip((self, later), places, strict=True)
        ]
        pairs, where = np.unique(np.concatenate(both), return_inverse=True)
        counts = np.bincount(where, np.concatenate([self.counts, later.counts])).astype(np.int64)
        losses = self.losses and later.losses and self.losses.merge(later.losses)
        bins = tuple(map(Bins.merge, self.bins, later.bins))
        return replace(self, seen=seen, pairs=pairs, counts=counts, losses=losses, bins=bins)

    def _counts(self) -> dict[str, float]:
        true, given = np.divmod(self.pairs, len(self.seen))
        return {"total": self.rows, "correct": int(self.counts[true == given].sum())}

    def _estimate(self, metric: Metric) -> tuple[float, float]:
        true, given = np.divmod(self.pairs, len(self.seen))
        y, every = self.seen[true], unite(self.labels, np.sort(np.array(self.classes.tolist())))[0]
        positive = self.positive
        if len(every) <= 2 and positive is None:
            positive = usual_positive(y, every, self.counts)
        if metric.method != "predict":
            if self.losses is None:
                return nan, nan
            return (
                _mean(self.losses)
                if metric.name == "log_loss"
                else self._area(metric, every, positive)
            )
        known = {"classes": self.classes, "pos_label": positive}
        value = metric(y, self.seen[given], sample_weight=self.counts, **known)
        if len(every) <= 2 and metric.takes_classes:
            true, given = ((self.seen[codes] == positive).astype(int) for codes in (true, given))
        with np.errstate(all="ignore"):
            pulls = influence(metric, true, given, self.counts.astype(float)).pulls
        return float(value), float((pulls**2 / self.counts).sum())

    def _area(self, metric: Metric, every: np.ndarray, positive: Any) -> tuple[float, float]:
        """As the metric itself chooses: one class of two, or the mean over those that occur."""
        labels, is_roc = self.labels, metric.name != "average_precision"
        sizes = np.bincount(self.pairs // len(self.seen), self.counts, len(self.seen))
        sizes = sizes[find(labels, self.seen)]
        if len(labels) > 2 and "ovo" in metric.name:
            raise InputError(f"{metric.name} needs all the rows in memory. Use roc_auc instead.")
        chosen = np.arange(len(labels))
        if len(every) <= 2 and not is_roc:
            chosen = np.flatnonzero(labels == every[positive_index(every, positive)])
        elif len(labels) <= 2:
            chosen = chosen[-1:]
        if not len(chosen) or (is_roc and len(labels) < 2):
            return nan, nan
        found = [
            (self.bins[j] if j >= 0 else Bins.tied(size, self.rows)).area(metric)
            for j, size in zip(find(labels[chosen], self.classes), sizes[chosen], strict=True)
        ]
        weights = sizes[chosen] if metric.name.endswith("weighted") else None
        # The mean of the errors bounds the error of the mean, however the areas move together.
        value, error = np.average(found, axis=0, weights=weights)
        return float(value), float(error) ** 2
