"""Rows kept on disk between passes, in a file that has no name.

The system frees such a file when the process ends, however it ends.
"""

import mmap
import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from math import prod
from typing import IO, Any, NamedTuple, Protocol

import numpy as np

from keenfit.compute.disk.files import NO_ROOM
from keenfit.compute.rows.blocks import Block, Mergeable
from keenfit.compute.rows.parts import LocalParts, Parts
from keenfit.errors import InputError

_ON_DISK = "/var/tmp"  # where there is one, /tmp is often memory
_TRIED_ROWS = 64


class Source(Protocol):
    """Data in pieces of any type, such as a file's tables."""

    def each[Result](self, function: Callable[[Any], Result]) -> Iterator[Result]: ...


class Keeper(Protocol):
    """Where rows stay between passes. `size` is their bytes."""

    size: int

    def keep[Summary: Mergeable](
        self, source: Source, prepare: Callable[[Any], tuple[Block, Summary]], n_columns: int
    ) -> tuple[Parts, Summary]:
        """One pass: keep each piece's block, in place of any earlier, and merge the summaries."""


def spill_folder() -> str:
    is_usual = "TMPDIR" not in os.environ and os.access(_ON_DISK, os.W_OK)
    return _ON_DISK if is_usual else tempfile.gettempdir()


@contextmanager
def disk_errors() -> Iterator[None]:
    """Explain a failure to write a temporary file."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise InputError(
            f"There is no room in {spill_folder()} for a working copy of the rows "
            f"({error.strerror}). Free some space, or set TMPDIR to a folder on a larger disk."
        ) from None


def temporary_file() -> IO[bytes]:
    with disk_errors():
        return tempfile.TemporaryFile(prefix="keenfit-", dir=spill_folder())


class Stored(NamedTuple):
    """An array in a file. A call maps it, read-only, for as long as the result is in use."""

    file: IO[bytes]
    start: int
    shape: tuple[int, ...]
    dtype: np.dtype

    def __call__(self) -> np.ndarray:
        if not (size := prod(self.shape) * self.dtype.itemsize):
            return np.empty(self.shape, self.dtype)
        pages = mmap.mmap(self.file.fileno(), size, access=mmap.ACCESS_READ, offset=self.start)
        return np.frombuffer(pages, self.dtype).reshape(self.shape)


class Spill:
    """The `Keeper` of one machine. Any thread may `put`.

    >>> spill = Spill()
    >>> spill.put(np.arange(3))().tolist()
    [0, 1, 2]
    >>> spill.close()
    """

    def __init__(self) -> None:
        self._file, self._lock, self.size = temporary_file(), threading.Lock(), 0

    def put(self, array: np.ndarray) -> Stored:
        content = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        with self._lock, disk_errors():
            start = self.size + -self.size % mmap.ALLOCATIONGRANULARITY
            self._file.seek(start)
            self._file.write(content.data)
            self._file.flush()
            self.size = start + len(content)
        return Stored(self._file, start, array.shape, array.dtype)

    def keep[Summary: Mergeable](
        self, source: Source, prepare: Callable[[Any], tuple[Block, Summary]], n_columns: int
    ) -> tuple[Parts, Summary]:
        """X comes back as uint8 or float32 where that loses nothing. Weights are not kept."""

        def store(piece: Any) -> tuple[Callable[[], Block], Summary]:
            block, summary = prepare(piece)
            return partial(_mapped, self.put(narrowed(block.X)), self.put(block.y)), summary

        if self.size:  # ext4 writes a truncated file out to disk as it is closed, so take a new one
            self.close()
            self._file, self.size = temporary_file(), 0
        loaders, whole = [], None
        for loader, summary in source.each(store):
            loaders.append(loader)
            whole = summary if whole is None else whole.merge(summary)
        assert whole is not None
        return LocalParts(loaders, n_columns), whole

    def close(self) -> None:
        # What a full disk refused is still in the buffer, and is not worth a second error.
        self._file.raw.close()  # type: ignore[attr-defined]


def _mapped(X: Stored, y: Stored) -> Block:
    return Block(X(), y())


def narrowed(X: np.ndarray) -> np.ndarray:
    def is_exact(rows: np.ndarray, narrow: np.ndarray) -> bool:
        return bool(((narrow == rows) | (np.isnan(rows) & np.isnan(narrow))).all())

    with np.errstate(invalid="ignore", over="ignore"):
        for dtype in (np.uint8, np.float32):
            if X.dtype == dtype or X.dtype.kind != "f":
                break
            first = X[:_TRIED_ROWS]
            if is_exact(first, first.astype(dtype)) and is_exact(X, narrow := X.astype(dtype)):
                return narrow
    return X
