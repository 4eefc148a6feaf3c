"""A user's file as a stream of bytes, unpacked if it is gzip."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from keenfit.errors import InputError

FilePath = str | os.PathLike[str]

STANDARD_INPUT, STANDARD_INPUT_NAME = "-", "standard input"
GZIP_ERRORS = (gzip.BadGzipFile, zlib.error, EOFError)


def unpacked(file: io.BufferedReader) -> io.BufferedIOBase:
    """The file's content. Its first bytes say whether it is gzip, since names often lie."""
    return gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file


@contextmanager
def opened(path: FilePath) -> Iterator[io.BufferedIOBase]:
    """Open a file to read its content. Whatever goes wrong meanwhile names the file."""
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
    with opened(path if path == STANDARD_INPUT else Path(path).expanduser()) as stream:
        # Told its size, Python reads a plain file in place; otherwise it joins two pieces.
        return stream.read(os.fstat(stream.fileno()).st_size) + stream.read()


def _binary(path: FilePath) -> io.BufferedReader:
    if path != STANDARD_INPUT:
        return Path(path).open("rb")
    if sys.stdin.isatty():
        raise InputError("Nothing is piped to standard input. Pipe a table in, or name a file.")
    return open(sys.stdin.fileno(), "rb", closefd=False)
