"""Time every case beside its peers, and rank them, worst first. Run nothing else meanwhile."""

import pkgutil
import re
import warnings
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from importlib import import_module
from multiprocessing import get_context
from statistics import geometric_mean, median
from typing import NamedTuple

from benchmarks import breadth
from benchmarks.breadth.case import Case
from benchmarks.harness import OURS, environment
from benchmarks.harness.table import as_time
from benchmarks.harness.worker import dismiss_children, seconds_of, wait_until_idle

LARGE = 0.05  # seconds of the fastest peer's time


class Result(NamedTuple):
    ratio: float
    large: bool
    line: str


def cases(pattern: str) -> dict[str, Case]:
    modules = (module.name for module in pkgutil.iter_modules(breadth.__path__))
    named = {
        f"{topic}: {case.name}": case
        for topic in modules
        if not topic.startswith("_")
        for case in getattr(import_module(f"benchmarks.breadth.{topic}"), "CASES", ())
    }
    return {name: case for name, case in named.items() if re.search(pattern, name)}


def measure(name: str, case: Case, repeats: int, only_ours: bool) -> Result:
    data = case.data()
    chosen = [OURS] if only_ours else case.contenders
    calls = {OURS: case.contenders[OURS](*data)}
    for who in (who for who in chosen if who != OURS):
        with suppress(ImportError):  # not every peer has a build for every Python and CPU
            calls[who] = case.contenders[who](*data)
    answers = {who: call() for who, call in calls.items()}
    wait_until_idle()  # a peer's BLAS threads go on spinning for a while
    turns = [[seconds_of(call) for call in calls.values()] for _ in range(repeats)]
    seconds = dict(zip(calls, map(median, zip(*turns, strict=True)), strict=True))
    peer = min(seconds.keys() - {OURS} or {OURS}, key=seconds.__getitem__)
    ratio = seconds[peer] / seconds[OURS]
    line = f"{ratio:6.2f}x  {name}: {as_time(seconds[OURS])}, {peer} {as_time(seconds[peer])}"
    if case.quality:
        ours, theirs = (case.quality(answers[who], *data) for who in (OURS, peer))
        line += f"; quality {ours:.6g}, {theirs:.6g}"
    return Result(ratio, seconds[peer] >= LARGE, line)


def run(pattern: str, repeats: int, only_ours: bool) -> None:
    warnings.simplefilter("ignore")
    results = []
    for name, case in cases(pattern).items():
        results.append(measure(name, case, repeats, only_ours))
        print(results[-1].line, flush=True)
    dismiss_children()
    if results and not only_ours:
        short = [result for result in sorted(results) if result.ratio < (2 if result.large else 1)]
        mean = geometric_mean(result.ratio for result in results)
        print(f"\n{len(results)} cases, geometric mean {mean:.1f}x. {len(short)} fall short:")
        print(*(result.line for result in short), sep="\n")


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.breadth", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for names")
    parser.add_argument("--list", action="store_true", help="list the cases")
    parser.add_argument("--repeats", type=int, default=1, help="timed turns (default: 1)")
    parser.add_argument("--ours", action="store_true", help="no peers")
    options = parser.parse_args()
    if options.list:
        print(*cases(options.pattern), sep="\n")
        return
    print(environment.configure(avx2=False), flush=True)
    with ProcessPoolExecutor(1, get_context("spawn")) as process:  # which inherits those settings
        runner = import_module("benchmarks.breadth.__main__").run
        process.submit(runner, options.pattern, options.repeats, options.ours).result()


if __name__ == "__main__":
    main()
