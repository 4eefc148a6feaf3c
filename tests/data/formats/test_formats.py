"""Formats other than delimited text, each written by another library."""

import gzip
import io
import zipfile
from compression import zstd
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from sklearn.datasets import dump_svmlight_file

from keenfit import InputError, read_table
from keenfit.data.reading import load_table

FRAME = pl.DataFrame(
    {
        "x": [1 / 3, 1.25e-12, None, -2.5e20],
        "n": [1, 2, 3, 40],
        "name": ['a "b"', "São\tPaulo", None, "c,d"],
        "day": [date(2024, 1, day) for day in (1, 2, 3, 4)],
        "at": [datetime(2024, 1, 1, hour, 30) for hour in (1, 2, 3, 4)],
    }
)


def written(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def zipped(*contents):
    def save(file):
        with zipfile.ZipFile(file, "w") as archive:
            for number, content in enumerate(contents):
                archive.writestr(f"{number}.csv", content)

    return written(save)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd.compress, zipped])
@pytest.mark.parametrize("save", [FRAME.write_csv, FRAME.write_parquet, FRAME.write_excel])
def test_every_format_gives_the_same_frame_under_any_name(write, save, pack):
    assert read_table(write(pack(written(save)), "data.txt")).equals(FRAME)


def test_sheets(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Cover").write(0, 0, "Synthetic sales")
        for name, last in [("May", "oops"), ("June", 9)]:
            sheet = book.add_worksheet(name)
            sheet.write(1, 1, "A title")
            sheet.write_column(3, 1, ["temp\n(C)", 1.125, 2, 3, 4])
            sheet.write_column(3, 2, ["sales", 6, 7, 8, last])
    table = load_table(path)
    assert (table.frame.columns, table.other_sheets) == (["temp (C)", "sales"], ("Cover", "June"))
    assert "row 8, column 'sales': 'oops'" in table.strays("sales").message
    assert read_table(path, sheet="june").equals(read_table(path, sheet=3, decimal=","))
    with pytest.raises(InputError, match="one of 'Cover', 'May', 'June'"):
        read_table(path, sheet="July")


def test_a_far_cell_is_refused_unless_it_is_only_formatted(tmp_path):
    def with_corner(value):
        with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["x", 1, 2])
            sheet.write("XFD1048576", value, book.add_format({"bold": True}))
        return read_table(tmp_path / "far.xlsx")

    assert with_corner(None).rows() == [(1,), (2,)]
    with pytest.raises(InputError, match="down to XFD1048576"):
        with_corner("stray")
    with zipfile.ZipFile(tmp_path / "far.xlsx") as book:
        parts = {name: book.read(name) for name in book.namelist()}
    with zipfile.ZipFile(tmp_path / "unsized.xlsx", "w") as book:
        for name, part in parts.items():
            book.writestr(name, part.replace(b'<dimension ref="A1:XFD1048576"/>', b""))
    with pytest.raises(InputError, match="down to XFD1048576"):
        read_table(tmp_path / "unsized.xlsx")


def test_odd_arrays(write):
    def read(array):
        return read_table(write(written(lambda file: np.save(file, array))))

    assert read(np.array([b"red", b"blue"])).rows() == [("red",), ("blue",)]
    with pytest.raises(InputError, match="no rows"):
        read(np.empty(10**6, "V0"))
    with pytest.raises(InputError, match="damaged"):
        read(np.array([0xD800], "u4").view("U1"))


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm(write, zero_based):
    X, y = np.array([[0.5, 0, 2], [0, 0, 0], [0, -1e-9, 0]]), [1, -1, 1]
    text = written(lambda file: dump_svmlight_file(X, y, file, zero_based=zero_based, comment="c"))
    frame = read_table(write(text))
    assert frame.columns[::3] == [f"feature_{1 - zero_based}", "label"]
    np.testing.assert_array_equal(frame.to_numpy(), np.column_stack([X, y]))


@pytest.mark.parametrize(
    ("array", "rows"),
    [
        (np.array([[1.5, np.nan], [3, 4]], ">f4"), [(1.5, None), (3, 4)]),
        (np.arange(8, dtype="u1").reshape(2, 2, 2), [(0, 1, 2, 3), (4, 5, 6, 7)]),
        (np.array([7, 8]), [(7,), (8,)]),
        (np.array([(1, "a")], [("n", "i4"), ("s", "U1")]), [(1, "a")]),
    ],
)
def test_npy(write, array, rows):
    assert read_table(write(written(lambda file: np.save(file, array)))).rows() == rows


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (written(FRAME.write_excel)[:-99], "damaged"),
        (written(FRAME.write_parquet)[:-99], "damaged Parquet"),
        (written(FRAME.clear().write_parquet), "no rows"),
        (written(pl.DataFrame().write_excel), "no rows"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "password"),
        (written(lambda file: np.save(file, np.ones(99)))[:-9], "cut"),
        (written(lambda file: np.save(file, np.array([{}]))), "pickled"),
        (zipped("a", "b"), "archive of 2 files"),
        (b"1 1:2\n1 1:3\n0 1:x\n", "line 3: this is not LIBSVM"),
        (b"1 1:2\n0 2000000000:1\n", "too many for a dense table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_its_cause(write, content, words):
    with pytest.raises(InputError, match=words):
        read_table(write(content))


def test_a_pandas_index_comes_first(tmp_path):
    pl.DataFrame({"x": [1, 2], "y": [3, 4], "__index_level_0__": [7, 2]}).write_parquet(
        tmp_path / "a"
    )
    assert read_table(tmp_path / "a").columns == ["__index_level_0__", "x", "y"]
