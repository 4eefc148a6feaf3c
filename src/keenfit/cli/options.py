"""The arguments and options that commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from keenfit.data.catalogue import DATASET_NAMES
from keenfit.errors import InputError
from keenfit.prepare.column import KINDS

DATA_HELP = (
    "A table (CSV, Excel, Parquet, LIBSVM, .npy; - for standard input), a folder of IDX files, "
    f"or a data set: {', '.join(DATASET_NAMES)}."
)


class Part(StrEnum):
    train = "train"
    test = "test"


Data = Annotated[str, Argument(metavar="DATA", help=DATA_HELP)]
Model = Annotated[Path, Argument(metavar="MODEL", help="A model file, or the folder from fit.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Folder = Annotated[
    Path | None, Option(metavar="DIR", help="Where to write. Default: a new folder.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results in --out.")]
Split = Annotated[
    Part | None, Option(help="Which files of an IDX folder. Default: test, if it has them.")
]

Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether the first row names the columns.")
]
Delimiter = Annotated[str | None, Option(metavar="CHAR", help="What separates the columns.")]
Decimal = Annotated[str | None, Option(metavar="CHAR", help="The decimal mark: . or ,")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Such as utf-8 or cp1252.")]
SkipRows = Annotated[int | None, Option(metavar="N", help="Lines above the table.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="A workbook's sheet: a name or number.")]
Dates = Annotated[str | None, Option(metavar="ORDER", help="dmy or mdy, for such as 01/02/2024.")]
Missing = Annotated[
    list[str] | None, Option(metavar="VALUE", help="Read this as a missing value; repeatable.")
]
Kinds = Annotated[
    list[str] | None,
    Option("--kind", metavar="COL=KIND", help=f"What a column holds: {', '.join(KINDS)}."),
]


def read_options(
    header: bool | None,
    delimiter: str | None,
    decimal: str | None,
    encoding: str | None,
    skip_rows: int | None,
    sheet: str | None = None,
    dates: str | None = None,
    missing: list[str] | None = None,
) -> dict[str, Any]:
    """Those that were given, under the names that `load_table` has for them."""
    return {name: value for name, value in locals().items() if value is not None}


def parse_kinds(typed: list[str] | None) -> dict[str, str]:
    """The kind that `--kind` gives for each column.

    >>> parse_kinds(["zip=category"])
    {'zip': 'category'}
    """
    parts = [text.rpartition("=") for text in typed or ()]
    for name, _, kind in parts:
        if not name:
            raise InputError(f"--kind takes COL=KIND, such as zip=category, not {kind!r}.")
    return {name.strip(): kind.strip().lower() for name, _, kind in parts}
