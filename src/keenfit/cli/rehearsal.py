"""Compiling on a second core.

Numba compiles one kernel at a time. So while a command compiles for its first models, another
process tries the last ones on a few rows, and leaves their kernels in the cache. Nothing else comes
back from it, and the command never waits for it.
"""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from math import inf
from tempfile import TemporaryFile
from threading import Thread
from typing import Any

from numba.core import event

from keenfit.cli.compiling import can_keep_kernels
from keenfit.cli.process import has_own_process
from keenfit.compute.disk.cleanup import abandon, finally_
from keenfit.compute.threads import thread_count
from keenfit.report.results import CANDIDATE
from keenfit.study.fitting.candidates import Candidate
from keenfit.study.selection.contest import Contest
from keenfit.study.selection.ranking import around_trials
from keenfit.study.selection.trial import try_candidate

_ROWS = 2_000
_MOST_CELLS = 10_000_000  # more would not be worth a second copy
_PROGRAM = """
from keenfit.cli.process import lighten
lighten()
from keenfit.cli.rehearsal import perform
perform()
"""


def allow_rehearsals() -> None:
    if has_own_process() and can_keep_kernels():
        around_trials.set(_rehearsed)


@contextmanager
def _rehearsed(candidates: list[Candidate], contest: Contest) -> Iterator[None]:
    """If anything is compiled inside, start the other process. It ends with the block."""
    later = [each for each in candidates[:0:-1] if each.role == CANDIDATE]
    is_large = contest.saves_memory or contest.samples.X.size > _MOST_CELLS
    if not later or thread_count() < 2 or is_large:
        yield
        return
    starter = _Starter(later, contest)
    with finally_(starter.end), event.install_listener("numba:compile", starter):
        yield


def _end_with(parent: int) -> None:
    """A command that is killed cannot end this process."""
    while os.getppid() == parent:
        time.sleep(0.1)
    abandon()
    os._exit(0)


def perform() -> None:
    Thread(target=_end_with, args=[int(sys.argv[1])], daemon=True).start()
    candidates, contest = pickle.load(sys.stdin.buffer)
    for candidate in candidates:
        try_candidate(candidate, contest)


class _Starter(event.Listener):
    def __init__(self, candidates: list[Candidate], contest: Contest) -> None:
        self.candidates, self.contest = candidates, contest
        self.process: subprocess.Popen[bytes] | None = None

    def on_start(self, _: Any) -> None:
        candidates, self.candidates = self.candidates, []
        if not candidates:
            return
        train, held = self.contest.folds[0]
        brief = replace(self.contest, folds=[(train[:_ROWS], held[:_ROWS])], deadline=inf)
        # Without it, the command is only slower.
        with suppress(OSError, pickle.PicklingError), TemporaryFile() as work:
            pickle.dump((candidates, brief), work)
            work.seek(0)
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM, str(os.getpid())],
                stdin=work,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OMP_NUM_THREADS": "1"},
            )

    def on_end(self, _: Any) -> None:
        pass

    def end(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.wait()
