"""Once the winner is chosen and tested: every check of it, and what the report shows of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from keenfit.models.table_model import TableModel
from keenfit.prepare.samples import Samples
from keenfit.report.results import Finding, Insights, Scored
from keenfit.study.catalogue import REGRESSION
from keenfit.study.findings import columns, learning, rows, time_order
from keenfit.study.fitting.explanation import importances, row_numbers, worst_rows
from keenfit.study.reading.training_data import TrainingData
from keenfit.study.selection.dealer import Dealer
from keenfit.study.selection.ranking import Outcome
from keenfit.study.selection.trial import tuning_curve


@dataclass(frozen=True, eq=False)
class Review:
    """`model` was fitted on `samples`, which are the `train` rows of `data`.

    `held` has the test rows, if they are rows of `data` too.
    """

    data: TrainingData
    outcome: Outcome
    model: TableModel
    samples: Samples
    train: Dealer
    held: Dealer | None
    tested: Scored | None
    rows_trained: int  # more than `train` has, if that is a sample

    def run(self, seed: int) -> tuple[list[Finding], Insights]:
        data, outcome, train = self.data, self.outcome, self.train
        found, forward, curve = list(self._about_data()), None, None
        if outcome.baseline is not None:
            found += learning.about_learning(outcome, self.tested)
            found += learning.about_overfit(outcome, data.task)
            found += learning.about_underfit(outcome, data.task)
            # A sample cannot tell what more rows than all would do, and time's order is no sample.
            is_whole = len(outcome.contest.samples) == self.rows_trained and not train.time
            if is_whole and (steps := learning.with_fewer_rows(outcome)):
                found += learning.about_more_data(outcome, steps)
                curve = learning.learning_curve(outcome, steps)
            if not train.time and (date := time_order.ordering_date(data, train.rows)):
                forward = time_order.look_forward(outcome, *date)
                found += time_order.about_time_order(forward, outcome.ranking.metric)
        if data.task == REGRESSION and not any(each.code == "sentinel" for each in found):
            found += list(self._about_outliers())[:1]
        shown = self.tested.samples if self.tested and len(self.tested.samples) >= 30 else None
        leaning = importances(self.model, shown or self.samples, outcome, seed)
        tuning = tuning_curve(outcome.winner, outcome.contest)
        return found, Insights(leaning, worst_rows(data, outcome), tuning, curve, forward)

    def _about_data(self) -> Iterator[Finding]:
        data, samples = self.data, self.samples
        if not data.has_one_scale:
            yield from columns.about_sentinels(samples, data.schema, data.task == REGRESSION)
            numbers = row_numbers(data, self.train.rows)
            yield from islice(columns.about_wild_cells(samples, data.schema, numbers), 1)
        yield from rows.about_imbalance(self.outcome, samples.y, str(data.schema.target))
        if self.tested and (self.held is None or self.train.time):  # other splits are random
            test = self.tested.samples
            yield from columns.about_shift(samples, test.X, data.schema, self.train.time)
            if self.held is None and not data.has_one_scale:
                yield from rows.about_shared_rows(samples, test)

    def _about_outliers(self) -> Iterator[Finding]:
        contest, unit = self.outcome.contest, self.outcome.contest.judge.unit
        if self.outcome.winner.answers is not None:
            misses = contest.judge.misses(contest.truth.held, self.outcome.winner.held)[:, 0]
            numbers = row_numbers(self.data, contest.rows[contest.held])
            yield from rows.about_outliers(misses, numbers, "in cross-validation")
        if self.tested:
            misses = (self.tested.predicted - self.tested.samples.y) / unit
            own = np.arange(len(misses)) + 1
            numbers = own if self.held is None else row_numbers(self.data, self.held.rows)
            yield from rows.about_outliers(misses.clip(-1e70, 1e70), numbers, "in the test")
