"""A result as text."""

from benchmarks.harness.benchmark import OURS
from benchmarks.harness.contest import Result


def as_time(seconds: float) -> str:
    for unit, size in (("us", 1e-6), ("ms", 1e-3)):
        if seconds < 999 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"


def describe(result: Result) -> str:
    benchmark, seconds = result.benchmark, result.seconds
    width = max(map(len, benchmark.contenders))
    lines = [f"{benchmark.number}. {benchmark.title} [{benchmark.name}]"]
    for name in sorted(seconds, key=seconds.__getitem__):
        quality = result.first_calls[name].quality
        lines.append(f"{name:<{width}}  {as_time(seconds[name]):>8}  {quality}")
    lines += [f"{name:<{width}}  skipped: {why}" for name, why in result.skipped.items()]
    if peers := seconds.keys() - {OURS}:
        fastest = min(peers, key=seconds.__getitem__)
        ratio = seconds[fastest] / seconds[OURS]
        verdict = "" if ratio >= benchmark.floor else ": BELOW THE FLOOR"
        targets = f"floor {benchmark.floor:g}x, goal {benchmark.goal:g}x"
        lines.append(f"{ratio:.2f}x {fastest} ({targets}){verdict}")
    if result.cold:
        first, later = map(as_time, result.cold)
        lines.append(f"{OURS} with imports: {first} first ever, {later} in a new process")
    return "\n    ".join(lines)


def describe_pools(result: Result) -> str:
    """What threadpoolctl found in each contender's process."""
    return "\n".join(
        f"    thread pools of {name}: {call.pools}" for name, call in result.first_calls.items()
    )
