"""The data of a study: its inputs, its target, and the task that they set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import isqrt
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from keenfit.data.datasets import load_dataset
from keenfit.errors import InputError
from keenfit.prepare.code_encoder import CodeEncoder
from keenfit.prepare.coding import Coded, code_table
from keenfit.prepare.column import CATEGORY, NUMBER, Column, reasons
from keenfit.prepare.kinds import find_columns, given_kinds
from keenfit.prepare.samples import Samples, as_pixels, image_shape_of
from keenfit.prepare.schema import Schema, find_column, listed
from keenfit.prepare.spelling import respelt, stray_spellings
from keenfit.study.catalogue import CLASSIFICATION, REGRESSION
from keenfit.study.sources import as_dataset, open_table
from keenfit.study.target import (
    are_whole,
    as_labels,
    check_classes,
    read_target,
    refuse_quantities,
    task_of_column,
)

if TYPE_CHECKING:
    from keenfit.data.table import Strays, Table

_TASKS = {NUMBER: REGRESSION, CATEGORY: CLASSIFICATION}  # by the kind given for the target


@dataclass(frozen=True, eq=False)
class TrainingData:
    samples: Samples
    schema: Schema
    task: str
    has_one_scale: bool  # as pixels do, which are never standardised column by column
    read_options: dict[str, Any]
    own_test: Samples | None = None  # the test files of an IDX folder
    spellings: dict[str, str] = field(default_factory=dict)  # labels that were read as others
    table: "Table | None" = None
    rows: np.ndarray | None = None  # those of the table that have a target, and so are `samples`
    strays: tuple["Strays", ...] = ()

    @property
    def rows_without_target(self) -> int:
        return 0 if self.table is None else len(self.table.frame) - len(self.samples)

    @cached_property
    def width(self) -> int:
        """How many features the inputs are encoded as."""
        if self.has_one_scale:
            return len(self.schema.inputs)
        return len(CodeEncoder(self.schema.used, scale=False).fit(self.samples.X).feature_names())

    def without(self, why: Mapping[str, str]) -> Self:
        """With these columns set aside, each for its reason."""
        columns = tuple(
            replace(column, reason=why[column.name], levels=()) if column.name in why else column
            for column in self.schema.described
        )
        kept = [j for j, name in enumerate(self.schema.inputs) if name not in why]
        schema = replace(self.schema, columns=columns, inputs=_inputs(columns, self.samples.source))
        samples = replace(self.samples, X=self.samples.X.take(kept, axis=1))
        return replace(self, samples=samples, schema=schema)


def read_training_data(
    data: Any,
    target: str | int | None,
    task: str | None,
    read_options: dict[str, Any],
    kinds: Mapping[str, str] | None = None,
) -> TrainingData:
    """Read `data`. Without a `task`, the target's values decide it."""
    if dataset := as_dataset(data):
        if target not in (None, "label"):
            raise InputError(f"{data} has no columns: its labels are the target. Omit --target.")
        return _from_images(dataset, task)
    table = open_table(data, read_options)
    source, names = table.source, table.frame.columns
    if len(names) < 2:
        raise InputError(
            f"{source} has only the column {names[0]!r}, but a model needs an input and a "
            "target. Add a column, or give --delimiter if the file has more."
        )
    target = names[-1] if target is None else _find_target(target, table)
    target_kind = given_kinds(kinds, names, source).get(target, "")
    task = task or _TASKS.get(target_kind) or task_of_column(table, target)
    if task == CLASSIFICATION and not target_kind:
        refuse_quantities(table, target)
    rows, y, stray_targets = read_target(table, target, task)
    if len(rows) < 2:
        raise InputError(f"{source} has only one row of data. A model needs at least two.")
    spellings = stray_spellings(y)
    y = respelt(y, spellings)
    if task == CLASSIFICATION:
        check_classes(y, f"In {source}, the target {target!r}")
    columns, (X, strays), shape = read_inputs(table, [n for n in names if n != target], kinds)
    inputs, position = _inputs(columns, source), names.index(target)
    schema = Schema(inputs, target, position, table.has_header, shape, None, columns, table.decimal)
    samples = Samples(source, X if len(rows) == len(X) else X[rows], y)
    found = tuple(filter(None, [*strays, stray_targets]))
    return TrainingData(
        samples, schema, task, shape is not None, read_options, None, spellings, table, rows, found
    )


def read_inputs(
    table: "Table", names: Sequence[str], kinds: Mapping[str, str] | None = None
) -> tuple[tuple[Column, ...], Coded, tuple[int, int] | None]:
    """What these columns are, the codes of those used, and the images' shape if they are pixels."""
    is_square = isqrt(len(names)) ** 2 == len(names) >= 64
    if is_square and not kinds and all(table.column(name).dtype.is_numeric() for name in names):
        pixels = tuple(map(Column, names))  # of which none is set aside, though some are constant
        X, strays = code_table(table, pixels)
        if shape := image_shape_of(X):
            return pixels, Coded(as_pixels(X), strays), shape
    columns = find_columns(table, names, kinds)
    _inputs(columns, table.source)
    return columns, code_table(table, [column for column in columns if column.used]), None


def _find_target(target: str | int, table: "Table") -> str:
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


def _from_images(dataset: str | Path, task: str | None) -> TrainingData:
    images = load_dataset(dataset)
    X, y, X_test, y_test = images
    assert X is not None and y is not None
    task = task or (CLASSIFICATION if are_whole(y) else REGRESSION)
    convert = as_labels if task == CLASSIFICATION else lambda values: values.astype(float)
    samples, test = Samples(str(dataset), X, convert(y)), None
    if task == CLASSIFICATION:
        check_classes(samples.y, f"In {dataset}, the label")
    if X_test is not None and y_test is not None:
        test = Samples(f"the test files of {dataset}", X_test, convert(y_test))
    inputs = tuple(f"pixel_{number}" for number in range(1, X.shape[1] + 1))
    schema = Schema(inputs, "label", len(inputs), False, images.image_shape, images.class_names)
    return TrainingData(samples, schema, task, True, {}, test)
