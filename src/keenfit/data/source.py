"""A user's file as a stream of bytes, unpacked if it is gzip."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from keenfit.errors import InputError

FilePath = str | os.PathLike[str]

STANDARD_INPUT, STANDARD_INPUT_NAME = "-", "standard input"
GZIP_ERRORS = (gzip.BadGzipFile, zlib.error, EOFError)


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


def unpacked(file: io.BufferedReader) -> io.BufferedIOBase:
    """The file's content. Its first bytes say whether it is gzip, since names often lie."""
    return gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file


@contextmanager
def opened(path: FilePath) -> Iterator[io.BufferedIOBase]:
    """Open a file to read its content. Whatever goes wrong meanwhile names the file."""
    path = path if path == STANDARD_INPUT else Path(path).expanduser()
    if path != STANDARD_INPUT and Path(path).is_dir():
        raise InputError(f"{path} is a folder. Name one of the files in it.")
    try:
        with _binary(path) as file:
            yield unpacked(file)
    except GZIP_ERRORS as error:
        raise InputError(
            f"{path} is a cut or damaged gzip file ({error}). Download or copy it again."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def read_bytes(path: FilePath) -> bytes:
    """All the content of a file, or of standard input."""
    with opened(path) as stream:
        # Told its size, Python reads a plain file in place; otherwise it joins two pieces.
        return stream.read(os.fstat(stream.fileno()).st_size) + stream.read()


def is_seekable(path: FilePath, stream: io.BufferedIOBase) -> bool:
    """Whether what `opened` gave is a file that anyone can open by its path, and read anywhere."""
    if path == STANDARD_INPUT or isinstance(stream, gzip.GzipFile):
        return False
    return Path(path).expanduser().is_file()


@contextmanager
def scratch_file(scratch: ExitStack) -> Iterator[tuple[Path, IO[bytes]]]:
    """A private file to write, and a path by which workers can read it until `scratch` closes."""
    from keenfit.compute.spill import disk_errors, spill_folder, temporary_file

    with disk_errors():
        if sys.platform == "linux":  # a file with no name is freed even if the process is killed
            keeper = scratch.enter_context(temporary_file())
            path = Path("/proc/self/fd").resolve() / str(keeper.fileno())
        else:
            folder = TemporaryDirectory(prefix="keenfit-", dir=spill_folder())
            path = Path(scratch.enter_context(folder), "data")
        with path.open("w+b") as file:
            yield path, file


def _binary(path: FilePath) -> io.BufferedReader:
    if path != STANDARD_INPUT:
        return Path(path).open("rb")
    if sys.stdin.isatty():
        raise InputError("Nothing is piped to standard input. Pipe a table in, or name a file.")
    return open(sys.stdin.fileno(), "rb", closefd=False)
