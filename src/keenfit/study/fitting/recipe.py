"""How a study can be repeated."""

import hashlib
import os
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from keenfit.study.reading.sources import is_path

_OPTIONS = {"settings": "--set", "kinds": "--kind"}


def write_call(data: Any, arguments: Mapping[str, Any]) -> str:
    """As a command, or in Python if the data was not in files.

    >>> write_call("my sales.csv", {"model": ["knn"], "settings": {"p": 1}, "header": False})
    "keenfit fit 'my sales.csv' --model knn --set p=1 --no-header"
    """
    given = {
        name: value
        for name, value in arguments.items()
        if value is not None and (value is not False or name == "header")
        if not (isinstance(value, list | tuple | dict) and not value)
    }
    if is_path(data) and is_path(given.get("test", "")):
        words = (word for name, value in given.items() for word in _words(name, value))
        return shlex.join(["keenfit", "fit", os.fspath(data), *words])
    typed = (f"{name}={'test' if name == 'test' else repr(value)}" for name, value in given.items())
    return f"keenfit.fit({', '.join(['data', *typed])})"


def file_hash(data: Any) -> str | None:
    """The SHA-256 of the data, if that is one file."""
    if not (is_path(data) and (path := Path(data).expanduser()).is_file()):
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _words(name: str, value: Any) -> Iterator[str]:
    option = _OPTIONS.get(name, f"--{name.replace('_', '-')}")
    if isinstance(value, bool):
        yield option if value else f"--no-{name}"
        return
    if isinstance(value, Mapping):
        value = [f"{key}={item}" for key, item in value.items()]
    for item in value if isinstance(value, list | tuple) else [value]:
        yield from (option, str(item))
