"""The one `jit` decorator, and its disk cache.

Numba's own cache looks only at the caller's file, so it serves stale code when a callee in another
file changes, and two processes can race on its index. Ours is keyed by every kernel source, and
keeps each compiled signature in a file of its own.
"""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from inspect import unwrap
from io import FileIO
from pathlib import Path
from typing import Any, cast

import llvmlite
import numba
import numpy as np
from numba.core.caching import NullCache

from keenfit.compute.disk.files import cache_folder, replacing
from keenfit.compute.pipeline import KernelCompiler, pack, unpack

_PACKAGE = Path(__file__).parent.parent
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def jit[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a kernel, for Python or other kernels to call: lazily, without the GIL, and cached.

    A kernel takes its constants only from files that import Numba or this module: those are the
    files that the cache watches.
    """
    # Options left unset would be those of whichever caller came first.
    options = {"forceinline": False, "_nrt": True, "pipeline_class": KernelCompiler}
    kernel = numba.njit(**_OPTIONS, **options)(function)
    if not numba.config.DISABLE_JIT:
        kernel._compilation_chain_init_hook = lambda: None  # only compiling needs Numba's plug-ins
        kernel._cache = _KernelCache(f"{function.__module__}.{function.__qualname__}")
    return cast(Function, kernel)


def jit_part[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. It is inlined, and cached as part of them."""
    return cast(
        Function, numba.njit(**_OPTIONS, no_cpython_wrapper=True, forceinline=True)(function)
    )


def jit_leaf[Function: Callable[..., Any]](function: Function) -> Function:
    """A `jit_part` that neither makes nor returns an array, so it need not count references.

    Counting is atomic, and in a part with branches it can cost more than the arithmetic.
    """
    options = {"no_cpython_wrapper": True, "forceinline": True, "_nrt": False}
    return cast(Function, numba.njit(**_OPTIONS, **options)(function))


def inlined[Function: Callable[..., Any]](kernel: Function) -> Function:
    """A kernel as a `jit_part`, for a caller whose steps are so short that a call would show."""
    return jit_part(unwrap(kernel))


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view. Numba compiles for read-only and writable arrays separately."""
    view = array.view()
    view.flags.writeable = False
    return view


@cache
def _build_folder() -> Path:
    """The cache folder of these kernel sources, under these compilers."""
    versions = (sys.version, np.__version__, numba.__version__, llvmlite.__version__)
    digest = hashlib.sha256(repr((versions, numba.config.BOUNDSCHECK)).encode())
    digest.update((_PACKAGE / "__init__.py").read_bytes())  # for keenfit's own version
    for path in sorted(map(str, _PACKAGE.rglob("*.py"))):
        with FileIO(path) as file:
            source = file.read()
        if b"import numba" in source or b"from numba" in source or b"compute.jit" in source:
            digest.update(source)
    return cache_folder() / "kernels" / digest.hexdigest()[:16]


class _KernelCache(NullCache):
    def __init__(self, name: str) -> None:
        self._name = name

    def _path(self, signature: Any, codegen: Any) -> Path:
        key = hashlib.sha256(repr((signature, codegen.magic_tuple())).encode())
        return _build_folder() / f"{self._name}-{key.hexdigest()[:16]}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            stored = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, code = stored[:32], stored[32:]
        return unpack(code, context) if hashlib.sha256(code).digest() == checksum else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        code = pack(compiled)
        path = self._path(signature, compiled.codegen)
        with suppress(OSError):  # with nowhere to write, each process compiles for itself
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(hashlib.sha256(code).digest() + code)
