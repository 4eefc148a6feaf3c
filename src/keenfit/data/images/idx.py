"""The IDX format of MNIST and its relatives.

A file holds two zero bytes, a byte for the element type, a byte for the rank, four bytes for
each dimension, and then the elements in C order. Everything is big-endian.
"""

import io
import math
import struct
from pathlib import Path

import numpy as np

from keenfit.data.packing import Unpacked
from keenfit.data.source import FilePath, opened
from keenfit.errors import InputError

_TYPES = {0x08: ">u1", 0x09: ">i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_STEP = 1 << 18  # gzip copies each read, so keep it small enough to stay in the CPU's cache
_USUAL_PACKING = 8  # images seldom shrink by more under gzip


def read_idx(path: FilePath) -> np.ndarray:
    """Read an IDX file, packed or not, as a writable C-order array in native byte order.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "labels-idx1-ubyte")
    ...     _ = path.write_bytes(bytes([0, 0, 8, 1, 0, 0, 0, 3, 7, 2, 1]))
    ...     read_idx(path)
    array([7, 2, 1], dtype=uint8)
    """
    path = Path(path).expanduser()
    with opened(path) as stream:
        dtype, shape = read_header(stream, path)
        size = math.prod(shape) * dtype.itemsize
        packing = _USUAL_PACKING if isinstance(stream, Unpacked) else 1
        data = _read_up_to(stream, size, likely=packing * path.stat().st_size)
        # Reaching the end also verifies a packed file's checksum.
        check_length(path, dtype, shape, len(data) + len(stream.read(1)))
    values = data.view(dtype)
    if not dtype.isnative:
        values = values.byteswap(inplace=True).view(dtype.newbyteorder("="))
    try:
        return values.reshape(shape)
    except ValueError as error:
        raise InputError(f"{path} has a header that no array can fit: {error}") from None


def check_length(path: FilePath, dtype: np.dtype, shape: tuple[int, ...], held: int) -> None:
    size = math.prod(shape) * dtype.itemsize
    claim = f"its header claims {size:,} bytes of {dtype.name} in the shape {shape}"
    if held < size:
        raise InputError(
            f"{path} is cut short: {claim}, but it holds only {held:,}. Download or copy it again."
        )
    if held > size:
        raise InputError(
            f"{path} is too long: {claim}, but more bytes follow them. "
            "Download it again, or correct the header."
        )


def read_header(stream: io.BufferedIOBase, path: FilePath) -> tuple[np.dtype, tuple[int, ...]]:
    magic = stream.read(4)
    if len(magic) < 4 or magic[:2] != b"\0\0" or magic[2] not in _TYPES:
        found = f"its magic number is 0x{magic.hex()}" if magic else "it is empty"
        raise InputError(
            f"{path} is not an IDX file: {found}, where MNIST's images start with 0x00000803. "
            "Unpack it if it is a zip or tar archive, or download it again."
        )
    rank = magic[3]
    sizes = stream.read(4 * rank)
    if len(sizes) < 4 * rank:
        raise InputError(f"{path} is cut short inside its header. Download or copy it again.")
    return np.dtype(_TYPES[magic[2]]), struct.unpack(f">{rank}I", sizes)


def _read_up_to(stream: io.BufferedIOBase, size: int, likely: int) -> np.ndarray:
    """At most `size` bytes. Past `likely`, memory grows only as bytes arrive: headers can lie."""
    data = np.empty(min(size, max(likely, _STEP)), np.uint8)
    filled = 0
    while filled < size:
        if filled == len(data):
            data.resize(min(size, 2 * filled), refcheck=False)
        count = stream.readinto(data[filled : filled + _STEP].data)
        if not count:
            return data[:filled]
        filled += count
    return data
