"""A study's rows when they are streamed: a sample is in memory, and models meet all the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from keenfit.compute.rows.parts import Parts
from keenfit.evaluate.merging.tally import Tally
from keenfit.evaluate.metrics.registry import METRICS
from keenfit.models.table_model import TableModel
from keenfit.prepare.samples import DIGESTED_ROWS, digest
from keenfit.report.results import Scored, Streaming
from keenfit.report.wording import label
from keenfit.study.fitting.deal import Deal
from keenfit.study.reading.training_data import TrainingData
from keenfit.study.selection.dealer import MOST_TO_STRATIFY, Dealer
from keenfit.study.streaming.opening import Counted, Stream
from keenfit.study.streaming.packing import Packing
from keenfit.study.streaming.rows import BySide, Choice, Side, tally
from keenfit.study.streaming.sides import TEST, TRAIN, Sides


@dataclass(frozen=True, eq=False)
class StreamedDeal(Deal):
    """The dealers have the sample. `parts` have all the rows, of which these are the `sides`."""

    stream: Stream
    parts: Counted
    packing: Packing
    sides: Sides
    by_side: BySide

    @property
    def own_test_files(self) -> Any:
        return self.stream.own_test

    def count(self, part: Dealer) -> int:
        return self._summary(part).statistics.rows

    def fit(self, model: TableModel, data: TrainingData, part: Dealer) -> None:
        statistics = self._summary(part).statistics
        if not data.has_one_scale:
            statistics = statistics.take(self._columns(data))
        model.fit_parts(self._rows(data, part), statistics, self._in_proportion(data, part))

    def digest(self, data: TrainingData) -> str:
        rows, first = self._rows(data, self.everyone), []
        for number in range(len(rows)):
            first.append([side[:DIGESTED_ROWS] for side in rows.load(number)[:2]])
            if sum(len(X) for X, _ in first) >= DIGESTED_ROWS:
                break
        X, y = map(np.concatenate, zip(*first, strict=True))
        return digest(X, y, self.count(self.everyone))

    def test(self, model: TableModel, data: TrainingData) -> Scored:
        """The scores are of all the test rows, and the rest is of those in the sample."""
        assert self.held is not None
        shown = super().test(model, data)
        if len(self.held) == self.count(self.held):
            return shown
        rows, metric = self._rows(data, self.held), self.judge.metric.name
        if hasattr(model.estimator_, "kneighbors"):  # each search holds training rows too
            found: Iterator[Tally] = (tally(model, rows.load(i)) for i in range(len(rows)))
        else:
            found = rows.each(partial(tally, model))
        whole = reduce(Tally.merge, found)
        scores, intervals = whole.scores(metric), whole.intervals(metric)
        if self.roles.group:  # a group's rows are not independent, and the sample has some of each
            intervals = {
                name: _moved(name, ends, scores[name] - shown.scores[name])
                for name, ends in shown.intervals.items()
            }
        binned = tuple(name for name in whole.binned if name in scores)
        return replace(shown, scores=scores, intervals=intervals, binned=binned)

    def streaming(self, model: TableModel, tested: Scored | None) -> Streaming:
        limits = list(self._limits(model, tested))
        return self.stream.record(self.parts, len(self.everyone), limits)

    def _limits(self, model: TableModel, tested: Scored | None) -> Iterator[str]:
        if len(self.everyone) < self.count(self.everyone):
            has_gaps = len(getattr(model.encoder_, "gaps_", ()))
            medians = ", as do the medians that fill gaps" * bool(has_gaps)
            yield (
                "The fit and the test use all their rows. Findings and figures come from a sample "
                f"of {len(self.everyone):,}{medians}."
            )
            if self.roles.group and tested and self.held:
                yield "The widths of the test's intervals come from it too."
        if tested and tested.binned:
            yield f"Binned probabilities give the {' and '.join(map(label, tested.binned))}."
        copies = ", and the count of copied rows" * (self.read.n_rows > MOST_TO_STRATIFY)
        yield f"Skipped: the file's SHA-256{copies}."

    def _in_proportion(self, data: TrainingData, part: Dealer) -> np.ndarray:
        """The sample of `everyone` may have more than its share of test rows, which would tilt
        the medians towards the latest rows or a few groups.
        """
        if part is not self.everyone or self.held is None:
            return self.samples(data, part).X
        due = min(len(self.held), len(self.train) * self.count(self.held) // self.count(self.train))
        held = self.held.rows[np.linspace(0, len(self.held) - 1, due).round().astype(int)]
        return data.samples.X[np.union1d(self.train.rows, held)]

    def _wanted(self, part: Dealer) -> tuple[int, ...]:
        return (TRAIN, TEST) if part is self.everyone else (TRAIN if part is self.train else TEST,)

    def _summary(self, part: Dealer) -> Side:
        return reduce(Side.merge, filter(None, map(self.by_side.get, self._wanted(part))))

    def _columns(self, data: TrainingData) -> list[int]:
        places = {name: place for place, name in enumerate(self.read.schema.inputs)}
        return [places[name] for name in data.schema.inputs]

    def _rows(self, data: TrainingData, part: Dealer) -> Parts:
        classes = None if self.judge.classes is None else self.read.targets.values
        columns, dtype = self._columns(data), data.samples.X.dtype
        wanted = None if self.by_side.keys() <= set(self._wanted(part)) else self._wanted(part)
        choice = Choice(self.packing, self.sides, wanted, columns, dtype, classes)
        return self.parts.cut(data.growth).changed(choice, len(columns))


def _moved(metric: str, ends: tuple[float, float], step: float) -> tuple[float, float]:
    low, high = np.add(ends, step).clip(*METRICS[metric].range).tolist()
    return low, high
