"""The whole job of `keenfit inspect`."""

from collections.abc import Mapping, Sequence
from functools import partial, reduce
from math import inf, prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from keenfit.data.images.datasets import load_dataset
from keenfit.data.images.idx_folder import count_images, find_files
from keenfit.data.images.idx_parts import ImageParts, Images
from keenfit.data.memory import Budget
from keenfit.prepare.census import Censuses, censuses_of, merged_censuses
from keenfit.prepare.coding import code_table
from keenfit.prepare.column import CATEGORY, Column
from keenfit.prepare.kinds import categories, find_columns, input_census
from keenfit.report.inspection import MOST_DISTINCT, Contents, Inspection
from keenfit.study.reading.batches import Remarks
from keenfit.study.reading.reading_notes import about_passed_over, about_spellings, about_strays
from keenfit.study.reading.sources import as_dataset, open_images, open_parts
lazy from keenfit.data.parts import TableParts
lazy from keenfit.data.table import Table

_EXAMPLES = 3


class _Codes(NamedTuple):
    """A column's different `values` and their `counts`. Of over `most`, only the ends are kept."""

    values: np.ndarray
    counts: np.ndarray | None
    missing: int
    most: float

    @classmethod
    def of(cls, codes: np.ndarray, most: float) -> _Codes:
        present = codes[~np.isnan(codes)]
        return cls(*np.unique(present, return_counts=True), len(codes) - len(present), most)._cut()

    def merge(self, later: _Codes) -> _Codes:
        values, places = np.unique(np.append(self.values, later.values), return_inverse=True)
        counts = None
        if self.counts is not None and later.counts is not None:
            counts = np.bincount(places, np.append(self.counts, later.counts))
        return _Codes(values, counts, self.missing + later.missing, self.most)._cut()

    def _cut(self) -> _Codes:
        if self.counts is not None and len(self.values) <= self.most:
            return self
        return self._replace(values=self.values[[0, -1]], counts=None)

    @property
    def distinct(self) -> int | None:
        return None if self.counts is None else len(self.values)

    def contents(self, column: Column) -> Contents:
        values, counts, missing, _ = self
        if counts is not None and (column.kind == CATEGORY or not len(values)):
            commonest = values[np.argsort(-counts, kind="stable")[:_EXAMPLES]].tolist()
            return Contents(column, missing, self.distinct, list(map(column.label, commonest)))
        ends = [column.label(float(value)) for value in (values[0], values[-1])]
        return Contents(column, missing, self.distinct, ends, is_range=True)


def inspect(
    data: Any, options: dict[str, Any], kinds: Mapping[str, str], budget: Budget
) -> Inspection:
    """How `data` is read, and what each column holds."""
    if dataset := as_dataset(data):
        return _of_images(dataset, budget)
    with open_parts(data, options, budget) as parts:
        censuses = parts.settled_by(partial(_censuses, kinds))[1] if parts.is_streamed else None
        table = parts.head
        columns = find_columns(table, table.frame.columns, kinds, censuses)
        most = MOST_DISTINCT if parts.is_streamed else inf
        remarks, codes = reduce(_merged, filter(None, parts.each(partial(_of_part, columns, most))))
    how = table.how | {"header": "yes" if table.has_header else "no"}
    how |= {"decimal": table.decimal} if table.decimal and "delimiter" in how else {}
    how |= {"data": f"from {table.unit} {table.line_of(0)}"}
    if orders := set(filter(None, table.date_orders.values())):
        how["dates"] = " and ".join(sorted(orders))
    contents = [
        found.contents(column) if column.used else _of_text(table, column, found)
        for column, found in zip(columns, codes, strict=True)
    ]
    findings = [
        *about_passed_over(table),
        *about_strays(remarks.checked_strays(table.frame.columns)),
        *about_spellings(table, [column for column in columns if column.used], censuses),
    ]
    return Inspection(table.source, remarks.rows, how, contents, findings)


def _censuses(kinds: Mapping[str, str], parts: TableParts) -> Censuses:
    census = partial(input_census, categories(parts.head, kinds))
    return reduce(merged_censuses, parts.each(partial(censuses_of, census)))


_Found = tuple[Remarks, list[_Codes]]


def _of_part(columns: Sequence[Column], most: float, table: Table) -> _Found | None:
    if not len(table.frame):
        return None
    used = [column for column in columns if column.used]
    X, strays = code_table(table, used, is_part=True)
    coded = dict(zip((column.name for column in used), X.T, strict=True))

    def codes(column: Column) -> _Codes:
        if column.used:
            return _Codes.of(coded[column.name], inf if column.levels else most)
        text = table.text(column.name)
        hashes = _Codes.of(text.drop_nulls().hash().to_numpy(), most)
        return hashes._replace(missing=text.null_count())

    return Remarks.of([column.name for column in used], X, strays), list(map(codes, columns))


def _merged(one: _Found, later: _Found) -> _Found:
    return one[0].merge(later[0]), list(map(_Codes.merge, one[1], later[1]))


def _of_text(table: Table, column: Column, found: _Codes) -> Contents:
    values = table.text(column.name).drop_nulls().unique(maintain_order=True)
    return Contents(column, found.missing, found.distinct, values.head(_EXAMPLES).to_list())


def _of_images(dataset: str | Path, budget: Budget) -> Inspection:
    with open_images(dataset, "train", budget) as parts:
        if parts is None:
            X, y, X_test, _ = images = load_dataset(dataset)
            assert X is not None
            parts, shape = ImageParts.of(X, y), images.image_shape or X.shape[1:]
            tests = 0 if X_test is None else len(X_test)
        else:
            folder = Path(dataset)
            shape, tests = parts.shape, count_images(folder, find_files(folder), "test")
        most = MOST_DISTINCT if parts.is_streamed else inf
        _, codes = reduce(_merged, parts.each(partial(_of_pixels, most)))
    how = {"format": "images", "pixels": " × ".join(map(str, shape))}
    how |= {"training images": f"{parts.rows:,}", "test images": f"{tests:,}"}
    columns = [Column("label", CATEGORY), *(Column(f"pixel_{j + 1}") for j in range(prod(shape)))]
    contents = list(map(_Codes.contents, codes, columns))
    return Inspection(str(dataset), parts.rows + tests, how, contents, [])


def _of_pixels(most: float, images: Images) -> _Found:
    X, y = images
    assert y is not None
    return Remarks(), [_Codes.of(values, most) for values in (y, *X.T)]
