"""Settings that give every library its best, or hold it to AVX2. Only workers inherit them."""

import os

import numpy as np

_AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "FAISS_OPT_LEVEL": "avx2",
    "FAISS_SIMD_LEVEL": "AVX2",
}


def held_to_avx2() -> bool:
    """For a contender whose library is held by a call, not by a variable."""
    return os.environ.get("NUMBA_CPU_NAME") == _AVX2["NUMBA_CPU_NAME"]


def configure(avx2: bool) -> str:
    """Set the variables, and describe them."""
    from llvmlite.binding import get_host_cpu_features, get_host_cpu_name  # not in an older Python

    features = get_host_cpu_features()
    settings = {}
    # An OpenBLAS older than the CPU would otherwise fall back on a kernel several times slower.
    if features.get("avx2"):
        wide = features.get("avx512bw") and not avx2
        settings["OPENBLAS_CORETYPE"] = "SkylakeX" if wide else "Haswell"
    if avx2:
        if not features.get("avx2"):
            raise SystemExit("This CPU has no AVX2.")
        found = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
        wider = [name for name in found if "512" in name or name == "X86_V4"]
        settings |= _AVX2 | {"NPY_DISABLE_CPU_FEATURES": ",".join(wider)}
    os.environ.pop("OPENBLAS_L2_SIZE", None)
    os.environ.update(settings)
    described = " ".join(f"{name}={value}" for name, value in settings.items())
    return f"{get_host_cpu_name()}, {os.cpu_count()} CPUs. {described}"
