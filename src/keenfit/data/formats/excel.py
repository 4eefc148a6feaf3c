"""A sheet of a workbook. It is written out as text, so that its titles, header and types are
found as those of any other file are.
"""

from dataclasses import replace
from typing import Any

import fastexcel
import polars as pl

from keenfit.data.options import ReadOptions
from keenfit.data.table import Table
from keenfit.data.text.whole import read_delimited
from keenfit.errors import InputError


def read_excel(content: bytes, source: str, options: ReadOptions) -> Table:
    text, sheet, others = sheet_text(content, source, options)
    table = read_delimited(text, source, replace(options, delimiter="\t"))
    return replace(table, how={"format": "Excel", "sheet": sheet}, unit="row", other_sheets=others)


def sheet_text(
    content: bytes, source: str, options: ReadOptions
) -> tuple[bytes, str, tuple[str, ...]]:
    """A sheet's cells parted by tabs, its name, and the sheets that were passed over unasked."""
    try:
        book = fastexcel.read_excel(content)
        sheet = _chosen_sheet(book, options.sheet, source)
        cells = _cells(book, sheet, options.decimal or ".")
    except fastexcel.FastExcelError as error:
        raise InputError(
            f"{source} is a damaged or password-protected workbook "
            f"({str(error).splitlines()[0]}). Save it again, with no password."
        ) from None
    text = cells.write_csv(include_header=False, separator="\t").encode() if cells.width else b""
    others = () if options.sheet is not None else tuple(n for n in book.sheet_names if n != sheet)
    return text, sheet, others


def _chosen_sheet(book: Any, wanted: str | int | None, source: str) -> str:
    """Unless one is named, the first that is more than a cover or a column of notes."""
    names: list[str] = book.sheet_names
    if wanted is None:
        sheets = (book.load_sheet(name, header_row=None, dtypes="string") for name in names)
        tables = (s.name for s in sheets if s.visible == "visible" and min(s.width, s.height) > 1)
        return names[0] if len(names) == 1 else next(tables, names[0])
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {name.casefold(): name for name in names}
    if str(wanted).casefold() not in known:
        raise InputError(
            f"{source} has no sheet {wanted!r}. Give --sheet one of "
            f"{', '.join(map(repr, names))}, or a number from 1 to {len(names)}."
        )
    return known[str(wanted).casefold()]


def _cells(book: Any, sheet: str, decimal: str) -> pl.DataFrame:
    """Each cell as text on one line. fastexcel's own text rounds numbers to nine decimals."""
    texts, numbers = (
        book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_polars()
        for kind in ("string", "float")
    )

    def exact(text: pl.Series, number: pl.Series) -> pl.Expr:
        shown = text.cast(pl.Float64, strict=False)
        digits = pl.when(shown != number).then(number.cast(pl.String)).otherwise(text)
        words = text.str.replace_all(r"\s*[\r\n]\s*", " ")
        return pl.when(shown.is_null()).then(words).otherwise(digits.str.replace(r"\.", decimal))

    return pl.select(exact(text, numbers[text.name]).alias(text.name) for text in texts)
