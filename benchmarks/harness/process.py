"""A process that runs functions on request, under this Python or another.

Some peers have no build for the Python that keenfit needs. So what such a process imports, the
harness and the peer's topic, must also run under an older one, where keenfit is absent.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

Run = Callable[..., Any]


@contextmanager
def process(python: str = sys.executable) -> Iterator[Run]:
    """Give `run(function, *arguments)`, which answers or raises as the function does there."""
    here, there = Pipe()
    command = [python, "-m", __name__, str(there.fileno())]

    def run(function: Run, *arguments: Any) -> Any:
        here.send((function, arguments))
        if isinstance(answer := here.recv(), Exception):
            raise answer
        return answer

    with subprocess.Popen(command, pass_fds=[there.fileno()]), here:
        there.close()
        yield run


def _serve(connection: Connection) -> None:
    with suppress(EOFError):
        while True:
            function, arguments = connection.recv()
            try:
                connection.send(function(*arguments))
            except Exception as error:
                connection.send(error)


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
