"""Arrays that grow at the end, in amortised time: in memory, or in a file that has no name.

No array is ever changed. A longer one shares the memory of the shorter, unless another has already
taken the room after it. So a copy of a model, and a model whose update failed, stay as they were.
"""

import mmap
import os
import threading
import weakref
from collections.abc import Callable, Iterable
from itertools import chain

import numpy as np

from keenfit.compute.rows import mapped
from keenfit.compute.rows.spill import disk_errors, temporary_file

_GROWTH = 1.5


class _Room(np.ndarray):
    """Bytes in memory, of which the first `used` belong to some array."""

    used: int
    lock: threading.Lock


class _File:
    def __init__(self) -> None:
        self.stream, self.used = temporary_file(), 0
        self.lock, self.process = threading.Lock(), os.getpid()
        weakref.finalize(self, self.stream.raw.close)  # type: ignore[attr-defined]


class _Pages(mmap.mmap):
    file: _File


def appended(array: np.ndarray, more: np.ndarray, spill: bool = False) -> np.ndarray:
    """Both, in the type of `array`. With `spill`, a result that is large is kept on disk.

    >>> first = appended(np.zeros(4), np.ones(1))
    >>> np.shares_memory(first, appended(first, np.ones(1)))
    True
    """
    more = np.ascontiguousarray(more, array.dtype)
    shape, size = (len(array) + len(more), *array.shape[1:]), array.nbytes + more.nbytes
    owner = mapped.owner_of(array)
    if isinstance(owner, _Pages) and owner.file.process == os.getpid():
        with owner.file.lock:
            if owner.file.used == array.nbytes:
                return _written(owner.file, [more], shape)
    if mapped.is_large_map(array) or (spill and size > mapped.PIECE_BYTES):
        return _written(_File(), chain(mapped.pieces(array), [more]), shape)
    if not (isinstance(owner, _Room) and _claim(owner, array.nbytes, size)):
        owner = _Room(int(_GROWTH * size), np.uint8)
        owner.used, owner.lock = size, threading.Lock()
        np.ndarray(array.shape, array.dtype, owner)[...] = array
    longer: np.ndarray = np.ndarray(shape, array.dtype, owner)
    longer[len(array) :] = more
    return longer


def converted(
    array: np.ndarray, change: Callable[[np.ndarray], np.ndarray], spill: bool
) -> np.ndarray:
    """The array, with its rows put through `change` a piece at a time."""
    if not (spill or mapped.is_large_map(array)):
        return change(array)
    result = change(array[:0])
    for piece in mapped.pieces(array):
        result = appended(result, change(piece), spill=True)
    return result


def _claim(room: _Room, start: int, stop: int) -> bool:
    with room.lock:
        if is_free := room.used == start and stop <= len(room):
            room.used = stop
        return is_free


def _written(file: _File, pieces: Iterable[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    with disk_errors():
        for piece in pieces:
            file.used += piece.nbytes  # first, so that nothing follows a failed write
            file.stream.write(np.ascontiguousarray(piece).data)
        file.stream.flush()
    pages = _Pages(file.stream.fileno(), file.used, access=mmap.ACCESS_READ)
    pages.file = file
    return np.ndarray(shape, piece.dtype, pages)
