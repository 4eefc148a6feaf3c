"""A table from a file of any format. Its content says which, since names often lie."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from keenfit.data.formats.archive import unzipped
from keenfit.data.formats.libsvm import is_libsvm, read_libsvm
from keenfit.data.formats.npy import read_npy
from keenfit.data.formats.parquet import whole_parquet
from keenfit.data.options import ReadOptions
from keenfit.data.source import FilePath, parquet_files, read_bytes, source_name
from keenfit.data.table import Table
from keenfit.data.text.decoding import as_utf8
from keenfit.data.text.records import Text
from keenfit.data.text.whole import read_delimited
from keenfit.errors import InputError
lazy from keenfit.data.formats.excel import read_excel, sheet_text

_ZIP, _OLD_EXCEL, _PARQUET, _NPY = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x93NUMPY"
_JSON = re.compile(rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:')


def load_table(path: FilePath, **given: Any) -> Table:
    r"""Read a file as `read_table` does, and keep what messages about its cells need.

    >>> import tempfile
    >>> from pathlib import Path
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "sales.csv")
    ...     _ = path.write_text("temp,sales\n\n14.5,215\n16,325\n")
    ...     table = load_table(path)
    >>> table.numbers("temp").tolist(), table.line_of(0)
    ([14.5, 16.0], 3)
    """
    options = ReadOptions(**given)
    if files := parquet_files(path):
        return whole_parquet(files, source_name(path)).read().typed(options)
    return parse_table(read_bytes(path), source_name(path), options)


def load_text(path: FilePath, options: ReadOptions) -> tuple[Text, str | None]:
    """A file as delimited text whose rows may be ragged, and its delimiter if that is known."""
    source = source_name(path)
    content = _unwrapped(read_bytes(path), source)
    if content.startswith((_ZIP, _OLD_EXCEL)):
        text, delimiter = sheet_text(content, source, options)[0], "\t"
    elif is_parquet(content):
        frame = parse_table(content, source, options).frame
        text, delimiter = frame.write_csv(separator="\t").encode(), "\t"
    else:
        text, delimiter = as_utf8(content, options.encoding, source)[0], None
    return Text(source, text, options.skip_rows or 0), delimiter or options.delimiter


def is_parquet(start: bytes) -> bool:
    return start.startswith(_PARQUET) and b"\0" in start


def is_text(start: bytes) -> bool:
    return not (is_parquet(start) or start.startswith((_ZIP, _OLD_EXCEL, _NPY)))


def is_delimited(text: bytes, options: ReadOptions) -> bool:
    return options.delimiter is not None or not (_JSON.match(text) or is_libsvm(text))


def _unwrapped(content: bytes, source: str) -> bytes:
    return unzipped(content, source) if content.startswith(_ZIP) else content


def parse_table(content: bytes, source: str, options: ReadOptions) -> Table:
    content = _unwrapped(content, source)
    if content.startswith((_ZIP, _OLD_EXCEL)):
        return read_excel(content, source, options)
    if is_parquet(content):
        return whole_parquet([content], source).read().typed(options)
    if content.startswith(_NPY):
        return read_npy(content, source, options)
    text, encoding = as_utf8(content, options.encoding, source)
    if is_delimited(text, options):
        table = read_delimited(text, source, options)
        return replace(table, how=table.how | {"encoding": encoding})
    if _JSON.match(text):
        raise InputError(f"{source} holds JSON, which is not read. Save it as CSV or Parquet.")
    return read_libsvm(text, source).typed(options)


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
    text: Sequence[str] = (),
) -> pl.DataFrame:
    r"""Read delimited text, Excel, Parquet, LIBSVM or .npy, packed or not. "-" is standard input.

    A folder of Parquet files is read as one table.
    Each option left as None is worked out from the file, and a file that allows two readings is
    an error that names the option. `skip_rows` counts the lines above the header, `sheet` is a
    name or a number from 1, `dates` is "dmy" or "mdy", `missing` lists further markers of a
    missing value, and the columns named in `text` stay as they are written. A stray word among
    numbers becomes null, with a warning that names its line.

    >>> import tempfile
    >>> from pathlib import Path
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "sales.csv")
    ...     _ = path.write_text("Ice cream\n\ntemp;sales\n14,5;1.215\n16;n/a\n")
    ...     read_table(path).to_dict(as_series=False)
    {'temp': [14.5, 16.0], 'sales': [1215, None]}
    """
    table = load_table(**locals())
    for strays in filter(None, map(table.strays, table.written)):
        strays.warn()
    return table.frame
