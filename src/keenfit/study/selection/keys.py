"""The keys by which a table's rows are dealt: from their cells, their group or their time."""

from zlib import adler32, crc32

import numpy as np

from keenfit.errors import InputError
from keenfit.evaluate.labels import distinct
from keenfit.prepare.coding import code_table
from keenfit.prepare.column import CATEGORY, DATE, TEXT, Column
from keenfit.study.catalogue import CLASSIFICATION
from keenfit.study.selection.copies import are_copies, hash_rows, mix
from keenfit.study.selection.dealer import Dealer
from keenfit.study.training_data import TrainingData


def make_dealer(
    data: TrainingData, seed: int, group: str | None, time: str | None
) -> tuple[Dealer, np.ndarray]:
    """A dealer of all the rows, and a mask of those that are copies of an earlier one."""
    y, rows = data.samples.y, np.arange(len(data.samples))
    classes = distinct(y, "y")[1] if data.task == CLASSIFICATION else None
    inputs, target = _cells(data), y if classes is None else classes
    hashes, repeated = hash_rows([*inputs, target]), np.ones(len(rows), bool)
    repeated[np.unique(hashes, return_index=True)[1]] = False
    if repeated.any() and not are_copies(hashes, inputs, target):
        hashes, repeated = mix(hashes) ^ (rows * repeated).astype(np.uint64), rows < 0
    if time is not None:
        return Dealer(rows, _times(data, time), classes, time=time), repeated
    if group is not None:
        hashes = hash_rows([_complete(_ranks(data, group), data, group, "--group")])
    keys = mix(hashes ^ mix(np.array([seed], np.uint64)))
    return Dealer(rows, keys, classes, group), repeated


def _cells(data: TrainingData) -> list[np.ndarray]:
    """Free text tells two rows apart. An id does not: copies are often numbered afresh."""
    if data.has_one_scale:
        return [_checksums(data.samples.X)]
    texts = [column.name for column in data.schema.columns if column.kind == TEXT]
    return [*data.samples.X.T, *(_ranks(data, name) for name in texts)]


def _checksums(images: np.ndarray) -> np.ndarray:
    """52 bits for each image, which float64 holds exactly."""
    rows = np.ascontiguousarray(images)
    return np.array([crc32(row) << 20 ^ adler32(row) for row in rows], float)


def _ranks(data: TrainingData, name: str) -> np.ndarray:
    assert data.table is not None
    return data.table.text(name).rank("dense").to_numpy().astype(float)[data.rows]


def _times(data: TrainingData, name: str) -> np.ndarray:
    assert data.table is not None
    (column,) = (each for each in data.schema.columns if each.name == name)
    if column.kind == DATE and not column.used:
        raise InputError(f"--time {name}: its dates cannot be used ({column.reason}).")
    if column.kind != DATE and data.table.holds_text(name):
        kind = "labels" if column.kind == CATEGORY else "text"
        raise InputError(f"--time {name}: it holds {kind}. Name a column of dates or numbers.")
    coded = code_table(data.table, [column if column.kind == DATE else Column(name)])
    return _complete(coded.X[data.rows, 0], data, name, "--time")


def _complete(values: np.ndarray, data: TrainingData, name: str, option: str) -> np.ndarray:
    assert data.table is not None and data.rows is not None
    if np.isnan(values).any():
        place = data.table.place(int(data.rows[np.isnan(values).argmax()]), name)
        raise InputError(f"{place}: {option} needs a value here. Fill it in or delete the row.")
    if np.ptp(values) == 0:
        raise InputError(f"{option} {name}: it is the same in every row. Name another column.")
    return values
