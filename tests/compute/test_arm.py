"""The portable kernels as aarch64 assembly. This shows vector code, and says nothing of speed."""

import json
import re
import subprocess
import sys

import arm_assembly

# The instruction that does the work, and how many one pass of the inner loop needs.
WORK = {
    "float tile": (r"fmla\s+v\d+\.4s", 24),
    "integer tile": (r"(smull|smlal)2?\s+v\d+\.4s", 48),
    "byte gaps": (r"uabd\w*\s+v\d+\.(16b|8h)", 24),
    "shallow tile": (r"(smull|smlal)2?\s+v\d+\.4s", 48),
    "squared gap": (r"[su](mull|mlal)2?\s+v\d+\.4s", 4),
    "exact products": (r"fmla\s+v\d+\.2d", 8),
    "dense products": (r"fmla\s+v\d+\.2d", 24),
    "net layer": (r"fmla\s+v\d+\.4s", 24),
    "exp": (r"fmla\s+v\d+\.2d", 13),
    "log1p": (r"fmla\s+v\d+\.2d", 16),
}


def test_the_portable_kernels_lower_to_vector_instructions():
    done = subprocess.run([sys.executable, arm_assembly.__file__], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    scalar = found.pop("scalar")  # the same `exp`, where each value must wait for the last
    assert "fmadd" in scalar and not any(re.search(each, scalar) for each, _ in WORK.values())
    assert found.keys() == WORK.keys()
    for name, (instruction, fewest) in WORK.items():
        assert len(re.findall(instruction, found[name])) >= fewest, name
