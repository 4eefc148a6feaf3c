"""The layout of a delimited file: delimiter, header, comments, quotes and encoding."""

import csv
import io

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keenfit import InputError, KeenfitWarning, read_table
from keenfit.data.reading import load_table

HEADER, BODY = "temp,rooms,price\n", "14.5,3,215\n-2.25,4,325\n16.0,1,90\n"
PLAIN = HEADER + BODY
ROWS = [(14.5, 3, 215), (-2.25, 4, 325), (16.0, 1, 90)]

DIALECTS = {
    "plain": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "spaces": lambda text: text.replace(",", " "),
    "aligned": lambda text: "  " + text.replace(",", "   ").replace("\n", " \n "),
    "space after comma": lambda text: text.replace(",", ", "),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "announced": lambda text: "sep=:\n" + text.replace(",", ":"),
    "quoted": lambda text: '"' + text.replace(",", '","').replace("\n", '"\n"')[:-1],
    "loosely quoted": lambda text: '"' + text.replace(",", '", "').replace("\n", '"\n"')[:-1],
    "trailing comma": lambda text: text.replace("\n", ",\n"),
    "empty lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "empty rows": lambda text: text + ",,\n,,\n",
    "title": lambda text: "Sales in May\n\n" + text,
    "padded title": lambda text: "Sales in May,,\n,,\n" + text,
    "comments": lambda text: "# synthetic\n" + text + "# the end\n",
    "Markdown fence": lambda text: f"```csv\n{text}```\n",
    "minus sign": lambda text: text.replace("-", "−"),
}


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("header", [HEADER, ""])
def test_dialects_give_one_table(write, dialect, header):
    frame = read_table(write(DIALECTS[dialect](header + BODY)))
    assert frame.rows() == ROWS
    assert frame.dtypes == [pl.Float64, pl.Int64, pl.Int64]
    assert ",".join(frame.columns) == (header.strip() or "column_1,column_2,column_3")


def test_text_that_starts_as_packed_data_does(write):
    assert read_table(write("x^2,y\n1,2\n")).to_dicts() == [{"x^2": 1, "y": 2}]
    assert read_table(write("f  y\nx^3  2\n")).rows() == [("x^3", 2)]


def test_a_column_with_no_name_can_stay_text(write):
    assert read_table(write("007,1\n008,2\n"), text=["column_1"])[0, 0] == "007"


def test_a_stray_in_every_tenth_row_leaves_a_column_of_numbers(write):
    rows = "".join(f"{i},{i if i % 10 else 'closed'}\n" for i in range(950))
    assert load_table(write("n,x\n" + rows)).frame["x"].count() == 855


def test_gzip_and_names_that_look_like_patterns(write):
    write("a\n1\n", "d1.csv")
    assert read_table(write(PLAIN, "d[1].csv")).rows() == ROWS
    assert read_table(write(PLAIN, "data.csv.gz")).rows() == ROWS


@pytest.mark.parametrize("delimiter", "\t;")
@pytest.mark.parametrize("pay", ["$55,000", "1,200,000"])
def test_the_commas_of_thousands_are_no_delimiter(write, delimiter, pay):
    frame = read_table(write(f"name{delimiter}pay\n" + f"Ann{delimiter}{pay}\n" * 30), decimal=".")
    assert frame.row(0, named=True) == {"name": "Ann", "pay": int(pay.strip("$").replace(",", ""))}


@given(
    st.integers(1, 4).flatmap(
        lambda width: st.lists(
            st.tuples(*[st.floats(allow_nan=False)] * width), min_size=1, max_size=6
        )
    ),
    st.sampled_from(",\t "),
    st.booleans(),
)
def test_floats_come_back_exactly(tmp_path_factory, rows, delimiter, named):
    lines = [list("wxyz")[: len(rows[0])]] * named + [map(repr, row) for row in rows]
    path = tmp_path_factory.getbasetemp() / "floats.csv"
    path.write_text("".join(delimiter.join(line) + "\n" for line in lines))
    assert read_table(path).rows() == rows


@given(st.lists(st.text('ab ,;"\n#é', max_size=6).map("t{}t".format), min_size=2, max_size=6))
def test_text_comes_back_as_the_csv_module_wrote_it(tmp_path_factory, texts):
    rows, buffer = [(i, text, i / 4) for i, text in enumerate(texts)], io.StringIO()
    csv.writer(buffer).writerows([("id", "note", "size"), *rows])
    path = tmp_path_factory.getbasetemp() / "texts.csv"
    path.write_bytes(buffer.getvalue().encode())
    assert read_table(path).rows() == rows


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("# x y\n1 2\n3 4\n", ["x", "y"]),
        (",0,1\n0,.5,.25\n1,.75,.5\n", ["column_1", "0", "1"]),
        ("a,a,,a_2\n1,2,3,4\n5,6,7,8\n", ["a", "a_3", "column_3", "a_2"]),
        ('"two\nlines", b \n1,2\n3,4\n', ["two lines", "b"]),
        ("n,wind,wind\n,mean,peak\n1,2,3\n4,5,6\n", ["n", "wind mean", "wind peak"]),
        ("name,colour\nAnn,red\nBo,blue\n", ["name", "colour"]),
        ("0,1,2\n3,4,5\n", ["column_1", "column_2", "column_3"]),
        ("5.1,setosa\n4.9,virginica\n", ["column_1", "column_2"]),
    ],
)
def test_headers(write, text, names):
    frame = read_table(write(text))
    assert (frame.columns, len(frame)) == (names, 2)


def test_a_header_that_leaves_out_the_row_numbers(write):
    frame = read_table(write('"x" "y"\n"1" 2.5 3\n"2" 3.5 4\n"3" 4.5 5\n'))
    assert (frame.columns, frame.row(2)) == (["column_1", "x", "y"], (3, 4.5, 5))


@pytest.mark.parametrize("cell", ["2", "$2"])
def test_names_that_polars_would_take_for_patterns(write, cell):
    table = load_table(write(f"^a.*$,*,^b$\n1.5,{cell},NAN\n3.5,4,1.5\n"))
    assert [table.numbers(name).tolist() for name in ("*", "^a.*$")] == [[2, 4], [1.5, 3.5]]
    assert table.text("^b$").to_list() == [None, "1.5"]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("€", "utf-8"), ("±×÷", "utf-8"), ("Temp (°C)", "cp1252"), ("年齢と性別", "cp932")],
)
def test_encodings(write, name, encoding):
    assert read_table(write(f"{name},y\n1.5,2\n".encode(encoding))).columns == [name, "y"]


@pytest.mark.parametrize(
    ("text", "words", "options", "rows"),
    [
        (
            "2019,2020\n1.5,2.5\n",
            "line 1 .*--header or --no-header",
            {"header": True},
            [(1.5, 2.5)],
        ),
        ("x,5\n1,2\n3,4\n", "--no-header", {"header": True}, [(1, 2), (3, 4)]),
        ("t,p\nC,Pa\n1,2\n3,4\n", "--skip-rows 1", {"skip_rows": 1}, [(1, 2), (3, 4)]),
        ("x\n1,5\n2,5\n", "line 2.*--decimal", {"decimal": ","}, [(1.5,), (2.5,)]),
        ("a;b\n1.234;5\n", "line 2, column 'a'.*--decimal", {"decimal": ","}, [(1234, 5)]),
        ("a,b\n1,2\n".encode("utf-16-le"), "--encoding", {"encoding": "utf-16-le"}, [(1, 2)]),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(write, text, words, options, rows):
    path = write(text)
    with pytest.raises(InputError, match=words):
        read_table(path)
    assert read_table(path, **options).rows() == rows


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("", {}, "no rows"),
        ("\n \n", {}, "no rows"),
        (HEADER, {}, "no rows of data after line 1"),
        (PLAIN + "1,2\n", {}, "line 5 .* has 2 cells, but the table's rows have 3"),
        (PLAIN + "1,2,3,4\n", {}, "line 5 .* has 4 cells"),
        (HEADER + BODY * 200 + "1,2\n" + BODY, {}, "line 602 .* has 2 cells"),
        (HEADER + BODY * 200 + "1,2,3,4\n" + BODY, {}, "line 602 .* has 4 cells"),
        (PLAIN + '1,"2,3\n' + BODY, {}, "line 5: a cell opens with a quote"),
        (b"\x7fELF\0\0\xff\xfe\x81", {}, "does not read as text"),
        (b"a\n\xff\n", {"encoding": "utf-8"}, "line 2: this is not utf-8"),
        (PLAIN, {"encoding": "klingon"}, "klingon is not known"),
        (PLAIN, {"delimiter": "::"}, "one ASCII character"),
        (PLAIN, {"decimal": ";"}, "--decimal must be"),
        (PLAIN, {"skip_rows": -1}, "0 or more"),
        (PLAIN, {"skip_rows": 9}, "no rows of data after line 9"),
    ],
)
def test_bad_files_and_options(write, text, options, words):
    with pytest.raises(InputError, match=words):
        read_table(write(text), **options)


def test_a_bad_cell_is_named_by_its_line_in_the_file(write):
    text = 'Title\n\nx,note\n1.5,"two\nlines"\n\n{},b\n2.5,c\n3.5,d\n'
    with pytest.raises(InputError, match="line 7, column 'x': the value is -inf"):
        load_table(write(text.format("-inf"))).numbers("x")
    with pytest.warns(KeenfitWarning, match="line 7, column 'x': 'abc' is not a number"):
        assert read_table(write(text.format("abc")))["x"].to_list() == [1.5, None, 2.5, 3.5]


@pytest.mark.parametrize(
    ("name", "shape", "numeric", "has_header"),
    [
        ("titanic_train.csv", (891, 12), 7, True),
        ("Telco-Customer-Churn.csv", (7043, 21), 4, True),
        ("adult.data", (32561, 15), 6, False),
        ("adult.test", (16281, 15), 6, False),
        ("ames_train.csv", (1460, 81), 38, True),
        ("bike_hour.csv", (17379, 17), 16, True),
        ("california_housing.csv", (20640, 10), 9, True),
        ("winequality-red.csv", (1599, 12), 12, True),
        ("penguins_raw.csv", (344, 17), 7, True),
        ("auto-mpg.data", (398, 9), 8, False),
        ("AirQualityUCI.csv", (9357, 15), 13, True),
        ("jma_tokyo_2013-2014_cp932.csv", (365, 96), 83, True),
        ("EURUSDDaily_utf16.csv", (3243, 7), 6, False),
        ("Folds5x2_pp.xlsx", (9568, 5), 5, True),
        ("heart_scale", (270, 13 + 1), 14, True),
        ("prostate.data", (97, 11), 10, True),
    ],
)
def test_published_files(public_data, name, shape, numeric, has_header):
    table = load_table(public_data / "tables" / name)
    assert (table.frame.shape, table.has_header) == (shape, has_header)
    assert sum(dtype.is_numeric() for dtype in table.frame.dtypes) == numeric


@pytest.mark.parametrize("years", ["1960,1961,1962", "1990,2000,2015", "2022,2021,2020"])
def test_years_over_other_numbers_are_names(write, years):
    frame = read_table(write(f"Country,{years}\nAruba,4.8,4,\nChad,6.2,6,7\nPeru,3.5,3,2\n"))
    assert (frame.columns, len(frame)) == (["Country", *years.split(",")], 3)
    lives = read_table(write("Ada,1815,1835,1852\nAlan,1912,1936,1954\nEmmy,1882,1918,1935\n"))
    assert lives.row(0) == ("Ada", 1815, 1835, 1852)


def test_names_lose_single_quotes_only_if_all_have_them(write):
    assert read_table(write("'a' 'b'\n1 2\n")).columns == ["a", "b"]
    assert read_table(write("'a',b'\n1,2\n")).columns == ["'a'", "b'"]


@pytest.mark.parametrize(
    "text",
    [
        "| a | b |\n|---|--:|\n| 1 | 2.5 |\n| 2 | 3.5 |\n| 3 | 4 |\n",
        " a | b\n---+---\n 1 | 2.5\n 2 | 3.5\n 3 | 4\n---+---\n",
        "a   b\n--- ---\n1   2.5\n2   3.5\n3   4\n",
    ],
)
def test_lines_drawn_across_a_table_are_no_rows(write, text):
    assert read_table(write(text)).to_dict(as_series=False) == {"a": [1, 2, 3], "b": [2.5, 3.5, 4]}


def test_row_names_as_r_writes_them(write):
    frame = read_table(write('"mpg" "cyl"\n"Mazda RX4" 21 6\n"Datsun" 22.8 4\n"Valiant" 18 6\n'))
    assert frame.row(1, named=True) == {"column_1": "Datsun", "mpg": 22.8, "cyl": 4}


def test_wavelengths_are_names(write):
    rows = "s1,.1,.2,.3,.2\ns2,.2,.2,.4,.1\n"
    assert read_table(write(f"sample,400,402,404,406\n{rows}")).columns[:2] == ["sample", "400"]
    assert len(read_table(write("s0,1,2,3,4\ns1,5,2,7,1\ns2,3,3,1,9\n"))) == 3


def test_a_spreadsheets_errors_are_missing_numbers(write):
    frame = read_table(write("a,b\n1,#DIV/0!\n2,3\n3,#VALUE!\n4,5\n"))
    assert frame["b"].to_list() == [None, 3, None, 5]


@pytest.mark.parametrize("text", ['{"a": 1, "b": 2}\n{"a": 2, "b": 3}\n', '[\n {"a":1,"b":2}]'])
def test_json_is_named(write, text):
    with pytest.raises(InputError, match="holds JSON"):
        read_table(write(text))
