"""Cross-validation: the scores of each fold, and out-of-fold predictions."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy import polars as pl

from keenfit.evaluate.metrics.registry import widen
from keenfit.evaluate.splitting.folds import Fold, make_folds
from keenfit.evaluate.validation.fitting import Data
from keenfit.evaluate.validation.scoring import is_several
from keenfit.evaluate.validation.trials import Outcome, Trials


class Scores(NamedTuple):
    """One metric in each fold. `train` is None if it was not asked for."""

    validation: np.ndarray
    train: np.ndarray | None

    @property
    def mean(self) -> float:
        return float(self.validation.mean())

    @property
    def std(self) -> float:
        return float(self.validation.std())

    def __str__(self) -> str:
        train = "" if self.train is None else f" (training {self.train.mean():.4g})"
        return f"{self.mean:.4g} ± {self.std:.2g}{train}"


class CrossValidation(dict[str, Any]):
    """scikit-learn's dict of results, with more as attributes.

    `scores` holds each metric by name. `mean`, `std`, `["test_score"]` and `["train_score"]` are
    those of the first. `predictions[i]` is the out-of-fold prediction for row `rows[i]`; when
    each row is validated once, as in k-fold, that is row `i`.
    """

    scores: dict[str, Scores]
    folds: list[Fold]
    classes: np.ndarray | None
    _outcomes: list[Outcome]

    def __missing__(self, key: str) -> Any:
        side, _, name = str(key).partition("_")
        scores = self._first if name == "score" else self.scores.get(name)
        found = {"test": scores.validation, "train": scores.train}.get(side) if scores else None
        if found is None:
            raise KeyError(key)
        return found

    @property
    def _first(self) -> Scores:
        return next(iter(self.scores.values()))

    @property
    def mean(self) -> float:
        return self._first.mean

    @property
    def std(self) -> float:
        return self._first.std

    @cached_property
    def rows(self) -> np.ndarray:
        return np.sort(self._validated)

    @cached_property
    def predictions(self) -> np.ndarray | None:
        return self._out_of_fold("predict")

    @cached_property
    def probabilities(self) -> np.ndarray | None:
        """Beside `predictions`, a column for each of `classes`, if a metric asked for them."""
        return self._out_of_fold("predict_proba")

    @property
    def _validated(self) -> np.ndarray:
        pairs = zip(self.folds, self._outcomes, strict=True)
        return np.concatenate([fold[1] for fold, outcome in pairs if not outcome.error])

    def _out_of_fold(self, method: str) -> np.ndarray | None:
        outcomes = [outcome for outcome in self._outcomes if not outcome.error]
        if method not in outcomes[0].answers:
            return None
        answers = [outcome.answers[method] for outcome in outcomes]
        if method == "predict_proba" and self.classes is not None:
            answers = [widen(o.answers[method], o.classes, self.classes) for o in outcomes]
        return np.concatenate(answers)[self._validated.argsort(kind="stable")]

    def to_frame(self) -> pl.DataFrame:
        """A row for each fold, with its times and scores."""
        columns = {key: value for key, value in self.items() if isinstance(value, np.ndarray)}
        return pl.DataFrame({"fold": np.arange(len(self.folds)), **columns})

    def __repr__(self) -> str:
        scores = ", ".join(f"{name} {scores}" for name, scores in self.scores.items())
        return f"<{len(self.folds)} folds: {scores}>"


def cross_validate(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    scoring: Any = None,
    cv: Any = None,
    n_jobs: int | None = None,
    sample_weight: Any = None,
    params: dict[str, Any] | None = None,
    return_train_score: bool = True,
    return_estimator: bool = False,
    return_indices: bool = False,
    error_score: Any = np.nan,
    verbose: int = 0,
    pre_dispatch: Any = None,
) -> CrossValidation:
    """Fit a copy of the estimator on each fold, and score it on the rows that it has not seen.

    `sample_weight` weighs both fits and scores, and `params` go to `fit` alone. `verbose` and
    `pre_dispatch` change nothing.

    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = [[0], [1], [2], [7], [8], [9]], ["low"] * 3 + ["high"] * 3
    >>> result = cross_validate(KNeighborsClassifier(1), X, y, cv=3)
    >>> result["test_score"].tolist(), result.predictions.tolist() == y
    ([1.0, 1.0, 1.0], True)
    """
    data = Data(estimator, X, y, sample_weight, params)
    folds = make_folds(cv, data.X, data.y, groups, data.classifier)
    keep = {"score_train": return_train_score, "keep_models": return_estimator}
    trials = Trials(estimator, data, scoring, n_jobs, error_score, keep_answers=True, **keep)
    (outcomes,) = trials.run([(estimator, folds)])

    result = CrossValidation(
        fit_time=np.array([outcome.fit_time for outcome in outcomes]),
        score_time=np.array([outcome.score_time for outcome in outcomes]),
    )
    result.scores, result.folds = {}, folds
    result.classes, result._outcomes = data.classes, outcomes
    names = outcomes[0].validation.keys()
    for name in names:
        key = name if is_several(scoring) or names != trials.scorers.keys() else "score"
        result[f"test_{key}"] = np.array([outcome.validation[name] for outcome in outcomes])
        if return_train_score:
            result[f"train_{key}"] = np.array([outcome.train[name] for outcome in outcomes])
        result.scores[name] = Scores(result[f"test_{key}"], result.get(f"train_{key}"))
    if return_estimator:
        result["estimator"] = [outcome.model for outcome in outcomes]
    if return_indices:
        result["indices"] = dict(zip(("train", "test"), zip(*folds, strict=True), strict=True))
    return result
