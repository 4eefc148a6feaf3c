"""Data for a model that has its columns already: a test set, or rows to predict."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from keenfit.data.images.datasets import load_dataset
from keenfit.data.images.idx import read_idx
from keenfit.data.images.idx_folder import has_test_files
from keenfit.data.images.idx_parts import ImageParts, Images
from keenfit.data.memory import Budget
from keenfit.errors import InputError
from keenfit.prepare.coding import code_table, label_names
from keenfit.prepare.column import ID
from keenfit.prepare.kinds import ID_NAME
from keenfit.prepare.samples import Samples, as_pixels
from keenfit.prepare.schema import Schema, find_column, match_names
from keenfit.prepare.spelling import known_spellings, respelt
from keenfit.report.results import Finding
from keenfit.study.catalogue import CLASSIFICATION, REGRESSION
from keenfit.study.reading.batches import Batch, Batches, Remarks
from keenfit.study.reading.sources import (
    as_dataset,
    is_idx_file,
    open_images,
    open_parts,
    open_table,
)
from keenfit.study.reading.target import as_labels, as_text, read_target, with_quantities
lazy from keenfit.data.formats import libsvm
lazy from keenfit.data.parts import TableParts
lazy from keenfit.data.table import Strays, Table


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
        """All the rows at once, to be predicted."""
        with self.batches(data, split) as batches:
            (batch,) = batches.each(lambda batch: batch)
            return NewRows(batch.X, batch.shown, batches.notes)

    def samples(self, data: Any, split: str | None = None, target: str | None = None) -> Samples:
        """All the rows that have a target, at once."""
        with self.batches(data, split, None, target, labelled=True) as batches:
            return whole_samples(batches)

    @contextmanager
    def batches(
        self,
        data: Any,
        split: str | None = None,
        budget: Budget | None = None,
        target: str | None = None,
        labelled: bool = False,
    ) -> Iterator[Batches]:
        """Every row, or if `labelled` those with a target. With no `budget` they are one batch."""
        dataset = as_dataset(data)
        if dataset or (not labelled and is_idx_file(data)):
            part = split or ("test" if dataset and _has_a_test(dataset) else "train")
            with open_images(data, part, budget) if budget else nullcontext() as found:
                images = found or _whole_images(data, dataset, part)
                if (width := math.prod(images.shape)) != len(self.schema.inputs):
                    raise self.schema.wrong_width(width, str(dataset or data))
                is_named = dataset in (None, "digits")
                source = str(data) if is_named else f"the {part} files of {dataset}"
                yield Batches(source, images, partial(self._of_images, labelled))
            return
        with self._parts(data, split, budget, keep_empty_rows=not labelled) as parts:
            head = self._with_zeros(parts.head)
            inputs = self.schema.locate(head.frame.columns, head.has_header, head.source)
            column = self._target_column(head, inputs, target) if labelled else None
            code = partial(self._of_table, inputs, column)
            yield Batches(head.source, parts, code, [*inputs, column or ""], column)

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
    def _parts(
        self, data: Any, split: str | None, budget: Budget | None, **more: Any
    ) -> Iterator[TableParts]:
        if split:
            raise InputError(f"--split is for IDX folders and data sets, but {data} is a table.")
        # Skipping lines unasked could lose rows without a word, and sheets are one file's own.
        inherited = {
            name: value
            for name, value in self.inherited.items()
            if name not in self.options and name not in ("skip_rows", "sheet")
        }
        more |= {"text": label_names(self.schema.columns), "usual_decimal": self.schema.decimal}
        options = inherited | self.options | more
        try:
            if budget is None:
                yield TableParts.of(open_table(data, options))
            else:
                with open_parts(data, options, budget) as parts:
                    yield parts
        except InputError as error:
            if not inherited:
                raise
            used = ", ".join(f"{name} {value!r}" for name, value in inherited.items())
            raise InputError(
                f"{error} (It was read like the training file, with {used}.)"
            ) from None

    def _with_zeros(self, table: Table) -> Table:
        is_sparse = table.how.get("format") == libsvm.FORMAT
        return libsvm.with_features(table, self.schema.inputs) if is_sparse else table

    def _of_table(self, inputs: list[str], target: str | None, table: Table) -> Batch | None:
        if not (count := len(table.frame)):
            return None
        table = self._with_zeros(table)
        X, strays = code_table(table, self.schema.used, inputs, is_part=True)
        remarks = Remarks.of(inputs, X, strays)
        X = as_pixels(X) if self.schema.image_shape else X
        if target is None:
            ids = {name: table.text(name).to_numpy() for name in self._ids(table, inputs)}
            return Batch(X, None, ids, remarks)
        rows, y, stray_targets = self._targets(table, target)
        strays = [*strays, *filter(None, [stray_targets])]
        remarks = remarks._replace(without_target=count - len(rows), strays=strays)
        return Batch(X if len(rows) == count else X[rows], y, {}, remarks)

    def _targets(self, table: Table, column: str) -> tuple[np.ndarray, Any, Strays | None]:
        """A word among numbers is a label if the model's labels are words, and else missing."""
        if self._has_text_labels and column in table.written:
            table = replace(table, frame=table.text(column).alias(column).to_frame(), written={})
        elif not self._has_text_labels and table.holds_text(column):
            table = with_quantities(table, column)  # names a cell that is no number
        strays = table.strays(column)
        if not table.column(column).count():
            return np.arange(0), None, strays
        task = REGRESSION if self.classes is None else CLASSIFICATION
        rows, y, _ = read_target(replace(table, written={}), column, task)
        return rows, self._like_classes(y), strays

    def _of_images(self, labelled: bool, images: Images) -> Batch:
        X, y = images
        if labelled and y is not None:
            y = y.astype(float) if self.classes is None else self._like_classes(as_labels(y))
        return Batch(X, y, {}, Remarks())

    def _ids(self, table: Table, inputs: list[str]) -> list[str]:
        """The columns that were ids in training, or are named like one and are no input."""
        names, used = table.frame.columns, set(inputs)
        known = match_names([each.name for each in self.schema.columns if each.kind == ID], names)
        ids = {*known.values(), *filter(ID_NAME.search, names)}
        return [name for name in names if name in ids and name not in used]

    def _target_column(self, table: Table, inputs: list[str], given: str | None) -> str:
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


def whole_samples(batches: Batches) -> Samples:
    """The one batch of data that is in memory, with a warning for each note on its reading."""
    (batch,) = batches.each(lambda batch: batch)
    batches.warn()
    return Samples(batches.source, batch.X, batch.y)


def _whole_images(data: Any, dataset: str | Path | None, part: Any) -> ImageParts:
    if dataset is None:
        images = np.atleast_1d(read_idx(data))
        if images.size == 0:
            raise InputError(f"{data} has no rows of data. Use a file with images.")
        return ImageParts.of(images.reshape(len(images), -1), None)
    X_train, y_train, X_test, y_test = load_dataset(dataset, split=part)
    X, y = (X_test, y_test) if part == "test" else (X_train, y_train)
    assert X is not None
    return ImageParts.of(X, y)


def _has_a_test(dataset: str | Path) -> bool:
    if isinstance(dataset, str):
        return dataset != "digits"
    return has_test_files(dataset)
