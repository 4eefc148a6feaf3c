from datetime import date, datetime, timedelta

import pytest

from keenfit import read_table
from keenfit.data.reading import load_table


@pytest.fixture
def read(write):
    def column(cells, **options):
        rows = "".join(f"{i}\t{cell}\n" for i, cell in enumerate(cells))
        return read_table(write(f"n\twhen\n{rows}"), **options)["when"].to_list()

    return column


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d.%m.%y", "%d-%b-%Y"),
        *(
            "%m/%Y",
            "%b-%d-%Y",
            "%B %d, %Y",
            "%a, %d %b %Y",
            "%Y-%m-%dT%H:%M:%S.%fZ",
            "%m/%d/%Y %I:%M %p",
        ),
    ],
)
def test_dates_agree_with_the_standard_library(read, form):
    cells = [
        (datetime(1999, 12, 1) + timedelta(hours=197.26 * i)).strftime(form) for i in range(90)
    ]
    moments = [datetime.strptime(cell, form) for cell in cells]
    assert read(cells) == (moments if ":" in form else [moment.date() for moment in moments])


def test_only_a_year_of_two_digits_gets_a_century(read):
    assert read(["0001-01-01", "9999-12-31"]) == [date.min, date.max]
    assert read(["13/1/01", "13/1/69"]) == [date(2001, 1, 13), date(1969, 1, 13)]


def test_zones_become_utc(read):
    cells = ["2024-01-01 01:00+05:30", "2024-01-01T22:00:00-0330"]
    assert read(cells) == [datetime(2023, 12, 31, 19, 30), datetime(2024, 1, 2, 1, 30)]


def test_the_order_of_day_and_month_is_never_guessed(read, write):
    cells = ["01/02/2024", "03/04/2024"]
    assert read(cells) == cells
    assert read(cells, dates="mdy")[0] == date(2024, 1, 2)
    assert read(cells * 50 + ["13/04/2024"])[0] == date(2024, 2, 1)
    shown_by_another = read_table(write("n,a,b\n1,01/02/2024,12/31/2024\n"))
    assert shown_by_another["a"][0] == date(2024, 1, 2)


@pytest.mark.parametrize(
    "cells", [["1.2.10", "1.3.11"], ["18.00.00", "19.00.00"], ["May", "June"], ["18-24", "25-34"]]
)
def test_what_only_looks_like_dates(read, cells):
    assert read(cells) == cells


def test_a_day_that_never_was_is_a_stray(write):
    table = load_table(write("n,day\n" + "".join(f"{d},2023-02-{d}\n" for d in range(20, 30))))
    assert "line 11, column 'day': '2023-02-29' is not a date" in table.strays("day").message


@pytest.mark.parametrize("form", ["1974Q{}", "1974-Q{}", "Q{} 1974"])
def test_a_quarter_is_its_first_day(read, form):
    assert read(map(form.format, "1234")) == [date(1974, month, 1) for month in (1, 4, 7, 10)]


@pytest.mark.parametrize("clock", ["", " 23:59:01", "T00:00:59.25"])
def test_standard_dates_are_read_as_beside_any_other(write, clock):
    cells = [f"{day}{clock}" for day in ("1999-12-31", "2024-02-29", "2024-03-01", "2023-02-29")]
    alone, beside = (
        load_table(write("\n".join(["day", *cells, *other]))).frame["day"].to_list()
        for other in ([], ["2024/1/2"])
    )
    assert alone == beside[:4] and alone[2].month == 3 and alone[3] is None
