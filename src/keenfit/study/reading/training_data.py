"""The data of a study: its inputs, its target, and the task that they set."""

from __future__ import annotations  # or a dataclass would load its fields' lazy types

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import isqrt
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from keenfit.compute.rows.pieces import pieces_needed
from keenfit.data.images.datasets import load_dataset
from keenfit.errors import InputError
from keenfit.prepare.census import Censuses
from keenfit.prepare.code_encoder import CodeEncoder
from keenfit.prepare.coding import Coded, code_table
from keenfit.prepare.column import CATEGORY, NUMBER, Column, reasons
from keenfit.prepare.kinds import find_columns, given_kinds
from keenfit.prepare.samples import Samples, as_pixels, image_shape_of
from keenfit.prepare.schema import Schema, find_column, listed
from keenfit.prepare.spelling import respelt, stray_spellings
from keenfit.prepare.statistics import Counts, Statistics
from keenfit.study.catalogue import CLASSIFICATION, REGRESSION
from keenfit.study.reading.sources import as_dataset, open_table
from keenfit.study.reading.target import (
    Target,
    are_whole,
    as_labels,
    check_classes,
    count_targets,
    read_target,
    refuse_quantities,
    task_of_column,
)
lazy from keenfit.data.table import Strays, Table

_TASKS = {NUMBER: REGRESSION, CATEGORY: CLASSIFICATION}  # by the kind given for the target


class Whole(NamedTuple):
    """What is known of all the rows, where a sample of them stands for the rest."""

    statistics: Statistics  # of the inputs
    targets: Counts  # as `count_targets` gives them
    rows_without_target: int


@dataclass(frozen=True, eq=False)
class TrainingData:
    """If the rows are streamed, `table` has only the first, and `samples` is a sample."""

    samples: Samples
    schema: Schema
    task: str
    has_one_scale: bool  # as pixels do, which are never standardised column by column
    read_options: dict[str, Any]
    own_test: Samples | None = None  # the test files of an IDX folder
    spellings: dict[str, str] = field(default_factory=dict)  # labels that were read as others
    table: Table | None = None
    rows: np.ndarray | None = None  # those of the table that have a target, and so are `samples`
    strays: tuple[Strays, ...] = ()
    censuses: Censuses | None = None
    whole: Whole | None = None

    @property
    def n_rows(self) -> int:
        return self.whole.statistics.rows if self.whole else len(self.samples)

    @property
    def rows_without_target(self) -> int:
        if self.whole:
            return self.whole.rows_without_target
        return 0 if self.table is None else len(self.table.frame) - len(self.samples)

    @property
    def targets(self) -> Counts:
        return self.whole.targets if self.whole else count_targets(self.samples.y, self.task)

    @cached_property
    def width(self) -> int:
        """How many features the inputs are encoded as."""
        if self.has_one_scale:
            return len(self.schema.inputs)
        X, used = self.samples.X, self.schema.used
        statistics = self.whole.statistics if self.whole else Statistics.of(X, used, moments=False)
        return len(CodeEncoder(used, scale=False).learn(statistics, X[:1]).feature_names())

    @property
    def growth(self) -> int:
        """`TableModel.growth`, before there is a model."""
        classes = len(self.targets.values) if self.task == CLASSIFICATION else 0
        return pieces_needed(len(self.schema.inputs), max(self.width, classes))

    def without(self, why: Mapping[str, str]) -> Self:
        """With these columns set aside, each for its reason."""
        columns = tuple(
            replace(column, reason=why[column.name], levels=()) if column.name in why else column
            for column in self.schema.described
        )
        kept = [j for j, name in enumerate(self.schema.inputs) if name not in why]
        schema = replace(self.schema, columns=columns, inputs=_inputs(columns, self.samples.source))
        samples = replace(self.samples, X=self.samples.X.take(kept, axis=1))
        whole = self.whole and self.whole._replace(statistics=self.whole.statistics.take(kept))
        return replace(self, samples=samples, schema=schema, whole=whole)


def read_training_data(
    data: Any,
    target: str | int | None,
    task: str | None,
    read_options: dict[str, Any],
    kinds: Mapping[str, str] | None = None,
) -> TrainingData:
    """Read `data`. Without a `task`, the target's values decide it."""
    if dataset := as_dataset(data):
        return _from_images(dataset, target, task)
    table = open_table(data, read_options)
    target = name_target(table, target)
    task, (rows, y, stray_targets), spellings = read_targets(table, target, task, kinds)
    schema, (X, strays) = read_schema(table, target, kinds)
    samples = Samples(table.source, X if len(rows) == len(X) else X[rows], y)
    found, are_images = tuple(filter(None, [*strays, stray_targets])), bool(schema.image_shape)
    return TrainingData(
        samples, schema, task, are_images, read_options, None, spellings, table, rows, found
    )


def name_target(table: Table, target: str | int | None) -> str:
    names = table.frame.columns
    if len(names) < 2:
        raise InputError(
            f"{table.source} has only the column {names[0]!r}, but a model needs an input and a "
            "target. Add a column, or give --delimiter if the file has more."
        )
    return names[-1] if target is None else _find_target(target, table)


def given_task(
    table: Table, target: str, task: str | None, kinds: Mapping[str, str] | None
) -> str | None:
    """The task, if the user's options imply one."""
    return task or _TASKS.get(given_kinds(kinds, table.frame.columns, table.source).get(target, ""))


def read_targets(
    table: Table, target: str, task: str | None, kinds: Mapping[str, str] | None
) -> tuple[str, Target, dict[str, str]]:
    """The task, the targets, and the rare spellings of labels that were read as the usual."""
    source = table.source
    task = given_task(table, target, task, kinds) or task_of_column(table, target)
    if task == CLASSIFICATION and target not in given_kinds(kinds, table.frame.columns, source):
        refuse_quantities(table, target)
    found = read_target(table, target, task)
    if len(found.rows) < 2:
        raise InputError(f"{source} has only one row of data. A model needs at least two.")
    spellings = stray_spellings(found.y)
    found = found._replace(y=respelt(found.y, spellings))
    if task == CLASSIFICATION:
        check_classes(found.y, f"In {source}, the target {target!r}")
    return task, found, spellings


def read_schema(
    table: Table, target: str, kinds: Mapping[str, str] | None, censuses: Censuses | None = None
) -> tuple[Schema, Coded]:
    names = table.frame.columns
    columns, coded, shape = read_inputs(table, [n for n in names if n != target], kinds, censuses)
    inputs, position = _inputs(columns, table.source), names.index(target)
    schema = Schema(inputs, target, position, table.has_header, shape, None, columns, table.decimal)
    return schema, coded


def read_inputs(
    table: Table,
    names: Sequence[str],
    kinds: Mapping[str, str] | None = None,
    censuses: Censuses | None = None,
) -> tuple[tuple[Column, ...], Coded, tuple[int, int] | None]:
    """What these columns are, the codes of those used, and the images' shape if they are pixels."""
    is_square = isqrt(len(names)) ** 2 == len(names) >= 64
    if is_square and not kinds and all(table.column(name).dtype.is_numeric() for name in names):
        pixels = tuple(map(Column, names))  # of which none is set aside, though some are constant
        X, strays = code_table(table, pixels)
        if shape := image_shape_of(X):
            return pixels, Coded(as_pixels(X), strays), shape
    columns = find_columns(table, names, kinds, censuses)
    _inputs(columns, table.source)
    return columns, code_table(table, [column for column in columns if column.used]), None


def _find_target(target: str | int, table: Table) -> str:
    try:
        return find_column(target, table.frame.columns, table.source)
    except InputError as error:
        if not table.other_sheets:
            raise
        others = listed(table.other_sheets)
        hint = f"Only the sheet {table.how['sheet']!r} was read: --sheet names another of {others}."
        raise InputError(f"{error} {hint}") from None


def _inputs(columns: Sequence[Column], source: str) -> tuple[str, ...]:
    if inputs := tuple(column.name for column in columns if column.used):
        return inputs
    raise InputError(
        f"{source} has no column that a model can use: {reasons(columns)}. Add one, or say what "
        "one holds, as in --kind NAME=category."
    )


def _from_images(dataset: str | Path, target: str | int | None, task: str | None) -> TrainingData:
    check_no_target(dataset, target)
    images = load_dataset(dataset)
    X, y, X_test, y_test = images
    assert X is not None and y is not None
    task, convert = image_task(dataset, y, task)
    samples, test = Samples(str(dataset), X, convert(y)), None
    if X_test is not None and y_test is not None:
        test = Samples(f"the test files of {dataset}", X_test, convert(y_test))
    schema = image_schema(X.shape[1], images.image_shape, images.class_names)
    return TrainingData(samples, schema, task, True, {}, test)


def check_no_target(dataset: str | Path, target: str | int | None) -> None:
    if target not in (None, "label"):
        raise InputError(f"{dataset} has no columns: its labels are the target. Omit --target.")


def image_task(
    dataset: str | Path, y: np.ndarray, task: str | None
) -> tuple[str, Callable[[np.ndarray], np.ndarray]]:
    """The task, and what makes its targets of the images' labels."""
    if (task or (CLASSIFICATION if are_whole(y) else REGRESSION)) == REGRESSION:
        return REGRESSION, lambda values: values.astype(float)
    check_classes(as_labels(y), f"In {dataset}, the label")
    return CLASSIFICATION, as_labels


def image_schema(pixels: int, shape: Any, class_names: tuple[str, ...] | None = None) -> Schema:
    inputs = tuple(f"pixel_{number}" for number in range(1, pixels + 1))
    return Schema(inputs, "label", pixels, False, shape, class_names)
