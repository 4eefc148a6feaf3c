"""Timing: a process for each contender, taking turns."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.harness import worker
from benchmarks.harness.benchmark import OURS, Benchmark, topic_of
from benchmarks.harness.process import Run, process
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


def peaks() -> Rates:
    with process() as run:
        return run(measure_peaks)


def _cold_times(benchmark: Benchmark) -> tuple[float, float]:
    def first_call(cache: str) -> float:
        with process() as run:
            return run(worker.first_call, topic_of(benchmark), benchmark.name, OURS, cache).seconds

    with TemporaryDirectory() as cache:
        return first_call(cache), first_call(cache)


def run(
    variants: Sequence[Benchmark],
    peers: Sequence[str] | None,
    pythons: Mapping[str, str],
    repeats: int,
    cold: bool,
) -> Iterator[Result]:
    """Time related benchmarks. A contender keeps its process through all of them.

    `pythons` names the interpreter of each peer whose name starts with one of its keys.
    """
    names = {name for benchmark in variants for name in benchmark.contenders}
    names = {name for name in names if name == OURS or peers is None or name in peers}
    others = {name: path for name in names for key, path in pythons.items() if name.startswith(key)}
    with ExitStack() as stack:
        runs = {
            name: stack.enter_context(process(others.get(name, sys.executable))) for name in names
        }
        for benchmark in variants:
            result = Result(benchmark)
            for name in filter(names.__contains__, benchmark.contenders):
                _warm_up(result, name, runs[name], benchmark.data() if name in others else None)
            rounds = [
                [runs[name](worker.warm_call) for name in result.first_calls]
                for _ in range(repeats)
            ]
            medians = map(median, zip(*rounds, strict=True))
            result.seconds = dict(zip(result.first_calls, medians, strict=True))
            for name in filter(None, (OURS, result.fastest_peer)) if _HAS_PROC else ():
                result.memory[name] = runs[name](worker.extra_memory)
            result.cold = _cold_times(benchmark) if cold else None
            yield result
        for each in runs.values():
            each(worker.dismiss_children)


def _warm_up(result: Result, name: str, run: Run, data: tuple[Any, ...] | None) -> None:
    topic, title = topic_of(result.benchmark), result.benchmark.name
    try:
        result.first_calls[name] = run(worker.first_call, topic, title, name, None, data)
    except ImportError as error:
        if name == OURS:
            raise
        result.skipped[name] = str(error)
