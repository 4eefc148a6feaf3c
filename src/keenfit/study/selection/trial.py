"""One model's turn in a contest: every setting on every fold, and the best of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import clone

from keenfit.compute.threads import usual_threads
from keenfit.errors import InputError
from keenfit.evaluate.validation import shortcuts
from keenfit.evaluate.validation.curves import ValidationCurve
from keenfit.models.table_model import TableModel
from keenfit.report.results import REFERENCE, Entry
from keenfit.study.fitting.candidates import Candidate
from keenfit.study.selection.contest import Answers, Contest, Round
from keenfit.study.selection.judge import Judge

_SMALL_FOR_TREES = 100_000  # cells. On fewer they grow mostly in Python, and threads slow them.


@dataclass(frozen=True, eq=False)
class Trial:
    """An `entry` in the ranking, and its unfitted `model` with the settings that were chosen.

    `answers` are pooled over the folds. `tried` is the parameter, its values and theirs.
    """

    entry: Entry
    model: TableModel
    answers: Answers | None = None
    tried: tuple[str, Sequence[Any], list[Answers]] | None = None

    @property
    def held(self) -> np.ndarray:
        assert self.answers is not None
        return self.answers.held


def try_candidate(candidate: Candidate, contest: Contest, timed: bool = True) -> Trial:
    start, judge = perf_counter(), contest.judge
    rows = min((len(train) for train, _ in contest.folds), default=len(contest.samples))
    parameter, values = candidate.grid(rows)
    estimator = candidate.model.estimator
    if not contest.folds:
        return _trial(candidate, {parameter: values[-1]} if values else {})
    takes_turns = candidate.role == REFERENCE and contest.samples.X.size < _SMALL_FOR_TREES
    try:
        with usual_threads(1 if takes_turns else None):
            tried = contest.run(
                candidate.model.encoder,
                lambda each: _along(estimator, parameter, values, each, judge),
                timed,
            )
    except InputError as error:
        return _trial(candidate, {parameter: values[-1]} if values else {}, error=str(error))
    best = int(np.argmax([_merit(judge, contest.truth.held, each.held) for each in tried]))
    tuned, answers = {parameter: values[best]} if values else {}, tried[best]
    if not all(np.isfinite(side).all() for side in answers):
        return _trial(candidate, tuned, error="its predictions overflowed.")
    cv, train = map(judge.scores, contest.truth, answers)
    found = _trial(candidate, tuned, cv=cv, train=train, seconds=perf_counter() - start)
    return Trial(found.entry, found.model, answers, (parameter, values, tried))


def answers_of(model: TableModel, contest: Contest, share: float = 1.0) -> Answers:
    """The model as it is set, trained on this share of each fold's rows."""

    def answer(each: Round) -> Iterator[np.ndarray]:
        rows = round(share * len(each.X))
        fitted = clone(model.estimator).fit(each.X[:rows], each.y[:rows])
        yield contest.judge.ask(fitted, each.asked)

    return contest.run(model.encoder, answer)[0]


def tuning_curve(trial: Trial, contest: Contest) -> ValidationCurve | None:
    """What each value that was tried was judged by, fold by fold."""
    if trial.tried is None or len(trial.tried[1]) < 3:
        return None
    (parameter, values, tried), judge = trial.tried, contest.judge
    if judge.classes is None or judge.metric_is_given:
        name, is_gain, score = judge.metric.name, judge.metric.greater_is_better, judge.score
    else:
        name, is_gain, score = "Brier score", False, lambda *pair: judge.losses(*pair).mean()
    return ValidationCurve(name, is_gain, *fold_scores(contest, tried, score), parameter, [*values])


def fold_scores(
    contest: Contest, points: list[Answers], score: Callable[..., float]
) -> tuple[np.ndarray, np.ndarray]:
    """The training scores and the held-out ones, each of shape (points, folds)."""

    def side(truth: np.ndarray, answers: list[np.ndarray], seen: bool) -> np.ndarray:
        parts = contest.by_fold(truth, seen)
        return np.array([list(map(score, parts, contest.by_fold(each, seen))) for each in answers])

    train = side(contest.truth.seen, [each.seen for each in points], True)
    return train, side(contest.truth.held, [each.held for each in points], False)


def _trial(candidate: Candidate, tuned: dict[str, Any], **found: Any) -> Trial:
    model = clone(candidate.model)
    model.estimator.set_params(**tuned)
    return Trial(Entry(candidate.name, candidate.settings, tuned, candidate.role, **found), model)


def _merit(judge: Judge, truth: np.ndarray, answers: np.ndarray) -> float:
    """Squared error is the least noisy guide, so it tunes unless the user has named a metric."""
    if not np.isfinite(answers).all():
        return -np.inf
    if judge.metric_is_given:
        return judge.merit(judge.score(truth, answers))
    return -judge.losses(truth, answers).mean()


def _along(
    estimator: Any, parameter: str, values: Sequence[Any], each: Round, judge: Judge
) -> Iterator[np.ndarray]:
    """The answers with each value, by the shortest way that the estimator has."""
    if not values:
        yield judge.ask(clone(estimator).fit(each.X, each.y), each.asked)
    elif (covering := shortcuts.covering_model(estimator, parameter, values)) is not None:
        method = "predict" if judge.classes is None else "predict_proba"
        covering.fit(each.X, each.y)
        for answers in covering.predict_along(each.asked, parameter, values, method):
            yield judge.widened(answers, covering)
    else:
        estimator = clone(estimator)
        if parameter == "C":  # the optimum is unique, so starting from the last one only saves time
            estimator.set_params(warm_start=True)
        for value in values:
            estimator.set_params(**{parameter: value}).fit(each.X, each.y)
            yield judge.ask(estimator, each.asked)
