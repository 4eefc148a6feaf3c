"""Timing: a process for each contender, taking turns."""

import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from multiprocessing import get_context
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.harness import worker
from benchmarks.harness.benchmark import OURS, Benchmark
from benchmarks.harness.roofline import Rates, measure_peaks

_HAS_PROC = sys.platform == "linux"


@dataclass
class Result:
    benchmark: Benchmark
    first_calls: dict[str, worker.FirstCall] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)  # warm medians
    skipped: dict[str, str] = field(default_factory=dict)  # and why
    cold: tuple[float, float] | None = None  # ours: first ever, and in a new process
    memory: dict[str, int] = field(default_factory=dict)  # ours and the fastest peer's

    @property
    def fastest_peer(self) -> str | None:
        return min(self.seconds.keys() - {OURS}, key=self.seconds.__getitem__, default=None)


def _process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"))


def peaks() -> Rates:
    with _process() as process:
        return process.submit(measure_peaks).result()


def _cold_times(benchmark: Benchmark) -> tuple[float, float]:
    def first_call(cache: str) -> float:
        with _process() as process:
            return process.submit(worker.first_call, benchmark.name, OURS, cache).result().seconds

    with TemporaryDirectory() as cache:
        return first_call(cache), first_call(cache)


def run(
    variants: Sequence[Benchmark], peers: Sequence[str] | None, repeats: int, cold: bool
) -> Iterator[Result]:
    """Time related benchmarks. A contender keeps its process through all of them."""
    with ExitStack() as stack:
        names = {name for benchmark in variants for name in benchmark.contenders}
        processes = {name: stack.enter_context(_process()) for name in names}
        for benchmark in variants:
            result = Result(benchmark)
            for name in benchmark.contenders:
                if name == OURS or peers is None or name in peers:
                    _warm_up(result, name, processes[name])
            rounds = [
                [processes[name].submit(worker.warm_call).result() for name in result.first_calls]
                for _ in range(repeats)
            ]
            medians = map(median, zip(*rounds, strict=True))
            result.seconds = dict(zip(result.first_calls, medians, strict=True))
            for name in filter(None, (OURS, result.fastest_peer)) if _HAS_PROC else ():
                result.memory[name] = processes[name].submit(worker.extra_memory).result()
            result.cold = _cold_times(benchmark) if cold else None
            yield result
        for process in processes.values():
            process.submit(worker.dismiss_children).result()


def _warm_up(result: Result, name: str, process: ProcessPoolExecutor) -> None:
    try:
        call = process.submit(worker.first_call, result.benchmark.name, name)
        result.first_calls[name] = call.result()
    except ImportError as error:
        if name == OURS:
            raise
        result.skipped[name] = str(error)
