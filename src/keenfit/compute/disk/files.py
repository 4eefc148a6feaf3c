"""Where keenfit keeps its cache, and how it writes any file: whole, or not at all.

Files are written in a hidden folder of drafts beside their place, and then moved. The folder is
locked while in use, so one that a killed process left is deleted by the next to write there.
"""

import errno
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO
lazy import secrets

lazy from platformdirs import user_cache_path

from keenfit.compute.disk.cleanup import finally_, unbroken
from keenfit.compute.disk.locks import holding

NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG

_DRAFTS = ".keenfit-{}.part"
_LOCK = ".keenfit-in-use"
_PRIVATE = 0o700 if os.name == "posix" else 0o777  # on Windows the files would stay private


def cache_folder() -> Path:
    """The folder for compiled kernels and downloads: `KEENFIT_CACHE`, or the user's cache."""
    return Path(os.environ.get("KEENFIT_CACHE") or user_cache_path("keenfit", appauthor=False))


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only if the block ends without an error."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or device cannot be replaced
        with Path(path).open("wb") as stream:
            yield stream
        return
    final = Path(path).resolve()
    try:
        with drafts_in(final.parent) as drafts:
            with unbroken():
                file = (drafts / final.name).open("xb")
            with file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            publish(drafts, [final.name])
    except OSError as error:
        if error.errno in NO_ROOM or ".keenfit-" in str(error.filename):
            error.filename = os.fspath(path)
        raise


@contextmanager
def drafts_in(folder: Path) -> Iterator[Path]:
    """A private folder in this one, deleted when the block ends."""
    _sweep(folder)
    while True:
        drafts = folder / _DRAFTS.format(secrets.token_hex(8))
        with ExitStack() as stack:
            with unbroken():
                stack.enter_context(finally_(partial(shutil.rmtree, drafts, ignore_errors=True)))
                drafts.mkdir(_PRIVATE)
            try:
                stack.enter_context(holding(drafts / _LOCK, _give_up))
            except FileNotFoundError, BlockingIOError:  # another's sweep came first
                continue
            yield drafts
            return


def publish(drafts: Path, names: Collection[str]) -> None:
    """Move these drafts into the folder that holds theirs. Ctrl-C does not part them.

    A file that is replaced passes on its permissions, and must be one that the user may write.
    """

    def move_the_rest() -> None:
        for name in names:
            if (drafts / name).exists():
                (drafts / name).replace(drafts.parent / name)

    with unbroken():
        for name in names:
            (drafts / name).stat()  # all must be there before any is moved
            with suppress(FileNotFoundError):
                _copy_access(drafts.parent / name, drafts / name)
        try:
            move_the_rest()
        except KeyboardInterrupt, SystemExit:
            move_the_rest()
            raise


def _sweep(folder: Path) -> None:
    for drafts in folder.glob(_DRAFTS.format("[0-9a-f]" * 16)):
        if not drafts.is_symlink():
            with suppress(OSError), holding(drafts / _LOCK, _give_up) as is_left:
                if is_left:
                    _delete_left(drafts)


def _delete_left(drafts: Path) -> None:
    """Under another name, in which a process that has only just made it cannot lock it anew."""
    shutil.rmtree(drafts.rename(drafts.with_name(_DRAFTS.format(secrets.token_hex(8)))))


def _give_up() -> None:
    raise BlockingIOError


def _copy_access(final: Path, draft: Path) -> None:
    status = final.stat()
    if not os.access(final, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(final))
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)) if hasattr(os, "chown") else ():
        with suppress(OSError):  # only root may give a file away
            os.chown(draft, owner, group)
    shutil.copymode(final, draft)
