"""Whether a target is a quantity or a class, and its values as either."""

from typing import TYPE_CHECKING

import numpy as np

from keenfit.data.cells import is_number
from keenfit.errors import InputError
from keenfit.study.catalogue import CLASSIFICATION, REGRESSION

if TYPE_CHECKING:
    from keenfit.data.table import Table

MOST_CLASSES = 10_000  # each row's probabilities have a column for every class


def guess_task(numbers: np.ndarray) -> str:
    """Classification for whole numbers that repeat and look like codes, or else regression.

    >>> guess_task(np.array([0, 1, 2] * 9)), guess_task(np.array([215, 325, 185, 332]))
    ('classification', 'regression')
    """
    values, counts = np.unique(numbers, return_counts=True)
    if not are_whole(values) or len(numbers) < 2 * len(values) or len(values) == 1:
        return REGRESSION
    are_codes = -1 <= values[0] <= 1 and values[-1] < 2 * len(values)
    are_balanced = counts.min() >= max(5, counts.max() / 4)
    if len(values) == 2 or (len(values) <= 5 and are_balanced):
        return CLASSIFICATION
    fits = len(values) <= 10 or (len(values) <= 100 and are_balanced)
    return CLASSIFICATION if are_codes and fits else REGRESSION


def are_whole(numbers: np.ndarray) -> bool:
    return bool(((numbers == np.floor(numbers)) & (np.abs(numbers) < 2.0**63)).all())


def holds_text(table: "Table", column: str) -> bool:
    return table.frame[column].dtype.to_python() is str


def task_of_column(table: "Table", column: str) -> str:
    """Text is classes, unless it is a column of quantities with a stray word in it."""
    if not holds_text(table, column):
        return guess_task(table.numbers([column])[:, 0])
    cells = table.frame[column].drop_nulls().head(10_000).to_list()
    figures = [cell for cell in cells if is_number(cell)]
    varied = len(set(figures)) > min(20, len(figures) / 2)
    return REGRESSION if 2 * len(figures) >= len(cells) and varied else CLASSIFICATION


def read_target(table: "Table", column: str, task: str) -> np.ndarray:
    """Float64 quantities, or labels that are flags, whole numbers or text."""
    cells = table.frame[column]
    if task == REGRESSION:
        try:
            return table.numbers([column])[:, 0]
        except InputError as error:
            advice = " If the target holds classes, give --task classification."
            raise InputError(f"{error}{advice * holds_text(table, column)}") from None
    if cells.has_nulls():
        place = table.place(cells.is_null().arg_true()[0], column)
        raise InputError(f"{place}: the label is missing. Fill it in or delete the row.")
    if holds_text(table, column):
        return cells.to_numpy()
    return as_labels(table.numbers([column])[:, 0] if cells.dtype.is_float() else cells.to_numpy())


def as_labels(numbers: np.ndarray) -> np.ndarray:
    """Classifiers refuse fractions, so labels such as 0.5 become text."""
    if numbers.dtype.kind != "f":
        return numbers
    return numbers.astype(np.int64) if are_whole(numbers) else as_text(numbers)


def as_text(labels: np.ndarray) -> np.ndarray:
    return np.array([str(label).removesuffix(".0") for label in labels.tolist()], object)


def check_classes(labels: np.ndarray, where: str) -> None:
    classes = set(labels.tolist())
    if len(classes) == 1:
        raise InputError(
            f"{where} is {classes.pop()!r} in every row, so there is nothing to tell apart. "
            "Add rows of another class, or name another column with --target."
        )
    if len(classes) > MOST_CLASSES or len(classes) == len(labels) > 50:
        raise InputError(
            f"{where} has {len(classes):,} different values in {len(labels):,} rows, which is too "
            "many for classes. Name another column with --target, or give --task regression."
        )
