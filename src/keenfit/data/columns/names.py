"""A name of its own for each column."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import polars as pl


def with_names(frame: pl.DataFrame, header: list[str] | None) -> pl.DataFrame:
    """Give each column a name of its own, and drop those with neither a name nor a value."""
    written = header or [""] * frame.width
    names = column_names(written, blank_columns(frame, written))
    return pl.DataFrame({name: frame.to_series(j) for j, name in names.items()})


def blank_columns(frame: pl.DataFrame, header: Sequence[str]) -> frozenset[int]:
    """The places of the columns with neither a name nor a value."""
    unnamed = (j for j, name in enumerate(_unquoted(header)) if not name)
    return frozenset(j for j in unnamed if _is_blank(frame.to_series(j)))


def column_names(header: Sequence[str], blank: Collection[int]) -> dict[int, str]:
    """A name for each column that is not `blank`, by its place."""
    kept = {j: name for j, name in enumerate(_unquoted(header)) if j not in blank}
    return dict(zip(kept, unique_names(list(kept.values())), strict=True))


def _unquoted(header: Sequence[str]) -> Sequence[str]:
    is_quoted = all(re.fullmatch("('.*')?", name) for name in header)  # as MATLAB writes them
    return [name[1:-1] for name in header] if is_quoted else header


def unique_names(names: list[str]) -> list[str]:
    """Each on one line, and none empty or repeated.

    >>> unique_names(["a", "", "a"])
    ['a', 'column_2', 'a_2']
    """
    written, taken, copies = set(names), {}, Counter[str]()
    for position, name in enumerate(names, 1):
        unique = base = " ".join(name.split("\n")) or f"column_{position}"
        while unique in taken or (unique != name and unique in written):
            copies[base] += 1
            unique = f"{base}_{copies[base] + 1}"
        taken[unique] = position
    return list(taken)


def _is_blank(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.null_count() == len(cells)
    return bool((cells.str.strip_chars() == "").all())
