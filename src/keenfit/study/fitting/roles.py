"""The columns that the user names with `--drop`, `--keep`, `--group` and `--time`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from keenfit.errors import InputError
from keenfit.prepare.column import CATEGORY, DATE, NUMBER
from keenfit.prepare.schema import find_column
from keenfit.study.reading.training_data import TrainingData, read_inputs


class Roles(NamedTuple):
    drop: tuple[str, ...]
    keep: tuple[str, ...]
    group: str | None
    time: str | None


def find_roles(data: TrainingData, drop: Any, keep: Any, group: Any, time: Any) -> Roles:
    """Each option's columns, by their own names."""
    given = {"--drop": drop, "--keep": keep, "--group": group, "--time": time}
    dropped, kept, groups, times = (_columns(data, *pair) for pair in given.items())
    if len(groups + times) > 1:
        raise InputError("Split by one column: give either --group or --time, once.")
    if both := set(dropped) & set(kept):
        raise InputError(f"{min(both)!r} is given to both --drop and --keep. Choose one.")
    return Roles(dropped, kept, next(iter(groups), None), next(iter(times), None))


def with_kept(data: TrainingData, roles: Roles, kinds: Mapping[str, str] | None) -> TrainingData:
    """With the columns brought back that reading had set aside."""
    table, columns = data.table, data.schema.columns
    aside = [column for column in columns if column.name in roles.keep and not column.used]
    if table is None or not aside:
        return data
    kinds = dict(kinds or {})
    for column in aside:
        if column.kind == DATE and table.holds_text(column.name):
            raise InputError(f"--keep {column.name}: {column.reason}.")
        kind = CATEGORY if table.holds_text(column.name) else NUMBER
        kinds[column.name] = DATE if column.kind == DATE else kind
    names = [column.name for column in columns]
    columns, coded, _ = read_inputs(table, names, kinds, data.censuses)
    inputs = tuple(column.name for column in columns if column.used)
    schema = replace(data.schema, columns=columns, inputs=inputs)
    return replace(data, schema=schema, samples=replace(data.samples, X=coded.X[data.rows]))


def without_dropped(data: TrainingData, roles: Roles) -> TrainingData:
    """A group's name says nothing of a new group, so it is no input unless it is kept."""
    why = dict.fromkeys(roles.drop, "you dropped it")
    if roles.group is not None and roles.group not in roles.keep:
        why[roles.group] = "the group"
    return data.without(why) if why else data


def _columns(data: TrainingData, option: str, wanted: Any) -> tuple[str, ...]:
    if wanted is None or wanted in ([], ()):
        return ()
    if data.table is None or data.has_one_scale:
        raise InputError(f"{option} names a column, but {data.samples.source} holds images.")
    names, source = data.table.frame.columns, data.samples.source
    words: Sequence[Any] = [wanted] if isinstance(wanted, str | int) else wanted
    parts = [part for w in words for part in ([w] if w in names else str(w).split(","))]
    found = tuple(dict.fromkeys(find_column(part, names, source, option) for part in parts))
    if data.schema.target in found:
        raise InputError(f"{option} {data.schema.target}: that is the target. Name another column.")
    return found
