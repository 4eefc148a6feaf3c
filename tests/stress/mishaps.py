"""Run a command in a process of its own, in which something goes wrong.

The processes are forked from a server that has only imported the package, so they start quickly.
"""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from keenfit.cli import main
from keenfit.data.memory import Budget

IN_PARTS = "--memory=400MB"  # here it stands for parts of a few rows

_NOBODY = 65534
_JOBS = "fit", "predict", "update", "cluster", "compress", "rules"
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(
    ["keenfit.report.page", "plotly.graph_objects", *(f"keenfit.study.{job}" for job in _JOBS)]
)


class Command:
    """Runs in `folder`, and keeps its temporary files in `folder / "scratch"`."""

    def __init__(self, folder, words, mishap=None):
        self._line, far_end = _processes.Pipe()
        self._errors, errors = _processes.Pipe(duplex=False)
        arguments = folder, words, mishap, far_end, errors
        self.process = _processes.Process(target=_run, args=arguments, daemon=True)
        self.process.start()
        far_end.close()
        errors.close()

    def wait_for_pause(self):
        assert self._line.poll(600)
        self._line.recv()

    def resume(self):
        self._line.send("on")

    def outcome(self):
        """The exit code, and what it wrote to stderr, but for the notice about compiling."""
        self.process.join(600)
        assert self.process.exitcode is not None
        lines = os.read(self._errors.fileno(), 2**16).decode().splitlines(keepends=True)
        return self.process.exitcode, "".join(line for line in lines if "Compiling" not in line)


def _run(folder, words, mishap, line, errors):
    os.chdir(folder)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(errors.fileno(), 2)
    os.environ["TMPDIR"], tempfile.tempdir = str(folder / "scratch"), None
    if IN_PARTS in words:
        Budget.of = lambda _: Budget(spare=40_000, part_cells=512)
    if mishap:
        mishap(line)
    sys.stdout, sys.stderr = (os.fdopen(number, "w", 1, closefd=False) for number in (1, 2))
    sys.argv = ["keenfit", *words]
    main()


def _pause_at_first_output(pause):
    """At the moment when a file has been written in out/, and not yet given its name."""
    sync = os.fsync

    def paused(descriptor):
        drafts = (path.stat() for path in Path("out").rglob(".*/*"))
        if any(os.path.samestat(os.fstat(descriptor), status) for status in drafts):
            os.fsync = sync
            pause()
        sync(descriptor)

    os.fsync = paused


def waits_while_writing(line):
    _pause_at_first_output(lambda: (line.send("paused"), line.recv()))


def hangs_while_writing(line):
    """As a long call into a library would, which no exception can end."""

    def hang():
        line.send("paused")
        while True:
            with suppress(BaseException):
                time.sleep(1)

    _pause_at_first_output(hang)


def full_disk(room, _):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))


def closed_pipe(_):
    reading, writing = os.pipe()
    os.close(reading)
    os.dup2(writing, 1)


def ordinary_user(_):
    """Root may write anywhere. It stays the effective user, who can still read the package."""
    if os.getuid() == 0:
        os.setresuid(_NOBODY, 0, 0)
