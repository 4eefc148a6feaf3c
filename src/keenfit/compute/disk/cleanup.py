"""What must be tidied even when a command ends at once, without waiting for its threads."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


class _Duties:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.actions: list[Callable[[], object]] = []


_duties: dict[int, _Duties] = {}  # by process: a fork may copy a held lock


def _own() -> _Duties:
    return _duties.setdefault(os.getpid(), _Duties())


@contextmanager
def unbroken() -> Iterator[None]:
    """A short step that `abandon` waits for, and that never starts after it."""
    with _own().lock:
        yield


@contextmanager
def finally_(action: Callable[[], object]) -> Iterator[None]:
    """Do this when the block ends or is abandoned. If the system refuses, let it be."""
    duties = _own()
    with duties.lock:
        duties.actions.append(action)
    try:
        yield
    finally:
        with duties.lock, suppress(OSError):
            duties.actions.remove(action)
            action()


def abandon() -> None:
    """Tidy up for every thread. The caller must then end the process."""
    duties = _own()
    duties.lock.acquire()
    for action in reversed(duties.actions):
        with suppress(OSError):
            action()
