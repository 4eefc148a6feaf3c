"""Tables from delimited text, as people save or type it.

The steps are a file each: `text` decodes; `layout` finds the `delimiter` and the `header` from the
first `records`; `rows` reads them all; `columns` gives each column its type.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import polars as pl

from keenfit.data.cells import MARKS, is_number
from keenfit.data.columns import first_non_number, type_columns
from keenfit.data.layout import find_layout, no_rows
from keenfit.data.records import Text
from keenfit.data.rows import read_rows
from keenfit.data.source import FilePath
from keenfit.data.text import read_text
from keenfit.errors import InputError


@dataclass(frozen=True, eq=False)
class Table:
    """A frame that remembers where in its file each row stood, for the sake of messages."""

    frame: pl.DataFrame
    has_header: bool
    path: Path
    _lines: np.ndarray = field(repr=False)
    _decimal: str | None = field(repr=False)

    def line_of(self, row: int) -> int:
        """The line of the file, counted from 1, on which a row of the frame starts."""
        return int(self._lines[row])

    def place(self, row: int, column: str) -> str:
        """A cell's file, line and column, as a message opens with them."""
        return f"{self.path}, line {self.line_of(row)}, column {column!r}"

    def numbers(self, columns: Sequence[str]) -> np.ndarray:
        """These columns as a new float64 array, or an error for a cell that is no finite number."""
        for name in columns:
            self._require_numbers(name)
        if not columns:
            return np.empty((len(self.frame), 0))
        chosen = {str(i): self._column(name).cast(pl.Float64) for i, name in enumerate(columns)}
        return pl.DataFrame(chosen).to_numpy(order="c", writable=True)

    def _column(self, name: str) -> pl.Series:
        return self.frame.get_column(name).alias("")  # Polars takes a name such as * for a pattern

    def _require_numbers(self, name: str) -> None:
        if name not in self.frame:
            nearest = get_close_matches(name, self.frame.columns, n=5, cutoff=0)
            raise InputError(
                f"{self.path} has no column {name!r}. The nearest names are "
                f"{', '.join(map(repr, nearest))}."
            )
        cells = self._column(name)
        if cells.dtype == pl.String:
            row = first_non_number(cells, self._decimal)
            problem = f"{cells[row]!r} is not a number. {_advice(cells[row], row)}"
        elif cells.has_nulls():
            row = cells.is_null().arg_true()[0]
            problem = (
                "the value is missing (empty, or a marker such as NA or NaN). Fill it in or "
                f"delete the row. The column lacks {cells.null_count():,} of {len(cells):,} values."
            )
        elif cells.dtype == pl.Float64 and cells.is_infinite().any():
            row = cells.is_infinite().arg_true()[0]
            problem = f"the value is {cells[row]}, not finite. Correct it or delete the row."
        else:
            return
        raise InputError(f"{self.place(row, name)}: {problem}")


def _advice(value: str, row: int) -> str:
    if is_number(value):
        return "Its decimal mark is not the column's: correct it, or set --decimal."
    advice = "Correct it, or remove the column if it is text."
    return advice + " If the line is a header, see --header and --skip-rows." * (row < 3)


def load_table(
    path: FilePath,
    *,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
) -> Table:
    r"""Read a file as `read_table` does, and keep what messages about its cells need.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "sales.csv")
    ...     _ = path.write_text("temp,sales\n\n14.5,215\n16,325\n")
    ...     table = load_table(path)
    >>> table.numbers(["temp"]).tolist(), table.line_of(0)
    ([[14.5], [16.0]], 3)
    """
    if decimal not in (None, *MARKS):
        raise InputError(f"--decimal must be . or , and not {decimal!r}.")
    if skip_rows is not None and skip_rows < 0:
        raise InputError(f"--skip-rows must be 0 or more, not {skip_rows}.")
    path = Path(path).expanduser()
    text = Text(path, read_text(path, encoding), skip_rows or 0)
    layout = find_layout(text, header, delimiter, decimal)
    frame, lines = read_rows(layout)
    if frame.is_empty():
        raise no_rows(layout.body)
    table = Table(_named(frame, layout.header), layout.header is not None, path, lines, decimal)
    return replace(table, frame=type_columns(table.frame, decimal, layout.decimal, table.place))


def read_table(
    path: FilePath,
    *,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
) -> pl.DataFrame:
    r"""Read delimited text, gzipped or not, into columns of Int64, Float64 or String.

    Each option left as None is worked out from the file, and a file that allows two readings is
    an error that names the option. `skip_rows` counts the lines above the header.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "sales.csv")
    ...     _ = path.write_text("Ice cream\n\ntemp;sales\n14,5;1.215\n16;n/a\n")
    ...     read_table(path).to_dict(as_series=False)
    {'temp': [14.5, 16.0], 'sales': [1215, None]}
    """
    return load_table(
        path,
        header=header,
        delimiter=delimiter,
        decimal=decimal,
        encoding=encoding,
        skip_rows=skip_rows,
    ).frame


def _named(frame: pl.DataFrame, header: list[str] | None) -> pl.DataFrame:
    """Give each column a name of its own, and drop those with neither a name nor a value."""
    named = zip(header or [""] * frame.width, frame, strict=True)
    kept = [(name, cells) for name, cells in named if name or not _is_blank(cells)]
    written = {name for name, _ in kept}
    columns: dict[str, pl.Series] = {}
    for position, (name, cells) in enumerate(kept, 1):
        unique = base = " ".join(name.split("\n")) or f"column_{position}"
        copy = 1
        while unique in columns or (unique != name and unique in written):
            copy += 1
            unique = f"{base}_{copy}"
        columns[unique] = cells
    return pl.DataFrame(columns)


def _is_blank(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.null_count() == len(cells)
    return bool((cells.str.strip_chars() == "").all())
