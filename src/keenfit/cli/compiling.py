"""The notice that explains a slow first run, and the way to interrupt one."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from keenfit.cli.process import has_own_process, say


class _Notice(event.Listener):
    given = False

    def on_start(self, _: Any) -> None:
        if not self.given:
            self.given = True
            say("Compiling for this CPU. That happens once: later runs start sooner.")

    def on_end(self, _: Any) -> None:
        pass


class _Interruption(event.Listener):
    """Ctrl-C reaches only the main thread, which would then wait for a worker's whole kernel."""

    asked = False

    def ask(self, *_: Any) -> None:
        self.asked = True
        raise KeyboardInterrupt

    def on_start(self, _: Any) -> None:
        if self.asked:
            raise KeyboardInterrupt

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def compile_notice() -> Iterator[None]:
    """Say so, once, if a kernel is compiled rather than loaded from the cache."""
    interruption = _Interruption()
    if has_own_process() and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interruption.ask)
    with (
        event.install_listener("numba:compile", _Notice()),
        event.install_listener("numba:run_pass", interruption),
    ):
        yield
