"""What the results of an evaluation share: they are tables, and some unpack like tuples."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from numbers import Number
from typing import Any

import numpy as np
lazy import polars as pl

_PRINTED_ROWS = 40


class Table(ABC):
    """A result that gives its numbers as a frame, and prints them under a heading."""

    @abstractmethod
    def _heading(self) -> str: ...

    @abstractmethod
    def _columns(self) -> dict[str, Any]: ...

    def to_frame(self) -> pl.DataFrame:
        """The numbers, as a Polars frame."""
        return pl.DataFrame(self._columns(), strict=False)

    def __repr__(self) -> str:
        columns = [[name, *_cells(values)] for name, values in self._columns().items()]
        return f"{self._heading()}\n{aligned(list(zip(*columns, strict=True)))}"


class Unpacks(ABC):
    """A result that can stand in for the tuple that scikit-learn returns."""

    @abstractmethod
    def _items(self) -> tuple[Any, ...]: ...

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items())

    def __len__(self) -> int:
        return len(self._items())

    def __getitem__(self, place: Any) -> Any:
        return self._items()[place]


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Rows of text as columns, set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in rows)


def settings_column(values: Sequence[Any]) -> list[Any]:
    """A parameter's values for a frame: as numbers if all are numbers, and otherwise as text."""
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    return values if all(isinstance(v, Number) for v in values) else list(map(str, values))


def _cells(values: Any) -> list[str]:
    if len(values) > _PRINTED_ROWS:
        return [*_cells(values[:5]), "...", *_cells(values[-5:])]
    return [f"{value:.4g}" if isinstance(value, float) else str(value) for value in values]
