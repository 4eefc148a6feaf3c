"""A column's type and values, judged on all of its rows."""

import pytest

from keenfit import read_table
from keenfit.data.reading import load_table


@pytest.fixture
def column(write):
    def of_cells(cells, delimiter="\t"):
        lines = [f"{i}{delimiter}{cell}\n" for i, cell in enumerate(cells)]
        return load_table(write(f"id{delimiter}x\n" + "".join(lines)), header=True)

    return of_cells


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["+1", " -2 ", "9007199254740993"], [1, -2, 2**53 + 1]),
        (["1", "99999999999999999999"], [1.0, 1e20]),
        (["1e3", "-.5", "2.", "1E-2", "Inf"], [1000.0, -0.5, 2.0, 0.01, float("inf")]),
        (["1,234.5", "12,34,567", "7"], [1234.5, 1234567.0, 7.0]),
        (["1.234,5", "0,25"], [1234.5, 0.25]),
        (["1 234", "5'000", "6\u00a0000"], [1234, 5000, 6000]),
        (["１６．５", "2"], [16.5, 2.0]),
        (["(1.5)", "2.5-", "3"], [-1.5, -2.5, 3.0]),
        (["$1,200.50", "-$3", "($4)", "5"], [1200.5, -3.0, -4.0, 5.0]),
        (["12%", "-0.5 %"], [0.12, -0.005]),
        (["1,5 €", "20 €"], [1.5, 20.0]),
        (["1", "", "NA", "nan", "?", "-", "None", "2"], [1, *[None] * 6, 2]),
        (["1.5", "NAN", "-nan"], [1.5, None, None]),
    ],
)
def test_spellings_of_numbers(column, cells, values):
    assert repr(column(cells).frame["x"].to_list()) == repr(values)


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "Brick", "-", "Na"],
        ["$1", "€2"],
        ["(1)", "(2)"],
        ["1-2", "3-4"],
        ["1.5", "2,5"],
        ["1.2.3", "4"],
        ["3 kg", "5 kg"],
        ["=1+1", "<b>"],
    ],
)
def test_text_stays_as_it_was_typed(column, cells):
    assert column(cells).frame["x"].to_list() == cells


@pytest.mark.parametrize(
    ("delimiter", "late", "value"),
    [(",", "1.6", 1.6), (";", "1,6", 1.6), (",", '"1,234"', 1234), (",", "n.a.", None)],
)
def test_a_late_cell_is_not_forced_into_the_first_rows_type(column, delimiter, late, value):
    cells = column([*range(5000), late], delimiter).frame["x"]
    assert cells.to_list() == [*range(5000), value]


def test_a_late_word_is_found(column):
    table = column(["$1.5"] * 5000 + ["NA", "oops"])
    assert "line 5003, column 'x': 'oops' is not a number" in table.strays("x").message
    assert table.frame["x"].to_list() == [1.5] * 5000 + [None, None]


def test_one_column_settles_the_decimal_mark_of_another(write):
    assert read_table(write("a;b\n1.234;0,5\n")).rows() == [(1234, 0.5)]
    assert read_table(write("a;b\n1.234;0.5\n")).rows() == [(1.234, 0.5)]


@pytest.mark.parametrize(
    ("cells", "strays"),
    [
        (["1", "2", "x", "4"], 1),
        ([*range(30), *["<0.5"] * 12], 12),
        ([f"{i}%" for i in range(9)] + ["5"], 1),
        (["0", "1", "2", "3+"] * 10, None),
        ([*range(30), *(f"A/{i}" for i in range(10))], None),  # ticket numbers
    ],
)
def test_words_among_numbers_are_strays_or_else_labels(column, cells, strays):
    table = column(cells)
    assert table.holds_text("x") == (strays is None)
    assert table.frame["x"].null_count() == (strays or 0)
    assert table.text("x").to_list() == list(map(str, cells))


def test_the_users_markers_and_columns_of_text(write):
    path = write("a;b;zip\n-200;1,5;007\n3;-200,0;010\n4;none given;1\n")
    frame = read_table(path, missing=[-200, "none given"], text=["zip"])
    assert frame.rows() == [(None, 1.5, "007"), (3, None, "010"), (4, None, "1")]


@pytest.mark.parametrize(
    ("first", "last", "left_out"),
    [
        ("", "Total,10,5.0\n", {"totals": 6}),
        ("", "Mean:,2.5,\n", {"totals": 6}),
        ("", "Total,7,2.0\n", {}),  # an oil company
        (",,kg\n", "", {"units": 2}),
        ("a,,oops\n", "", {}),
    ],
)
def test_units_and_totals_are_no_rows(write, first, last, left_out):
    table = load_table(write(f"name,n,x\n{first}a,1,0.5\nb,2,1.5\na,3,1.0\nc,4,2.0\n{last}"))
    assert (table.left_out, len(table.frame)) == (left_out, 5 - len(left_out))
