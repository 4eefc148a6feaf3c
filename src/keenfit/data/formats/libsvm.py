"""LIBSVM's sparse text, `label index:value ...`, as a dense table."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import polars as pl
lazy from sklearn.datasets import load_svmlight_file

from keenfit.data.table import Table
from keenfit.errors import InputError

FORMAT = "LIBSVM"
MOST_COLUMNS, MOST_CELLS = 100_000, 250_000_000

_NUMBER = rb"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_ROW = re.compile(rb"%s(?:\s+qid:\d+)?(?:\s+\d+:%s)*" % (_NUMBER, _NUMBER))


def is_libsvm(text: bytes) -> bool:
    """Whether the first rows have that form.

    >>> is_libsvm(b"+1 1:0.5 3:2"), is_libsvm(b"1 0.5 2")
    (True, False)
    """
    rows = [row for _, row in islice(_rows(text), 20)]
    fitting = [row for row in rows if _ROW.fullmatch(row)]
    return 2 * len(fitting) > len(rows) and any(b":" in row for row in fitting)


def read_libsvm(text: bytes, source: str) -> Table:
    """A column `feature_N` for each index up to the greatest, and then `label`."""
    try:
        X, y = load_svmlight_file(io.BytesIO(text), zero_based=True)
    except (ValueError, OverflowError) as error:
        line = next((f", line {n}" for n, row in _rows(text) if not _ROW.fullmatch(row)), "")
        raise InputError(
            f"{source}{line}: this is not LIBSVM's 'label index:value ...', with rising indices "
            f"({error}). Correct it, or give --delimiter if the file is plain text."
        ) from None
    rows, width = X.shape
    if width > MOST_COLUMNS or rows * width > MOST_CELLS:
        raise InputError(
            f"{source} has {rows:,} rows of {width - 1:,} features, too many for a dense table. "
            "In Python, pass the matrix from sklearn.datasets.load_svmlight_file to a model."
        )
    dense, first = X.toarray(order="F"), X.indices.min(initial=1)
    frame = pl.DataFrame({f"feature_{j}": dense[:, j] for j in range(first, width)} | {"label": y})
    lines = np.array([number for number, _ in _rows(text)])
    return Table(frame, True, source, {"format": FORMAT}, lines)


def with_features(table: Table, names: tuple[str, ...]) -> Table:
    """The format leaves out zeros, so a file may lack the last features of another."""
    zeros = np.zeros(len(table.frame))
    absent = {n: zeros for n in names if n not in table.frame and n.startswith("feature_")}
    return replace(table, frame=pl.DataFrame(absent | table.frame.to_dict()))


def _rows(text: bytes) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(io.BytesIO(text), 1):
        if row := line.partition(b"#")[0].strip():
            yield number, row
