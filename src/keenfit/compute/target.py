"""The vector unit that Numba compiles for, which may be narrower than the machine's own."""

from typing import NamedTuple

from numba.core.registry import cpu_target


class Target(NamedTuple):
    name: str
    bits: int  # of one vector register
    registers: int
    vnni: bool  # has the instruction that sums four byte products into 32 bits

    @property
    def x86(self) -> bool:
        return self.name != "portable"


def target_for(triple: str, features: str) -> Target:
    """The best path for an LLVM triple and feature string such as `+avx2,-avx512f`."""
    enabled = {feature[1:] for feature in features.split(",") if feature.startswith("+")}
    if {"avx512bw", "avx512vnni"} <= enabled:
        return Target("avx512-vnni", 512, 32, vnni=True)
    if "avx512bw" in enabled:
        return Target("avx512", 512, 32, vnni=False)
    if {"avx2", "avxvnni"} <= enabled:
        return Target("avx2-vnni", 256, 16, vnni=True)
    if "avx2" in enabled:
        return Target("avx2", 256, 16, vnni=False)
    return Target("portable", 128, 32 if triple.startswith(("aarch64", "arm64")) else 16, False)


_triple, _cpu, _features = cpu_target.target_context.codegen().magic_tuple()
TARGET = target_for(_triple, _features)
