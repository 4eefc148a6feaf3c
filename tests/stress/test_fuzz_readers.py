"""Generated files give the right answer or an `InputError`, in parts as in memory.

For a longer search, set KEENFIT_FUZZ to how many times the usual number of examples it should try.
"""

import io
import math
import struct
import tracemalloc
import warnings
import zipfile
from compression import gzip, zstd
from contextlib import suppress
from datetime import date
from decimal import Decimal, localcontext
from functools import partial

import numpy as np
import polars as pl
import pytest
from data.test_parts import assert_same
from hypothesis import given
from hypothesis import strategies as st
from stress.fuzzing import damaged, tries

from keenfit import InputError, frequent_itemsets, read_baskets, read_idx, read_table
from keenfit.data.images.idx_parts import image_parts
from keenfit.data.memory import Budget
from keenfit.data.text.plain_numbers import parse_numbers


@pytest.fixture(scope="module")
def file_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "file"

    def write(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def joined(parts, mark="", fewest=0, most=6):
    parts = st.sampled_from(parts) if isinstance(parts, list) else parts
    return st.lists(parts, min_size=fewest, max_size=most).map(mark.join)


@st.composite
def near_a_tie(draw):
    """The middle between two floats, to 15 to 19 digits."""
    low = draw(st.floats(1e-190, 1e19) | st.floats(2.0**50, 2.0**60))
    with localcontext(prec=800):
        middle = (Decimal(low) + Decimal(math.nextafter(low, math.inf))) / 2
    return f"{middle:.{draw(st.integers(14, 18))}e}"


DIGITS = joined(["0", "0", "1", "5", "9", "0000000000", "9007199254740992", "999999"], most=4)
NUMERALS = st.one_of(
    st.tuples(
        st.sampled_from(["", "-", "+"]),
        DIGITS,
        st.sampled_from(["", "."]),
        DIGITS,
        st.just("") | st.integers(-330, 330).map("e{}".format) | st.just("E+007"),
    ).map("".join),
    st.floats().map(repr),
    st.integers(-(2**64), 2**64).map(str),
    near_a_tie(),
)


@tries(150)
@given(st.lists(NUMERALS, min_size=1, max_size=8), st.sampled_from([int, float]))
def test_a_numeral_is_read_as_python_reads_it_or_not_at_all(cells, kind):
    for cell in filter(None, cells):
        if (frame := parse_numbers(f"\n1,{cell}".encode(), ",", [int, kind])) is not None:
            assert repr(frame[0, 1]) == repr(kind(cell))


@tries(100)
@given(damaged(st.just(b"12,-0.5,3e-2\n,1.,\n-7,.25,1E+5\n"), b",\n-+.e0 "))
def test_odd_bytes_among_numerals(content):
    kinds = int, float, float
    if (frame := parse_numbers(b"\n" + content, ",", kinds)) is not None:
        lines = (line.split(b",") for line in content.splitlines())
        rows = [tuple(k(c) if c else None for k, c in zip(kinds, r, strict=True)) for r in lines]
        assert frame.rows() == rows


IDX_TYPES = {8: "B", 9: "b", 11: "h", 12: "i", 13: "f", 14: "d"}


@st.composite
def idx_files(draw):
    code = draw(st.sampled_from(list(IDX_TYPES)))
    shape = draw(st.lists(st.integers(0, 3) | st.sampled_from([1, 2**16, 2**32 - 1]), max_size=4))
    shape += [1] * draw(st.sampled_from([0, 0, 0, 0, 70]))
    size = min(300, math.prod(shape) * struct.calcsize(IDX_TYPES[code]))
    header = struct.pack(f">4B{len(shape)}I", 0, 0, code, len(shape), *shape)
    return header + draw(st.randoms(use_true_random=True)).randbytes(size)


def idx_by_hand(content):
    """The shape and the elements, or None if the file is not valid."""
    with suppress(struct.error, KeyError):
        zeros, code, rank = struct.unpack_from(">HBB", content)
        shape = struct.unpack_from(f">{rank}I", content, 4)
        values = [v for (v,) in struct.iter_unpack(f">{IDX_TYPES[code]}", content[4 + 4 * rank :])]
        return (shape, values) if not zeros and len(values) == math.prod(shape) else None
    return None


@tries(100)
@given(damaged(idx_files(), b"\0\1\2\x08\xff"), st.sampled_from([bytes, gzip.compress]))
def test_idx_files(file_of, content, pack):
    path, expected = file_of(pack(content)), idx_by_hand(content)
    tracemalloc.start()
    try:
        found = read_idx(path)
    except InputError:
        assert expected is None or not expected[1] or len(expected[0]) > 64  # NumPy's limits
        found = None
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 10**7
    if found is not None:
        assert (found.shape, repr(found.ravel().tolist())) == (expected[0], repr(expected[1]))
    try:
        with image_parts(path, "train", Budget(0, 4)) as parts:
            rows = parts and np.concatenate([load()[0] for load in parts.loaders])
    except InputError:
        assert found is None
    else:
        assert rows is None or repr(rows.ravel().tolist()) == repr(expected[1])


TWO_STREAMS = [
    pack(b"a,b\n1,2\n") + pack(b"3,4\n")
    for pack in (
        partial(gzip.compress, mtime=0),
        partial(zstd.compress, options={zstd.CompressionParameter.checksum_flag: True}),
    )
]


@tries(40)
@given(damaged(st.sampled_from(TWO_STREAMS), b"\0\x08\xff"))
def test_a_damaged_packed_file_gives_its_table_or_none(file_of, content):
    with suppress(InputError):
        if content.startswith(tuple(stream[:4] for stream in TWO_STREAMS)):
            rows = read_table(file_of(content)).rows()
            is_cut_between = any(whole.startswith(content.rstrip(b"\0")) for whole in TWO_STREAMS)
            assert rows == [(1, 2), (3, 4)] or (is_cut_between and rows == [(1, 2)])


def saved(save):
    save(file := io.BytesIO())
    return file.getvalue()


def zipped(method):
    def save(file):
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(zipfile.ZipInfo("a.csv"), "a,b\n1,2\n3,4\n", method)

    return saved(save)


OTHER_FORMATS = [
    *map(zipped, (zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_ZSTANDARD)),
    saved(lambda file: np.save(file, np.arange(6.0).reshape(3, 2))),
    saved(lambda file: np.save(file, np.zeros(2, [("a", "U1"), ("b", "M8[D]")]))),
    b"1 qid:1 1:0.5 3:2\n-1 qid:2 2:1e3\n",
]


@tries(60)
@given(damaged(st.sampled_from(OTHER_FORMATS), b"\0\xff019,:(USVOm"))
def test_a_damaged_file_of_another_format_is_a_table_or_refused(file_of, content):
    with suppress(InputError), warnings.catch_warnings(action="ignore"):
        assert not read_table(file_of(content)).is_empty()


ITEMS = st.sampled_from(["tea", "jam", "whole milk", "café", "#hot sauce", "a*", "$x", "b'c"])


@tries(40)
@given(
    st.lists(st.lists(ITEMS, min_size=1, max_size=4, unique=True), min_size=2, max_size=14),
    st.sampled_from(["lines", "long", "one-hot"]),
    st.sampled_from(",;\t|"),
    st.sampled_from(["{}", '"{}"']),
)
def test_baskets_come_back(file_of, baskets, form, delimiter, quoting):
    baskets = [["bread", "egg"], *baskets]
    names = sorted(set().union(*baskets), reverse=True)
    rows = {
        "lines": baskets,
        "long": [["order", "item"], *([n, item] for n, b in enumerate(baskets) for item in b)],
        "one-hot": [names, *([int(name in basket) for name in names] for basket in baskets)],
    }[form]
    path = file_of("\n".join(delimiter.join(map(quoting.format, row)) for row in rows))
    expected = list(map(sorted, baskets))
    assert list(map(sorted, read_baskets(path, form=form, delimiter=delimiter))) == expected
    with suppress(InputError):
        assert list(map(sorted, read_baskets(path))) == expected


SCRAPS = [
    *"\n\n\n\n,,,,;\t| \"'[]{}()#01x\r\xa0\x0c",
    "order",
    "item",
    "qty",
    "tea",
    "NA",
    "-1",
    '""',
]


@tries(120)
@given(
    joined(SCRAPS, most=25),
    st.sampled_from([None, None, "lines", "long", "one-hot"]),
    st.sampled_from([None, None, True, False]),
)
def test_any_text_is_baskets_or_refused(file_of, text, form, header):
    with suppress(InputError):
        baskets = read_baskets(file_of(text), form=form, header=header)
        assert {type(item) for basket in baskets for item in basket} in ({str}, {int})


@tries(120)
@given(joined([*SCRAPS, "1.5", "2,5", "```", "---", "sep=", "1:", "Total"], most=25))
def test_any_text_is_a_table_or_refused(file_of, text):
    with suppress(InputError):
        assert not read_table(file_of(text)).is_empty()


def spelt(values, *spellings):
    """Columns of values, with their text in one of these spellings."""
    columns = st.tuples(st.lists(values, min_size=1, max_size=8), st.sampled_from(spellings))
    return columns.map(lambda drawn: (drawn[0], list(map(drawn[1], drawn[0]))))


@tries(40)
@given(
    spelt(st.integers(-(2**63), 2**63 - 1), str, "{:,}".format, "{:+}".format, "${:,}".format)
    | spelt(st.floats(allow_nan=False), repr, "{:.17E}".format, lambda x: f" {x} ")
    | spelt(st.integers(-(10**9), 10**9).map(lambda n: n / 100), "{:,.2f} €".format)
    | spelt(st.dates(date(1000, 1, 1)), str, "{:%d.%m.%Y}".format, "{:%a, %b %d, %Y}".format)
)
def test_a_column_comes_back_in_any_spelling(file_of, column):
    values, cells = column
    path = file_of("n;x\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells)))
    assert read_table(path, decimal=".")["x"].to_list() == values


CELLS = st.one_of(
    st.sampled_from(
        [
            *("", "1", "-0", "007", "2.5", "1,5", "1.234", "1,234", "1e400", "inf", "nan", "NA"),
            *("9007199254740993", "9" * 19, "5%", "1e2%", "$5", "(5)", "5-", "１６", "٣", "+1"),
            *(
                "-",
                " ",
                "word",
                "Total",
                "true",
                "2024-01-31",
                "2024-02-30",
                "01/02/2024",
                "2024Q1",
            ),
            *("13/2/24", "1.2.2024", "0000-01-01", "2024-01-31 24:00+99", "2024-01-31T10:00:00"),
            *("٢٠٢٤-01-31", "1/2/٢٤", '"a\nb"', '""', '"3"'),
        ]
    ),
    joined(list("0123456789.,-+e%$() :/"), most=8),
)


@st.composite
def tables(draw):
    """Each column has runs of a few different cells, so that its parts disagree."""
    runs = st.lists(st.tuples(CELLS, st.sampled_from([1, 1, 4, 210])), min_size=1, max_size=4)
    columns = [[c for c, n in draw(runs) for _ in range(n)] for _ in range(draw(st.integers(1, 2)))]
    rows = max(map(len, columns))
    columns = [column[:1] * (rows - len(column)) + column for column in columns]
    lines = [
        ["n", "x", "y"][: len(columns) + 1],
        *zip(map(str, range(rows)), *columns, strict=True),
    ]
    return "\n".join(map(draw(st.sampled_from(";\t")).join, lines)), rows * len(lines[0])


@pytest.mark.slow
@tries(15)
@given(tables(), st.sampled_from([{}, {}, {"decimal": ","}, {"dates": "mdy"}, {"missing": ["1"]}]))
def test_columns_get_the_same_types_and_values_in_parts(file_of, table, options):
    text, cells = table
    assert_same(file_of(text), [max(2, cells // 3)], **options)


def test_a_frame_of_two_counts_is_not_taken_for_a_long_table():
    counts = pl.DataFrame({"tea": [2, 0, 1], "jam": [1, 3, 0]})
    with pytest.raises(InputError, match="may count two items"):
        frequent_itemsets(counts, 1)


def test_a_file_of_two_counts_is_not_taken_for_baskets_of_numbers(file_of):
    path = file_of("tea,jam\n2,1\n0,3\n1,0\n")
    with pytest.raises(InputError, match="may count two items"):
        read_baskets(path)
    assert read_baskets(path, form="one-hot") == [["tea", "jam"], ["jam"], ["tea"]]
