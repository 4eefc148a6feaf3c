"""A text file's bytes, in whatever encoding, as UTF-8 with plain newlines."""

from keenfit.errors import InputError

# In order of preference: Western text such as "°C" is often valid cp932 too, seldom the reverse.
_ENCODINGS = ["utf_16", "cp1252", "cp932"]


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


def _detect(data: bytes, path: str) -> str:
    from charset_normalizer import from_bytes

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
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not {encoding} text. Name another with --encoding."
        ) from None


def _not_text(path: str) -> InputError:
    return InputError(
        f"{path} does not read as text. If it is an archive, unpack it; if "
        "it is text, name its encoding, as in --encoding cp1252 or --encoding utf-16-le."
    )
