"""The baskets in a file of any layout."""

import re
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from keenfit.data.baskets.columns import quantity_column, returned
from keenfit.data.baskets.layout import ONE_HOT_CELLS, REMARK, BasketLayout, find_basket_layout
from keenfit.data.columns.cells import MISSING_TEXT
from keenfit.data.options import ReadOptions
from keenfit.data.reading import load_text
from keenfit.data.source import FilePath
from keenfit.data.text.layout import Layout
from keenfit.data.text.records import SPACES
from keenfit.data.text.rows import read_rows
from keenfit.errors import InputError

_WHOLE_NUMBER = "^(0|[1-9][0-9]{0,17})$"  # 007 is a code, and would lose its zeros
_BRACKETED = r"^(\[.*\]|\{.*\}|\(.*\))$"
_LISTS = rb"(?:[\[{][^\n\]}]*+[\]}]\s*+)++"  # one on each line
_LISTED_ITEM = r"""\s*('[^']*'|"[^"]*"|[^,]+)"""


class BasketFile(NamedTuple):
    baskets: pl.Series  # of lists
    form: str  # how the file was read, in words


def read_baskets(
    path: FilePath,
    *,
    form: str | None = None,
    columns: tuple[str, str] | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    sheet: str | int | None = None,
) -> list[list[Any]]:
    r"""Read a list of items for each basket. Items are text, or integers if all of them are.

    `form` is "lines" for a basket on each line, "long" for a row for each order and item, or
    "one-hot". `columns` names a long table's order and item. Each option left as None is worked
    out from the file, and a file that allows two readings is an error that names the option.

    >>> import tempfile
    >>> from pathlib import Path
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "till.csv")
    ...     _ = path.write_text("order,item\n1,bread\n2,tea\n1,whole milk\n")
    ...     read_baskets(path)
    [['bread', 'whole milk'], ['tea']]
    """
    return load_baskets(**locals()).baskets.to_list()


def load_baskets(
    path: FilePath, form: str | None, columns: tuple[str, str] | None, **given: Any
) -> BasketFile:
    """Read a file as `read_baskets` does, but make no Python object for an item."""
    options = ReadOptions(**given)
    text, delimiter = load_text(path, options)
    layout = find_basket_layout(text, form, columns, options.header, delimiter)
    read = {"lines": _read_lines, "long": _read_long, "one-hot": _read_one_hot}[layout.form]
    long, form = read(layout), layout.describe()
    if "returned" in long.columns and (returns := long["returned"].sum()):
        long = long.filter(~pl.col("returned"))
        form += f", without returns ({returns:,} of the rows)"
    if layout.form != "one-hot" and long["order"].is_unique().all():
        long = long.with_columns(_items_in(long["item"])).explode("item")
    long = long.with_columns(
        pl.col("item").str.strip_chars().str.replace_all("\xa0", " ", literal=True)
    )
    items = long["item"].set(long["item"].is_in(MISSING_TEXT).fill_null(True), None)
    if items.null_count() == len(items):
        raise InputError(
            f"{text.path} holds no items. Check the file, --skip-rows and --no-header."
        )
    if items.drop_nulls().unique().str.contains(_WHOLE_NUMBER).all():
        items = items.cast(pl.Int64)
    baskets = long.with_columns(items).group_by("order", maintain_order=True)
    return BasketFile(baskets.agg(pl.col("item").drop_nulls())["item"], form)


def _items_in(cells: pl.Series) -> pl.Series:
    """Cells that are each a whole basket: `a,b`, or `{a,b}` as R writes it, or `['a', 'b']`."""
    if cells.str.contains(_BRACKETED).all():
        items = cells.str.slice(1).str.head(-1).str.extract_all(_LISTED_ITEM)
        unquoted = pl.element().str.replace(r"""^\s*(?:'(.*)'|"(.*)")$""", "${1}${2}")
        return items.list.eval(unquoted).list.concat(pl.Series([[""]]))
    return cells.str.replace_all("[;|]", ",").str.split(",")


def _read_lines(layout: BasketLayout) -> pl.DataFrame:
    body, delimiter = layout.body, layout.delimiter
    if re.fullmatch(_LISTS, body.content):
        lines = pl.Series("item", body.content.decode().split("\n")[body.skip :]).str.strip_chars()
        return lines.filter(lines != "").to_frame().with_row_index("order")
    if b'"' in body.content:
        cells = pl.Series([record.cells for record in body.records(delimiter)], dtype=pl.List(str))
    else:
        lines = pl.Series([body.content.decode()]).str.split("\n").explode()[body.skip :]
        lines = lines.filter(lines.str.strip_chars(f"{delimiter} \t") != "")
        if delimiter == SPACES:
            lines = lines.str.replace_all("\t", " ", literal=True).str.strip_chars()
        cells = lines.str.split(delimiter)
    cells = cells.filter(~cells.list.first().str.contains(REMARK))
    if layout.order is not None:
        cells = cells.list.slice(1).list.concat(pl.Series([[""]]))
    return cells.to_frame("item").with_row_index("order").explode("item")


def _read_table(layout: BasketLayout) -> tuple[list[pl.Series], np.ndarray]:
    """Every cell as text, and each row's line."""
    width = len(layout.names)
    table = Layout(layout.body, layout.delimiter, None, width, layout.needed, None, [str] * width)
    frame, lines = read_rows(table)
    if frame.is_empty():
        raise InputError(f"{layout.body.path} has a header but no baskets. Check the file.")
    return [cells.str.strip_chars() for cells in frame], lines


def _read_long(layout: BasketLayout) -> pl.DataFrame:
    columns, lines = _read_table(layout)
    assert layout.order is not None and layout.item is not None
    long = pl.DataFrame({"order": columns[layout.order], "item": columns[layout.item]})
    if (unknown := long["order"].fill_null("") == "").any():
        raise InputError(
            f"{layout.body.path}, line {lines[unknown.arg_true()[0]]}: the order is missing. "
            "Fill it in or delete the row."
        )
    if (place := quantity_column(layout.names)) not in (None, layout.order, layout.item):
        long = long.with_columns(returned=returned(_amounts(columns[place]).to_numpy()))
    # Neither a header repeated where exports were joined, nor a row of totals, is an order.
    return long.filter(pl.col("order") != layout.names[layout.order], pl.col("item") != "")


def _amounts(cells: pl.Series) -> pl.Series:
    """Numbers of the right sign, whichever mark is the decimal one, and null for the rest."""
    return cells.str.replace_all("[.,]", "").str.replace("−", "-").cast(pl.Float64, strict=False)


def _read_one_hot(layout: BasketLayout) -> pl.DataFrame:
    columns, lines = _read_table(layout)
    parts = [pl.DataFrame({"order": np.arange(len(lines))}).with_columns(item=pl.lit(""))]
    for place, (name, cells) in enumerate(zip(layout.names, columns, strict=True)):
        if place == layout.order:
            continue
        ticks = cells.fill_null("").str.to_lowercase().replace_strict(ONE_HOT_CELLS, default=None)
        if ticks.has_nulls():
            ticks = ticks.fill_null(_amounts(cells) > 0)
        if ticks.has_nulls():
            row = ticks.is_null().arg_true()[0]
            raise InputError(
                f"{layout.body.path}, line {lines[row]}, column {name!r}: {cells[row]!r} is not "
                "a count, true or false. Correct it, or give --form lines if each line is a basket."
            )
        parts.append(parts[0].filter(ticks).with_columns(item=pl.lit(name)))
    return pl.concat(parts)
