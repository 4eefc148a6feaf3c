"""A study's rows, dealt for training, ranking and the test; and how a model meets them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from keenfit.models.table_model import TableModel
from keenfit.prepare.samples import Samples, long_digest
from keenfit.report.results import Scored, Streaming
from keenfit.study.fitting.plan import Plan
from keenfit.study.fitting.roles import Roles, with_kept, without_dropped
from keenfit.study.reading.target import count_targets
from keenfit.study.reading.training_data import TrainingData
from keenfit.study.scoring import score
from keenfit.study.selection.dealer import Dealer
from keenfit.study.selection.judge import Judge
from keenfit.study.selection.keys import make_dealer
from keenfit.study.selection.ranking import ranked_rows


@dataclass(frozen=True, eq=False)
class Deal:
    """The dealers' rows are those of `read`, and `ranked` are the ones that models are compared on.

    The methods take `read` as `data` once any columns have been set aside. `repeated` marks copies.
    """

    read: TrainingData
    roles: Roles
    judge: Judge
    repeated: np.ndarray
    everyone: Dealer
    train: Dealer
    held: Dealer | None
    ranked: Dealer

    @property
    def own_test_files(self) -> Any:
        """A test set that came with the data, and is not among what was `read`."""
        return None

    def count(self, part: Dealer) -> int:
        """The rows that `everyone`, `train` or `held` stands for."""
        return len(part)

    def samples(self, data: TrainingData, part: Dealer) -> Samples:
        return data.samples if len(part) == len(data.samples) else data.samples.take(part.rows)

    def fit(self, model: TableModel, data: TrainingData, part: Dealer) -> None:
        samples = self.samples(data, part)
        model.fit(samples.X, samples.y)

    def digest(self, data: TrainingData) -> str:
        """That of `everyone`."""
        X, y, rows = data.samples.X, data.samples.y, self.everyone.rows
        return long_digest(lambda some: (X[rows[some]], y[rows[some]]), len(rows))

    def test(self, model: TableModel, data: TrainingData) -> Scored:
        assert self.held is not None
        return score(model, self.samples(data, self.held), self.judge.metric.name, self.held.groups)

    def streaming(self, model: TableModel, tested: Scored | None) -> Streaming | None:
        return None


def deal_in_memory(read: TrainingData, plan: Plan) -> Deal:
    roles = plan.roles(read)
    everyone, repeated = make_dealer(read, plan.seed, roles.group, roles.time)
    everyone = everyone.take(~repeated) if plan.drop_duplicates else everyone
    train, held = everyone.hold_out(plan.held_size(read.own_test is not None))
    read = with_kept(read, roles, plan.kinds)
    judge = plan.judge(read.task, count_targets(read.samples.y[train.rows], read.task))
    ranked = train.sample(ranked_rows(without_dropped(read, roles).width, judge.classes))
    return Deal(read, roles, judge, repeated, everyone, train, held, ranked)
