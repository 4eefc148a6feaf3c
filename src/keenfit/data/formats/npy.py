"""Tables from NumPy files, whose columns have their types already."""

import io
from dataclasses import replace
from tokenize import TokenError
from typing import Any

import numpy as np

from keenfit.data.frames import frame_table
from keenfit.data.options import ReadOptions
from keenfit.data.table import Table
from keenfit.errors import InputError


def read_npy(content: bytes, source: str, options: ReadOptions) -> Table:
    """Each index of the first axis is a row, and the other axes are flattened."""
    try:
        array = np.atleast_1d(np.load(io.BytesIO(content), allow_pickle=False))
    except (ValueError, EOFError, MemoryError, SyntaxError, TokenError) as error:
        raise InputError(
            f"{source} is cut, damaged or holds pickled objects ({error}). Save it again as an "
            "array of numbers or strings."
        ) from None
    if names := array.dtype.names:
        data: Any = {name: array[name].ravel() for name in names}
    else:
        data = array.reshape(len(array), array.size // max(1, len(array)))
    if array.size == 0:
        raise InputError(f"{source} has no rows of data. Check the file.")
    table = frame_table(data, options)
    lines = np.arange(len(table.frame)) + 1
    return replace(table, source=source, how={"format": "NumPy"}, lines=lines, unit="row")
