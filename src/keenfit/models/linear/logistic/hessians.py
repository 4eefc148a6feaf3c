"""The Hessian, from all rows or from a sample, whole or as a block for each class."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from keenfit.compute.jit import jit
from keenfit.compute.rows.blocks import Block
from keenfit.compute.threads import ordered_map
from keenfit.models.linear.logistic.grams import gram_of
from keenfit.models.linear.logistic.objective import MOST_KEPT, Frame, Objective
from keenfit.models.linear.logistic.rows import (
    Pieces,
    Question,
    Sums,
    answer,
    as_scipy,
    passes_over,
    weights_of,
)
from keenfit.models.linear.logistic.slopes import as_odds, bend_of_rows, bends_of
from keenfit.optimize.curvature import Curvature, Factor, Factored, Unfactored, factorise

Gram = Callable[[Any], np.ndarray]  # a fresh one, in the precision asked for
Soften = Callable[[np.ndarray], np.ndarray]


def loss_hessian(
    objective: Objective, x: np.ndarray, sample: int, soften: Soften = np.asarray
) -> np.ndarray:
    """Of the loss alone, from about `sample` rows. `soften` may replace the rows' odds."""
    return answer(objective.rows, _ask_hessian(objective, x, sample, soften))


def _ask_hessian(objective: Objective, x: np.ndarray, sample: int, soften: Soften) -> Question:
    rows = objective.rows
    share = sample / rows.count
    summarise = partial(_whole_gram, objective.coefficients(x), objective.frame, share, soften)
    read = partial(as_hessian, *objective.shape)
    least = 16 * x.size**2 * rows.count // max(rows.entries, 1) if rows.sparse else 0
    return Question(summarise, read, int(max(min(x.size / share, 4096), least)))


def _whole_gram(
    theta: np.ndarray, frame: Frame, share: float, soften: Soften, block: Block
) -> Sums:
    passes, weights = passes_over(block, frame.origin), weights_of(block)
    raw, lengths = passes.scores_and_lengths(theta, frame.unit[: -1 if share < 1 else 0])
    odds = soften(as_odds(raw))
    if share < 1:
        picked, factors = _draw(weights * bend_of_rows(odds), lengths, share)
        odds, weights = odds[picked], weights[picked] * factors
    else:
        picked = np.arange(len(odds))
    drawn = as_scipy(block.X), picked, roots_of(odds, weights)
    return Sums(0, gram_of([drawn], frame, theta.size, np.float64))


def roots_of(odds: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's factors, for the Gram matrix that `as_hessian` takes."""
    binary = odds.shape[1] == 1
    return np.sqrt(weights[:, None] * odds) if binary else np.sqrt(weights)[:, None] * odds


def as_hessian(size: int, scores: int, sums: Sums) -> np.ndarray:
    gram = sums.array if sums.array.flags.writeable else sums.array.copy()  # as from a worker
    if scores == 1:
        return gram
    # diag(p) - p p' has rows that sum to 0, and its diagonal keeps its digits when found so.
    hessian = -gram.reshape(size, scores, size, scores)
    own = np.einsum("ikjk->ikj", hessian)
    own[:] = 0
    own -= hessian.sum(axis=3)
    return hessian.reshape(gram.shape)


def ask_whole(objective: Objective, x: np.ndarray, sample: int, damping: float) -> Question:
    """For the Hessian as one block, from about `sample` rows."""
    asked = _ask_hessian(objective, x, sample, np.asarray)
    return asked._replace(
        read=lambda sums: whole_model(objective, asked.read(sums), sample, damping)
    )


def whole_model(
    objective: Objective, hessian: np.ndarray, sample: int, damping: float
) -> Curvature:
    (size, scores), hessian = objective.shape, np.ascontiguousarray(hessian)
    objective.last_hessian = hessian.copy() if len(hessian) <= MOST_KEPT else None
    if sample < objective.rows.count:
        _raise_rare(hessian, sample)
    diagonal = hessian.reshape(-1)[:: len(hessian) + 1].reshape(size, scores)
    diagonal += objective.l2[:, None] + damping
    if scores > 1:
        # Adding one number to every class's coefficient changes no probability. No step need
        # do so unless an L1 penalty gains by it, so those directions are made stiff.
        stiffness = diagonal.min(axis=1) / scores
        if objective.l1 is not None:
            stiffness *= objective.l1[::scores] == 0
        by_column = np.einsum("ikil->ikl", hessian.reshape(size, scores, size, scores))
        by_column += stiffness[:, None, None]
    slack = (1 if sample >= objective.rows.count else 4) * _hidden_by(damping, objective)
    if objective.l1 is None:
        return Factored([factorise(hessian)], slack)
    return Unfactored(hessian[None], slack)


def ask_by_class(objective: Objective, x: np.ndarray, sample: int, damping: float) -> Question:
    """For a block for each class, from about `sample` of the rows that the class is unsure of."""
    rows, frame = objective.rows, objective.frame
    draw = partial(_draw_by_class, objective.coefficients(x), frame, sample / rows.count)

    def model(grams: Sequence[Gram]) -> Curvature:
        if objective.l1 is None:
            slack = (10 if rows.scores > 1 else 4) * _hidden_by(damping, objective)
            factors = list(ordered_map(factor_of, grams, rows.n_jobs))
            return Factored(factors, slack, balanced=rows.scores > 1)
        return Unfactored(np.stack(list(ordered_map(block_of, grams, rows.n_jobs))), 10)

    def block_of(gram_in: Gram, dtype: type = np.float64) -> np.ndarray:
        gram = gram_in(dtype)
        _raise_rare(gram, sample)
        gram.flat[:: len(gram) + 1] += objective.l2 + damping
        return gram

    def factor_of(gram_in: Gram) -> Factor:
        quick = factorise(block_of(gram_in, np.float32))
        return factorise(block_of(gram_in)) if quick.singular else quick

    def from_sums(sums: Sums) -> Curvature:
        return model([gram.astype for gram in sums.array])

    def from_rows(drawn: Pieces) -> Curvature:
        by_class = zip(*drawn.pieces, strict=True)
        return model([partial(gram_of, own, frame, len(frame.unit)) for own in by_class])

    if rows.parts:  # their rows cannot be kept, so each part is multiplied where it is
        return Question(partial(_class_grams, draw, frame), from_sums, 1 << 16)
    return Question(draw, from_rows)


def _draw_by_class(theta: np.ndarray, frame: Frame, share: float, block: Block) -> Pieces:
    raw, lengths = passes_over(block, frame.origin).scores_and_lengths(theta, frame.unit[:-1])
    X, drawn = as_scipy(block.X), []
    for bends in bends_of(as_odds(raw)).T:
        bends = bends * weights_of(block)
        picked, factors = _draw(bends, lengths, share)
        drawn.append((X, picked, np.sqrt(bends[picked] * factors)[:, None]))
    return Pieces([tuple(drawn)])


def _class_grams(draw: Callable[[Block], Pieces], frame: Frame, block: Block) -> Sums:
    (by_class,), size = draw(block).pieces, len(frame.unit)
    grams = np.empty((len(by_class), size, size))
    for gram, drawn in zip(grams, by_class, strict=True):
        gram[:] = gram_of([drawn], frame, size, np.float64)
    return Sums(0, grams)


def _hidden_by(damping: float, objective: Objective) -> float:
    """How many times over a ridge of `damping` may overstate the Hessian."""
    penalties = objective.l2[objective.l2 > 0]
    return 1 + damping / max(penalties.min() if len(penalties) else 0, 1e-6)


def _raise_rare(gram: np.ndarray, sample: int) -> None:
    """A column that the sample all but missed gets one row's worth, or its steps would be wild."""
    gram.flat[:: len(gram) + 1] = np.maximum(gram.diagonal(), gram.diagonal().mean() / sample)


@jit
def _draw(bends: np.ndarray, lengths: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """About `share` of the rows, and for each 1 / its chance of being drawn.

    A row's chance grows with its part in the Hessian's trace, so rare columns are not missed. Rows
    are drawn whenever the chances add up to another 1, which is more even than luck.
    """
    trace = 1e-300
    for i in range(len(bends)):
        trace += bends[i] * (1 + lengths[i])
    picked, factors = np.empty(len(bends), np.intp), np.empty(len(bends))
    count, owed, wanted = 0, 0.5, max(share * len(bends), 1.0)
    for i in range(len(bends)):
        chance = min(bends[i] * (1 + lengths[i]) / trace * wanted, 1.0)
        owed += chance
        if owed >= 1:
            picked[count], factors[count] = i, 1 / chance
            count, owed = count + 1, owed - 1
    return picked[:count].copy(), factors[:count].copy()
