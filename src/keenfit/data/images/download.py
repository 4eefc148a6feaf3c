"""Published IDX files: downloaded once, checked, and kept unpacked in the cache."""

import hashlib
import io
import os
from collections.abc import Callable, Sequence
from pathlib import Path

lazy from pooch import HTTPDownloader

from keenfit.compute.disk.files import cache_folder, replacing
from keenfit.compute.progress import progress
from keenfit.data.packing import unpacked
from keenfit.errors import InputError

_TIMEOUT = (4, 30)  # seconds to connect, and to wait for more bytes
_LARGEST = 1 << 27  # no published file unpacks to more bytes than this


def fetch(dataset: str, file: str, sha256: str, mirrors: Sequence[str]) -> Path:
    """The cached `file`, downloaded if it is absent or damaged.

    `sha256` is that of the unpacked bytes, because mirrors wrap the same data differently.
    """
    path = cache_folder() / "datasets" / dataset / file
    if _is_intact(path, sha256):
        return path
    failures = []
    for mirror in os.environ.get("KEENFIT_MIRROR", "").split() or mirrors:
        url = f"{mirror.rstrip('/')}/{file}.gz"
        try:
            content = _download(url)
        except (OSError, ValueError) as error:
            failures.append(f"{url}: {_reason(error)}")
            continue
        if hashlib.sha256(content).hexdigest() == sha256:
            _store(path, content)
            return path
        failures.append(f"{url}: wrong checksum")
    raise InputError(
        f"Cannot download {dataset} ({'; '.join(failures)}). If you have its IDX files, give their "
        f'folder in place of the name, or call load_dataset("{dataset}", folder=...). '
        "KEENFIT_MIRROR names another server."
    )


def _is_intact(path: Path, sha256: str) -> bool:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == sha256
    except OSError:
        return False


def _download(url: str) -> bytes:
    body = io.BytesIO()
    with progress(f"Downloading {url.rpartition('/')[2]}", 1) as advance:
        download = HTTPDownloader(_PoochBar(advance), chunk_size=1 << 16, timeout=_TIMEOUT)
        download(url, body, None)
    body.seek(0)
    return unpacked(io.BufferedReader(body), url).read(_LARGEST)


def _reason(error: BaseException) -> str:
    """The first cause: the layers of HTTP libraries above it add only noise."""
    while error.__context__ is not None:
        error = error.__context__
    return getattr(error, "strerror", None) or str(error).partition(" for url")[0]


def _store(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(content)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Set KEENFIT_CACHE to a folder that you can "
            "write to."
        ) from None


class _PoochBar:
    """Our progress bar, behind the methods that pooch calls."""

    total = 0  # pooch sets it, if the server tells

    def __init__(self, advance: Callable[[float], None]) -> None:
        self._advance = advance

    def update(self, count: int) -> None:
        if self.total:
            self._advance(count / self.total)

    def reset(self) -> None:
        self.total = 0

    close = reset
