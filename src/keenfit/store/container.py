"""A safetensors file with one JSON document in its metadata, and a checksum of every byte.

The checksum is the SHA-256 of the whole file with zeros in the place of its own 64 digits. That
rule and the document's `format` number hold in every format, so any release can tell a newer file
from a damaged one.
"""

import hashlib
import json
import mmap
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from keenfit.compute.disk.files import replacing
from keenfit.compute.rows.mapped import pieces
from keenfit.errors import ModelFileError

_KEY = "keenfit"
_BLANK = b"0" * 64
_LENGTH_BYTES = 8  # a safetensors file starts with the length of its JSON header
_BEFORE_CHECKSUM = rb'{"__metadata__":{"keenfit":"{\"checksum\":\"'
_CHECKSUM = slice(_start := _LENGTH_BYTES + len(_BEFORE_CHECKSUM), _start + len(_BLANK))
_LONGEST_HEADER = 10**8  # safetensors reads none longer


def write(path: Path, document: dict[str, Any], tensors: dict[str, np.ndarray]) -> None:
    """Write C-contiguous `tensors` and the `document`, whose keys must sort after "checksum".

    The safetensors library would hold every page of a mapped tensor, so this lays out the file.
    """
    names = sorted(tensors, key=lambda name: (-tensors[name].itemsize, name))  # so all are aligned
    ordered = {name: tensors[name] for name in names}
    start = _header({"checksum": _BLANK.decode(), **document}, ordered)
    start[_CHECKSUM] = _checksum(chain([start], _bytes_of(ordered.values())))
    with replacing(path) as file:
        file.writelines(chain([start], _bytes_of(ordered.values())))


def read(path: Path, mapped: bool = False) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The document, and each tensor's bytes as a view of the one copy or map that was verified."""
    if path.is_dir():
        raise ModelFileError("it is a folder. Name the model file, such as model.keenfit in it.")
    with path.open("rb") as file:
        _require_ours(file.read(_CHECKSUM.start))
        file.seek(0)
        if mapped:
            content = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
        else:
            content = np.fromfile(file, np.uint8)
    before, after = content[: _CHECKSUM.start], content[_CHECKSUM.stop :]
    if _checksum(chain([before, _BLANK], pieces(after))) != content[_CHECKSUM].tobytes():
        raise ModelFileError(
            "it is damaged: its checksum does not match, so it was cut short or altered. "
            "Copy it again, or fit the model again."
        )
    data_start = _LENGTH_BYTES + int.from_bytes(content[:_LENGTH_BYTES].tobytes(), "little")
    header = json.loads(content[_LENGTH_BYTES:data_start].tobytes())
    document = json.loads(header.pop("__metadata__")[_KEY])
    data = content[data_start:]
    return document, {name: data[slice(*entry["data_offsets"])] for name, entry in header.items()}


def starts_as_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(_CHECKSUM.start)[_LENGTH_BYTES:] == _BEFORE_CHECKSUM


def _header(document: dict[str, Any], tensors: dict[str, np.ndarray]) -> bytearray:
    text = json.dumps(document, sort_keys=True, separators=(",", ":"), allow_nan=False)
    header: dict[str, Any] = {"__metadata__": {_KEY: text}}
    end = 0
    for name, tensor in tensors.items():
        kind = "BOOL" if tensor.dtype == bool else f"{tensor.dtype.kind}{8 * tensor.itemsize}"
        offsets = [end, end := end + tensor.nbytes]
        header[name] = {"dtype": kind.upper(), "shape": tensor.shape, "data_offsets": offsets}
    encoded = json.dumps(header, separators=(",", ":")).encode()
    encoded += b" " * (-len(encoded) % 8)
    if len(encoded) > _LONGEST_HEADER:
        raise ModelFileError("its labels and options take over 100 MB. Give long lists as arrays.")
    return bytearray(len(encoded).to_bytes(_LENGTH_BYTES, "little") + encoded)


def _bytes_of(tensors: Iterable[np.ndarray]) -> Iterator[Any]:
    for tensor in tensors:
        yield from pieces(tensor.reshape(-1).view(np.uint8))


def _checksum(content: Iterable[Any]) -> bytes:
    digest = hashlib.sha256()
    for piece in content:
        digest.update(piece)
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
