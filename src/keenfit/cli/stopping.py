"""Ending a command at once, on Ctrl-C or a request to stop.

Python raises `KeyboardInterrupt` only when the main thread is between calls. A compiler or a parser
may keep it for seconds, or swallow the exception. So a thread of its own tidies up and exits.
"""

import os
import signal
import socket
from contextlib import suppress
from threading import Thread
from typing import NoReturn

from keenfit.compute.disk.cleanup import abandon

_CLEAR_LINE_AND_SHOW_CURSOR = b"\r\x1b[2K\x1b[?25h"  # a progress bar may be there


def stop_on_signals() -> None:
    known = (getattr(signal, name, None) for name in ("SIGINT", "SIGTERM", "SIGHUP"))
    numbers = {own for own in known if own and signal.getsignal(own) != signal.SIG_IGN}  # nohup
    hearing, ringing = socket.socketpair()
    ringing.setblocking(False)
    signal.set_wakeup_fd(ringing.detach())
    for number in numbers:
        signal.signal(number, lambda *_: None)

    def listen() -> None:
        while (number := hearing.recv(1)[0]) not in numbers:
            pass
        stop(number)

    Thread(target=listen, name="keenfit-signals", daemon=True).start()


def stop(number: int) -> NoReturn:
    abandon()
    with suppress(OSError):
        clearing = _CLEAR_LINE_AND_SHOW_CURSOR * os.isatty(2)
        os.write(2, clearing + b"Interrupted.\n" * (number == signal.SIGINT))
    os._exit(128 + number)
