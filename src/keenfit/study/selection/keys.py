"""The keys by which a table's rows are dealt: from their cells, their group or their time."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple
from zlib import adler32, crc32

import numpy as np

from keenfit.errors import InputError
from keenfit.evaluate.labels import distinct
from keenfit.prepare.coding import code_table
from keenfit.prepare.column import CATEGORY, DATE, TEXT, Column
from keenfit.study.catalogue import CLASSIFICATION
from keenfit.study.reading.training_data import TrainingData
from keenfit.study.selection.copies import are_copies, counted_rows, hash_rows, mix
from keenfit.study.selection.dealer import Dealer, scouts_among
lazy from keenfit.study.selection.hash_kernel import hash_matrix

# All that decides a row's side: a hash of its inputs, its target or class, its line counted from
# the first row's, a checksum of what else tells it from others, and its group or time. `row` is
# its place in its part of the table.
_MARKS = {"inputs": "u8", "target": "f8", "line": "i8", "words": "f8", "by": "f8", "row": "u4"}
_MANY_CELLS = 2**20  # on fewer, compiling would cost more than it saves


class Keying(NamedTuple):
    """From rows' marks to their keys. Equal rows are parted if they are so only `by_chance`."""

    seed: int
    group: str | None
    time: str | None
    by_chance: bool = False

    def __call__(self, marks: np.ndarray, apart: np.ndarray | None = None) -> np.ndarray:
        """`apart` tells equal rows from one another, in place of their lines."""
        if self.time is not None:
            return marks["by"]
        hashes = _hashes(marks) if self.group is None else hash_rows([marks["by"]])
        if self.by_chance and self.group is None:
            hashes = mix(hashes) ^ (marks["line"] if apart is None else apart).astype(np.uint64)
        return mix(hashes ^ mix(np.array([self.seed], np.uint64)))

    def suited_to(self, marks: np.ndarray, inputs: Callable[[np.ndarray], Iterable]) -> Keying:
        """`inputs` gives the hashed columns of some of these rows."""
        option, name = ("--time", self.time) if self.time else ("--group", self.group)
        if name is not None and np.ptp(marks["by"]) == 0:
            raise InputError(f"{option} {name}: it is the same in every row. Name another column.")
        if not _repeats(marks).any():
            return self
        some = counted_rows(len(marks))
        words = [marks["words"][some]] if "words" in (marks.dtype.names or ()) else []
        columns = [*inputs(some), *words]
        return self._replace(by_chance=not are_copies(marks["inputs"], marks["target"], columns))

    def dealer(
        self, marks: np.ndarray, task: str, scouts: np.ndarray | None
    ) -> tuple[Dealer, np.ndarray]:
        """A dealer of these rows, and a mask of those that are copies of an earlier one."""
        rows, repeated = np.arange(len(marks)), _repeats(marks)
        keys = self(marks, rows * repeated if scouts is None else None)
        classes = marks["target"].astype(np.intp) if task == CLASSIFICATION else None
        dealer = Dealer(rows, keys, classes, self.group, self.time, scouts)
        return dealer, repeated & (not self.by_chance)


def make_dealer(
    data: TrainingData, seed: int, group: str | None, time: str | None
) -> tuple[Dealer, np.ndarray]:
    """`Keying.dealer` of rows that are in memory."""
    X, y = data.samples.X, data.samples.y
    target = distinct(y, "y")[1] if data.task == CLASSIFICATION else y
    first_line = 0 if data.table is None else data.table.line_of(0)
    marks = mark_rows(data, target, first_line, group, time)
    scouts = scouts_among(marks["line"], len(marks))
    rows = np.arange(len(marks)) if scouts is None else np.flatnonzero(scouts)
    keying = Keying(seed, group, time).suited_to(
        marks[rows], lambda some: () if data.has_one_scale else X[rows[some]].T
    )
    return keying.dealer(marks, data.task, scouts)


def mark_rows(
    data: TrainingData, target: np.ndarray, first_line: int, group: str | None, time: str | None
) -> np.ndarray:
    """A record for each row, which depends on that row alone.

    Free text tells two rows apart. An id does not: copies are often numbered afresh.
    """
    X, table = data.samples.X, data.table
    rows = np.arange(len(X)) if data.rows is None else data.rows
    lines = rows if table is None or table.lines is None else table.lines[rows]
    found = {"target": target, "line": lines.astype(np.int64) - first_line, "row": rows}
    if data.has_one_scale:
        found["words"] = _checksums(np.ascontiguousarray(X))
        found["inputs"] = hash_rows([found["words"]])
    else:
        texts = [_labels(data, each.name) for each in data.schema.columns if each.kind == TEXT]
        found["inputs"] = hash_rows(texts, _hash_cells(X))
        if texts:
            found["words"] = (hash_rows(texts) >> np.uint64(12)).astype(float)
    if time is not None:
        found["by"] = _complete(_times(data, time), data, time, "--time")
    if group is not None:
        found["by"] = _complete(_labels(data, group), data, group, "--group")
    marks = np.empty(len(X), [(name, _MARKS[name]) for name in found])
    for name, values in found.items():
        marks[name] = values
    return marks


def _hash_cells(X: np.ndarray) -> np.ndarray:
    if X.size < _MANY_CELLS:
        return hash_rows(X.T)
    return hash_matrix(X)


def _hashes(marks: np.ndarray) -> np.ndarray:
    return hash_rows([marks["target"]], marks["inputs"])


def _repeats(marks: np.ndarray) -> np.ndarray:
    hashes, repeated = _hashes(marks), np.zeros(len(marks), bool)
    if not np.diff(np.sort(hashes)).all():
        repeated[:] = True
        repeated[np.unique(hashes, return_index=True)[1]] = False
    return repeated


def _checksums(items: Sequence | np.ndarray) -> np.ndarray:
    """52 bits for each image or text, which float64 holds exactly."""
    return np.array([crc32(item) << 20 ^ adler32(item) for item in items], float)


def _labels(data: TrainingData, name: str) -> np.ndarray:
    """A number for each cell, which is the same in any part of the table."""
    assert data.table is not None
    text = data.table.text(name)
    if (labels := text.drop_nulls().unique()).is_empty():
        return np.full(len(data.samples), np.nan)
    checksums = _checksums([label.encode() for label in labels.to_list()])
    return text.replace_strict(labels, checksums, default=None).to_numpy()[data.rows]


def _times(data: TrainingData, name: str) -> np.ndarray:
    assert data.table is not None
    (column,) = (each for each in data.schema.columns if each.name == name)
    if column.kind == DATE and not column.used:
        raise InputError(f"--time {name}: its dates cannot be used ({column.reason}).")
    if column.kind != DATE and data.table.holds_text(name):
        kind = "labels" if column.kind == CATEGORY else "text"
        raise InputError(f"--time {name}: it holds {kind}. Name a column of dates or numbers.")
    return code_table(data.table, [column if column.kind == DATE else Column(name)]).X[data.rows, 0]


def _complete(values: np.ndarray, data: TrainingData, name: str, option: str) -> np.ndarray:
    assert data.table is not None and data.rows is not None
    if np.isnan(values).any():
        place = data.table.place(int(data.rows[np.isnan(values).argmax()]), name)
        raise InputError(f"{place}: {option} needs a value here. Fill it in or delete the row.")
    return values
