import gzip

import polars as pl
import pytest
from xlsxwriter import Workbook

from keenfit import InputError, read_baskets

BASKETS = [["bread", "café au lait"], ["tea"], ["tea", "bread"]]
LINES = "bread,café au lait\ntea\ntea,bread\n"
LONG = "7,bread\n8,tea\n7,café au lait\n9,tea\n9,bread\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "baskets.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_baskets(path, **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        *(LINES.replace(",", mark) for mark in (";", "\t", "|", " , ")),
        LINES.replace("\n", "\r\n").encode("utf-16"),
        gzip.compress(LINES.encode()),
        "# from the till\n\nbread,café au lait,\ntea,NA,\n,,\ntea,,bread",
        'bread "café au lait"\ntea\n tea  bread \n',
        "Item 1,Item 2\n" + LINES,
        "TID,Items\n1,bread,café au lait\n2,tea\n3,tea,bread\n",
        'TID,Items\n1,"bread, café au lait"\n2,tea\n3,"tea,bread"\n',
        LONG,
        "order,item\n" + LONG.replace(" ", "\xa0") + "Total,\n",
        "Bon,Ware\n" + LONG,
        "Till 4\n\norder_id,Product Name\n" + LONG,
        "Qty;Item;InvoiceNo\n1;bread;a\n2;café au lait;a\n1;tea;b\n1;tea;c\n1;bread;c\n1;;c\n",
        "tea,bread,café au lait\n0,1,1\n1,0,0\n1,1,0\n",
        ",tea,bread,café au lait\n0,False,True,True\n1,True,False,False\n2,True,True,False\n",
        "Name,tea,bread,café au lait\nAnn,NA,yes,yes\nBob,yes,no,\nCy,yes,yes,no\n",
        '"bread,café au lait"\n"tea"\n"tea,bread"\n',
        'items\n"{bread,café au lait}"\n"{tea}"\n"{tea,bread}"\n',
        "{bread,café au lait}\n{tea}\n{tea,bread}\n",
        "['bread', \"café au lait\"]\n['tea']\n['tea', 'bread']\n",
        "id,items\n1,\"['bread', 'café au lait']\"\n2,['tea']\n3,\"['tea', 'bread']\"\n",
        "Transaction\n" + LINES,
        "V1,V2\n" + LINES,
        "0,1\nbread,café au lait\ntea,\ntea,bread\n",
        ",0,1\n0,bread,café au lait\n1,tea,\n2,tea,bread\n",
        "T1,bread,café au lait\nT2,tea\nT3,tea,bread\n",
        "name,item\nann,bread\nbob,tea\nann,café au lait\ncy,tea\ncy,bread\n",
    ],
)
def test_every_spelling_gives_the_same_baskets(read, content):
    assert read(content) == BASKETS


def test_returns_are_no_purchases(read):
    rows = "order;item;Qty\n1;tea;0,5\n1;jam;-1\n2;tea;−2\n3;jam;\n3;egg;0\n"
    assert read(rows) == [["tea"], ["jam"]]
    assert read("order,item,Qty\n1,tea,-1\n1,jam,-2\n") == [["tea", "jam"]]


def test_a_matrix_needs_no_names_and_may_hold_counts(read):
    for content in "1 0 1\n0 1 0\n", "0,1,2\nTrue,False,True\nFalse,True,False\n":
        assert read(content) == [[0, 2], [1]]
    assert read("a,b\n2,0\n0.5,3\n", form="one-hot") == [["a"], ["a", "b"]]


def test_a_title_is_no_basket(read):
    assert read("Till 4\n\n" + LINES * 4) == BASKETS * 4
    assert read("tea\n\n" + LINES * 4) == [["tea"], *BASKETS * 4]


def test_items_are_integers_only_if_nothing_is_lost(read):
    assert read("1 2 30 \n4\n") == [[1, 2, 30], [4]]
    assert read("1,007\n7\n") == [["1", "007"], ["7"]]
    assert read("order,item\n01,007\n1,7\n1,1.10\n") == [["007"], ["7", "1.10"]]


def test_baskets_that_resemble_a_header_or_a_table_stay_baskets(read):
    for baskets in (
        [["item1", "item2"], ["item2"]],
        [["item5", "item6"], ["item3"]],
        [["a", "b"], ["a", "c"]],
        [["x", "y"], ["y", "x"]],
        [["#1 sauce", "tea"], ["tea"]],
        [[0, 1], [1], [0, 1]],
        [[1, 2, 3], [4, 5], [6, 7]],
        [["1", "2"], ["tea", "3"]],
    ):
        assert read("\n".join(",".join(map(str, basket)) for basket in baskets)) == baskets


def test_options_settle_what_the_file_leaves_open(read):
    pairs = "1,10\n1,11\n2,10\n"
    with pytest.raises(InputError, match="--form long or --form lines"):
        read(pairs)
    assert read(pairs, form="long") == [[10, 11], [10]]
    assert read(pairs, form="lines", skip_rows=1) == [[1, 11], [2, 10]]
    table = "Bon,Ware,Preis\n1,tea,2\n1,jam,3\n"
    with pytest.raises(InputError, match="--columns ORDER,ITEM"):
        read(table)
    assert read(table, columns=("bon", "Ware")) == [["tea", "jam"]]
    assert read("things\ngreen tea\n", header=True, delimiter=",") == [["green tea"]]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "holds no items"),
        ("order,item\n", {}, "no baskets"),
        ("order,item\n1,tea\n,jam\n", {}, "line 3: the order is missing"),
        ('tea,jam\n"egg,tea\n', {}, "line 2"),
        ("a,b\n1,0\nsome,1\n", {"form": "one-hot"}, "line 3, column 'a'"),
        ("1,tea,2\n1,jam,1\n2,tea,1\n", {}, "long table with no header"),
        ("sky,wind,play\n" + "sun,no,yes\nrain,yes,no\n" * 6, {}, "looks like a table"),
        (LINES, {"columns": ("a", "b")}, "no header that names the columns 'a' and 'b'"),
        (LINES, {"form": "wide"}, "--form"),
    ],
)
def test_a_bad_file_is_refused_by_name(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_workbooks_and_parquet_files_are_read_too(tmp_path):
    long = pl.read_csv(f"order,item\n{LONG}".encode())
    long.write_parquet(tmp_path / "long")
    assert read_baskets(tmp_path / "long") == BASKETS
    with Workbook(tmp_path / "lines") as book:
        sheet = book.add_worksheet()
        for row, basket in enumerate(BASKETS):
            sheet.write_row(row, 0, basket)
    assert read_baskets(tmp_path / "lines") == BASKETS
