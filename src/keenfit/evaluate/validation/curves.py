"""Training and validation scores against a parameter, or against the number of training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from keenfit.compute.randomness import generator
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_column
from keenfit.evaluate.labels import encode
from keenfit.evaluate.results import Table, Unpacks, settings_column
from keenfit.evaluate.rows import exact_share
from keenfit.evaluate.splitting.folds import make_folds
from keenfit.evaluate.validation.fitting import Data, settings_to_try
from keenfit.evaluate.validation.trials import Outcome, Trials


@dataclass(frozen=True, eq=False, repr=False)
class Curve(Table, Unpacks):
    """One metric, with a row for each point of the curve and a column for each fold.

    A model that kept only its mean validation scores gives one column, and no `train_scores`.
    """

    metric: str
    greater_is_better: bool
    train_scores: np.ndarray | None
    test_scores: np.ndarray

    def _score_columns(self) -> dict[str, Any]:
        if self.train_scores is None:
            return {"validation_mean": self.test_scores[:, 0]}
        sides = {"train": self.train_scores, "validation": self.test_scores}
        return {
            f"{side}_{name}": summary(scores, axis=1)
            for side, scores in sides.items()
            for name, summary in (("mean", np.mean), ("std", np.std))
        }


@dataclass(frozen=True, eq=False, repr=False)
class ValidationCurve(Curve):
    """Scores for each of `param_range`. It unpacks as `train_scores, test_scores`."""

    param_name: str
    param_range: list[Any]

    @property
    def best(self) -> Any:
        """The first value with the best mean validation score, or None if none has a score."""
        means = self.test_scores.mean(axis=1) * (1 if self.greater_is_better else -1)
        return None if np.isnan(means).all() else self.param_range[np.nanargmax(means)]

    def _items(self) -> tuple[Any, ...]:
        return self.train_scores, self.test_scores

    def _heading(self) -> str:
        return f"Validation curve of {self.metric}, best at {self.param_name} = {self.best}"

    def _columns(self) -> dict[str, Any]:
        return {self.param_name: settings_column(self.param_range), **self._score_columns()}


@dataclass(frozen=True, eq=False, repr=False)
class LearningCurve(Curve):
    """Scores for each of `train_sizes`.

    It unpacks as `train_sizes, train_scores, test_scores`, and then `times` (of fitting and of
    scoring) if they were asked for.
    """

    train_sizes: np.ndarray
    times: tuple[np.ndarray, ...] = ()

    def _items(self) -> tuple[Any, ...]:
        return self.train_sizes, self.train_scores, self.test_scores, *self.times

    def _heading(self) -> str:
        return f"Learning curve of {self.metric}"

    def _columns(self) -> dict[str, Any]:
        return {"train_size": self.train_sizes, **self._score_columns()}


def validation_curve(
    estimator: Any,
    X: Any,
    y: Any,
    param_name: str,
    param_range: Any,
    *,
    groups: Any = None,
    cv: Any = None,
    scoring: Any = None,
    n_jobs: int | None = None,
    sample_weight: Any = None,
    params: dict[str, Any] | None = None,
    error_score: Any = np.nan,
    verbose: int = 0,
    pre_dispatch: Any = None,
) -> ValidationCurve:
    """Cross-validate each value of a parameter on the same folds. Options are `cross_validate`'s.

    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = [[0], [1], [2], [3], [8], [9]], [0, 0, 0, 0, 1, 1]
    >>> validation_curve(KNeighborsClassifier(), X, y, "n_neighbors", [1, 3], cv=2)
    Validation curve of accuracy, best at n_neighbors = 1
    n_neighbors  train_mean  train_std  validation_mean  validation_std
              1           1          0                1               0
              3      0.6667          0           0.6667               0
    """
    data = Data(estimator, X, y, sample_weight, params)
    values = settings_to_try(estimator, param_name, param_range)
    folds = make_folds(cv, data.X, data.y, groups, data.classifier)
    trials = _one_metric_trials(estimator, data, scoring, n_jobs, error_score)
    outcomes = trials.run_along(estimator, folds, (param_name, values))
    return ValidationCurve(*_scores(trials, outcomes), param_name, values)


def learning_curve(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    train_sizes: Any = (0.1, 0.325, 0.55, 0.775, 1.0),
    groups: Any = None,
    cv: Any = None,
    scoring: Any = None,
    n_jobs: int | None = None,
    shuffle: bool = True,
    random_state: Any = 0,
    sample_weight: Any = None,
    params: dict[str, Any] | None = None,
    error_score: Any = np.nan,
    return_times: bool = False,
    exploit_incremental_learning: bool = False,
    verbose: int = 0,
    pre_dispatch: Any = None,
) -> LearningCurve:
    """Cross-validate on growing samples of each fold's training rows.

    `train_sizes` are counts, or shares of the smallest fold's training rows. Each sample holds the
    smaller ones and keeps the classes' shares. With `shuffle=False` it is the first rows instead.
    Every size is fitted afresh, whatever `exploit_incremental_learning` says.

    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = np.r_[0:50, 100:150][:, None], np.repeat([0, 1], 50)
    >>> sizes, train, test = learning_curve(KNeighborsClassifier(1), X, y)
    >>> sizes.tolist(), test.mean(axis=1).tolist()
    ([8, 26, 44, 62, 80], [1.0, 1.0, 1.0, 1.0, 1.0])
    """
    data = Data(estimator, X, y, sample_weight, params)
    folds = make_folds(cv, data.X, data.y, groups, data.classifier, shuffle=shuffle)
    sizes = _sizes(train_sizes, min(len(train) for train, _ in folds))
    if shuffle:
        by_lot = generator(random_state).permutation(data.rows).argsort()
        strata = None if data.classes is None else encode(data.target, "y")[1]
        folds = [(_evenly_shuffled(train, by_lot, strata), rest) for train, rest in folds]
    arrange = np.sort if shuffle else np.asarray  # a model sees its rows in the user's order
    plans = [(estimator, [(arrange(train[:n]), rest) for train, rest in folds]) for n in sizes]
    trials = _one_metric_trials(estimator, data, scoring, n_jobs, error_score)
    outcomes = trials.run(plans)
    fit_times = np.array([[outcome.fit_time for outcome in row] for row in outcomes])
    score_times = np.array([[outcome.score_time for outcome in row] for row in outcomes])
    times = (fit_times, score_times) if return_times else ()
    return LearningCurve(*_scores(trials, outcomes), sizes, times)


def _one_metric_trials(estimator: Any, data: Data, scoring: Any, *options: Any) -> Trials:
    trials = Trials(estimator, data, scoring, *options)
    if len(trials.scorers) > 1:
        raise InputError("A curve shows one metric. Pass a single one as scoring.")
    return trials


def _scores(
    trials: Trials, outcomes: Sequence[Sequence[Outcome]]
) -> tuple[str, bool, np.ndarray, np.ndarray]:
    ((name, scorer),) = trials.scorers.items()
    if name not in outcomes[0][0].validation:
        raise InputError("A curve shows one metric. Make scoring return a single number.")
    train = np.array([[outcome.train[name] for outcome in row] for row in outcomes])
    test = np.array([[outcome.validation[name] for outcome in row] for row in outcomes])
    return name, scorer.greater_is_better, train, test


def _sizes(train_sizes: Any, most: int) -> np.ndarray:
    given = as_column(train_sizes, "train_sizes")
    if given.dtype.kind == "f" and 0 < given.min() <= given.max() <= 1:
        return np.unique([max(1, int(exact_share(share) * most)) for share in given])
    if given.dtype.kind in "iu" and 0 < given.min() <= given.max() <= most:
        return np.unique(given).astype(np.intp)
    raise InputError(
        f"train_sizes must be shares above 0 and up to 1.0, or whole numbers from 1 to {most}, "
        "the training rows of the smallest fold."
    )


def _evenly_shuffled(rows: np.ndarray, by_lot: np.ndarray, strata: np.ndarray | None) -> np.ndarray:
    """`rows` by lot, but with one of each class first, and the rest of each class spread evenly."""
    rows = by_lot.repeat(np.bincount(rows, minlength=len(by_lot))[by_lot])
    if strata is None:
        return rows
    own, ranks = strata[rows], np.empty(len(rows), np.intp)
    sizes = np.bincount(own)
    ranks[own.argsort(kind="stable")] = np.arange(len(rows))
    ranks -= (sizes.cumsum() - sizes)[own]
    places = np.where(ranks == 0, 0, (ranks + 0.5) / sizes[own])
    return rows[places.argsort(kind="stable")]
