"""The whole job of `keenfit inspect`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from keenfit.data.datasets import load_dataset
from keenfit.prepare.coding import code_table
from keenfit.prepare.column import CATEGORY, Column
from keenfit.prepare.kinds import find_columns
from keenfit.report.inspection import Contents, Inspection
from keenfit.study.reading_notes import about_passed_over, about_spellings, about_strays
from keenfit.study.sources import as_dataset, open_table

if TYPE_CHECKING:
    from keenfit.data.table import Table

_EXAMPLES = 3


def inspect(data: Any, options: dict[str, Any], kinds: Mapping[str, str]) -> Inspection:
    """How `data` is read, and what each column holds."""
    if dataset := as_dataset(data):
        return _of_images(dataset)
    table = open_table(data, options)
    columns = find_columns(table, table.frame.columns, kinds)
    used = [column for column in columns if column.used]
    X, strays = code_table(table, used)
    contents = {column.name: _of_codes(column, X[:, j]) for j, column in enumerate(used)}
    how = table.how | {"header": "yes" if table.has_header else "no"}
    how |= {"decimal": table.decimal} if table.decimal and "delimiter" in how else {}
    how |= {"data": f"from {table.unit} {table.line_of(0)}"}
    if orders := set(filter(None, table.date_orders.values())):
        how["dates"] = " and ".join(sorted(orders))
    return Inspection(
        table.source,
        len(table.frame),
        how,
        [contents.get(column.name) or _of_text(table, column) for column in columns],
        [*about_passed_over(table), *about_strays(strays), *about_spellings(table, used)],
    )


def _of_codes(column: Column, codes: np.ndarray) -> Contents:
    values, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    missing = len(codes) - int(counts.sum())
    if column.kind == CATEGORY or not len(values):
        commonest = values[np.argsort(-counts, kind="stable")[:_EXAMPLES]].tolist()
        return Contents(column, missing, len(values), list(map(column.label, commonest)))
    ends = [column.label(float(value)) for value in (values[0], values[-1])]
    return Contents(column, missing, len(values), ends, is_range=True)


def _of_text(table: "Table", column: Column) -> Contents:
    text = table.text(column.name)
    values = text.drop_nulls().unique(maintain_order=True)
    return Contents(column, text.null_count(), len(values), values.head(_EXAMPLES).to_list())


def _of_images(dataset: Any) -> Inspection:
    images = load_dataset(dataset)
    X, y, X_test, _ = images
    assert X is not None and y is not None
    tests = 0 if X_test is None else len(X_test)
    how = {"format": "images", "pixels": " × ".join(map(str, images.image_shape or X.shape[1:]))}
    how |= {"training images": f"{len(X):,}", "test images": f"{tests:,}"}
    contents = [_of_codes(Column(f"pixel_{j}"), values) for j, values in enumerate(X.T, 1)]
    label = _of_codes(Column("label", CATEGORY), y)
    return Inspection(str(dataset), len(X) + tests, how, [label, *contents], [])
