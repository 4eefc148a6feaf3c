"""What the cases of functions share."""

from functools import cache, partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.harness import Call

PEER = "scikit-learn"


def function(module: str, name: str, settings: dict[str, Any], *data: Any) -> Call:
    return partial(getattr(import_module(module), name), *data, **settings)


def scratch(name: str) -> Path:
    """A path that lasts until the process ends."""
    return Path(_folder().name, name)


@cache
def _folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory()
