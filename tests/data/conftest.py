import gzip
import struct

import numpy as np
import pytest

TYPE_CODES = {"u1": 0x08, "i1": 0x09, "i2": 0x0B, "i4": 0x0C, "f4": 0x0D, "f8": 0x0E}


@pytest.fixture
def idx_bytes():
    """An IDX writer, built on `struct` so that it shares nothing with the reader."""

    def encode(array):
        array = np.asarray(array)
        head = [0, 0, TYPE_CODES[array.dtype.str[1:]], array.ndim, *array.shape]
        layout = f">4B{array.ndim}I{array.size}{array.dtype.char}"
        return struct.pack(layout, *head, *array.ravel().tolist())

    return encode


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a temporary file, gzipped if its name ends in .gz."""

    def to_file(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        content = content.encode() if isinstance(content, str) else content
        path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return path

    return to_file
