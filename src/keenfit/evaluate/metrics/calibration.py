"""Whether predicted probabilities come true as often as they say."""

from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from keenfit.compute.parameters import check_option, check_whole
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_column, as_weights, check_rows
from keenfit.evaluate.metrics.probability import as_probabilities
from keenfit.evaluate.metrics.ranking import Ranking, SortedScores
from keenfit.evaluate.metrics.thresholds import one_against_rest
from keenfit.evaluate.results import Table, Unpacks

_MOST_BINS = 10**7


@dataclass(frozen=True, eq=False, repr=False)
class CalibrationCurve(Table, Unpacks):
    """For each bin that has rows: the share that is positive, the mean prediction, and the rows.

    It unpacks as `prob_true, prob_pred`. With weights, `counts` holds each bin's total weight.
    """

    prob_true: np.ndarray
    prob_pred: np.ndarray
    counts: np.ndarray

    @property
    def error(self) -> float:
        """The expected calibration error: the mean gap between the two, over the rows."""
        return float(np.average(np.abs(self.prob_true - self.prob_pred), weights=self.counts))

    def _items(self) -> tuple[Any, ...]:
        return self.prob_true, self.prob_pred

    def _heading(self) -> str:
        return f"Calibration curve, mean gap {self.error:.4g}"

    def _columns(self) -> dict[str, Any]:
        return {"predicted": self.prob_pred, "observed": self.prob_true, "count": self.counts}


def calibration_curve(
    y_true: Any,
    y_prob: Any,
    *,
    pos_label: Any = None,
    n_bins: int | str = 5,
    strategy: str = "uniform",
    sample_weight: Any = None,
) -> CalibrationCurve:
    """Bin the rows by predicted probability: into equal widths, or equal counts ("quantile").

    `n_bins="cube_root"` takes the cube root of the number of rows, rounded up.

    >>> calibration_curve([0, 0, 1, 1], [0.1, 0.3, 0.2, 0.9], n_bins=2)
    Calibration curve, mean gap 0.125
    predicted  observed  count
          0.2    0.3333      3
          0.9         1      1
    """
    check_option("strategy", strategy, ("uniform", "quantile"))
    positive = one_against_rest(y_true, pos_label)
    n_bins = _bin_count(n_bins, len(positive))
    chances = as_probabilities(as_column(y_prob, "y_prob"), "y_prob")
    check_rows(len(positive), chances, "y_prob")
    weights = as_weights(sample_weight, len(chances))

    edges = np.linspace(0, 1, n_bins + 1)[1:-1]
    if strategy == "quantile" and weights is None:
        edges = _percentiles(np.sort(chances), 100 * edges)
    elif strategy == "quantile":
        edges = np.percentile(chances, 100 * edges, weights=weights, method="inverted_cdf")
    sides = [_binned(side, edges) for side in Ranking.of(positive, chances, weights)]
    (hits, _), (counts, sums) = sides[0], map(np.add, *sides)
    hits, counts, sums = (each[counts > 0] for each in (hits, counts, sums))
    return CalibrationCurve(hits / counts, sums / counts, counts)


def _percentiles(ascending: np.ndarray, percents: np.ndarray) -> np.ndarray:
    """As NumPy's, which is slow for many at once."""
    shares, places = np.modf((len(ascending) - 1) * (percents / 100))
    low, high = (ascending.take(places.astype(np.intp) + step, mode="clip") for step in (0, 1))
    return np.maximum(low, high - (high - low) * (1 - shares))


def _binned(side: SortedScores, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One class's weight in each bin, and the weighted sum of its scores there."""
    bounds = np.r_[0, side.scores.searchsorted(edges, "right"), len(side.scores)]
    sizes = np.diff(bounds)

    def sums(values: np.ndarray) -> np.ndarray:
        found = np.zeros(len(sizes))
        found[sizes > 0] = np.add.reduceat(values, bounds[:-1][sizes > 0])
        return found

    if side.weights is None:
        return sizes, sums(side.scores)
    return sums(side.weights), sums(side.scores * side.weights)


def _bin_count(n_bins: int | str, rows: int) -> int:
    if isinstance(n_bins, str):
        check_option("n_bins, unless it is a whole number,", n_bins, ["cube_root"])
        return ceil(rows ** (1 / 3))
    if check_whole("n_bins", n_bins, 1) > _MOST_BINS:
        raise InputError(f"n_bins must be at most {_MOST_BINS:,}, not {n_bins:,}.")
    return n_bins
