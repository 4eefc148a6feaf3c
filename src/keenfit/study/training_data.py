"""The data of a study: its inputs, its target, and the task that they set."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from keenfit.data.datasets import load_dataset
from keenfit.errors import InputError
from keenfit.prepare.samples import Samples, as_pixels, image_shape_of
from keenfit.prepare.schema import Schema, find_column
from keenfit.study.catalogue import CLASSIFICATION, REGRESSION
from keenfit.study.sources import as_dataset, open_table
from keenfit.study.spelling import respelt, stray_spellings
from keenfit.study.target import (
    are_whole,
    as_labels,
    check_classes,
    holds_text,
    read_target,
    task_of_column,
)

if TYPE_CHECKING:
    from keenfit.data.table import Table


@dataclass(frozen=True, eq=False)
class TrainingData:
    samples: Samples
    schema: Schema
    task: str
    has_one_scale: bool  # as pixels do, which are never standardised column by column
    read_options: dict[str, Any]
    own_test: Samples | None = None  # the test files of an IDX folder
    spellings: dict[str, str] = field(default_factory=dict)  # labels that were read as others


def read_training_data(
    data: Any, target: str | int | None, task: str | None, read_options: dict[str, Any]
) -> TrainingData:
    """Read `data`. Without a `task`, the target's values decide it."""
    if dataset := as_dataset(data):
        if target not in (None, "label"):
            raise InputError(f"{data} has no columns: its labels are the target. Omit --target.")
        return _from_images(dataset, task)
    table = open_table(data, read_options)
    source, columns = str(table.path), table.frame.columns
    if len(columns) < 2:
        raise InputError(
            f"{source} has only the column {columns[0]!r}, but a model needs an input and a "
            "target. Add a column, or give --delimiter if the file has more."
        )
    is_guess = target is None
    target = columns[-1] if target is None else find_column(target, columns, source)
    inputs = tuple(name for name in columns if name != target)
    X = _numbers(table, inputs, is_guess)
    if len(X) < 2:
        raise InputError(f"{source} has only one row of data. A model needs at least two.")
    task = task or task_of_column(table, target)
    y = read_target(table, target, task)
    spellings = stray_spellings(y)
    y = respelt(y, spellings)
    if task == CLASSIFICATION:
        check_classes(y, f"In {source}, the target {target!r}")
    shape = image_shape_of(X)
    schema = Schema(inputs, target, columns.index(target), table.has_header, shape)
    samples = Samples(source, as_pixels(X) if shape else X, y)
    return TrainingData(samples, schema, task, shape is not None, read_options, None, spellings)


def _numbers(table: "Table", inputs: tuple[str, ...], target_is_guess: bool) -> np.ndarray:
    try:
        return table.numbers(inputs)
    except InputError as error:
        texts = [name for name in inputs if holds_text(table, name)]
        if target_is_guess and len(texts) == 1:
            raise InputError(f"{error} To predict {texts[0]!r}, name it with --target.") from None
        raise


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
