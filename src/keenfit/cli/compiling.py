"""The notice that explains a slow first run."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from keenfit.cli.process import say


class _Notice(event.Listener):
    given = False

    def on_start(self, _: Any) -> None:
        if not self.given:
            self.given = True
            say("Compiling for this CPU. That happens once: later runs start sooner.")

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def compile_notice() -> Iterator[None]:
    """Say so, once, if a kernel is compiled rather than loaded from the cache."""
    with event.install_listener("numba:compile", _Notice()):
        yield
