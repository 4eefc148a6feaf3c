"""A text file's bytes, in whatever encoding, as UTF-8 with plain newlines."""

import codecs
import io
from typing import IO, BinaryIO

lazy from charset_normalizer import from_bytes

from keenfit.errors import InputError

# In order of preference: Western text such as "°C" is often valid cp932 too, seldom the reverse.
_ENCODINGS = ["utf_16", "cp1252", "cp932"]
_BLOCK = 1 << 20


def as_utf8(text: bytes, encoding: str | None, path: str) -> tuple[bytes, str]:
    """The text with no byte-order mark and with LF for CRLF and CR, and the encoding it had."""
    found = "utf-8"
    if encoding is not None or not text.isascii():
        decoded, found = _decode(text, encoding, path)
        text = decoded.lstrip("\ufeff").encode()
    if b"\0" in text:
        raise _not_text(path)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text, found


def write_as_utf8(original: BinaryIO, copy: IO[bytes], encoding: str | None, path: str) -> str:
    """As `as_utf8`, from file to file. The encoding is judged on the first block that shows it."""
    original.seek(0)
    copy.truncate(copy.seek(0))
    _decode(bytes(4), encoding, path)  # refuses an unknown name
    decoder = codecs.getincrementaldecoder(encoding or "utf-8")()
    plain, line, block = io.IncrementalNewlineDecoder(decoder, translate=True), 1, b"start"
    while block:
        block = original.read(_BLOCK)
        try:
            text = plain.decode(block, final=not block)
        except UnicodeError as error:
            if encoding:
                before = block.count(b"\n", 0, getattr(error, "start", 0))
                raise _wrong_encoding(path, line + before, encoding) from None
            return write_as_utf8(original, copy, _detect(_around(original), path), path)
        if "\0" in text:
            raise _not_text(path)
        copy.write((text if copy.tell() else text.lstrip("\ufeff")).encode())
        line += text.count("\n")
    return encoding or "utf-8"


def _around(file: BinaryIO) -> bytes:
    """The last two blocks that were read, without any character that is cut in two."""
    start = file.seek(max(0, file.tell() - 2 * _BLOCK))
    sample = file.read(2 * _BLOCK)
    if len(sample) < 2 * _BLOCK:
        return sample
    end = sample.rfind(b"\n") + 1 or len(sample)
    if b"\0" in sample:  # UTF-16
        return sample[: end + end % 2]
    return sample[sample.find(b"\n") + 1 if start else 0 : end]


def _detect(data: bytes, path: str) -> str:
    plausible = {match.encoding for match in from_bytes(data, cp_isolation=_ENCODINGS)}
    if not plausible:
        raise _not_text(path)
    return min(plausible, key=_ENCODINGS.index)


def _decode(data: bytes, encoding: str | None, path: str) -> tuple[str, str]:
    try:
        return data.decode(encoding or "utf-8"), encoding or "utf-8"
    except LookupError:
        raise InputError(
            f"--encoding {encoding} is not known. Try utf-8, utf-16 or cp1252."
        ) from None
    except UnicodeDecodeError as error:
        if encoding is None:
            return _decode(data, _detect(data, path), path)
        raise _wrong_encoding(path, data.count(b"\n", 0, error.start) + 1, encoding) from None


def _wrong_encoding(path: str, line: int, encoding: str) -> InputError:
    return InputError(
        f"{path}, line {line}: this is not {encoding} text. Name another with --encoding."
    )


def _not_text(path: str) -> InputError:
    return InputError(
        f"{path} does not read as text. If it is an archive, unpack it; if "
        "it is text, name its encoding, as in --encoding cp1252 or --encoding utf-16-le."
    )
