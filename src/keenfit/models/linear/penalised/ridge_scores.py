"""How well each of ridge's alphas predicts rows that it was not fitted on."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from keenfit.compute.rows.blocks import Block
from keenfit.evaluate.validation.scoring import Scorer
from keenfit.models.linear.penalised.ridge import Ridge
from keenfit.models.linear.penalised.splits import Split, Splits

Residuals = Iterable[tuple[Any, np.ndarray]]  # some rows, and theirs: (rows, alphas, outputs)

_OF_SQUARES = ("mse", "rmse", "r2")


class _Given(RegressorMixin, BaseEstimator):
    """Hands a scorer predictions that are already made."""

    def predict(self, predicted: np.ndarray) -> np.ndarray:
        return predicted


def _score(scorer: Scorer, model: Any, rows: Block) -> float:
    X, Y, weights = rows
    y, options = _flat(Y), {} if weights is None else {"sample_weight": weights}
    if scorer.function:
        return float(scorer.function(model, X, y, **options))
    assert scorer.metric
    return scorer.sign * scorer.metric(y, model.predict(X), **options)


def _flat(Y: np.ndarray) -> np.ndarray:
    return Y[:, 0] if Y.shape[1] == 1 else Y


def needs_rows(scorer: Scorer | None) -> bool:
    """Whether the score takes more than the mean squared errors and the targets' variances."""
    return scorer is not None and not (scorer.metric and scorer.metric.name in _OF_SQUARES)


def scores_of_squares(scorer: Scorer, errors: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Each output's score."""
    assert scorer.metric
    if scorer.metric.name != "r2":
        return scorer.sign * (np.sqrt(errors) if scorer.metric.name == "rmse" else errors)
    r2 = np.where(variances > 0, 1 - errors / np.where(variances > 0, variances, 1), errors == 0)
    return scorer.sign * r2


def pooled_scores(
    stream: Residuals, data: Block, count: int, scorer: Scorer | None, apart: bool, keep: bool
) -> tuple[np.ndarray, np.ndarray | None]:
    """The scores of `count` alphas over all rows at once: a column for each output if `apart`.

    With no scorer they are minus the mean weighted squared error. With `keep`, also gives those
    errors, or the predictions that the scorer saw, as (rows, alphas, outputs).
    """
    _, Y, weights = data
    sums = np.zeros((count, Y.shape[1]))
    kept = np.empty((len(Y) if keep or scorer else 0, *sums.shape))
    for rows, residuals in stream:
        if scorer:
            kept[rows] = Y[rows, None] - residuals
            continue
        errors = np.square(residuals, out=residuals)
        if weights is not None:
            errors *= weights[rows, None, None]
        sums += errors.sum(axis=0)
        if keep:
            kept[rows] = errors
    parts = [[k] for k in range(Y.shape[1])] if apart else [list(range(Y.shape[1]))]

    def score(level: int, part: list[int]) -> float:
        if not scorer:
            return -sums[level, part].mean() / len(Y)
        return _score(scorer, _Given(), Block(_flat(kept[:, level, part]), Y[:, part], weights))

    scores = np.array([[score(level, part) for part in parts] for level in range(count)])
    return scores, kept if keep else None


def fold_scores(splits: Splits, alphas: np.ndarray, scorer: Scorer | None) -> np.ndarray:
    """The mean over the folds. With no scorer: R², or minus the squared error if that has none."""

    def scored(split: Split) -> list[float]:
        assert scorer and split.held
        model, rows = Ridge(), split.held.block(slice(None))
        model.n_features_in_, scores = rows.X.shape[1], []
        for model.alpha, coefs in zip(alphas, fold_coefs(split, alphas), strict=True):
            model._keep(split.problem.scaling, coefs)
            scores.append(_score(scorer, model, rows))
        return scores

    def errors_and_variances(split: Split) -> tuple[np.ndarray, np.ndarray]:
        return split.errors(fold_coefs(split, alphas)), split.variances()[None]

    if needs_rows(scorer):
        return np.mean(splits.map(scored), axis=0)
    errors, variances = map(np.array, zip(*splits.map(errors_and_variances), strict=True))
    if scorer:
        return scores_of_squares(scorer, errors, variances).mean(axis=(0, 2))
    return (1 - errors / variances if variances.all() else -errors).mean(axis=(0, 2))


def fold_coefs(split: Split, alphas: np.ndarray) -> np.ndarray:
    return split.problem.ridge(alphas / split.problem.scaling.weight)
