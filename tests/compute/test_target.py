import os
import subprocess
import sys
from functools import cache

import pytest
import search_oracle
from llvmlite.binding import get_host_cpu_features

from keenfit.compute.target import target_for

# Numba's name for a CPU that has each path, and the features that the path uses.
PATHS = {
    "portable": ("generic", []),
    "avx2": ("haswell", ["avx2", "fma"]),
    "avx2-vnni": ("haswell", ["avx2", "fma", "avxvnni"]),
    "avx512": ("skylake-avx512", ["avx512f", "avx512bw", "avx512vl", "avx512dq"]),
    "avx512-vnni": ("cascadelake", ["avx512f", "avx512bw", "avx512vl", "avx512dq", "avx512vnni"]),
}


@pytest.mark.parametrize(
    ("triple", "features", "expected"),
    [
        ("x86_64-linux", "+avx2,+avx512bw,+avx512vnni", ("avx512-vnni", 512, 32, True)),
        ("x86_64-linux", "+avx2,+avx512bw,-avx512vnni", ("avx512", 512, 32, False)),
        ("x86_64-linux", "+avx2,+avxvnni,-avx512bw", ("avx2-vnni", 256, 16, True)),
        ("x86_64-linux", "+avx2,-avxvnni", ("avx2", 256, 16, False)),
        ("x86_64-linux", "", ("portable", 128, 16, False)),
        ("arm64-apple-darwin", "+neon", ("portable", 128, 32, False)),
    ],
)
def test_only_enabled_features_choose_the_path(triple, features, expected):
    assert target_for(triple, features) == expected


@cache
def search_on(path):
    """The path that ran in a new process, and a digest of answers that matched brute force."""
    cpu, features = PATHS[path]
    target = {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": ",".join(f"+{f}" for f in features)}
    command = [sys.executable, search_oracle.__file__]
    done = subprocess.run(command, env=os.environ | target, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.slow
@pytest.mark.parametrize("path", PATHS)
def test_every_path_gives_the_same_bits(path):
    host = get_host_cpu_features()
    if missing := [feature for feature in PATHS[path][1] if not host.get(feature)]:
        pytest.skip(f"this CPU lacks {missing[0]}")
    assert search_on(path) == [path, search_on("portable")[1]]
