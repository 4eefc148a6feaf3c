"""Whether a target is a quantity or a class, and its values as either."""

from __future__ import annotations  # or a dataclass would load its fields' lazy types

from typing import NamedTuple

import numpy as np

from keenfit.data.columns.cells import is_number
from keenfit.errors import InputError
from keenfit.evaluate.labels import distinct
from keenfit.prepare.statistics import Counts
from keenfit.study.catalogue import CLASSIFICATION, REGRESSION
lazy from keenfit.data.table import Strays, Table

MOST_CLASSES = 10_000  # each row's probabilities have a column for every class


def guess_task(numbers: np.ndarray) -> str:
    """Classification for whole numbers that repeat and look like codes, or else regression.

    >>> guess_task(np.array([0, 1, 2] * 9)), guess_task(np.array([215, 325, 185, 332]))
    ('classification', 'regression')
    """
    values, counts = np.unique(numbers, return_counts=True)
    if not are_whole(values) or len(numbers) < 2 * len(values) or len(values) <= 1:
        return REGRESSION
    are_codes = -1 <= values[0] <= 1 and values[-1] < 2 * len(values)
    are_balanced = counts.min() >= max(5, counts.max() / 4)
    if len(values) == 2 or (len(values) <= 5 and are_balanced):
        return CLASSIFICATION
    fits = len(values) <= 10 or (len(values) <= 100 and are_balanced)
    return CLASSIFICATION if are_codes and fits else REGRESSION


def are_whole(numbers: np.ndarray) -> bool:
    return bool(((numbers == np.floor(numbers)) & (np.abs(numbers) < 2.0**63)).all())


def task_of_column(table: Table, column: str) -> str:
    """Text is classes, unless it is a column of quantities with many words in it."""
    if table.holds_dates(column):
        raise InputError(
            f"In {table.source}, the target {column!r} holds dates. Name another with --target."
        )
    if not table.holds_text(column):
        numbers = table.numbers(column)
        return guess_task(numbers[~np.isnan(numbers)])
    cells = table.column(column).drop_nulls().head(10_000).to_list()
    figures = [cell for cell in cells if is_number(cell)]
    varied = len(set(figures)) > min(20, len(figures) / 2)
    return REGRESSION if 2 * len(figures) >= len(cells) and varied else CLASSIFICATION


class Target(NamedTuple):
    """The `rows` that have a target, and `y` for those: float64 quantities, or labels that are
    flags, whole numbers or text. `strays` are the words that stood in place of quantities.
    """

    rows: np.ndarray
    y: np.ndarray
    strays: Strays | None = None


def read_target(table: Table, column: str, task: str) -> Target:
    if task == REGRESSION:
        table = with_quantities(table, column)
    strays = table.strays(column)
    if task == CLASSIFICATION and strays and not _are_slips(table, strays):
        cells, strays = table.text(column), None  # labels such as 1, 2 and 3+
    else:
        cells = table.text(column) if table.holds_dates(column) else table.column(column)
    rows = cells.is_not_null().arg_true().to_numpy().astype(np.intp)
    if not len(rows):
        raise InputError(
            f"In {table.source}, the target {column!r} is missing in every row. Fill it in, or "
            "name another column with --target."
        )
    if task == CLASSIFICATION and not cells.dtype.is_float():
        return Target(rows, cells.drop_nulls().to_numpy(), strays)
    numbers = table.numbers(column)[rows]
    return Target(rows, numbers if task == REGRESSION else as_labels(numbers), strays)


def _are_slips(table: Table, strays: Strays) -> bool:
    """A word that no other row has is no class."""
    return bool(table.text(strays.column).gather(strays.rows).is_unique().all())


def with_quantities(table: Table, column: str) -> Table:
    if table.holds_text(column) and (strays := table.with_numbers(column).strays(column)):
        raise InputError(
            f"{strays.problem}. Correct it, or name a marker of missing values with --missing. "
            "If the target holds classes, give --task classification."
        )
    return table.with_numbers(column)


def as_labels(numbers: np.ndarray) -> np.ndarray:
    """Classifiers refuse fractions, so labels such as 0.5 become text."""
    if numbers.dtype.kind != "f":
        return numbers
    return numbers.astype(np.int64) if are_whole(numbers) else as_text(numbers)


def as_text(labels: np.ndarray) -> np.ndarray:
    return np.array([str(label).removesuffix(".0") for label in labels.tolist()], object)


def refuse_quantities(table: Table, column: str) -> None:
    """A classifier would take every different amount for a class of its own, and learn nothing."""
    if table.holds_text(column) or table.holds_dates(column):
        return
    numbers = table.numbers(column)
    values = np.unique(numbers[~np.isnan(numbers)])
    if len(values) > 20 and not are_whole(values):
        raise InputError(
            f"In {table.source}, the target {column!r} holds {len(values):,} different amounts, "
            f"such as {values[values != np.floor(values)][0]:g}. Use a model for regression or, "
            "if they are classes, give that column the kind category with --kind."
        )


def count_targets(y: np.ndarray, task: str) -> Counts:
    """Each class with its rows, or else the least and the greatest amount."""
    if task == REGRESSION:
        return Counts.of(np.array([y.min(), y.max()]))
    classes, codes = distinct(y, "y")
    return Counts(classes, np.bincount(codes))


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
