"""Files packed by gzip or Zstandard. Their first bytes say so, since names often lie."""

import io
import sys
lazy from compression import gzip, zstd

from keenfit.data.limits import check_unpacked
from keenfit.errors import InputError

# Not bzip2 or xz: Python takes a damaged stream of theirs, after the first, for the file's end.
_KINDS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "Zstandard"}
_BLOCK = 1 << 20


def unpacked(file: io.BufferedReader, source: str) -> io.BufferedIOBase:
    """The file's content."""
    start = file.peek(4)
    kind = next((kind for magic, kind in _KINDS.items() if start.startswith(magic)), None)
    return Unpacked(file, kind, source) if kind else file


class Unpacked(io.BufferedIOBase):
    """The content of a packed file. It stops as soon as it has unpacked too much."""

    def __init__(self, file: io.BufferedReader, kind: str, source: str) -> None:
        self._packed, self._kind, self._source = _Counted(file), kind, source
        self._stream = (gzip.open if kind == "gzip" else zstd.open)(self._packed)
        self._count = 0

    def read(self, size: int | None = -1) -> bytes:
        content, left = io.BytesIO(), sys.maxsize if size is None or size < 0 else size
        while left and (block := self._block(min(left, _BLOCK))):
            self._count += len(block)
            check_unpacked(self._count, self._packed.count, self._source)
            if len(block) == size:
                return block
            left -= content.write(block)
        return content.getvalue()

    def _block(self, size: int) -> bytes:
        try:
            return self._stream.read(size)
        except Exception as error:  # each module has errors of its own
            raise InputError(
                f"{self._source} is a cut or damaged {self._kind} file ({error}). Download or copy "
                "it again."
            ) from None


class _Counted(io.BufferedIOBase):
    """A pipe cannot tell how much of it has been read."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._file, self.count = file, 0

    def read(self, size: int | None = -1) -> bytes:
        self.count += len(block := self._file.read(size))
        return block
