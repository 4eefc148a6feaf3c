"""A table from a file of any format. Its content says which, since names often lie."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from keenfit.data.delimited import read_delimited
from keenfit.data.options import ReadOptions
from keenfit.data.source import STANDARD_INPUT, FilePath, read_bytes
from keenfit.data.table import Table
from keenfit.data.text import as_utf8
from keenfit.errors import KeenfitWarning


def load_table(path: FilePath, **given: Any) -> Table:
    r"""Read a file as `read_table` does, and keep what messages about its cells need.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "sales.csv")
    ...     _ = path.write_text("temp,sales\n\n14.5,215\n16,325\n")
    ...     table = load_table(path)
    >>> table.numbers("temp").tolist(), table.line_of(0)
    ([14.5, 16.0], 3)
    """
    options = ReadOptions(**given)
    source = "standard input" if path == STANDARD_INPUT else str(Path(path).expanduser())
    return parse_table(read_bytes(path), source, options)


def parse_table(content: bytes, source: str, options: ReadOptions) -> Table:
    text, encoding = as_utf8(content, options.encoding, source)
    table = read_delimited(text, source, options)
    table.how["encoding"] = encoding
    return table


def read_table(
    path: FilePath,
    *,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    sheet: str | int | None = None,
    dates: str | None = None,
    missing: Sequence[str | float] = (),
) -> pl.DataFrame:
    r"""Read delimited text, Excel, Parquet, LIBSVM or .npy, gzipped or not. "-" is standard input.

    Each option left as None is worked out from the file, and a file that allows two readings is
    an error that names the option. `skip_rows` counts the lines above the header, `sheet` is a
    name or a number from 1, `dates` is "dmy" or "mdy", and `missing` lists further markers of a
    missing value. A stray word among numbers becomes null, with a warning that names its line.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "sales.csv")
    ...     _ = path.write_text("Ice cream\n\ntemp;sales\n14,5;1.215\n16;n/a\n")
    ...     read_table(path).to_dict(as_series=False)
    {'temp': [14.5, 16.0], 'sales': [1215, None]}
    """
    table = load_table(**locals())
    for strays in filter(None, map(table.strays, table.written)):
        warnings.warn(f"{strays.message}, and was read as missing.", KeenfitWarning, stacklevel=2)
    return table.frame
