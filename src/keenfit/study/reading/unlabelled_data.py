"""Data with no target, read as `fit` reads its inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isqrt
from typing import Any

import numpy as np
lazy import polars as pl

from keenfit.errors import InputError
from keenfit.models.table_model import TableModel
from keenfit.prepare.census import Censuses
from keenfit.prepare.code_encoder import CodeEncoder
from keenfit.prepare.column import ID, Column
from keenfit.prepare.samples import Samples
from keenfit.prepare.schema import Schema, find_column
from keenfit.study.fitting.images import look_of
from keenfit.study.reading.sources import as_dataset, open_table
from keenfit.study.reading.training_data import TrainingData, read_inputs, read_training_data
lazy from keenfit.data.table import Table


def read_unlabelled_data(
    data: Any, ignore: Sequence[str], read_options: dict[str, Any], kinds: Mapping[str, str]
) -> TrainingData:
    """Every column is an input, but for those to `ignore`. Images keep their labels as `y`."""
    if as_dataset(data):
        check_no_columns(data, ignore)
        return read_training_data(data, None, None, {})
    return unlabelled_rows(open_table(data, read_options), ignore, read_options, kinds)


def check_no_columns(dataset: Any, ignore: Sequence[str]) -> None:
    if ignore:
        raise InputError(f"{dataset} has no columns. Omit --ignore.")


def unlabelled_model(
    estimator: Any, data: TrainingData, read_options: dict[str, Any]
) -> TableModel:
    encoder = None if data.has_one_scale else CodeEncoder(data.schema.used)
    fitted_on = (data.samples.digest(),)
    return TableModel(estimator, data.schema, encoder, read_options, fitted_on, look_of(data))


def without_empty_rows(table: Table) -> tuple[Table, np.ndarray]:
    """The rows that hold something, and a mask of them."""
    filled = table.frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    if filled.all():
        return table, filled
    lines = None if table.lines is None else table.lines[filled]
    written = {name: cells.filter(filled) for name, cells in table.written.items()}
    return replace(table, frame=table.frame.filter(filled), lines=lines, written=written), filled


def id_columns(table: Table, schema: Schema) -> list[pl.Series]:
    return [table.text(each.name).alias(each.name) for each in schema.columns if each.kind == ID]


def unlabelled_rows(
    table: Table,
    ignore: Sequence[str],
    read_options: dict[str, Any],
    kinds: Mapping[str, str],
    censuses: Censuses | None = None,
) -> TrainingData:
    source, names = table.source, table.frame.columns
    aside = {find_column(name, names, source, "--ignore"): "as asked" for name in ignore}
    if len(aside) == len(names):
        raise InputError(f"--ignore leaves no column of {source}. Keep at least one.")
    found = None
    if not aside and (label := _possible_label(table)):
        found = read_inputs(table, [name for name in names if name != label], kinds, censuses)
        aside, found = ({label: "the images' label"}, found) if found[2] else ({}, None)
    kept = [name for name in names if name not in aside]
    read, (X, strays), shape = found or read_inputs(table, kept, kinds, censuses)
    by_name = {column.name: column for column in read}
    columns = tuple(by_name.get(name) or Column(name, reason=aside[name]) for name in names)
    inputs = tuple(column.name for column in columns if column.used)
    schema = Schema(inputs, None, len(names), table.has_header, shape, None, columns, table.decimal)
    samples, are_images = Samples(source, X, np.zeros(len(X))), shape is not None
    return TrainingData(
        samples, schema, "clustering", are_images, read_options, table=table, strays=tuple(strays)
    )


def _possible_label(table: Table) -> str | None:
    """With one column too many for square images: the end that is less like a blank corner."""
    names = table.frame.columns
    if len(names) <= 64 or isqrt(len(names)) ** 2 != len(names) - 1:
        return None
    return max(names[-1], names[0], key=lambda name: np.sum(table.column(name).to_numpy() != 0))
