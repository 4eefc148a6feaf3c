"""What a command needs as a process: its streams, its messages and its exit code."""

import ctypes
import gc
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any
lazy import json

lazy import typer

from keenfit.cli.imports import defer_imports
from keenfit.cli.stopping import stop, stop_on_signals
from keenfit.compute.disk.cleanup import unbroken
from keenfit.errors import InputError
from keenfit.report.text import printable

FAILED, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141
_HEAP = {-8: 1, -3: 2**25, -1: 2**27}  # M_ARENA_MAX, M_MMAP_THRESHOLD and M_TRIM_THRESHOLD

_alone = ContextVar("has_own_process", default=False)


def run(app: Callable[[], object]) -> None:
    for name, mode in {"stdin": "r", "stdout": "w", "stderr": "w"}.items():
        if getattr(sys, name) is None:  # closed, as by `2>&-`
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    stop_on_signals()
    lighten()
    _share_one_heap()
    _alone.set(True)
    try:
        app()
    finally:
        _drop_what_cannot_be_printed()
        gc.freeze()


def lighten() -> None:
    """Start sooner, by means that a library must not use in another program's process."""
    # Imports make a million objects that live to the end. Searching them for garbage, again and
    # again and once more at exit, would be a third of a small job's time.
    gc.set_threshold(200_000)
    gc.callbacks.append(_spare_imports)
    defer_imports()


def _share_one_heap() -> None:
    """glibc would keep what each thread frees for that thread alone: 100 MB more, on two cores.

    It would also give each part's arrays back to the system, and have the next part's zeroed.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for option, value in _HEAP.items():
            mallopt(option, value)


def _spare_imports(*_: Any) -> None:
    """The first search would find little else."""
    gc.freeze()
    gc.callbacks.remove(_spare_imports)


def _drop_what_cannot_be_printed() -> None:
    """Python would try once more as it ends, complain, and change the exit code."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def has_own_process() -> bool:
    return _alone.get()


def say(message: str) -> None:
    with suppress(OSError):  # no message is worth the work that it would end
        print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def print_json(record: dict[str, Any]) -> None:
    print(json.dumps(record, indent=2, allow_nan=False))


@contextmanager
def job() -> Iterator[None]:
    """Turn what goes wrong in a command into one message and an exit code."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            try:
                yield
            finally:
                with unbroken():  # what fails because the command is being stopped is no news
                    pass
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`
        raise typer.Exit(PIPE_CLOSED) from None
    except KeyboardInterrupt:
        if has_own_process():  # Polars raises it by itself
            stop(signal.SIGINT)
        raise _stop("Interrupted.", INTERRUPTED) from None
    except InputError as error:
        raise _stop(f"Error: {error}", BAD_INPUT) from None
    except OSError as error:
        place = error.filename or "the output"
        message = f"Error: cannot use {place}: {error.strerror}. Check the path and the disk."
        raise _stop(message, BAD_INPUT) from None
    except MemoryError:
        raise _stop(
            "Error: out of memory. Give a lower --memory, or use fewer rows or columns.", FAILED
        ) from None


def _stop(message: str, code: int) -> typer.Exit:
    say(message)
    return typer.Exit(code)
