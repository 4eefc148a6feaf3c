"""Columns of dates, in the ways that people and programs write them."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import MAXYEAR, MINYEAR

import polars as pl

ORDERS = ("dmy", "mdy")  # of 01/02/2024
FIRST_CELLS = 20  # show the forms of a column's dates

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NAME = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)"
_DAYS = {
    "ymd": r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)(?:[-/.月](?P<day>\d\d?)日?|月)",
    "ym": r"(?P<year>[12]\d{3})-(?P<month>\d\d)(?P<day>)",
    "my": r"(?P<month>\d\d)/(?P<day>)(?P<year>[12]\d{3})",
    "year, quarter": r"(?P<year>[12]\d{3})[- ]?(?P<month>q[1-4])(?P<day>)",
    "quarter, year": r"(?P<month>q[1-4])[-/ ](?P<day>)(?P<year>[12]\d{3})",
    "dotted": rf"{_DAY}\.(?P<month>\d\d?)\.{_YEAR}",
    "either": rf"{_DAY}[-/](?P<month>\d\d?)[-/]{_YEAR}",
    "day, name": rf"{_DAY}[-/. ]*(?P<month>{_NAME})[-/., ]*{_YEAR}",
    "name, day": rf"(?P<month>{_NAME})[-/. ]*{_DAY}[-/, ]+{_YEAR}",
    "name": rf"(?P<month>{_NAME})[-/. ]*(?P<day>)(?P<year>\d{{4}})",
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    r"(?:[t ,]+(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>am|pm)? ?(?:z|utc|gmt|(?P<ahead>[-+]\d\d):?(?P<ahead_minutes>\d\d)?)?)?"
)
_PATTERNS = {  # Polars matches the digits of any script, but converts only these
    form: f"(?i)^{_WEEKDAY}{day}{_TIME}$".replace(r"\d", "[0-9]") for form, day in _DAYS.items()
}
_STANDARD = {  # as programs write them, which Polars reads many times faster
    rf"^[12][0-9]{{3}}-[0-9]{{2}}-[0-9]{{2}}{clock}$": f"%Y-%m-%d{form}"
    for clock, form in [
        ("", ""),
        *(
            (
                rf"{gap}(?:[01][0-9]|2[0-3])(?::[0-5][0-9]){{2}}(?:\.[0-9]{{1,6}})?",
                f"{gap}%H:%M:%S%.f",
            )
            for gap in " T"
        ),
    ]
}
_ANY = r"(?i)^[-/a-z ,.]*\d[-/.,:+\d a-z年月日]*$"


def date_readings(cells: pl.Series, order: str | None = None) -> dict[str | None, pl.Series]:
    """The readings that make a date of the most cells, with null for the other cells.

    Each stands under the order of day and month that it assumes, which is None if the cells leave
    no doubt. There is none if most of the first cells are no dates.

    >>> list(date_readings(pl.Series(["01/02/2024"]))), list(date_readings(pl.Series(["13/2/24"])))
    (['dmy', 'mdy'], ['dmy'])
    """
    forms = date_forms(cells.drop_nulls().head(FIRST_CELLS).to_list())
    readings = moments_by_order(cells, forms, order) if forms else {}
    most = max((moments.count() for moments in readings.values()), default=0)
    return {
        each: moments.dt.date() if are_days(moments) else moments
        for each, moments in readings.items()
        if moments.count() == most > 0
    }


def date_forms(first_cells: Sequence[str]) -> tuple[str, ...]:
    """The forms of the dates among a column's first cells, if most of those are dates."""
    counts, half = Counter(first_cells), len(first_cells) / 2

    def matching(pattern: str) -> int:  # on so few cells, Polars takes longer to start
        return sum(counts[cell] for cell in filter(re.compile(pattern).match, counts))

    if matching(_ANY) <= half:
        return ()
    matches = {form: matching(pattern) for form, pattern in _PATTERNS.items()}
    return tuple(filter(matches.get, matches)) if sum(matches.values()) > half else ()


def moments_by_order(
    cells: pl.Series, forms: Sequence[str], order: str | None
) -> dict[str | None, pl.Series]:
    """The cells as times, under each order of day and month that the forms allow."""
    if tuple(forms) == ("ymd",):
        for pattern, form in _STANDARD.items():
            if all(some.str.contains(pattern).all() for some in (cells.head(FIRST_CELLS), cells)):
                return {None: cells.str.to_datetime(form, time_unit="us", strict=False)}
    texts = cells.drop_nulls().unique()
    parts = {form: _parts(texts, form) for form in forms}
    if "dotted" in parts and not _are_dotted_dates(parts["dotted"]):
        return {}
    # Dots mean that the day is first, unless the user says otherwise.
    doubtful = {"either", "dotted"} if order else {"either"}
    orders = ([order] if order else list(ORDERS)) if doubtful & parts.keys() else [None]
    readings = {
        each: pl.select(
            pl.coalesce(
                _moments(found, each == "mdy" and form in doubtful) for form, found in parts.items()
            )
        ).to_series()
        for each in orders
    }
    return {
        each: cells.replace_strict(texts, moments, default=None, return_dtype=moments.dtype)
        for each, moments in readings.items()
    }


def _parts(texts: pl.Series, form: str) -> pl.DataFrame:
    return texts.str.to_lowercase().str.extract_groups(_PATTERNS[form]).struct.unnest()


def _are_dotted_dates(parts: pl.DataFrame) -> bool:
    """1.2.10 is a version, and 18.00.00 a time. A date has a full year, or two digits for each."""
    digits = pl.sum_horizontal(pl.col("day", "month", "year").str.len_chars())
    plausible = (digits >= 6) & (pl.col("month").cast(int) > 0)
    return bool(parts.drop_nulls("year").select(plausible.all()).item())


def _moments(parts: pl.DataFrame, month_first: bool) -> pl.Series:
    """Times in UTC, with null where the parts make no date."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64, strict=False).fill_null(0)

    numbers = {name: str(number) for number, name in enumerate(_MONTHS, 1)}
    numbers |= {"q1": "1", "q2": "4", "q3": "7", "q4": "10"}
    month, day = pl.col("month").str.head(3).replace(numbers), pl.col("day").replace("", "1")
    month, day = (day, month) if month_first else (month, day.fill_null("1"))
    year = pl.col("year").cast(pl.Int64)
    is_full = pl.col("year").str.len_chars() == 4
    year += pl.when(is_full).then(0).when(year >= 69).then(1900).otherwise(2000)
    date = pl.concat_str(year, month, day, separator="-").str.to_datetime("%Y-%m-%d", strict=False)
    half = pl.col("half")
    hour = pl.when(half.is_null()).then(number("hour"))
    hours = hour.otherwise(number("hour") % 12 + 12 * (half == "pm")) - number("ahead")
    zone_sign = pl.when(pl.col("ahead").str.starts_with("-")).then(-1).otherwise(1)
    minutes = 60 * hours + number("minute") - zone_sign * number("ahead_minutes")
    since_midnight = (1e6 * (60 * minutes + number("second"))).round().cast(pl.Int64)
    is_time = (number("hour") <= 24) & (number("minute") < 60)
    moment = pl.when(is_time).then(date + pl.duration(microseconds=since_midnight))
    moments = parts.select(moment).to_series()
    return moments.set(~moments.dt.year().is_between(MINYEAR, MAXYEAR).fill_null(True), None)


def are_days(moments: pl.Series) -> bool:
    return (moments.dt.date().cast(moments.dtype) == moments).all()
