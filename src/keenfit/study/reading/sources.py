"""What `DATA` may be: a table's file, a frame, an array, IDX files or a data set's name."""

import os
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from keenfit.data.images.catalogue import DATASET_NAMES
from keenfit.data.options import ReadOptions
from keenfit.data.source import STANDARD_INPUT, opened, parquet_files
from keenfit.errors import InputError
lazy from keenfit.data.frames import frame_table
lazy from keenfit.data.images.idx_folder import find_files
lazy from keenfit.data.images.idx_parts import ImageParts, image_parts
lazy from keenfit.data.memory import Budget
lazy from keenfit.data.opening import table_parts
lazy from keenfit.data.parts import TableParts
lazy from keenfit.data.reading import load_table
lazy from keenfit.data.table import Table


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def as_dataset(data: Any) -> str | Path | None:
    """What to pass to `load_dataset`, or None if the data is no set of images.

    A file, or a folder of IDX files, goes before a data set of the same name.
    """
    if not is_path(data) or data == STANDARD_INPUT:
        return None
    path = Path(data).expanduser()
    if data in DATASET_NAMES and not path.is_file():
        return path if path.is_dir() and find_files(path) else data
    if not path.exists():
        raise InputError(
            f"{data} is not a file, a folder or a data set's name ({', '.join(DATASET_NAMES)}). "
            "Check the path."
        )
    if not path.is_dir():
        return None
    return None if parquet_files(path) and not find_files(path) else path


def is_idx_file(data: Any) -> bool:
    if not (is_path(data) and Path(data).expanduser().is_file()):  # a pipe can be read only once
        return False
    with opened(Path(data).expanduser()) as file:
        start = file.read(3)
    return len(start) == 3 and start[:2] == b"\0\0" and 8 <= start[2] <= 14


def open_table(data: Any, read_options: dict[str, Any]) -> Table:
    # Polars is imported only for tables.
    if isinstance(data, Table):
        return data
    _refuse_idx_file(data)
    return (
        load_table(data, **read_options)
        if is_path(data)
        else frame_table(data, ReadOptions(**read_options))
    )


def open_parts(
    data: Any, read_options: dict[str, Any], budget: Budget
) -> AbstractContextManager[TableParts]:
    """Any table in parts. One that fits in memory is a single part."""
    if not is_path(data):
        return nullcontext(TableParts.of(open_table(data, read_options)))
    _refuse_idx_file(data)
    return table_parts(data, ReadOptions(**read_options), budget)


def open_images(data: Any, split: str, budget: Budget) -> AbstractContextManager[ImageParts | None]:
    """An IDX file, or a folder's `split`, in parts. None for other data, and for what fits."""
    if isinstance(as_dataset(data), Path) or is_idx_file(data):
        return image_parts(Path(data).expanduser(), split, budget)
    return nullcontext()


def _refuse_idx_file(data: Any) -> None:
    if is_idx_file(data):
        raise InputError(f"{data} is one IDX file. Name the folder with the images and labels.")
