"""How benchmarks are described, found, timed and printed."""

from benchmarks.harness.benchmark import OURS, Benchmark, Call, Contender
from benchmarks.harness.data import fashion_mnist, mnist, public_data
from benchmarks.harness.environment import held_to_avx2

__all__ = [
    "OURS",
    "Benchmark",
    "Call",
    "Contender",
    "fashion_mnist",
    "held_to_avx2",
    "mnist",
    "public_data",
]
