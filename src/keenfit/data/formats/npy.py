"""Tables from NumPy files, whose columns have their types already."""

import io
from dataclasses import replace

import numpy as np

from keenfit.data.frames import untyped_table
from keenfit.data.options import ReadOptions
from keenfit.data.table import Table
from keenfit.errors import InputError


def read_npy(content: bytes, source: str, options: ReadOptions) -> Table:
    """Each index of the first axis is a row, and the other axes are flattened."""
    try:
        table = _untyped(np.atleast_1d(np.load(io.BytesIO(content), allow_pickle=False)), source)
    except InputError:
        raise
    except Exception as error:  # a damaged header can fail in any way
        raise InputError(
            f"{source} is cut, damaged or holds pickled objects ({error}). Save it again as an "
            "array of numbers or strings."
        ) from None
    lines = np.arange(len(table.frame)) + 1
    table = replace(table, source=source, how={"format": "NumPy"}, lines=lines, unit="row")
    return table.typed(options)


def _untyped(array: np.ndarray, source: str) -> Table:
    if array.nbytes == 0:
        raise InputError(f"{source} has no rows of data. Check the file.")
    if names := array.dtype.names:
        return untyped_table({name: array[name].ravel() for name in names})
    return untyped_table(array.reshape(len(array), -1))
