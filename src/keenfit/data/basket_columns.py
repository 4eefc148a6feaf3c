"""Which columns of a long table are the order and the item, going by their names."""

import re
from collections.abc import Sequence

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


def order_column(names: Sequence[str]) -> int | None:
    return _first(_ORDERS, names)


def order_and_item(names: Sequence[str]) -> tuple[int, int] | None:
    """Their places, if both have a usual name.

    >>> order_and_item(["Product name", "Customer", "InvoiceNo"]), order_and_item(["tea", "jam"])
    ((2, 0), None)
    """
    order, item = order_column(names), _first(_ITEMS, names)
    return None if order is None or item is None else (order, item)


def _first(patterns: list[str], names: Sequence[str]) -> int | None:
    plain = [re.sub(r"[\W_]", "", name.lower()) for name in names]
    found = (i for p in patterns for i, name in enumerate(plain) if re.fullmatch(p, name))
    return next(found, None)
