"""Scores of rows that come in parts: each part gives a small `Tally`, and tallies merge.

Scores are those of all the rows at once, to rounding, but for the areas that `binned` names.
Intervals are those for many rows: Wilson's for a share, and otherwise the normal one.
"""

import warnings
from abc import ABC, abstractmethod
from math import isfinite, nan, sqrt
from typing import Any, Self

import numpy as np

from keenfit.errors import KeenfitWarning
from keenfit.evaluate.metrics.registry import METRICS, Metric, usual_metrics
from keenfit.evaluate.uncertainty import bounds
lazy from keenfit.evaluate.merging.tallies import ErrorTally, LabelTally

_QUANTILE = bounds.normal_quantile(0.95)


class Tally(ABC):
    """
    >>> first, later = Tally.of(np.array([1, 2]), np.array([1, 2])), Tally.of([3], [4])
    >>> first.merge(later).scores()["r2"]
    0.5
    """

    @staticmethod
    def of(
        y: Any, predicted: Any, chances: Any = None, classes: Any = None, positive: Any = None
    ) -> Tally:
        """`classes` are a classifier's, with a column of `chances` each. There may be no rows."""
        if len(y) == 0:
            return _NoRows()
        if classes is None:
            return ErrorTally.of_rows(y, predicted)
        return LabelTally.of_rows(np.asarray(y), predicted, chances, np.asarray(classes), positive)

    def merge(self, later: Tally) -> Tally:
        return self._joined(later) if self.rows and later.rows else self if self.rows else later

    def scores(self, metric: str | None = None) -> dict[str, float]:
        """The task's usual scores and `metric`, by name. An undefined one is NaN."""
        return self._counts() | {name: value for name, (value, _) in self._all(metric).items()}

    def intervals(self, metric: str | None = None) -> dict[str, tuple[float, float]]:
        """The 95% interval of each score that has one."""
        return {
            name: _interval(METRICS[name], value, sqrt(max(0, variance)), self.rows)
            for name, (value, variance) in self._all(metric).items()
            if self.rows > 1 and isfinite(value) and isfinite(variance)
        }

    @property
    def binned(self) -> tuple[str, ...]:
        """The metrics for which near probabilities were taken as equal."""
        return ()

    @property
    def labels(self) -> np.ndarray:
        """The true classes that occur."""
        return np.array([])

    @property
    @abstractmethod
    def rows(self) -> int: ...

    @abstractmethod
    def _joined(self, later: Any) -> Self: ...

    @abstractmethod
    def _estimate(self, metric: Metric) -> tuple[float, float]:
        """The score, and its variance from one sample of so many rows to another."""

    def _counts(self) -> dict[str, float]:
        return {"total": self.rows}

    def _all(self, metric: str | None) -> dict[str, tuple[float, float]]:
        names = usual_metrics("correct" in self._counts(), metric) if self.rows else ()
        with warnings.catch_warnings(action="ignore", category=KeenfitWarning):
            return {name: self._estimate(METRICS[name]) for name in names}


class _NoRows(Tally):
    rows = 0

    def _joined(self, later: Any) -> Self:
        return later

    def _estimate(self, metric: Metric) -> tuple[float, float]:
        return nan, nan


def _interval(metric: Metric, value: float, error: float, rows: int) -> tuple[float, float]:
    if metric.range == (0, 1):
        varies = 1e-12 < value < 1 - 1e-12 and error > 1e-12
        ends: Any = bounds.wilson(
            value, value * (1 - value) / error**2 if varies else rows, _QUANTILE
        )
    elif metric.name == "r2":
        ends = bounds.of_r2(value, _QUANTILE * error)
    else:  # of an RMSE, the variance is that of its logarithm, which cannot overflow
        steps = _QUANTILE * error * np.array([-1, 1])
        is_root = metric.name == "rmse"
        ends = value * np.sqrt(np.maximum(0, 1 + 2 * steps)) if is_root else value + steps
        ends = np.maximum(0, ends)
    return float(ends[0]), float(ends[1])
