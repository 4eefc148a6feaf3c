"""What the columns of a table of baskets hold, going by their names."""

import re
from collections.abc import Sequence

import numpy as np

_SUFFIX = "(id|no|nr|num|number|code|key)?"
# Each list is in order of preference: an order says more than a customer, a name than a code.
_ORDERS = [
    f"(order|basket|transaction|trans|txn|invoice|receipt|bill|ticket|cart|session){_SUFFIX}|tid",
    f"(customer|member|user|client){_SUFFIX}",
    "id",
]
_ITEMS = [
    "(item|product|article)s?(name|description)?",
    "description",
    f"(item|product|article|stock|sku){_SUFFIX}",
]
_QUANTITIES = ["(order|item|product)?(quantity|qty|units)(ordered|sold|purchased)?"]
_PLACE = re.compile(r"(item|product|article)s?[\W_]*(\d*|\(s\))|", re.IGNORECASE)
_STOCK_NAMES = ["{}", "V{}", "X{}", "column_{}", "Column{}"]  # of pandas, R, Polars and Excel


def order_column(names: Sequence[str]) -> int | None:
    return _first(_ORDERS, names)


def order_and_item(names: Sequence[str]) -> tuple[int, int] | None:
    """Their places, if both have a usual name.

    >>> order_and_item(["Product name", "Customer", "InvoiceNo"]), order_and_item(["tea", "jam"])
    ((2, 0), None)
    """
    order, item = order_column(names), _first(_ITEMS, names)
    if order is None and item == 1 and len(names) == 2:
        order = 0
    return None if order is None or item is None else (order, item)


def quantity_column(names: Sequence[str]) -> int | None:
    return _first(_QUANTITIES, names)


def returned(quantities: np.ndarray) -> np.ndarray:
    """The rows that are no purchase. If none is positive, sales were written as stock leaving."""
    return quantities <= 0 if (quantities > 0).any() else quantities == 0


def are_places(names: Sequence[str]) -> bool:
    """Whether the names only number the places in a basket.

    >>> are_places(["Item 1", "Item 2"]), are_places(["V1", "V2"]), are_places(["tea", "jam"])
    (True, True, False)
    """
    runs = (range(first, first + len(names)) for first in (0, 1))
    stock = ([name.format(place) for place in run] for run in runs for name in _STOCK_NAMES)
    return all(map(_PLACE.fullmatch, names)) or list(names) in stock


def _first(patterns: list[str], names: Sequence[str]) -> int | None:
    plain = [re.sub(r"[\W_]", "", name.lower()) for name in names]
    found = (i for p in patterns for i, name in enumerate(plain) if re.fullmatch(p, name))
    return next(found, None)
