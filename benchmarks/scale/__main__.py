"""Time a streamed ridge fit of a synthetic CSV file, and check it. Run nothing else meanwhile.

Every step is a process of its own, timed from start to end, imports included.
"""

import json
import os
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

JOBS = Path(__file__).with_name("jobs.py")
STEPS = ("compile", "fit", "bare", "tenth", "read", "evaluate", "peer", "check", "array", "whole")
# The job that the peer does: one fit, with no tuning, reference or test.
BARE = ("--set", "alpha=1", "--test-size", "0", "--time-budget", "0.001")


class Run(NamedTuple):
    result: Any
    seconds: float
    peak: float  # bytes

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.peak / 1e6:6.0f} MB"


def run(*words: object) -> Run:
    start = perf_counter()
    with subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {' '.join(map(str, words))}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(json.loads(output), perf_counter() - start, peak)


def table(folder: Path, size: float) -> Path:
    if not (path := folder / f"synthetic-{size / 1e6:.0f}MB.csv").exists():
        run(JOBS, "make", path, size)
    return path


def fit(path: Path, memory: str, *more: str) -> Run:
    options = [
        "--out",
        path.with_name(f"{path.stem}-{memory}-{len(more)}"),
        "--overwrite",
        "--json",
        *more,
    ]
    return run("-m", "keenfit", "fit", path, "--model", "ridge", "--memory", memory, *options)


def model_of(fitted: Run) -> str:
    return fitted.result["files"]["model"]


def evaluate(fitted: Run, path: Path, memory: str) -> Run:
    return run("-m", "keenfit", "evaluate", model_of(fitted), path, "--memory", memory, "--json")


def coefficients(fitted: Run) -> list[float]:
    return run(JOBS, "coefficients", model_of(fitted)).result


def gap(one: list[float], other: list[float]) -> str:
    return f"{max(abs(a - b) for a, b in zip(one, other, strict=True)):.1e}"


def measure(folder: Path, size: float, memory: str, steps: list[str]) -> None:
    path, small = table(folder, size), table(folder, size / 10)
    if not steps:
        return
    if "compile" in steps:
        evaluate(fit(small, memory), small, memory)
    ours, models = fit(path, memory), {}
    print(f"keenfit fit           {ours}  {ours.result['rows']['read']:,} rows", flush=True)
    if streaming := ours.result["streaming"]:
        passes = f"{streaming['file_passes']} over the file, {streaming['spill_passes']}"
        print(f"    passes: {passes} over a working copy of {streaming['spill'] / 1e6:,.0f} MB")
    if "bare" in steps:
        print(f"keenfit, only fitting {fit(path, memory, *BARE)}", flush=True)
    if "tenth" in steps:
        tenth = fit(small, memory)
        ratios = f"{ours.seconds / tenth.seconds:.1f}x the time, {ours.peak / tenth.peak:.2f}x"
        print(f"a tenth of the rows   {tenth}  all take {ratios} the memory", flush=True)
    if "read" in steps:
        reading = run(JOBS, "read", path)
        print(
            f"Polars, only reading  {reading}  keenfit takes {ours.seconds / reading.seconds:.2f}x"
        )
    if "evaluate" in steps:
        print(f"keenfit evaluate      {evaluate(ours, path, memory)}", flush=True)
    if "peer" in steps:
        peer = run(JOBS, "partial_fit", path)
        models["partial_fit"] = peer.result
        print(
            f"pandas, partial_fit   {peer}  keenfit is {peer.seconds / ours.seconds:.2f}x as fast"
        )
    if "check" in steps:
        models["keenfit"], alpha = coefficients(ours), ours.result["settings"]["alpha"]
        found = run(JOBS, "judge", path, alpha, json.dumps(list(models.values()))).result
        for name, objective in zip(models, found["objectives"], strict=True):
            apart = gap(models[name], found["optimum"])
            print(f"{name:22}objective {objective:.9f}, coefficients within {apart} of NumPy's")
    if "array" in steps:
        array = run(JOBS, "in_memory", path, ours.result["settings"]["alpha"])
        apart = gap(coefficients(ours), array.result)
        print(f"Ridge on one array    {array}  coefficients within {apart}")
    if "whole" in steps:
        whole = fit(path, "1000GB")
        same = all(whole.result[key] == ours.result[key] for key in ("rows", "settings"))
        print(
            f"keenfit in memory     {whole}  {'the same' if same else 'OTHER'} rows and penalty, "
            f"coefficients within {gap(coefficients(ours), coefficients(whole))}"
        )


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.scale", description=__doc__)
    parser.add_argument("folder", type=Path, help="where the files are made, and kept")
    parser.add_argument("--size", type=float, default=4000, help="in MB (default: 4000)")
    parser.add_argument("--memory", default="900MB", help="for keenfit (default: 900MB)")
    parser.add_argument(
        "--steps",
        nargs="*",
        choices=STEPS,
        default=STEPS[:-2],
        help="default: all but array and whole, which take 2 and 5 times the file's size in memory",
    )
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    measure(options.folder, options.size * 1e6, options.memory, list(options.steps))


if __name__ == "__main__":
    main()
