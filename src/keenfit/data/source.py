"""A user's file as a stream of bytes, unpacked if it is gzip."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from keenfit.errors import InputError

FilePath = str | os.PathLike[str]

GZIP_ERRORS = (gzip.BadGzipFile, zlib.error, EOFError)


def unpacked(file: io.BufferedReader) -> io.BufferedIOBase:
    """The file's content. Its first bytes say whether it is gzip, since names often lie."""
    return gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file


@contextmanager
def opened(path: FilePath) -> Iterator[io.BufferedIOBase]:
    """Open a file to read its content. Whatever goes wrong meanwhile names the file."""
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder. Name one of the files in it.")
    try:
        with Path(path).open("rb") as file:
            yield unpacked(file)
    except GZIP_ERRORS as error:
        raise InputError(
            f"{path} is a cut or damaged gzip file ({error}). Download or copy it again."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
