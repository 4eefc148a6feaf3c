"""How much memory a job may take, and so whether its data is read whole or in parts."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

lazy from psutil import virtual_memory

from keenfit.compute.threads import thread_count
from keenfit.errors import InputError

_PROGRAM = 300_000_000  # bytes that Python and the libraries take before any data is read
_LEAST, _MOST_UNASKED = 400_000_000, 8_000_000_000
_CELL = 64  # bytes that a cell may take while it is parsed, typed, coded and used
_MOST_CELLS = 1 << 21  # larger parts are no faster
_FEWEST_AT_ONCE = 4
_SIZE = re.compile(r"(\d+\.?\d*|\.\d+) *(?:([kmgt])(i?))?b?", re.IGNORECASE)
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@dataclass(frozen=True)
class Budget:
    """The bytes that are `spare` for data, and the cells in a part of data that needs more.

    The size of a part does not depend on the number of threads, so neither does any result.

    >>> Budget.of("1GB").holds(10**9), Budget.of("1GB").streams(cells=10**6)
    (False, False)
    """

    spare: int
    part_cells: int
    row_cells: float = 0  # that a job makes of each row, beside those that it reads
    is_serial: bool = False  # the job takes one part at a time, and uses the threads itself

    @classmethod
    def of(cls, memory: str | int | None = None) -> Self:
        """From bytes or a size such as "2GB". The default is half of what is free, up to 8GB."""
        total = (
            _bytes(memory) if memory is not None else min(max(_LEAST, _free() // 2), _MOST_UNASKED)
        )
        if total < _LEAST:
            raise InputError(
                f"--memory {memory} is too little: the program itself takes up to "
                f"{_PROGRAM // 10**6}MB. Give at least {_LEAST // 10**6}MB."
            )
        spare = total - _PROGRAM
        cells = min(_MOST_CELLS, spare // (_FEWEST_AT_ONCE * _CELL))
        return cls(spare, 1 << (cells.bit_length() - 1))

    @property
    def total(self) -> int:
        return self.spare + _PROGRAM

    @property
    def threads(self) -> int:
        """How many parts may be worked on at once, with room for as many results."""
        room = 1 if self.is_serial else self.spare // (2 * _CELL * self.part_cells)
        return max(1, min(thread_count(), room))

    def holds(self, size: float) -> bool:
        return size <= self.spare

    def streams(self, cells: float, size: int = 0, rows: float = 0) -> bool:
        """Whether so many cells, from a file of `size` bytes, are too many to read whole."""
        return not self.holds(_CELL * (cells + rows * self.row_cells) + 2 * size)

    @property
    def surely_whole(self) -> int:
        """The bytes of text that can be read whole, however short its cells are."""
        return int(self.spare / (_CELL * (1 + self.row_cells) + 2))

    def part_rows(self, cells: float, size: float = 0) -> float:
        """The rows in a part, if each has so many cells and takes `size` bytes."""
        return self.part_cells / (max(cells, size / 8, 1) + self.row_cells)


def _bytes(memory: str | int) -> int:
    if not (size := _SIZE.fullmatch(str(memory).strip())):
        raise InputError(f"--memory takes a size such as 500MB or 2G, not {memory!r}.")
    power = " kmgt".index((size[2] or " ").lower())
    return int(float(size[1]) * (1024 if size[3] else 1000) ** power)


def _free() -> int:
    free = virtual_memory().available
    for limit in _CONTAINER_LIMITS:  # psutil sees the host
        with suppress(OSError, ValueError):
            free = min(free, int(Path(limit).read_text()))
    return free
