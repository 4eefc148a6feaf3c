"""The user's word on how a file is to be read. Importing this costs nothing."""

from dataclasses import dataclass

from keenfit.data.columns.cells import MARKS
from keenfit.errors import InputError

EITHER_ORDER = "the day or the month may be first; give --dates dmy or --dates mdy"


@dataclass
class ReadOptions:
    """Whatever is None is worked out from the file. `read_table` describes them.

    `usual_decimal` is the mark to assume if the file's numbers allow both. With
    `keep_empty_rows`, a row of empty cells between others stays, as a row of missing values.
    """

    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    skip_rows: int | None = None
    sheet: str | int | None = None
    dates: str | None = None
    missing: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    usual_decimal: str | None = None
    keep_empty_rows: bool = False

    def __post_init__(self) -> None:
        if self.decimal not in (None, *MARKS):
            raise InputError(f"--decimal must be . or , and not {self.decimal!r}.")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise InputError(f"--skip-rows must be 0 or more, not {self.skip_rows}.")
        if self.dates not in (None, "dmy", "mdy"):
            raise InputError(f"--dates must be dmy or mdy, not {self.dates!r}.")
        several = isinstance(self.missing, list | tuple | set)
        self.missing = tuple(map(str, self.missing if several else [self.missing]))
        self.text = (self.text,) if isinstance(self.text, str) else tuple(self.text)

    def keeps_text(self, name: str) -> bool:
        return any(name.casefold() == kept.casefold() for kept in self.text)
