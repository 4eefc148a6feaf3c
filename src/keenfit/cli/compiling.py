"""The notice that explains a slow first run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from keenfit.cli.process import say
from keenfit.compute.disk.files import cache_folder


def can_keep_kernels() -> bool:
    folder = cache_folder().absolute() / "kernels"
    nearest = next(filter(os.path.exists, (folder, *folder.parents)))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


class _Notice(event.Listener):
    given = False

    def on_start(self, _: Any) -> None:
        if not self.given:
            self.given = True
            outlook = (
                "That happens once: later runs start sooner."
                if can_keep_kernels()
                else "To do that only once, set KEENFIT_CACHE to a folder that you can write in."
            )
            say(f"Compiling for this CPU. {outlook}")

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def compile_notice() -> Iterator[None]:
    """Say so, once, if a kernel is compiled rather than loaded from the cache."""
    with event.install_listener("numba:compile", _Notice()):
        yield
