import os
import sys
from contextlib import suppress
from types import SimpleNamespace

import IPython.display
import pytest

from keenfit.compute import progress as module
from keenfit.compute.progress import progress


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(module, "monotonic", lambda: clock.now)
    return clock


@pytest.fixture
def work(clock):
    """Four steps of work, each taking some seconds on the test's clock."""

    def work(label, seconds, step=lambda: None):
        with progress(label, 4) as advance:
            for _ in range(4):
                clock.now += seconds
                step()
                advance(1)

    return work


@pytest.fixture
def on_terminal(monkeypatch):
    """Call a function with a pseudo-terminal as stderr, and give what it drew there."""
    if os.name != "posix":
        pytest.skip("needs a pseudo-terminal")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")

    def run(function, *arguments):
        (screen, device), drawn = os.openpty(), b""
        with os.fdopen(device, "w", encoding="utf-8") as stream, monkeypatch.context() as patch:
            patch.setattr(sys, "stderr", stream)
            with suppress(KeyboardInterrupt):
                function(*arguments)
        with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as reader:
            while chunk := reader.read(4096):  # Linux ends a closed terminal with an error
                drawn += chunk
        return drawn.decode()

    return run


def test_a_terminal_shows_elapsed_and_remaining_time(on_terminal, work):
    drawn = on_terminal(work, "[red]Fitting", 30)
    assert "[red]Fitting" in drawn
    assert "25%  00:30 elapsed, 01:30 left" in drawn
    assert "75%  01:30 elapsed, 00:30 left" in drawn
    assert drawn.endswith("\x1b[2K")  # the line is erased


def test_quick_work_draws_nothing(on_terminal, work):
    assert on_terminal(work, "Fitting", 0.1) == ""


def test_a_pipe_gets_nothing(work, capsys):
    work("Fitting", 30)
    assert capsys.readouterr() == ("", "")


def test_only_the_outermost_work_draws(on_terminal, work):
    drawn = on_terminal(work, "Outer", 1, lambda: work("Inner", 1))
    assert "Outer" in drawn
    assert "Inner" not in drawn


def test_an_interrupt_gives_back_the_cursor_and_the_screen(on_terminal, work, clock):
    def interrupt():
        if clock.now > 2:
            raise KeyboardInterrupt

    drawn = on_terminal(work, "Fitting", 1, interrupt)
    assert drawn.rindex("\x1b[?25h") > drawn.rindex("\x1b[?25l")
    assert "Later" in on_terminal(work, "Later", 1)


def test_a_notebook_gets_one_bar_that_is_updated_and_cleared(monkeypatch, work):
    created, updates = [], []

    def display(bar, display_id):
        created.append(bar.data)
        return SimpleNamespace(update=lambda bar: updates.append(bar.data))

    monkeypatch.setattr(IPython, "get_ipython", lambda: SimpleNamespace(kernel=object()))
    monkeypatch.setattr("keenfit.compute.progress.display", display)
    work("<b>", 30)
    assert created == [
        '&lt;b&gt; <progress value="0.250"></progress> 25%  00:30 elapsed, 01:30 left'
    ]
    assert "50%" in updates[0]
    assert updates[-1] == ""
