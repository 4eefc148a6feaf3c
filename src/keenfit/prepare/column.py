"""What a column of a table is taken for. Importing this costs nothing."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

NUMBER, CATEGORY, DATE, TEXT, ID = KINDS = ("number", "category", "date", "text", "id")
UNSEEN = -1.0  # the code of a label that is not among a column's levels


@dataclass(frozen=True)
class Column:
    """A column's kind, the `reason` if it is set aside, and how its cells are coded as numbers.

    A number is its own code, a date is days since 1970, and a label is its index in `levels`. A
    category of numbers has no `levels`: each is its own code. A missing value is NaN.
    """

    name: str
    kind: str = NUMBER
    reason: str | None = None
    levels: tuple[str, ...] = ()
    date_order: str | None = None  # "dmy" or "mdy", if the dates were written so
    unit: str = ""  # such as "kg", if the numbers were written with one

    @property
    def used(self) -> bool:
        return self.reason is None

    def label(self, code: float) -> str:
        """A code as the user knows it.

        >>> Column("sex", CATEGORY, levels=("f", "m")).label(1), Column("day", DATE).label(365)
        ('m', '1971-01-01')
        """
        if code != code:
            return ""
        if self.levels:
            return "<other>" if code == UNSEEN else self.levels[int(code)]
        if self.kind == DATE:
            moment = datetime(1970, 1, 1) + timedelta(seconds=round(code * 86_400))
            return str(moment).removesuffix(" 00:00:00")
        return f"{code:.15g}"


def reasons(columns: Iterable[Column], most: int = 8) -> str:
    """The columns that are set aside, each with why."""
    aside = [f"{column.name} ({column.reason})" for column in columns if not column.used]
    return ", ".join(aside[:most]) + f" and {len(aside) - most:,} more" * (len(aside) > most)
