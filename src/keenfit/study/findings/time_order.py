"""`time-order`: how the winner does when it must predict later rows from earlier ones."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from keenfit.errors import InputError
from keenfit.prepare.column import DATE
from keenfit.report.results import Finding, Forward
from keenfit.study.findings.evidence import is_clearly_less, option, said
from keenfit.study.reading.training_data import TrainingData
from keenfit.study.selection.contest import OutOfTime
from keenfit.study.selection.dealer import Dealer
from keenfit.study.selection.ranking import Outcome
from keenfit.study.selection.trial import answers_of

_FEWEST_ROWS, _FEWEST_DATES = 30, 5
_IN_ORDER = 0.95  # of the steps between dates: the rest may start the next shop's or patient's


def ordering_date(data: TrainingData, rows: np.ndarray) -> tuple[str, np.ndarray] | None:
    """The first column of dates that these rows of the file follow, and its value in every row."""
    for column, dates in zip(data.schema.used, data.samples.X.T, strict=True):
        if column.kind == DATE:
            steps = np.sign(np.diff(dates[rows]))
            later, earlier = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
            if max(later, earlier) >= max(_FEWEST_DATES, _IN_ORDER * (later + earlier)):
                return column.name, dates
    return None


def look_forward(outcome: Outcome, name: str, dates: np.ndarray) -> Forward | None:
    """Train on the first four fifths of the training rows, and score on the rest."""
    contest, judge, times = outcome.contest, outcome.contest.judge, dates[outcome.contest.rows]
    places = np.intersect1d(contest.held, np.flatnonzero(~np.isnan(times)))
    if len(places) < _FEWEST_ROWS:
        return None
    early, late = Dealer(places, times[places], time=name).hold_out(None)
    if late is None:
        return None
    ahead = replace(contest, folds=[(early.rows, late.rows)])
    try:
        forward = answers_of(outcome.winner.model, ahead).held
    except InputError, OutOfTime:
        return None
    if not np.isfinite(forward).all():
        return None
    order, truth = contest.held.argsort(), ahead.truth.held
    shuffled = outcome.winner.held[order[np.searchsorted(contest.held[order], late.rows)]]
    is_worse = is_clearly_less(judge.losses(truth, shuffled), judge.losses(truth, forward), 0.15)
    scores = judge.scores(truth, forward), judge.scores(truth, shuffled)
    name_of_score = judge.usual_metric
    matters = abs(scores[0][name_of_score] - scores[1][name_of_score]) > 0.005
    return Forward(name, *scores, is_worse and matters)


def about_time_order(forward: Forward | None, metric: str) -> Iterator[Finding]:
    if forward is None or not forward.is_worse:
        return
    metric, remedy = "rmse" if metric == "r2" else metric, option("--time", forward.column)
    yield Finding(
        "time-order",
        f"Time order: the rows follow {forward.column!r}. The latest fifth has "
        f"{said(metric, forward.scores)} when predicted forward from earlier rows, but "
        f"{said(metric, forward.shuffled)} when shuffled among them. To forecast, give {remedy}.",
        (forward.column,),
        remedy,
        {"metric": metric, "forward": forward.scores[metric], "shuffled": forward.shuffled[metric]},
    )
