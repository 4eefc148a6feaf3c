"""A name of its own for each column."""

import re

import polars as pl


def with_names(frame: pl.DataFrame, header: list[str] | None) -> pl.DataFrame:
    """Give each column a name of its own, and drop those with neither a name nor a value."""
    if header and all(re.fullmatch("('.*')?", name) for name in header):  # as MATLAB quotes them
        header = [name[1:-1] for name in header]
    named = zip(header or [""] * frame.width, frame, strict=True)
    kept = [(name, cells) for name, cells in named if name or not _is_blank(cells)]
    names = unique_names([name for name, _ in kept])
    return pl.DataFrame({name: cells for name, (_, cells) in zip(names, kept, strict=True)})


def unique_names(names: list[str]) -> list[str]:
    """Each on one line, and none empty or repeated.

    >>> unique_names(["a", "", "a"])
    ['a', 'column_2', 'a_2']
    """
    written, taken = set(names), {}
    for position, name in enumerate(names, 1):
        unique = base = " ".join(name.split("\n")) or f"column_{position}"
        copy = 1
        while unique in taken or (unique != name and unique in written):
            copy += 1
            unique = f"{base}_{copy}"
        taken[unique] = position
    return list(taken)


def _is_blank(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.null_count() == len(cells)
    return bool((cells.str.strip_chars() == "").all())
