"""A user's file as a stream of bytes, unpacked if it is packed."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, BinaryIO

from keenfit.data.packing import Unpacked, unpacked
from keenfit.errors import InputError
lazy from keenfit.compute.disk.files import drafts_in
lazy from keenfit.compute.rows.spill import disk_errors, spill_folder, temporary_file

FilePath = str | os.PathLike[str]

STANDARD_INPUT, STANDARD_INPUT_NAME = "-", "standard input"


def source_name(path: FilePath) -> str:
    """What messages call a file."""
    return STANDARD_INPUT_NAME if path == STANDARD_INPUT else str(Path(path).expanduser())


def parquet_files(path: FilePath) -> list[Path]:
    """Those of a folder and of its folders such as year=2024, with part-2 before part-10."""
    folder = Path(path).expanduser()
    if path == STANDARD_INPUT or not folder.is_dir():
        return []
    files = []
    for entry in sorted(folder.glob("[!._]*"), key=_natural_order):
        if entry.is_dir():
            files += parquet_files(entry) if "=" in entry.name else []
        elif entry.suffix.lower() in (".parquet", ".parq", ".pq"):
            files.append(entry)
    return files


def _natural_order(path: Path) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(30), path.name), path.name


@contextmanager
def opened(path: FilePath) -> Iterator[io.BufferedIOBase]:
    """Open a file to read its content. Whatever goes wrong meanwhile names the file."""
    path = path if path == STANDARD_INPUT else Path(path).expanduser()
    if path != STANDARD_INPUT and Path(path).is_dir():
        raise InputError(f"{path} is a folder. Name one of the files in it.")
    try:
        with _binary(path) as file:
            yield unpacked(file, source_name(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def read_bytes(path: FilePath) -> bytes:
    """All the content of a file, or of standard input."""
    with opened(path) as stream:
        if isinstance(stream, Unpacked):
            return stream.read()
        # Told its size, Python reads a plain file in place; otherwise it joins two pieces.
        return stream.read(os.fstat(stream.fileno()).st_size) + stream.read()


def is_seekable(path: FilePath, stream: io.BufferedIOBase) -> bool:
    """Whether what `opened` gave is a file that anyone can open by its path, and read anywhere."""
    if path == STANDARD_INPUT or isinstance(stream, Unpacked):
        return False
    return Path(path).expanduser().is_file()


def check_unchanged(file: BinaryIO, size: int, source: FilePath) -> None:
    """For a file that is opened again for each part."""
    if os.fstat(file.fileno()).st_size != size:
        raise InputError(
            f"{source} changed while it was being read. Try again when nothing is writing to it."
        )


@contextmanager
def scratch_file(scratch: ExitStack) -> Iterator[tuple[Path, IO[bytes]]]:
    """A private file to write, and a path by which workers can read it until `scratch` closes."""
    with disk_errors():
        if sys.platform == "linux":  # a file with no name is freed even if the process is killed
            keeper = scratch.enter_context(temporary_file())
            path = Path("/proc/self/fd").resolve() / str(keeper.fileno())
        else:
            path = scratch.enter_context(drafts_in(Path(spill_folder()))) / "data"
        with path.open("w+b") as file:
            yield path, file


def _binary(path: FilePath) -> io.BufferedReader:
    if path != STANDARD_INPUT:
        return Path(path).open("rb")
    if sys.stdin.isatty():
        raise InputError("Nothing is piped to standard input. Pipe a table in, or name a file.")
    return open(sys.stdin.fileno(), "rb", closefd=False)
