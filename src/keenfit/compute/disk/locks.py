"""Locks between processes, as files that last only while they are held.

The system frees the lock of a process that is killed, and its next holder deletes the file.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from pathlib import Path
lazy import fcntl  # which Windows lacks

from keenfit.compute.disk.cleanup import finally_


@contextmanager
def holding(lock: Path, on_wait: Callable[[], object] = lambda: None) -> Iterator[bool]:
    """Wait for the lock, unless `on_wait` raises. Gives False where the system has no locks."""
    if sys.platform == "win32":
        yield False
        return
    on_wait = cache(on_wait)  # once is enough
    while True:
        with ExitStack() as stack:
            stack.callback(os.close, descriptor := _open(lock))
            is_held = _take(descriptor, on_wait)
            if _is_named(descriptor, lock):  # else its last holder has deleted it
                stack.enter_context(finally_(lock.unlink))
                yield is_held
                return


def locked(
    path: Path, on_wait: Callable[[], object] = lambda: None
) -> AbstractContextManager[bool]:
    """Take turns with others that lock this file, by any of its names."""
    final = path.resolve()
    return holding(final.with_name(f".{final.name[:60]}.lock"), on_wait)


def _open(lock: Path) -> int:
    flags = os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        return os.open(lock, flags | os.O_RDWR, 0o666)  # NFS locks only what is open for writing
    except PermissionError:  # another user's
        return os.open(lock, flags | os.O_RDONLY, 0o666)


def _take(descriptor: int, on_wait: Callable[[], object]) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        on_wait()
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    except OSError:
        return False
    return True


def _is_named(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False
