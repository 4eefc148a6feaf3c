"""What a benchmark is, and where they are found."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

import benchmarks

OURS = "keenfit"

Call = Callable[[], Any]
Contender = Callable[..., Call]


@dataclass(frozen=True)
class Benchmark:
    """One piece of work, and the ways to do it. Variants of it share a number.

    `data()` gives a tuple, the same in every process. `contender(*data)` imports its library and
    gives the call to time. `quality(answer, *data)` judges what that call returned, untimed.
    """

    number: int
    name: str
    title: str
    floor: float  # the least ratio of the fastest peer's time to ours that is accepted
    goal: float
    data: Callable[[], tuple[Any, ...]]
    contenders: Mapping[str, Contender]  # ours is under OURS
    quality: Callable[..., str]


@cache
def catalogue() -> dict[str, Benchmark]:
    """Every topic's benchmarks by name, in order of number."""
    found = [
        benchmark
        for module in pkgutil.iter_modules(benchmarks.__path__)
        if not module.ispkg and not module.name.startswith("_")
        for benchmark in import_module(f"benchmarks.{module.name}").BENCHMARKS
    ]
    return {benchmark.name: benchmark for benchmark in sorted(found, key=lambda b: b.number)}
