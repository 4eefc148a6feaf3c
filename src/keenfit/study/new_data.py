"""Data for a model that has its columns already: a test set, or rows to predict."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from keenfit.data.datasets import load_dataset
from keenfit.data.idx import read_idx
from keenfit.data.idx_folder import find_files
from keenfit.errors import InputError, KeenfitWarning
from keenfit.prepare.coding import Coded, code_table, label_names
from keenfit.prepare.column import ID
from keenfit.prepare.kinds import ID_NAME
from keenfit.prepare.samples import Samples, as_pixels
from keenfit.prepare.schema import Schema, find_column, match_names
from keenfit.prepare.spelling import known_spellings, respelt
from keenfit.report.results import Finding
from keenfit.study.catalogue import CLASSIFICATION, REGRESSION
from keenfit.study.reading_notes import about_missing_targets, about_passed_over, about_strays
from keenfit.study.sources import as_dataset, is_idx_file, open_table
from keenfit.study.target import as_labels, as_text, read_target

if TYPE_CHECKING:
    from keenfit.data.table import Table


class NewRows(NamedTuple):
    """Coded rows, the columns to be `shown` beside their predictions, and notes on the reading."""

    X: np.ndarray
    shown: dict[str, np.ndarray]
    notes: Sequence[Finding] = ()


@dataclass(frozen=True, eq=False)
class Reader:
    """Reads data as a model's `schema` needs it. `classes` is None for regression.

    `options` override the `inherited` ones, with which the training file was read.
    """

    schema: Schema
    classes: np.ndarray | None
    inherited: dict[str, Any]
    options: dict[str, Any]

    def rows(self, data: Any, split: str | None = None) -> NewRows:
        if dataset := as_dataset(data):
            return NewRows(self._images(dataset, split).X, {})
        if is_idx_file(data):
            images = np.atleast_1d(read_idx(data))
            if images.size == 0:
                raise InputError(f"{data} has no rows of data. Use a file with images.")
            return NewRows(self._of_right_width(images.reshape(len(images), -1), str(data)), {})
        with self._table(data, split, keep_empty_rows=True) as (table, inputs):
            X, strays = self._coded(table, inputs)
            ids = {name: table.text(name).to_numpy() for name in self._ids(table, inputs)}
            return NewRows(X, ids, [*about_passed_over(table), *about_strays(strays)])

    def samples(self, data: Any, split: str | None = None, target: str | None = None) -> Samples:
        if dataset := as_dataset(data):
            return self._images(dataset, split)
        with self._table(data, split) as (table, inputs):
            column = self._target_column(table, inputs, target)
            X, strays = self._coded(table, inputs)
            if self.classes is not None and table.holds_text(column) and not self._has_text_labels:
                read_target(table, column, REGRESSION)  # names the cell that is no number
            task = REGRESSION if self.classes is None else CLASSIFICATION
            rows, y, stray_targets = read_target(table, column, task)
            for note in (
                *about_passed_over(table),
                *about_strays(filter(None, [*strays, stray_targets])),
                *about_missing_targets(len(X) - len(rows), column),
            ):
                warnings.warn(note.message, KeenfitWarning, stacklevel=2)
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
    def _table(
        self, data: Any, split: str | None, **more: Any
    ) -> Iterator[tuple["Table", list[str]]]:
        if split:
            raise InputError(f"--split is for IDX folders and data sets, but {data} is a table.")
        # Skipping lines unasked could lose rows without a word, and sheets are one file's own.
        inherited = {
            name: value
            for name, value in self.inherited.items()
            if name not in self.options and name not in ("skip_rows", "sheet")
        }
        try:
            table = self._opened(data, inherited | self.options | more)
            yield table, self.schema.locate(table.frame.columns, table.has_header, table.source)
        except InputError as error:
            if not inherited:
                raise
            used = ", ".join(f"{name} {value!r}" for name, value in inherited.items())
            raise InputError(
                f"{error} (It was read like the training file, with {used}.)"
            ) from None

    def _opened(self, data: Any, options: dict[str, Any]) -> "Table":
        from keenfit.data import libsvm

        text = label_names(self.schema.columns)
        table = open_table(data, options | {"text": text, "usual_decimal": self.schema.decimal})
        is_sparse = table.how.get("format") == libsvm.FORMAT
        return libsvm.with_features(table, self.schema.inputs) if is_sparse else table

    def _coded(self, table: "Table", inputs: list[str]) -> Coded:
        X, strays = code_table(table, self.schema.used, inputs)
        return Coded(as_pixels(X) if self.schema.image_shape else X, strays)

    def _ids(self, table: "Table", inputs: list[str]) -> list[str]:
        """The columns that were ids in training, or are named like one and are no input."""
        names, used = table.frame.columns, set(inputs)
        known = match_names([each.name for each in self.schema.columns if each.kind == ID], names)
        ids = {*known.values(), *filter(ID_NAME.search, names)}
        return [name for name in names if name in ids and name not in used]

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
