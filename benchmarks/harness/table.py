"""A result as text."""

from benchmarks.harness.benchmark import OURS
from benchmarks.harness.contest import Result
from benchmarks.harness.roofline import Rates, work_of


def as_time(seconds: float) -> str:
    for unit, size in (("us", 1e-6), ("ms", 1e-3)):
        if seconds < 999 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"


def describe_peaks(peaks: Rates) -> str:
    float32, float64, read = (f"{rate / 1e9:.0f}" for rate in peaks)
    return f"Peaks: {float32} GFLOP/s in float32, {float64} in float64, and {read} GB/s read"


def describe(result: Result, peaks: Rates | None) -> str:
    benchmark, seconds = result.benchmark, result.seconds
    width = max(map(len, benchmark.contenders))
    lines = [f"{benchmark.number}. {benchmark.title} [{benchmark.name}]"]
    for name in sorted(seconds, key=seconds.__getitem__):
        quality = result.first_calls[name].quality
        lines.append(f"{name:<{width}}  {as_time(seconds[name]):>8}  {quality}")
    lines += [f"{name:<{width}}  skipped: {why}" for name, why in result.skipped.items()]
    if fastest := result.fastest_peer:
        ratio = seconds[fastest] / seconds[OURS]
        verdict = "" if ratio >= benchmark.floor else ": BELOW THE FLOOR"
        targets = f"floor {benchmark.floor:g}x, goal {benchmark.goal:g}x"
        lines.append(f"{ratio:.2f}x {fastest} ({targets}){verdict}")
    if result.memory:
        sizes = (f"{name} {size / 1e6:.0f} MB" for name, size in result.memory.items())
        lines.append(f"extra memory: {', '.join(sizes)}")
    if peaks and (work := work_of(benchmark.name)):
        lines.append(f"{work.share(peaks, seconds[OURS]):.0%} of the machine's peak")
    if result.cold:
        first, later = map(as_time, result.cold)
        lines.append(f"{OURS} with imports: {first} first ever, {later} in a new process")
    return "\n    ".join(lines)


def describe_pools(result: Result) -> str:
    """What threadpoolctl found in each contender's process."""
    return "\n".join(
        f"    thread pools of {name}: {call.pools}" for name, call in result.first_calls.items()
    )
