"""Training, validation and test sets in one call."""

import re
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from keenfit.compute.randomness import generator
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_column
from keenfit.evaluate.labels import distinct, encode
from keenfit.evaluate.rows import as_rows, count_rows, exact_share, take
from keenfit.evaluate.splitting.dealing import deal_classes, deal_groups


def split(
    *arrays: Any,
    sizes: Sequence[float] = (0.6, 0.2, 0.2),
    stratify: Any = "auto",
    groups: Any = None,
    time: Any = None,
    shuffle: bool = True,
    random_state: Any = 0,
) -> list[Any]:
    """Each array's training, validation and test rows, or two parts if there are two `sizes`.

    `sizes` are shares or counts of rows. `stratify` gives labels whose shares every part keeps:
    True means the second array, and so does "auto" if that holds classes. `groups` keeps each
    group in one part. `time` puts earlier rows in earlier parts, and `shuffle=False` takes the
    rows to be in time order already.

    >>> X, y = np.arange(20).reshape(10, 2), [0] * 5 + [1] * 5
    >>> X_train, X_val, X_test, y_train, y_val, y_test = split(X, y)
    >>> len(X_train), sorted(y_val), sorted(y_test)
    (6, [0, 1], [0, 1])
    """
    arrays = tuple(map(as_rows, arrays))
    rows = count_rows(**{f"array {i + 1}": data for i, data in enumerate(arrays)})
    y = arrays[1] if len(arrays) > 1 else None
    if isinstance(stratify, str) and stratify == "auto":
        stratify = _class_codes(y) if shuffle and groups is None and time is None else None
    elif isinstance(stratify, bool):
        if stratify and y is None:
            raise InputError("stratify=True needs labels: call split(X, y), or pass stratify=y.")
        stratify = y if stratify else None
    if not shuffle and time is None:
        time = np.arange(rows)
    parts = split_rows(
        rows, sizes, stratify=stratify, groups=groups, time=time, random_state=random_state
    )
    return [take(data, part) for data in arrays for part in parts]


def split_rows(
    rows: int,
    sizes: Sequence[float],
    *,
    stratify: Any = None,
    groups: Any = None,
    time: Any = None,
    random_state: Any = 0,
) -> list[np.ndarray]:
    """The row numbers of each part of `split`: shuffled, or in the order of `time`.

    >>> split_rows(4, (0.75, 0.25), time=[2024, 2021, 2023, 2022])
    [array([1, 3, 2]), array([0])]
    """
    counts, rng = part_sizes(rows, sizes), generator(random_state)
    ways = {"stratify": stratify, "groups": groups, "time": time}
    given = [name for name, values in ways.items() if values is not None]
    if len(given) > 1:
        raise InputError("Split by only one of stratify, groups and time (or shuffle=False).")
    order = rng.permutation(rows)
    if not given:
        return np.split(order, counts.cumsum()[:-1])
    column = as_column(ways[given[0]], given[0])
    count_rows(X=order, **{given[0]: column})
    values, codes = distinct(column, given[0])
    if time is not None:
        _check_sortable(values)
        return np.split(codes.argsort(kind="stable"), counts.cumsum()[:-1])
    codes = codes.astype(np.min_scalar_type(len(values)))[order]  # narrow ones sort by radix
    if groups is not None:
        part_of = deal_groups(np.bincount(codes), counts, rng)[codes]
    else:
        table = deal_classes(np.bincount(codes), counts, rng)
        part_of = np.empty(rows, np.int8)
        parts_in_turn = np.tile(np.arange(len(counts), dtype=np.int8), len(table))
        part_of[codes.argsort(kind="stable")] = parts_in_turn.repeat(table.ravel())
    return [order.compress(part_of == part) for part in range(len(counts))]


def part_sizes(rows: int, sizes: Sequence[float]) -> np.ndarray:
    """Counts that add up to `rows`, each less than one row from its share."""
    sizes = list(sizes) if np.iterable(sizes) else []
    if len(sizes) not in (2, 3) or not all(isinstance(s, Real) and 0 <= s <= rows for s in sizes):
        raise InputError("sizes must be two or three shares or counts, such as (0.6, 0.2, 0.2).")
    if all(isinstance(size, Integral) for size in sizes) and sum(sizes) == rows:
        return np.array(sizes, np.intp)
    shares = [exact_share(size) for size in sizes]
    if abs(float(sum(shares)) - 1) > 1e-6:
        raise InputError(f"sizes must add up to 1 or to the {rows} rows, not to {sum(sizes):g}.")
    quotas = [share * rows / sum(shares) for share in shares]
    counts = [int(quota) for quota in quotas]
    by_remainder = sorted(range(len(sizes)), key=lambda i: (counts[i] > 0, counts[i] - quotas[i]))
    for part in [i for i in by_remainder if quotas[i] > counts[i]][: rows - sum(counts)]:
        counts[part] += 1
    if any(share and not count for share, count in zip(shares, counts, strict=True)):
        raise InputError(
            f"{rows} rows are too few for sizes {tuple(sizes)}: a part would be empty."
        )
    return np.array(counts)


def _check_sortable(times: np.ndarray) -> None:
    """Text sorts in time order only if it is written year first, with fixed widths."""
    if times.dtype.kind == "U":
        shapes = {re.sub(r"\d", "0", text) for text in times.tolist()}
        if len(shapes) > 1 or not re.match(r"0000(\D00|\D+0$|$)", shapes.pop()):
            raise InputError(
                f"time holds text like {times[0].item()!r}, which does not sort in time order. "
                "Convert it to dates or numbers."
            )


def _class_codes(y: Any) -> np.ndarray | None:
    """Each row's class, if y holds classes."""
    if y is None or np.size(y) != len(y):
        return None
    try:
        column = as_column(y, "y")
        encode(column[:100], "y")  # a target of fractions shows at once, and is spared the sort
        classes, codes = encode(column, "y")
    except InputError:  # fractions, and missing or mixed values, get a plain split
        return None
    return codes if 2 * len(classes) <= len(y) else None
