"""Each column's kind, and whether a model can use it. The target plays no part in this."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from keenfit.data.options import EITHER_ORDER
from keenfit.errors import InputError
from keenfit.prepare.census import MOST_VALUES, Census, Censuses
from keenfit.prepare.column import CATEGORY, DATE, ID, KINDS, NUMBER, TEXT, Column
from keenfit.prepare.schema import find_column
from keenfit.prepare.spelling import usual_spellings
lazy from keenfit.data.table import Table

ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|guid)$|^id[\W_]|^rowid$)|[a-z]I[Dd]$")
# These name an id only if no value repeats: NO is also a gas, and an index a measurement.
_INDEX_NAME = re.compile(
    r"(?i)idx|index|key|n[or]\.?|#|row[\W_]?(?:names?|no|num|number)?|unnamed: \d+|__index_\w+"
    r"|obs\.?|serial|(?:s[lr]?|serial)[\W_]*(?:no\.?|number)"
)
_DATE_NAME = re.compile(r"(?i:(?:^|[\W_])(?:date|datum|day|dt)(?:$|[\W_])|date$)|[a-z]Date")
# Under these names, 1, 2, 3... is what the target is meant to depend on.
_AXIS_NAME = re.compile(
    r"(?i)[tn]|age|(?:x|feature)_?\d*|.*(?:time|year|month|week|day|hour|minute|step|epoch|period).*"
)
_UNIT = r"^[-+]?\d[\d.,]*\s?([\p{L}°][\p{L}°/.²³ ]{0,11})$"
_FEWEST_TO_COUNT = 30  # rows: in a shorter table, 1, 2, 3... may well be a quantity
_YEARS = 1000, 2200
_FEW_LABELS = 20
_TOO_MANY = f"over {MOST_VALUES:,} labels, too many to stream"
_BY_USER = "you gave its kind as {}"


def find_columns(
    table: Table,
    names: Sequence[str],
    kinds: Mapping[str, str] | None = None,
    censuses: Censuses | None = None,
) -> tuple[Column, ...]:
    """What these columns are. `kinds` overrides that by name, and a number, category or date
    that it names is always used. With `censuses` of all the rows, the table needs only the first.

    >>> from keenfit.data.frames import frame_table
    >>> table = frame_table({"id": [7, 8, 9], "city": ["Rome", "Oslo", "rome"], "n": [2, 2, 2]})
    >>> [(c.kind, c.reason, c.levels) for c in find_columns(table, ["id", "city", "n"])]
    [('id', 'an id', ()), ('category', None, ('Oslo', 'Rome')), ('number', 'constant', ())]
    """
    given = given_kinds(kinds, table.frame.columns, table.source)
    known = censuses or {}
    return with_some_used([find_column_kind(table, n, given.get(n), known.get(n)) for n in names])


def find_column_kind(
    table: Table, name: str, kind: str | None, census: Census | None = None
) -> Column:
    """What one column is, unless its `kind` is given."""
    census = census or take_census(table, name, kind == CATEGORY)
    return _judged(table, name, census) if kind is None else _given(table, name, kind, census)


def is_measure(name: str, low: float, high: float, rows: int) -> bool:
    """Whether its name and range show that a column of numbers is no id, date or constant."""
    is_telling = ID_NAME.search(name) or _INDEX_NAME.fullmatch(name) or _DATE_NAME.search(name)
    is_made_up = name in ("column_1", "column_2")
    return low < high and high - low != rows - 1 and not (is_telling or is_made_up)


def take_census(table: Table, name: str, as_labels: bool, is_part: bool = False) -> Census:
    """With counts if the column's kind may turn on them, or if it is to be read `as_labels`."""
    census = Census.of(table, name)
    if table.column(name).dtype.is_numeric():
        spare = census.high - census.low - (census.rows - 1)
        may_count = not census.rows or spare == 0 or (is_part and spare > 0)
        is_named = ID_NAME.search(name) or _INDEX_NAME.fullmatch(name)
        may_be_id = may_count or is_named or _is_unnamed_first(table, name)
        as_labels |= name in table.categorical or (census.is_whole and bool(may_be_id))
    else:
        as_labels |= not table.holds_dates(name)
    return census.counted(table, name) if as_labels else census


def given_kinds(
    kinds: Mapping[str, str] | None, names: Sequence[str], source: str
) -> dict[str, str]:
    given = {find_column(key, names, source, "--kind"): kind for key, kind in (kinds or {}).items()}
    for name, kind in given.items():
        if kind not in KINDS:
            raise InputError(f"--kind {name}={kind}: the kind must be one of {', '.join(KINDS)}.")
    return given


def with_some_used(columns: Sequence[Column]) -> tuple[Column, ...]:
    """If nothing else is left, a row counter or a constant is all that the user can have meant."""
    if any(column.used for column in columns):
        return tuple(columns)
    return tuple(
        Column(column.name) if column.reason in ("a row counter", "constant") else column
        for column in columns
    )


def number_column(
    name: str, census: Census, kind: str | None = None, is_index: bool = False
) -> Column:
    """What a column of numbers is. `is_index` says that it stands where row labels are written."""
    if kind is not None:
        return Column(name, kind, _BY_USER.format(kind) if kind in (TEXT, ID) else None)
    low, high = census.low, census.high
    if not census.filled:
        return Column(name, NUMBER, "empty")
    if census.is_constant:
        return Column(name, NUMBER, "constant")
    are_years = _YEARS[0] < low and high < _YEARS[1] and low % 1000 != 1
    is_id, rows = ID_NAME.search(name), census.rows
    is_index = bool(_INDEX_NAME.fullmatch(name)) or (is_index and not are_years)
    is_start = low in (0, 1) or (low >= 1000 and not are_years)  # such as invoice 1001
    may_count = is_start and high - low == rows - 1 and not _AXIS_NAME.fullmatch(name)
    if not (is_id or is_index or may_count) or not census.is_whole:
        return Column(name)
    distinct = census.distinct
    if may_count and distinct == rows and (is_id or is_index or rows >= _FEWEST_TO_COUNT):
        return Column(name, ID, "a row counter")
    if (is_id and 2 * distinct > rows) or (is_index and distinct == rows):
        return Column(name, ID, "an id")
    if is_id and census.has_too_many:
        return Column(name, ID, _TOO_MANY)
    return Column(name, CATEGORY if is_id else NUMBER)


def _given(table: Table, name: str, kind: str, census: Census) -> Column:
    if kind == CATEGORY and census.has_too_many:
        raise InputError(
            f"{name!r} cannot be a category: it has {_TOO_MANY}. Leave it out, or raise --memory "
            "until the whole table fits."
        )
    if kind == CATEGORY:
        has_words = census.counts is not None and census.counts["written"].count()
        if has_words or not table.column(name).dtype.is_numeric():
            return Column(name, kind, levels=tuple(sorted(census.labels())))
    reason = _BY_USER.format(kind) if kind in (TEXT, ID) else None
    unit = _unit(table, name) if kind == NUMBER else ""
    return Column(name, kind, reason, date_order=table.date_orders.get(name), unit=unit)


def _unit(table: Table, name: str) -> str:
    """The word that nearly every cell has after a number, as in 3.5 kg, if there is one."""
    cells = table.text(name).drop_nulls()
    sample = cells.gather_every(len(cells) // 1000 + 1)
    units = Counter(sample.str.extract(_UNIT).drop_nulls())
    return next((unit for unit, count in units.items() if count >= 0.95 * len(sample)), "")


def _judged(table: Table, name: str, census: Census) -> Column:
    constant = "constant" if census.is_constant or not census.filled else None
    if table.holds_dates(name):
        return Column(name, DATE, constant, date_order=table.date_orders.get(name))
    if name in table.date_orders:
        return Column(name, DATE, EITHER_ORDER)
    if table.column(name).dtype.is_numeric():
        if np.isinf(census.low) or np.isinf(census.high):
            table.numbers(name)  # which names the cell
        if _DATE_NAME.search(name) and _are_compact_dates(table, name, census):
            return Column(name, DATE, constant)
        kind = CATEGORY if name in table.categorical and not census.has_too_many else None
        return number_column(name, census, kind, _is_unnamed_first(table, name))
    is_varied = census.distinct + (census.filled < census.rows) > _FEW_LABELS
    if is_varied and (unit := _unit(table, name)) and not ID_NAME.search(name):
        return Column(name, unit=unit)
    return _text_column(table, name, census)


def _are_compact_dates(table: Table, name: str, census: Census) -> bool:
    """Whether every number is a date such as 20240131."""
    if not 1800_00_00 < census.low <= census.high < 2200_00_00:
        return False
    return table.with_dates(name, None).column(name).count() == table.column(name).count()


def _is_unnamed_first(table: Table, name: str) -> bool:
    return name == "column_1" and table.has_header and "column_2" not in table.frame.columns


def _text_column(table: Table, name: str, census: Census) -> Column:
    rows, filled, distinct = census.rows, census.filled, census.distinct
    if not (distinct > _FEW_LABELS and 2 * distinct > filled) and not distinct == rows > 4:
        if census.has_too_many:
            return Column(name, ID, _TOO_MANY)
        levels = tuple(sorted(set(usual_spellings(census.labels()).values())))
        if len(levels) + (filled < rows) < 2:
            return Column(name, CATEGORY, "constant")
        return Column(name, CATEGORY, levels=levels)
    first = table.text(name).head(1000)
    has_words = 2 * first.str.contains(" ").sum() > first.count()
    if ID_NAME.search(name) or (distinct == rows and not has_words):
        return Column(name, ID, "an id")
    return Column(name, TEXT, "free text" if has_words else "mostly unique")


def categories(table: Table, kinds: Any) -> list[str]:
    """The columns that the user gave as categories."""
    given = given_kinds(kinds, table.frame.columns, table.source)
    return [name for name, kind in given.items() if kind == CATEGORY]


def input_census(categories: Collection[str], table: Table, name: str) -> Census:
    return take_census(table, name, name in categories, is_part=True)
