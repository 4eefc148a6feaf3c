"""Data for a model that has its columns already: a test set, or rows to predict."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from keenfit.data.datasets import load_dataset
from keenfit.data.idx import read_idx
from keenfit.data.idx_folder import find_files
from keenfit.errors import InputError
from keenfit.prepare.coding import code_table
from keenfit.prepare.samples import Samples, as_pixels
from keenfit.prepare.schema import Schema, find_column, match_names
from keenfit.prepare.spelling import known_spellings, respelt
from keenfit.study.catalogue import CLASSIFICATION, REGRESSION
from keenfit.study.sources import as_dataset, is_idx_file, open_table
from keenfit.study.target import as_labels, as_text, read_target

if TYPE_CHECKING:
    from keenfit.data.table import Table


@dataclass(frozen=True, eq=False)
class Reader:
    """Reads data as a model's `schema` needs it. `classes` is None for regression.

    `options` override the `inherited` ones, with which the training file was read.
    """

    schema: Schema
    classes: np.ndarray | None
    inherited: dict[str, Any]
    options: dict[str, Any]

    def inputs(self, data: Any, split: str | None = None) -> np.ndarray:
        if dataset := as_dataset(data):
            return self._images(dataset, split).X
        if is_idx_file(data):
            images = np.atleast_1d(read_idx(data))
            if images.size == 0:
                raise InputError(f"{data} has no rows of data. Use a file with images.")
            return self._of_right_width(images.reshape(len(images), -1), str(data))
        with self._table(data, split) as (table, inputs):
            return self._numbers(table, inputs)

    def samples(self, data: Any, split: str | None = None, target: str | None = None) -> Samples:
        if dataset := as_dataset(data):
            return self._images(dataset, split)
        with self._table(data, split) as (table, inputs):
            column = self._target_column(table, inputs, target)
            X = self._numbers(table, inputs)
            if self.classes is not None and table.holds_text(column) and not self._has_text_labels:
                read_target(table, column, REGRESSION)  # names the cell that is no number
            task = REGRESSION if self.classes is None else CLASSIFICATION
            rows, y, _ = read_target(table, column, task)
            return Samples(table.source, X[rows], self._like_classes(y))

    @property
    def _has_text_labels(self) -> bool:
        return self.classes is not None and self.classes.dtype.kind not in "biuf"

    def _like_classes(self, y: np.ndarray) -> np.ndarray:
        """The labels as the model spells them."""
        if self.classes is None or not self._has_text_labels:
            return y
        y = y if y.dtype == object else as_text(y)  # of 1, 2 and 3+, a file may have just numbers
        return respelt(y, known_spellings(y, self.classes))

    @contextmanager
    def _table(self, data: Any, split: str | None) -> Iterator[tuple["Table", list[str]]]:
        if split:
            raise InputError(f"--split is for IDX folders and data sets, but {data} is a table.")
        # Skipping lines unasked could lose rows without a word, so that is not inherited.
        inherited = {
            name: value
            for name, value in self.inherited.items()
            if name not in self.options and name != "skip_rows"
        }
        try:
            table = open_table(data, inherited | self.options)
            yield table, self.schema.locate(table.frame.columns, table.has_header, table.source)
        except InputError as error:
            if not inherited:
                raise
            used = ", ".join(f"{name} {value!r}" for name, value in inherited.items())
            raise InputError(
                f"{error} (It was read like the training file, with {used}.)"
            ) from None

    def _numbers(self, table: "Table", inputs: list[str]) -> np.ndarray:
        X = code_table(table, self.schema.used, inputs).X
        return as_pixels(X) if self.schema.image_shape else X

    def _target_column(self, table: "Table", inputs: list[str], given: str | None) -> str:
        columns, known = table.frame.columns, self.schema.target
        used = set(inputs)
        others = [name for name in columns if name not in used]
        if given is not None:
            column = find_column(given, columns, table.source)
            if column not in others:
                raise InputError(f"{column!r} is an input of the model. Name another --target.")
            return column
        if known and (found := match_names([known], others)):
            return found[known]
        if not (known and self.schema.named and table.has_header):
            if len(others) == 1:
                return others[0]
            if len(columns) == len(self.schema.described) + 1:
                return columns[self.schema.target_position]
        wanted = repr(known) if known else "that is plainly the target"
        raise InputError(
            f"{table.source} has no column {wanted} "
            "to score the model against. Add it, or name it with --target. For rows without "
            "one, use keenfit predict."
        )

    def _images(self, dataset: str | Path, split: str | None) -> Samples:
        part: Any = split or ("test" if _has_test_files(dataset) else "train")
        X_train, y_train, X_test, y_test = load_dataset(dataset, split=part)
        X, y = (X_test, y_test) if part == "test" else (X_train, y_train)
        assert X is not None and y is not None
        y = y.astype(float) if self.classes is None else self._like_classes(as_labels(y))
        source = dataset if dataset == "digits" else f"the {part} files of {dataset}"
        return Samples(str(source), self._of_right_width(X, str(dataset)), y)

    def _of_right_width(self, X: np.ndarray, source: str) -> np.ndarray:
        if X.shape[1] != len(self.schema.inputs):
            raise self.schema.wrong_width(X.shape[1], source)
        return X


def _has_test_files(dataset: str | Path) -> bool:
    if isinstance(dataset, str):
        return dataset != "digits"
    return any(part == "test" for part, _ in find_files(dataset))
