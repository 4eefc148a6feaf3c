"""Arrays that are mapped from files.

A page that has been read counts as the process's memory until it is released. So a large one is
used a piece at a time.
"""

import mmap
from collections.abc import Iterator
from typing import Any

import numpy as np

from keenfit.compute.threads import spans

PIECE_BYTES = 2**25


def owner_of(array: np.ndarray) -> Any:
    """What holds the array's memory: an array, a map, `bytes`..."""
    owner: Any = array
    while True:
        below = owner.obj if isinstance(owner, memoryview) else getattr(owner, "base", None)
        if below is None:
            return owner
        owner = below


def is_immutable(array: np.ndarray) -> bool:
    """An array's own flag proves nothing: it may be a view of memory that another can write."""
    owner = owner_of(array)
    return isinstance(owner, bytes | mmap.mmap) and memoryview(owner).readonly


def is_large_map(array: np.ndarray) -> bool:
    return array.nbytes > PIECE_BYTES and isinstance(owner_of(array), mmap.mmap)


def release(array: np.ndarray) -> None:
    """Give back the pages of the map that holds this array, if it has one. No value changes."""
    pages, below = owner_of(array), array
    if not (isinstance(pages, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED")):
        return
    while isinstance(below.base, np.ndarray):
        below = below.base
    # A private map would lose what was written to it.
    if memoryview(pages).readonly or getattr(below, "mode", None) in ("r+", "w+"):
        pages.madvise(mmap.MADV_DONTNEED)


def piece_rows(array: np.ndarray) -> int:
    return max(1, PIECE_BYTES * len(array) // max(1, array.nbytes))


def pieces(array: np.ndarray) -> Iterator[np.ndarray]:
    """Consecutive rows of any array. Each piece is released when the next is asked for."""
    for span in spans(len(array), piece_rows(array)):
        yield array[span]
        release(array)


def take(array: np.ndarray, indices: Any) -> np.ndarray:
    """Copies of these rows."""
    if not is_large_map(array):
        return array.take(indices, axis=0)
    wanted, step = row_numbers(indices, len(array)), piece_rows(array)
    order = wanted.argsort()
    taken = np.empty((len(wanted), *array.shape[1:]), array.dtype)
    for places in np.split(order, np.flatnonzero(np.diff(wanted[order] // step)) + 1):
        taken[places] = array[wanted[places]]
        release(array)
    return taken.reshape(*np.shape(indices), *array.shape[1:])


def row_numbers(indices: Any, rows: int) -> np.ndarray:
    """Indices as a flat array, counted from the start."""
    numbers = np.ravel(indices).astype(np.intp)
    if ((numbers < -rows) | (numbers >= rows)).any():
        raise IndexError(f"an index is out of bounds for {rows} rows")
    return numbers % rows
