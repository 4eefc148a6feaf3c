"""How far a score on test rows may be from the score on all rows like them."""

from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

import numpy as np
lazy from scipy.special import ndtr

from keenfit.compute.parameters import check_whole
from keenfit.compute.randomness import generator
from keenfit.errors import InputError, warn
from keenfit.evaluate.metrics.registry import Metric
from keenfit.evaluate.results import Table
from keenfit.evaluate.uncertainty import bounds
from keenfit.evaluate.uncertainty.scored_rows import ScoredRows


@dataclass(frozen=True, repr=False)
class Estimate(Table):
    """A score with its confidence interval."""

    metric: str
    value: float
    low: float
    high: float
    confidence: float

    def _columns(self) -> dict[str, Any]:
        return {name: [value] for name, value in asdict(self).items()}

    def _heading(self) -> str:
        interval = f"{100 * self.confidence:g}% interval {self.low:.4g} to {self.high:.4g}"
        return f"{self.metric} {self.value:.4g} ({interval})"

    __repr__ = _heading


@dataclass(frozen=True, repr=False)
class Comparison(Table):
    """Two models' scores, and the interval and two-sided p-value of `first - second`."""

    metric: str
    first: float
    second: float
    difference: float
    low: float
    high: float
    confidence: float
    p_value: float

    def _columns(self) -> dict[str, Any]:
        return {name: [value] for name, value in asdict(self).items()}

    def _heading(self) -> str:
        gap = Estimate("difference", self.difference, self.low, self.high, self.confidence)
        scores = f"{self.first:.4g} against {self.second:.4g}"
        return f"{self.metric} {scores}: {gap}, p = {self.p_value:.2g}"

    __repr__ = _heading


def confidence_interval(
    metric: Any,
    y_true: Any,
    y_pred: Any,
    *,
    confidence: float = 0.95,
    sample_weight: Any = None,
    groups: Any = None,
    labels: Any = None,
    pos_label: Any = None,
    n_resamples: int = 2000,
    random_state: Any = 0,
) -> Estimate:
    """A score with its interval. `metric` is a name, or any function of `(y_true, y_pred)`.

    Rows are taken to be independent, unless `groups` says which belong together. `labels` names
    the columns of scores. Only a function of your own needs resampling.

    >>> confidence_interval("accuracy", [1] * 50, [1] * 45 + [0] * 5)
    accuracy 0.9 (95% interval 0.7864 to 0.9565)
    """
    _check(confidence, n_resamples)
    rows = ScoredRows(metric, y_true, [y_pred], sample_weight, groups, labels, pos_label)
    (value,) = rows.scores()
    if not _has_spread(rows, value):
        low = high = np.nan
    elif rows.metric:
        low, high = _bounds(rows, rows.metric, value, confidence)
    else:
        scores = rows.bootstrap(n_resamples, generator(random_state))
        low, high, _ = _percentiles(scores[:, 0], rows.units, confidence)
    return Estimate(rows.name, value, float(low), float(high), confidence)


def paired_test(
    metric: Any,
    y_true: Any,
    first: Any,
    second: Any,
    *,
    confidence: float = 0.95,
    sample_weight: Any = None,
    groups: Any = None,
    labels: Any = None,
    pos_label: Any = None,
    n_resamples: int = 2000,
    random_state: Any = 0,
) -> Comparison:
    """Whether two models' predictions for the same rows differ by more than chance.

    The options are those of `confidence_interval`.

    >>> paired_test("accuracy", [1] * 50, [1] * 48 + [0] * 2, [1] * 40 + [0] * 10)
    accuracy 0.96 against 0.8: difference 0.16 (95% interval 0.03851 to 0.2692), p = 0.0078
    """
    _check(confidence, n_resamples)
    rows = ScoredRows(metric, y_true, [first, second], sample_weight, groups, labels, pos_label)
    one, other = rows.scores()
    difference = one - other
    if not _has_spread(rows, difference):
        low = high = p_value = np.nan
    elif rows.metric:
        low, high, p_value = _test(rows, rows.metric, difference, confidence)
    else:
        scores = rows.bootstrap(n_resamples, generator(random_state))
        low, high, p_value = _percentiles(scores[:, 0] - scores[:, 1], rows.units, confidence)
    return Comparison(
        rows.name, one, other, difference, float(low), float(high), confidence, p_value
    )


def _check(confidence: Any, n_resamples: Any) -> None:
    check_whole("n_resamples", n_resamples, 20)
    if not (isinstance(confidence, Real) and 0 < float(confidence) < 1):
        raise InputError(f"confidence must be between 0 and 1, such as 0.95, not {confidence!r}.")


def _has_spread(rows: ScoredRows, value: float) -> bool:
    if rows.units < 2 and np.isfinite(value):
        unit = "row" if rows.groups is None else "group"
        warn(f"The interval of {rows.name} is undefined, as there is only one {unit}.")
    return rows.units > 1 and bool(np.isfinite(value))


def _bounds(rows: ScoredRows, metric: Metric, value: float, confidence: float) -> Any:
    ((pulls, trials, unseen),) = rows.influences(metric)
    if metric.range == (0, 1):
        # Wilson's interval, for as many coin tosses as would have this variance.
        variance, quantile = np.square(pulls).sum() + unseen, bounds.normal_quantile(confidence)
        if rows.groups is not None or metric.method != "predict":
            variance *= rows.units / (rows.units - 1)
            quantile = bounds.t_quantile(bounds.freedom_of(pulls), confidence)
        varies = 1e-12 < value < 1 - 1e-12 and variance > 1e-24
        tosses = value * (1 - value) / variance if varies else min(trials, rows.units)
        return bounds.wilson(value, tosses, quantile)
    if metric.name == "r2":
        quantile = bounds.t_quantile(bounds.freedom_of(pulls), confidence)
        return bounds.of_r2(value, quantile * bounds.standard_error(pulls))
    steps = bounds.skewed_steps(pulls, confidence)
    if metric.name == "rmse" and value > 0:  # the roots of the mean square's bounds
        return value * np.sqrt(np.maximum(0, 1 + 2 * steps / value))
    return np.maximum(0, value + steps)


def _test(
    rows: ScoredRows, metric: Metric, difference: float, confidence: float
) -> tuple[float, float, float]:
    one, other = rows.influences(metric)
    error = bounds.standard_error(one.pulls - other.pulls)
    if metric.range != (0, 1):
        return bounds.t_test(difference, error, rows.units - 1, confidence)
    if metric.method == "predict" or error < 1e-12:
        trials = min(one.trials, other.trials)
        difference, error = bounds.with_two_disagreements(difference, error, trials)
    low, high, p_value = bounds.t_test(difference, error, rows.units - 1, confidence)
    if metric.name == "accuracy" and rows.weights is None and rows.groups is None:
        right, also = (answer == rows.y for answer in rows.answers)
        p_value = bounds.sign_test(int((right > also).sum()), int((right < also).sum()))
    return max(-1.0, low), min(1.0, high), p_value


def _percentiles(scores: np.ndarray, units: int, confidence: float) -> tuple[float, float, float]:
    """Bootstrap bounds, widened as t is wider than the normal, and the p-value of 0."""
    if len(scores) == 0:
        warn("The interval is undefined, as the score is undefined in every resample.")
        return np.nan, np.nan, np.nan
    tail = ndtr(-bounds.t_quantile(units - 1, confidence) * np.sqrt(units / (units - 1)))
    low, high = np.quantile(scores, [tail, 1 - tail])
    across = min(np.count_nonzero(scores <= 0), np.count_nonzero(scores >= 0))
    return low, high, min(1.0, 2 * (int(across) + 1) / (len(scores) + 1))
