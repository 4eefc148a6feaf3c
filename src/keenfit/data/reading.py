"""A table from a file of any format. Its content says which, since names often lie."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from keenfit.data.archive import unzipped
from keenfit.data.binary import read_npy, read_parquet
from keenfit.data.delimited import read_delimited
from keenfit.data.libsvm import is_libsvm, read_libsvm
from keenfit.data.options import ReadOptions
from keenfit.data.records import Text
from keenfit.data.source import STANDARD_INPUT, STANDARD_INPUT_NAME, FilePath, read_bytes
from keenfit.data.table import Table
from keenfit.data.text import as_utf8
from keenfit.errors import InputError

_ZIP, _OLD_EXCEL, _PARQUET, _NPY = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x93NUMPY"
_JSON = re.compile(rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:')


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
    return _parse(*_content(path), options)


def load_text(path: FilePath, options: ReadOptions) -> tuple[Text, str | None]:
    """A file as delimited text whose rows may be ragged, and its delimiter if that is known."""
    content, source = _content(path)
    if content.startswith((_ZIP, _OLD_EXCEL)):
        from keenfit.data.excel import sheet_text

        text, delimiter = sheet_text(content, source, options)[0], "\t"
    elif content.startswith(_PARQUET) and b"\0" in content:
        frame = read_parquet(content, source, options).frame
        text, delimiter = frame.write_csv(separator="\t").encode(), "\t"
    else:
        text, delimiter = as_utf8(content, options.encoding, source)[0], None
    return Text(source, text, options.skip_rows or 0), delimiter or options.delimiter


def _content(path: FilePath) -> tuple[bytes, str]:
    """What a file holds, and its name for messages."""
    source = STANDARD_INPUT_NAME if path == STANDARD_INPUT else str(Path(path).expanduser())
    content = read_bytes(path)
    return unzipped(content, source) if content.startswith(_ZIP) else content, source


def _parse(content: bytes, source: str, options: ReadOptions) -> Table:
    if content.startswith((_ZIP, _OLD_EXCEL)):
        from keenfit.data.excel import read_excel

        return read_excel(content, source, options)
    if content.startswith(_PARQUET) and b"\0" in content:
        return read_parquet(content, source, options)
    if content.startswith(_NPY):
        return read_npy(content, source, options)
    text, encoding = as_utf8(content, options.encoding, source)
    if options.delimiter is None and _JSON.match(text):
        raise InputError(f"{source} holds JSON, which is not read. Save it as CSV or Parquet.")
    if options.delimiter is None and is_libsvm(text):
        return read_libsvm(text, source).typed(options)
    table = read_delimited(text, source, options)
    return replace(table, how=table.how | {"encoding": encoding})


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
    r"""Read delimited text, Excel, Parquet, LIBSVM or .npy, gzipped or not. "-" is standard input.

    Each option left as None is worked out from the file, and a file that allows two readings is
    an error that names the option. `skip_rows` counts the lines above the header, `sheet` is a
    name or a number from 1, `dates` is "dmy" or "mdy", `missing` lists further markers of a
    missing value, and the columns named in `text` stay as they are written. A stray word among
    numbers becomes null, with a warning that names its line.

    >>> import tempfile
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
