"""Fit a model on a fold and score it: the step that cross-validation and the curves repeat."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from itertools import repeat
from numbers import Real
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from keenfit.compute.threads import usual_threads
from keenfit.errors import InputError, warn
from keenfit.evaluate.rows import take
from keenfit.evaluate.splitting.folds import Fold
from keenfit.evaluate.validation import shortcuts
from keenfit.evaluate.validation.fitting import Data
from keenfit.evaluate.validation.scoring import make_scorers
from keenfit.evaluate.validation.workers import map_fits

Along = tuple[str, Sequence[Any]]  # a parameter, and the values that one fit answers for

_HELD_PREDICTIONS = 1 << 25


class Task(NamedTuple):
    model: Any
    fold: Fold
    shared_fit_time: float | None = None  # if the model came fitted from `fit_folds`
    predicted: np.ndarray | None = None  # for every row, if that came from `predict_together`


@dataclass
class Outcome:
    """One fold's scores by name, and its model's answers on the validation rows by method."""

    validation: dict[str, float] = field(default_factory=dict)
    train: dict[str, float] = field(default_factory=dict)
    answers: dict[str, np.ndarray] = field(default_factory=dict)
    classes: Any = None
    model: Any = None
    fit_time: float = 0.0
    score_time: float = 0.0
    error: Exception | None = None


class Trials:
    """How folds are fitted and scored, and what is kept of them."""

    def __init__(
        self,
        estimator: Any,
        data: Data,
        scoring: Any,
        n_jobs: int | None,
        error_score: Any,
        *,
        score_train: bool = True,
        keep_answers: bool = False,
        keep_models: bool = False,
    ) -> None:
        if error_score != "raise" and not isinstance(error_score, Real):
            raise InputError(f"error_score must be 'raise' or a number, not {error_score!r}.")
        self.data, self.n_jobs, self.error_score = data, n_jobs, error_score
        self.score_train = score_train
        self.keep_answers, self.keep_models = keep_answers, keep_models
        self.scorers = make_scorers(scoring, estimator, data.target)

    def run(self, plans: Sequence[tuple[Any, list[Fold]]]) -> list[list[Outcome]]:
        """For each unfitted model with its folds, the outcome of each fold."""
        with self.data.true_row_numbers(plans[0][0]):
            outcomes = [outcome for (outcome,) in self._map(plans, None)]
            self._settle_failures(outcomes)
        in_turn = iter(outcomes)
        return [[next(in_turn) for _ in folds] for _, folds in plans]

    def run_along(self, model: Any, folds: list[Fold], along: Along) -> list[list[Outcome]]:
        """For each value of a parameter, the outcome of each fold."""
        name, values = along
        covering = shortcuts.covering_model(model, name, values)
        if covering is not None and all(scorer.metric for scorer in self.scorers.values()):
            with self.data.true_row_numbers(covering):
                by_fold = self._map([(covering, folds)], along)
            if not any(outcomes[0].error for outcomes in by_fold):  # else smaller values may work
                return [list(outcomes) for outcomes in zip(*by_fold, strict=True)]
        return self.run([(shortcuts.with_setting(model, name, value), folds) for value in values])

    def _map(self, plans: Sequence[tuple[Any, list[Fold]]], along: Along | None) -> list[Any]:
        with usual_threads(self.n_jobs):
            tasks = [task for model, folds in plans for task in self._tasks(model, folds)]
        models = [model for model, _ in plans]
        return map_fits(
            lambda t: self._attempt(t, along), tasks, models, self.data.rows, self.n_jobs
        )

    def _tasks(self, model: Any, folds: list[Fold]) -> list[Task]:
        start, data = perf_counter(), self.data
        try:
            fitted = shortcuts.fit_folds(model, data.X, data.y, folds, data.params)
            predicted = fitted and self._predict_together(fitted, folds)
        except ValueError:  # refitting shows which folds fail, and why
            fitted = None
        if fitted is None:
            return [Task(model, fold) for fold in folds]
        each = (perf_counter() - start) / len(folds)
        return list(map(Task, fitted, folds, repeat(each), predicted or repeat(None)))

    def _predict_together(self, fitted: list[Any], folds: list[Fold]) -> list[np.ndarray] | None:
        """Each copy's predictions for every row, where one pass for them all is a gain."""
        data = self.data
        scored = sum(len(validation) + self.score_train * len(train) for train, validation in folds)
        pays = scored >= data.rows and len(folds) * np.size(data.target) <= _HELD_PREDICTIONS
        if not (pays and shortcuts.offers(fitted[0], "predict_together")):
            return None
        predicted = fitted[0].predict_together(fitted, data.X)
        return None if predicted is None else list(predicted)

    def _attempt(self, task: Task, along: Along | None) -> list[Outcome]:
        try:
            start, model = perf_counter(), task.model
            if task.shared_fit_time is None:
                model = self.data.fit(model, task.fold[0])
            fitted = perf_counter()
            outcomes = list(self._score(model, task, along))
        except Exception as error:
            if self.error_score == "raise" or isinstance(error, CancelledError | Warning):
                raise
            return [Outcome(error=error)]
        for outcome in outcomes:
            outcome.fit_time = task.shared_fit_time or fitted - start
            outcome.score_time = (perf_counter() - fitted) / len(outcomes)
            outcome.model = model if self.keep_models else None
        return outcomes

    def _score(self, model: Any, task: Task, along: Along | None) -> Iterator[Outcome]:
        data, (train, validation) = self.data, task.fold
        classes = None if data.classes is None else getattr(model, "classes_", data.classes)
        methods = {
            name: scorer.metric.method_of(model, 0 if classes is None else len(classes))
            for name, scorer in self.scorers.items()
            if scorer.metric
        }
        for name, method in methods.items():
            if not hasattr(model, method):
                kind = type(model).__name__
                raise InputError(f"{name} needs {method}, which {kind} lacks. Use another metric.")
        # One call answers for both sides, and a fit that copied no rows is not made to copy them.
        sides = [validation, train] if self.score_train else [validation]
        covers = task.shared_fit_time is not None and sum(map(len, sides)) == data.rows
        whole = covers or task.predicted is not None
        places: list[Any] = (
            sides if whole else [slice(len(validation)), slice(len(validation), None)]
        )

        def answers_of(method: str) -> Any:
            if method == "predict" and task.predicted is not None:
                return repeat(task.predicted)
            X = data.X if whole else data.inputs(np.concatenate(sides), train)
            if along:
                return shortcuts.predict_along(model, X, *along, method)
            return repeat(getattr(model, method)(X))

        streams = {method: iter(answers_of(method)) for method in dict.fromkeys(methods.values())}
        for _ in along[1] if along else [None]:
            answers = {method: np.asarray(next(stream)) for method, stream in streams.items()}
            outcome = Outcome(classes=classes)
            for scores, rows, place in zip(
                (outcome.validation, outcome.train), sides, places, strict=False
            ):
                own = {name: answers[method][place] for name, method in methods.items()}
                scores.update(self._scores(model, rows, train, own, classes))
            if self.keep_answers:
                outcome.answers = {method: a[places[0]].copy() for method, a in answers.items()}
                if "predict" not in answers and hasattr(model, "predict"):
                    predicted = model.predict(data.inputs(validation, train))
                    outcome.answers["predict"] = np.asarray(predicted)
            yield outcome

    def _scores(
        self, model: Any, rows: np.ndarray, train: np.ndarray, answers: dict[str, Any], classes: Any
    ) -> Iterator[tuple[str, float]]:
        data, weights = self.data, take(self.data.weights, rows)
        for name, (metric, sign, function) in self.scorers.items():
            if metric:
                known = data.classes if metric.method == "predict" else classes
                options = {"sample_weight": weights, "classes": known, "pos_label": data.positive}
                yield name, sign * metric(take(data.target, rows), answers[name], **options)
            elif function:
                targets = () if data.y is None else (take(data.y, rows),)
                options = {} if weights is None else {"sample_weight": weights}
                score = function(model, data.inputs(rows, train), *targets, **options)
                named = score if isinstance(score, dict) else {name: score}
                yield from ((key, float(value)) for key, value in named.items())

    def _settle_failures(self, outcomes: list[Outcome]) -> None:
        errors = [outcome.error for outcome in outcomes if outcome.error]
        if len(errors) == len(outcomes):
            raise errors[0]
        if errors:
            warn(
                f"{len(errors)} of {len(outcomes)} fits failed, and score {self.error_score}. "
                f"The first raised {errors[0]!r}. Pass error_score='raise' to see where."
            )
            names = next(outcome.validation for outcome in outcomes if not outcome.error)
            for outcome in outcomes:
                if outcome.error:
                    outcome.validation = outcome.train = dict.fromkeys(names, self.error_score)
