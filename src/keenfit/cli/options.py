"""The arguments and options that commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from keenfit.data.catalogue import DATASET_NAMES

DATA_HELP = f"A CSV file, a folder of IDX files, or a data set: {', '.join(DATASET_NAMES)}."


class Part(StrEnum):
    train = "train"
    test = "test"


Data = Annotated[str, Argument(metavar="DATA", help=DATA_HELP)]
Model = Annotated[Path, Argument(metavar="MODEL", help="A model file, or the folder from fit.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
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


def read_options(
    header: bool | None,
    delimiter: str | None,
    decimal: str | None,
    encoding: str | None,
    skip_rows: int | None,
) -> dict[str, Any]:
    """Those that were given, under the names that `load_table` has for them."""
    return {name: value for name, value in locals().items() if value is not None}
