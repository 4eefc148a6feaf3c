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
from typing import IO, Any

from keenfit.data.limits import check_unpacked
from keenfit.errors import InputError
lazy from keenfit.compute.files import drafts_in
lazy from keenfit.compute.spill import disk_errors, spill_folder, temporary_file

FilePath = str | os.PathLike[str]

STANDARD_INPUT, STANDARD_INPUT_NAME = "-", "standard input"
GZIP_ERRORS = (gzip.BadGzipFile, zlib.error, EOFError)
_BLOCK = 1 << 20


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


def unpacked(file: io.BufferedReader, name: str = "The download") -> io.BufferedIOBase:
    """The file's content. Its first bytes say whether it is gzip, since names often lie."""
    return _Gzip(file, name) if file.peek(2).startswith(b"\x1f\x8b") else file


class _Counted(io.BufferedIOBase):
    """A pipe cannot tell how much of it has been read."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._file, self.count = file, 0

    def read(self, size: int | None = -1) -> bytes:
        self.count += len(block := self._file.read(size))
        return block

    def fileno(self) -> int:
        return self._file.fileno()


class _Gzip(gzip.GzipFile):
    """Stops as soon as it has unpacked too much."""

    def readinto(self, b: Any) -> int:
        return io.BufferedIOBase.readinto(self, b)  # which goes through `read`

    def __init__(self, file: io.BufferedReader, name: str) -> None:
        self._packed, self._source = _Counted(file), name
        super().__init__(fileobj=self._packed, mode="rb")

    def read(self, size: int | None = -1) -> bytes:
        content, left = io.BytesIO(), sys.maxsize if size is None or size < 0 else size
        while block := super().read(min(left, _BLOCK)):
            check_unpacked(self.tell(), self._packed.count, self._source)
            if len(block) == size:
                return block
            left -= content.write(block)
        return content.getvalue()


@contextmanager
def opened(path: FilePath) -> Iterator[io.BufferedIOBase]:
    """Open a file to read its content. Whatever goes wrong meanwhile names the file."""
    path = path if path == STANDARD_INPUT else Path(path).expanduser()
    if path != STANDARD_INPUT and Path(path).is_dir():
        raise InputError(f"{path} is a folder. Name one of the files in it.")
    try:
        with _binary(path) as file:
            yield unpacked(file, source_name(path))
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
