"""What a tested model leans on, and where it goes most wrong."""

import numpy as np

from keenfit.models.table_model import TableModel
from keenfit.prepare.column import ID
from keenfit.prepare.samples import Samples
from keenfit.report.results import Miss
from keenfit.study.reading.training_data import TrainingData
from keenfit.study.selection.ranking import Outcome

_MOST_COLUMNS, _MOST_PREDICTIONS = 300, 20_000
_WORST_ROWS = 10


def importances(model: TableModel, rows: Samples, outcome: Outcome, seed: int) -> dict[str, float]:
    """For each column, the squared error that shuffling it adds, as a share of the baseline's."""
    judge, names = outcome.contest.judge, model.schema.inputs
    if model.schema.image_shape or not 1 < len(names) <= _MOST_COLUMNS or len(rows) < 10:
        return {}
    rng = np.random.default_rng(seed)
    rows = rows.take(
        rng.permutation(len(rows))[: np.clip(_MOST_PREDICTIONS // len(names), 0, 1000)]
    )
    truth, features = judge.truth(rows.y), model.encode(rows.X)
    assert model.encoder_ is not None
    sources, others = model.encoder_.feature_sources(), np.roll(features, 1, axis=0)

    def loss(X: np.ndarray) -> float:
        return judge.losses(truth, judge.ask(model.estimator_, X)).mean()

    usual = loss(features)
    added = [loss(np.where(sources == j, others, features)) - usual for j in range(len(names))]
    spread = judge.misses(truth, np.zeros_like(judge.ask(model.estimator_, features))).var(axis=0)
    if not spread.sum():
        return {}
    return {names[j]: float(added[j] / spread.sum()) for j in np.argsort(added)[::-1]}


def worst_rows(data: TrainingData, outcome: Outcome) -> list[Miss]:
    """The training rows that cross-validation missed by the most."""
    contest, judge = outcome.contest, outcome.contest.judge
    if data.table is None or outcome.winner.answers is None:
        return []
    truth, answers = contest.truth.held, outcome.winner.held
    losses, predicted = judge.losses(truth, answers), judge.predicted(answers)
    wrong = np.flatnonzero(losses > 1e-18 if judge.classes is None else predicted != truth)
    worst = wrong[np.argsort(-losses[wrong], kind="stable")[:_WORST_ROWS]]
    rows = contest.rows[contest.held[worst]]
    said = predicted[worst] if judge.classes is None else judge.classes[predicted[worst]]
    numbers, ids = row_numbers(data, rows), [None] * len(rows)
    id_column = next((each.name for each in data.schema.columns if each.kind == ID), None)
    if id_column and not data.whole:
        ids = data.table.text(id_column).gather(numbers - 1).to_list()
    columns = numbers.tolist(), ids, data.samples.y[rows].tolist(), said.tolist()
    return list(map(Miss, *columns, data.samples.X[rows].tolist()))


def row_numbers(data: TrainingData, rows: np.ndarray) -> np.ndarray:
    """Counted from 1 among the table's rows, with those that have no target."""
    return (rows if data.rows is None else data.rows[rows]) + 1
