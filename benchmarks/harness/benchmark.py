"""What a benchmark is, and where they are found."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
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


def benchmarks_in(topic: str) -> dict[str, Benchmark]:
    return {each.name: each for each in import_module(f"benchmarks.{topic}").BENCHMARKS}


def _topics() -> list[str]:
    modules = pkgutil.iter_modules(benchmarks.__path__)
    return [module.name for module in modules if not module.ispkg and module.name[0] != "_"]


def topic_of(benchmark: Benchmark) -> str:
    return next(topic for topic in _topics() if benchmark.name in benchmarks_in(topic))


def catalogue() -> list[Benchmark]:
    """Every topic's benchmarks, in order of number."""
    found = (each for topic in _topics() for each in benchmarks_in(topic).values())
    return sorted(found, key=lambda benchmark: benchmark.number)
