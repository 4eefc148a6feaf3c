"""The arguments and options that commands share."""

from collections.abc import Callable, Collection
from enum import StrEnum
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from keenfit.data.images.catalogue import DATASET_NAMES
from keenfit.errors import InputError
from keenfit.prepare.column import KINDS

DATA_HELP = (
    "A table (CSV, Excel, Parquet, LIBSVM, .npy; - for standard input), a folder of Parquet "
    f"or IDX files, or a data set: {', '.join(DATASET_NAMES)}."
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
TrueValues = Annotated[
    str | None,
    Option(metavar="COL", help="The column of true values. Default: the model's target."),
]
Split = Annotated[
    Part | None, Option(help="Which files of an IDX folder. Default: test, if it has them.")
]

Scheduler = Annotated[
    str | None,
    Option(metavar="WHERE", help="Work on Dask: local, or a scheduler's address."),
]
Memory = Annotated[
    str | None,
    Option(
        metavar="SIZE",
        help="Such as 500MB or 2G. Larger data is read in parts. Default: half of what is free, "
        "up to 8GB.",
    ),
]

Kinds = Annotated[
    list[str] | None,
    Option("--kind", metavar="COL=KIND", help=f"What a column holds: {', '.join(KINDS)}."),
]

Reading = dict[str, Any]  # the options below that were given, by their names in `load_table`
_READING = {
    "header": (
        bool,
        Option("--header/--no-header", help="Whether the first row names the columns."),
    ),
    "delimiter": (str, Option(metavar="CHAR", help="What separates the columns.")),
    "decimal": (str, Option(metavar="CHAR", help="The decimal mark: . or ,")),
    "encoding": (str, Option(metavar="NAME", help="Such as utf-8 or cp1252.")),
    "skip_rows": (int, Option(metavar="N", help="Lines above the table.")),
    "sheet": (str, Option(metavar="NAME", help="A workbook's sheet: a name or number.")),
    "dates": (str, Option(metavar="ORDER", help="dmy or mdy, for such as 01/02/2024.")),
    "missing": (
        list[str],
        Option(metavar="VALUE", help="Read this as a missing value; repeatable."),
    ),
}
_Command = Callable[..., None]


def reads_tables(*, without: Collection[str] = ()) -> Callable[[_Command], _Command]:
    """Give a command the options for reading a file, in place of its last parameter, `reading`."""
    added = {
        name: Parameter(
            name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
        )
        for name, (kind, option) in _READING.items()
        if name not in without
    }

    def decorate(command: _Command) -> _Command:
        @wraps(command)
        def gathering(**given: Any) -> None:
            reading = {name: value for name in added if (value := given.pop(name)) is not None}
            command(**given, reading=reading)

        *own, _ = signature(command).parameters.values()
        gathering.__signature__ = Signature([*own, *added.values()])  # type: ignore[attr-defined]
        return gathering

    return decorate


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
