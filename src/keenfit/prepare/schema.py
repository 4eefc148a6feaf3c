"""The columns that a model was fitted on, and where they are in other data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from keenfit.errors import InputError
from keenfit.prepare.column import Column


@dataclass(frozen=True)
class Schema:
    """The inputs in the model's order, and the target that stood at `target_position` among them.

    `named` is False if the data had no names of its own, so that these were made up. `columns`
    describes all but the target, used or not. Without it, the inputs are all, and are numbers.
    `decimal` is the mark that the numbers were written with.
    """

    inputs: tuple[str, ...]
    target: str | None
    target_position: int
    named: bool
    image_shape: tuple[int, ...] | None = None
    class_names: tuple[str, ...] | None = None
    columns: tuple[Column, ...] = ()
    decimal: str | None = None

    @property
    def described(self) -> tuple[Column, ...]:
        return self.columns or tuple(map(Column, self.inputs))

    @property
    def used(self) -> tuple[Column, ...]:
        """A description of each input."""
        return tuple(column for column in self.described if column.used)

    def locate(self, columns: Sequence[str], named: bool, source: str) -> list[str]:
        """Which of `columns` are the inputs: by name if both have names, or else by position.

        >>> schema = Schema(("temp", "rain"), "sales", 2, named=True)
        >>> schema.locate(["day", "Rain", "temp"], True, "new.csv")
        ['temp', 'Rain']
        >>> schema.locate(["column_1", "column_2", "column_3"], False, "new.csv")
        ['column_1', 'column_2']
        """
        found = match_names(self.inputs, columns)
        if named and len(found) == len(self.inputs):
            return [found[name] for name in self.inputs]
        if named and self.named:
            missing = [name for name in self.inputs if name not in found]
            raise InputError(
                f"{source} lacks {listed(missing)}, which the model needs. Its columns are "
                f"{listed(columns)}. Add or rename columns, or use another model."
            )
        if len(columns) == len(self.inputs):
            return list(columns)
        described = self.described
        if len(columns) == len(described) + 1:
            columns = [name for i, name in enumerate(columns) if i != self.target_position]
        if len(columns) != len(described):
            raise self.wrong_width(len(columns), source)
        return [name for name, column in zip(columns, described, strict=True) if column.used]

    def wrong_width(self, width: int, source: str) -> InputError:
        names = f" ({listed(self.inputs)})" if self.named else ""
        return InputError(
            f"{source} has {counted(width, 'column')}, but the model takes "
            f"{counted(len(self.inputs), 'input')}{names}. Give it the columns that it was "
            "fitted on."
        )


def match_names(wanted: Sequence[str], columns: Sequence[str]) -> dict[str, str]:
    """The column for each wanted name that has one.

    Letter case, and what stands between the words, count only if they have to.
    """
    present = set(columns)
    found = {name: name for name in wanted if name in present}
    free = [column for column in columns if column not in found]
    lacking = [name for name in wanted if name not in found]
    uses = Counter(map(_folded, free + lacking))
    by_fold = {_folded(column): column for column in free}
    pairs = ((name, _folded(name)) for name in lacking)
    return found | {name: by_fold[key] for name, key in pairs if key in by_fold and uses[key] == 2}


def _folded(name: str) -> str:
    return " ".join(re.sub(r"(?<=\w)[-._](?=\w)", " ", name).casefold().split())


def find_column(
    wanted: str | int, columns: Sequence[str], source: str, option: str = "--target"
) -> str:
    """A column by its name, by its number counted from 1, or as `first` or `last`.

    >>> find_column("Sales", ["temp", "sales"], "a.csv"), find_column(1, ["temp", "sales"], "a.csv")
    ('sales', 'temp')
    """
    wanted = str(wanted)
    if found := match_names([wanted], columns):
        return found[wanted]
    places = {str(number): name for number, name in enumerate(columns, 1)}
    places |= {"first": columns[0], "last": columns[-1], "-1": columns[-1]}
    if wanted in places:
        return places[wanted]
    near = get_close_matches(wanted, columns, 1)
    hint = f"Did you mean {near[0]!r}?" if near else f"Its columns are {listed(columns)}."
    raise InputError(
        f"{source} has no column {wanted!r}. {hint} {option} takes a name, or a number from 1 "
        f"to {len(columns)}."
    )


def listed(names: Sequence[object], most: int = 8) -> str:
    """Names for a message, however many there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"
