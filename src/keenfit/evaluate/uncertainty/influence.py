"""How much each row moves a score: its weight times the score's derivative by that weight.

These pulls add up to 0, and the sum of their squares estimates the score's variance (the
infinitesimal jackknife). For ROC-AUC that is DeLong's method.
"""

from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

import numpy as np

from keenfit.compute.rows.blocks import Block
from keenfit.evaluate.metrics.probability import log_losses
from keenfit.evaluate.metrics.ranking import Ranking, SortedScores
from keenfit.evaluate.metrics.registry import Metric
from keenfit.evaluate.metrics.regression import in_safe_units


class Influence(NamedTuple):
    pulls: np.ndarray
    trials: float = 0.0  # of a share: the rows that it rests on
    unseen: float = 0.0  # the variance that a small class hides by being all right or all wrong


def influence(metric: Metric, y: np.ndarray, answer: np.ndarray, weights: np.ndarray) -> Influence:
    """`y` is (n, outputs) for regression, and else class numbers; of two, 1 is the positive."""
    name = metric.name
    if metric.kind == "regression":
        return Influence(_error_pulls(name, y, answer, weights / weights.sum()).mean(axis=1))
    if name == "log_loss":
        losses = log_losses(y, answer, np.arange(2 if answer.ndim == 1 else answer.shape[1]))
        return Influence(_mean_pulls(losses, weights / weights.sum()))
    if metric.method == "predict":
        return _rate_influence(name, y, answer, weights)
    return _area_influence(name, y, answer, weights)


def _mean_pulls(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return shares * (values - (shares * values).sum(axis=0))


def _error_pulls(name: str, y: np.ndarray, answer: np.ndarray, shares: np.ndarray) -> np.ndarray:
    shares = shares[:, None]
    if name == "mae":
        return _mean_pulls(np.abs(y - answer), shares)
    (answer, y, _), unit = in_safe_units(Block(answer, y))
    squares = np.square(y - answer)
    mse, pulls = (shares * squares).sum(axis=0), _mean_pulls(squares, shares)
    if name == "mse":
        return pulls * unit * unit
    if name == "rmse":
        return pulls / np.where(mse > 0, 2 * np.sqrt(mse), 1) * unit
    shifted = y - y[0]
    spread = np.square(shifted - (shares * shifted).sum(axis=0))
    variance = (shares * spread).sum(axis=0)
    return (mse / variance * _mean_pulls(spread, shares) - pulls) / variance


def _rate_influence(name: str, y: np.ndarray, answer: np.ndarray, weights: np.ndarray) -> Influence:
    """Each class's rate is its hits over a blend of its predicted and actual counts."""
    k, hit = max(2, y.max() + 1, answer.max() + 1), y == answer
    rate, _, average = name.partition("_")
    if name == "accuracy" or average == "micro":
        return Influence(_mean_pulls(hit, weights / weights.sum()), _effective_rows(weights))
    blend = {"precision": 1.0, "f1": 0.5}.get(rate, 0.0)
    actual, predicted = np.bincount(y, weights, k), np.bincount(answer, weights, k)
    tries = blend * predicted + (1 - blend) * actual
    inverse = np.divide(1, tries, out=np.zeros(k), where=tries > 0)
    rates = np.bincount(y, weights * hit, k) * inverse
    counted = actual if name == "balanced_accuracy" else actual + predicted
    shares = actual if average == "weighted" else np.sign(counted)
    shares = np.eye(2)[1] if k == 2 and not average else shares / shares.sum()

    steps = shares * inverse
    pulls = steps[y] * (hit - (1 - blend) * rates[y]) - blend * (steps * rates)[answer]
    if average == "weighted":
        pulls += (rates[y] - (shares * rates).sum()) / weights.sum()
    rows = np.maximum(1, tries * _effective_rows(weights) / weights.sum())
    smoothed = (rates * rows + 0.5) / (rows + 1)
    hidden = shares**2 * (smoothed * (1 - smoothed) - rates * (1 - rates)) / rows
    unseen = hidden.sum() if np.count_nonzero(shares) > 1 else 0.0
    return Influence(weights * pulls, 1 / (shares**2 / rows).sum(), unseen)


def _effective_rows(weights: np.ndarray) -> float:
    """Kish's count of equally weighted rows that would tell as much."""
    return weights.sum() ** 2 / np.square(weights).sum()


Area = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[float, np.ndarray]]


def _area_influence(name: str, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> Influence:
    area: Area = _precision_area if name == "average_precision" else _roc_area
    sizes = np.bincount(y, weights)
    present = np.flatnonzero(sizes)
    trials = min(_effective_rows(weights[y == label]) for label in present)
    if scores.ndim == 1:
        return Influence(area(y == 1, scores, weights)[1], trials)

    # A mean of areas. In a weighted one, a row also pulls on the shares of its own class's areas.
    contests = permutations(present, 2) if "ovo" in name else [(label,) for label in present]
    weighted = name.endswith("weighted")
    pulls, own_areas, own_count = np.zeros(len(y)), np.zeros(len(sizes)), np.zeros(len(sizes))
    summed = total = 0.0
    for labels in map(list, contests):
        rows = np.flatnonzero(np.isin(y, labels)) if len(labels) == 2 else np.arange(len(y))
        value, moves = area(y[rows] == labels[0], scores[rows, labels[0]], weights[rows])
        share = sizes[labels].sum() if weighted else 1.0
        pulls[rows] += share * moves
        own_areas[labels] += value
        own_count[labels] += 1
        summed, total = summed + share * value, total + share
    if weighted:
        pulls += weights * (own_areas - own_count * summed / total)[y]
    return Influence(pulls / total, trials)


def _above(side: SortedScores, scores: np.ndarray, ties: float) -> np.ndarray:
    """The weight of `side` above each ascending score, where a tie counts `ties`."""
    strictly = side.weight_above(scores, "right")
    return strictly + ties * (side.weight_above(scores, "left") - strictly)


def _roc_area(
    positive: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    positives, negatives = ranking = Ranking.of(positive, scores, weights)
    levels, level_of = np.unique(scores, return_inverse=True)
    area = ranking.area()
    wins = 1 - _above(negatives, levels, 0.5) / negatives.weight
    losses = _above(positives, levels, 0.5) / positives.weight
    moves = (wins - area) / positives.weight, (losses - area) / negatives.weight
    return area, weights * np.where(positive, moves[0][level_of], moves[1][level_of])


def _precision_area(
    positive: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    level_of = np.unique(scores, return_inverse=True)[1]
    found, rows = np.bincount(level_of, weights * positive), np.bincount(level_of, weights)
    flagged = rows[::-1].cumsum()[::-1]
    precision = found[::-1].cumsum()[::-1] / flagged
    area = (found * precision).sum() / found.sum()
    # A row changes the precision at every positive row that it does not score below.
    reach, dilution = (found / flagged).cumsum(), (found / flagged * precision).cumsum()
    moves = positive * (precision - area + reach)[level_of] - dilution[level_of]
    return area, weights * moves / found.sum()
