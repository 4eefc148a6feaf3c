"""A progress bar with elapsed and remaining time, on a terminal or in a notebook.

It appears only once the work has proved long, and only the outermost piece of work draws one.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from html import escape
from time import monotonic
from typing import Any

lazy from IPython.display import HTML, display
lazy from rich.console import Console
lazy from rich.live import Live
lazy from rich.progress_bar import ProgressBar
lazy from rich.table import Table
lazy from rich.text import Text

DELAY = 0.5  # seconds of work before a bar appears
_REDRAW = 0.1

_screen = threading.Lock()  # held by the work that may draw


@contextmanager
def progress(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Give `advance(amount)`, which any thread may call as the work goes on."""
    view = _view()
    if view is None or not _screen.acquire(blocking=False):
        yield lambda amount: None
        return
    start, lock = monotonic(), threading.Lock()
    done, next_draw = 0.0, start + DELAY

    def advance(amount: float) -> None:
        nonlocal done, next_draw
        with lock:
            done, now = done + amount, monotonic()
            if now >= next_draw and 0 < done < total:
                next_draw, share, elapsed = now + _REDRAW, done / total, now - start
                left = elapsed * (1 - share) / share
                view.draw(
                    label, share, f"{share:.0%}  {_clock(elapsed)} elapsed, {_clock(left)} left"
                )

    try:
        yield advance
    finally:
        _screen.release()
        view.erase()


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds))).removeprefix("0:")


def _view() -> _TerminalBar | _NotebookBar | None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        return _NotebookBar()
    return _TerminalBar() if sys.stderr is not None and sys.stderr.isatty() else None


class _TerminalBar:
    _live: Any = None

    def draw(self, label: str, share: float, times: str) -> None:
        if self._live is None:
            self._live = Live(
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        line = Table.grid(padding=(0, 2))
        line.add_row(Text(label), ProgressBar(1, share, width=24), Text(times))
        self._live.update(line, refresh=True)

    def erase(self) -> None:
        if self._live is not None:
            self._live.stop()


class _NotebookBar:
    _handle: Any = None

    def draw(self, label: str, share: float, times: str) -> None:
        bar = HTML(f'{escape(label)} <progress value="{share:.3f}"></progress> {times}')
        if self._handle is None:
            self._handle = display(bar, display_id=True)
        else:
            self._handle.update(bar)

    def erase(self) -> None:
        if self._handle is not None:
            self._handle.update(HTML(""))
