"""A safetensors file with one JSON document in its metadata, and a checksum of every byte.

The checksum is the SHA-256 of the whole file with zeros in the place of its own 64 digits. That
rule and the document's `format` number hold in every format, so any release can tell a newer file
from a damaged one.
"""

import hashlib
import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import safetensors.numpy

from keenfit.compute.files import replacing
from keenfit.errors import ModelFileError

_KEY = "keenfit"
_BLANK = b"0" * 64
_LENGTH_BYTES = 8  # a safetensors file starts with the length of its JSON header
_BEFORE_CHECKSUM = rb'{"__metadata__":{"keenfit":"{\"checksum\":\"'
_CHECKSUM = slice(_start := _LENGTH_BYTES + len(_BEFORE_CHECKSUM), _start + len(_BLANK))


def write(path: Path, document: dict[str, Any], tensors: dict[str, np.ndarray]) -> None:
    """Write C-contiguous `tensors` and the `document`, whose keys must sort after "checksum"."""
    document = {"checksum": _BLANK.decode(), **document}
    text = json.dumps(document, sort_keys=True, separators=(",", ":"), allow_nan=False)
    with TemporaryDirectory() as folder:  # in memory, safetensors would copy the model twice
        unsigned = Path(folder, "unsigned")
        safetensors.numpy.save_file(tensors, unsigned, {_KEY: text})
        with unsigned.open("r+b") as content, replacing(path) as file:
            checksum = hashlib.file_digest(content, "sha256").hexdigest().encode()
            content.seek(_CHECKSUM.start)
            content.write(checksum)
            content.seek(0)
            shutil.copyfileobj(content, file)


def read(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The document, and each tensor's bytes as a view of the one copy that was verified."""
    if path.is_dir():
        raise ModelFileError("it is a folder. Name the model file, such as model.keenfit in it.")
    with path.open("rb") as file:
        _require_ours(file.read(_CHECKSUM.start))
        file.seek(0)
        content = np.fromfile(file, np.uint8)
    if _checksum(content.data) != content[_CHECKSUM].tobytes():
        raise ModelFileError(
            "it is damaged: its checksum does not match, so it was cut short or altered. "
            "Copy it again, or fit the model again."
        )
    data_start = _LENGTH_BYTES + int.from_bytes(content[:_LENGTH_BYTES].tobytes(), "little")
    header = json.loads(content[_LENGTH_BYTES:data_start].tobytes())
    document = json.loads(header.pop("__metadata__")[_KEY])
    data = content[data_start:]
    return document, {name: data[slice(*entry["data_offsets"])] for name, entry in header.items()}


def _checksum(content: memoryview) -> bytes:
    digest = hashlib.sha256(content[: _CHECKSUM.start])
    digest.update(_BLANK)
    digest.update(content[_CHECKSUM.stop :])
    return digest.hexdigest().encode()


def _require_ours(start: bytes) -> None:
    opening = start[_LENGTH_BYTES:]
    if opening == _BEFORE_CHECKSUM:
        return
    if not start:
        raise ModelFileError("it is empty. Copy it again, or fit the model again.")
    if _BEFORE_CHECKSUM.startswith(opening):
        raise ModelFileError("it is cut short, or not a keenfit model file. Copy it again.")
    if opening.startswith(b'{"'):
        found = "a safetensors file that keenfit did not write, or an altered one"
    elif start.startswith((b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")):
        found = "a pickle, which could run code if it were opened"
    else:
        found = "some other kind of file"
    raise ModelFileError(
        f"it is not a keenfit model file, but {found}. "
        "Name a file written by keenfit.save or by `keenfit fit`."
    )
