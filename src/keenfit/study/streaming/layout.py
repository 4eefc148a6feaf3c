"""The rows of a study in a working copy: X has their codes, and y their marks."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from keenfit.compute.rows.blocks import Block
from keenfit.data.table import Strays, Table
from keenfit.prepare.census import Census, Censuses
from keenfit.prepare.coding import code_table
from keenfit.prepare.column import CATEGORY
from keenfit.prepare.kinds import categories, input_census
from keenfit.prepare.samples import Samples, as_pixels
from keenfit.prepare.schema import Schema
from keenfit.study.catalogue import CLASSIFICATION, REGRESSION
from keenfit.study.fitting.plan import Plan
from keenfit.study.fitting.roles import Roles, with_kept
from keenfit.study.reading.target import count_targets, task_of_column, with_quantities
from keenfit.study.reading.training_data import (
    TrainingData,
    given_task,
    name_target,
    read_schema,
    read_targets,
)
from keenfit.study.selection.keys import mark_rows
from keenfit.study.streaming.opening import Stream
from keenfit.study.streaming.survey import Kept, keep_table

_WITNESSES = 200_000  # rows that stand for a column of classes


@dataclass(frozen=True)
class StudyLayout:
    """The inputs of `schema` are coded, and those of `hashed`, which lacks what `--keep` brought
    back, decide a row's side. `labels` has the place in `classes` of each target, as text.
    """

    schema: Schema
    hashed: Schema
    task: str
    roles: Roles
    first_line: int = 0
    labels: dict[str, int] = field(default_factory=dict)
    classes: np.ndarray | None = field(default=None, compare=False)
    spellings: dict[str, str] = field(default_factory=dict, compare=False)
    strays: Strays | None = field(default=None, compare=False)  # among the classes

    @property
    def hashed_places(self) -> list[int] | slice:
        if self.hashed.inputs == self.schema.inputs:
            return slice(None)
        return [self.schema.inputs.index(name) for name in self.hashed.inputs]

    def code(self, table: Table) -> tuple[Block, list[Strays]]:
        X, strays = code_table(table, self.schema.used, is_part=True)
        y, stray_targets = self._targets(table)
        rows, are_images = np.flatnonzero(~np.isnan(y)), bool(self.schema.image_shape)
        if len(rows) < len(y):
            X, y = X[rows], y[rows]
        X = as_pixels(X) if are_images and len(X) else X
        samples = Samples(table.source, X[:, self.hashed_places], y)
        data = TrainingData(samples, self.hashed, self.task, are_images, {}, table=table, rows=rows)
        marks = mark_rows(data, y, self.first_line, self.roles.group, self.roles.time)
        return Block(X, marks), [*strays, *filter(None, [stray_targets])]

    def _targets(self, table: Table) -> tuple[np.ndarray, Strays | None]:
        """NaN where there is none."""
        target = str(self.schema.target)
        if self.task == REGRESSION:
            table = with_quantities(table, target)
            return table.numbers(target), table.strays(target)
        places = table.text(target).replace_strict(self.labels, default=None)
        return places.cast(float).to_numpy(), None


def keep_study_table(stream: Stream, head: Table, plan: Plan) -> Kept[StudyLayout]:
    target = name_target(head, plan.target)
    task = given_task(head, target, plan.task, plan.kinds)
    # A wrong name must not wait for the file to be read.
    roles = plan.roles(_stand_in(head, Schema((), target, 0, True), np.empty((0, 0)), {}))
    census = partial(_census, target, task, categories(head, plan.kinds))
    return keep_table(stream, census, partial(_describe, target, task, roles, plan))


def _census(
    target: str, task: str | None, categories: Collection[str], table: Table, name: str
) -> Census:
    if name != target:
        return input_census(categories, table, name)
    census = Census.of(table, name)
    may_be_classes = task == CLASSIFICATION or (task is None and census.is_whole)
    return census.counted(table, name) if may_be_classes else census


def _describe(
    target: str, task: str | None, roles: Roles, plan: Plan, head: Table, censuses: Censuses
) -> StudyLayout:
    hashed, (X, _) = read_schema(head, target, plan.kinds, censuses)
    data = _stand_in(head, hashed, X, censuses)
    schema = with_kept(data, plan.roles(data), plan.kinds).schema
    layout = StudyLayout(schema, hashed, REGRESSION, roles, head.line_of(0))
    if task is None and (head.holds_text(target) or head.holds_dates(target)):
        task = task_of_column(head, target)
    if task == REGRESSION or censuses[target].counts is None:
        return layout
    witnesses = _witnesses(censuses[target], target, head)
    own = {target: CATEGORY} if target in categories(head, plan.kinds) else None
    task, (rows, y, strays), spellings = read_targets(witnesses, target, task, own)
    if task == REGRESSION:
        return layout
    classes = count_targets(y, task).values
    places = {label: place for place, label in enumerate(classes.tolist())}
    texts = witnesses.text(target).gather(rows).to_list()
    labels = {text: places[label] for text, label in zip(texts, y.tolist(), strict=True)}
    return replace(
        layout, task=task, labels=labels, classes=classes, spellings=spellings, strays=strays
    )


def _stand_in(head: Table, schema: Schema, X: np.ndarray, censuses: Censuses) -> TrainingData:
    """The first rows, with no targets."""
    samples, rows = Samples(head.source, X, np.zeros(len(X))), np.arange(len(X))
    are_images = bool(schema.image_shape)
    return TrainingData(
        samples, schema, "", are_images, {}, table=head, rows=rows, censuses=censuses
    )


def witness_counts(rows: np.ndarray) -> np.ndarray:
    """Fewer rows for each class, in the same shares, and a lone one only where there was."""
    return np.maximum(rows.clip(max=2), rows * min(1, _WITNESSES / rows.sum())).astype(int)


def _witnesses(census: Census, name: str, head: Table) -> Table:
    """A column that stands for the census's, in the order in which its cells first appear."""
    assert census.counts is not None
    order = census.counts["line"].to_numpy().argsort()
    copies = witness_counts(census.counts["rows"].to_numpy()[order])
    return replace(census.table(name, head.source, order.repeat(copies)), unit=head.unit)
