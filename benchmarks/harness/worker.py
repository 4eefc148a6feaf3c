"""What runs in a contender's own process."""

import ctypes
import os
import warnings
from multiprocessing import active_children
from pathlib import Path
from time import perf_counter, process_time, sleep
from typing import Any, NamedTuple

from threadpoolctl import threadpool_info

from benchmarks.harness.benchmark import Call, benchmarks_in

_SHORTEST = 0.05  # seconds: a quicker call is repeated for this long, and averaged

_call: Call


class FirstCall(NamedTuple):
    seconds: float  # with the contender's imports and set-up
    quality: str
    pools: str


def first_call(
    topic: str,
    name: str,
    contender: str,
    kernel_cache: str | None = None,
    data: tuple[Any, ...] | None = None,
) -> FirstCall:
    """`data` is given to a Python that has no keenfit to read it with."""
    global _call
    benchmark = benchmarks_in(topic)[name]
    data = data or benchmark.data()
    if kernel_cache:  # only after the data, which may lie in the usual cache
        os.environ["KEENFIT_CACHE"] = kernel_cache
    warnings.simplefilter("ignore")  # printing would be timed, and the quality is reported anyway
    start = perf_counter()
    _call = benchmark.contenders[contender](*data)
    answer = _call()
    seconds = perf_counter() - start
    result = FirstCall(seconds, benchmark.quality(answer, *data), _pools())
    wait_until_idle()
    return result


def warm_call() -> float:
    return seconds_of(_call)


def extra_memory() -> int:
    """How many more bytes the process holds at the peak of a call than before it. Linux only."""
    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse freed memory unseen
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = _peak_bytes()
    _call()
    return _peak_bytes() - before


def _peak_bytes() -> int:
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def seconds_of(call: Call) -> float:
    start, calls = perf_counter(), 0
    while (seconds := perf_counter() - start) < _SHORTEST or not calls:
        call()
        calls += 1
    wait_until_idle()
    return seconds / calls


def dismiss_children() -> None:
    """joblib's idle workers would keep this process alive for five minutes."""
    for child in active_children():
        child.terminate()


def wait_until_idle() -> None:
    """OpenMP and BLAS threads spin on after their work, and would slow the next contender."""
    for _ in range(100):
        before = process_time()
        sleep(0.02)
        if process_time() - before < 0.002:
            return


def _pools() -> str:
    keys = ("internal_api", "version", "architecture")
    return ", ".join(
        sorted(
            " ".join(pool[key] for key in keys if pool.get(key)) + f" x{pool['num_threads']}"
            for pool in threadpool_info()
        )
    )
