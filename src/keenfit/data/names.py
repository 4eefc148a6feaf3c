"""A name of its own for each column."""

import polars as pl


def with_names(frame: pl.DataFrame, header: list[str] | None) -> pl.DataFrame:
    """Give each column a name of its own, and drop those with neither a name nor a value."""
    named = zip(header or [""] * frame.width, frame, strict=True)
    kept = [(name, cells) for name, cells in named if name or not _is_blank(cells)]
    written = {name for name, _ in kept}
    columns: dict[str, pl.Series] = {}
    for position, (name, cells) in enumerate(kept, 1):
        unique = base = " ".join(name.split("\n")) or f"column_{position}"
        copy = 1
        while unique in columns or (unique != name and unique in written):
            copy += 1
            unique = f"{base}_{copy}"
        columns[unique] = cells
    return pl.DataFrame(columns)


def _is_blank(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.null_count() == len(cells)
    return bool((cells.str.strip_chars() == "").all())
