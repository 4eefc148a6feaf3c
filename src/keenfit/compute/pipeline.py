"""Numba's compiler, without the work that no kernel needs.

Numba optimises every function that it meets and makes machine code of it, then does both again
inside each caller. Here a part stays LLVM code, to be optimised once inside the kernel that uses
it. A kernel becomes machine code once, which other kernels call and do not copy.
"""

import hashlib
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import numpy as np
from llvmlite.binding import Linkage, create_new_function_pass_manager
from numba.core import serialize
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.pythonapi import PythonAPI
from numba.core.runtime import rtsys

_NO_ENGINE = SimpleNamespace(set_env=lambda name, environment: None)
_MANGLED = "_ZN"  # starts the symbol of anything compiled from Python

# By symbol, for each kernel that has machine code in this process: module, name and argument types.
_kernels: dict[str, tuple[str, str, tuple[Any, ...]]] = {}


def pack(compiled: CompileResult) -> bytes:
    """A new kernel as bytes, with the origins of those that it calls."""
    _share(compiled)
    functions = compiled.library._final_module.functions
    declared = (function.name for function in functions if function.is_declaration)
    callees = {symbol: _kernels[symbol] for symbol in declared if symbol in _kernels}
    return serialize.dumps((callees, compiled._reduce()))


def unpack(code: bytes, context: Any) -> CompileResult | None:
    """The kernel ready to run, or None if one that it calls cannot be had."""
    rtsys.initialize(context)  # all that it needs of `context.refresh()`
    callees, parts = pickle.loads(code)
    for symbol, (module, name, arguments) in callees.items():
        if callee := getattr(import_module(module), name, None):
            callee.compile(arguments)
        if symbol not in _kernels:
            return None
    with _libraries(context.codegen(), JITCodeLibrary):  # even while its caller is compiled
        _share(compiled := CompileResult._rebuild(context, *parts))
    return compiled


def _share(compiled: CompileResult) -> None:
    """Let later kernels call this one's machine code."""
    described = compiled.fndesc
    _kernels[described.mangled_name] = described.modname, described.qualname, described.argtypes
    compiled.library.is_shared = True


@contextmanager
def _libraries(codegen: Any, kind: type) -> Iterator[None]:
    """Numba's compiler lock is held, so no other code sees the change."""
    usual, codegen._library_class = codegen._library_class, kind
    try:
        yield
    finally:
        codegen._library_class = usual


class KernelCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        # The parts, and Numba's own helpers such as `min`, are compiled inside this call.
        with _libraries(self.state.targetctx.codegen(), _LazyLibrary):
            return super().compile_extra(function)

    def _compile_bytecode(self) -> Any:
        # Numba numbers its symbols as they come. A stored caller needs the same in every process.
        digest = hashlib.sha256(repr(tuple(self.state.args)).encode()).digest()
        self.state.func_id.unique_id = int.from_bytes(digest[:8])
        context = self.state.targetctx  # this kernel's own copy
        context.get_python_api = partial(_PythonApi, context)
        return super()._compile_bytecode()


class _PythonApi(PythonAPI):
    """Returns arrays without running Python code.

    Numba unpickles their class. A Ctrl-C pressed during the kernel would be raised there, where
    nothing checks for it, and come out as a SystemError.
    """

    def serialize_object(self, value: Any) -> Any:
        return value if value is np.ndarray else super().serialize_object(value)

    def unserialize(self, stored: Any) -> Any:
        if stored is not np.ndarray:
            return super().unserialize(stored)
        module = self.import_module(self.context.insert_const_string(self.module, "numpy"))
        kind = self.object_getattr_string(module, "ndarray")
        self.decref(module)
        return kind


class _LazyLibrary(JITCodeLibrary):
    _runs = False

    @property
    def codegen(self) -> Any:
        return self._codegen if self._runs else _NO_ENGINE

    def add_linking_library(self, library: Any) -> None:
        if not getattr(library, "is_shared", False):
            super().add_linking_library(library)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if function.is_declaration:
                continue
            if module.name == "wrapper":
                self._only_tidy(function)
            else:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def _only_tidy(self, wrapper: Any) -> None:
        """What unpacks Python's arguments is long, and spends its time in calls."""
        passes = create_new_function_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(wrapper, self._codegen._pass_builder())
        for attribute in ("noinline", "optnone"):
            wrapper.add_function_attribute(attribute)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        if not self._runs:
            if all(function.name != name for function in self.get_defined_functions()):
                self._release_environment()
                return 0
            self._hide_parts()
            super()._optimize_final_module()
            super()._finalize_final_module()
            self._runs = True
        return super().get_pointer_to_function(name)

    def _release_environment(self) -> None:
        """Let callers drop it. Loading a stored kernel imports the module of each one it keeps."""
        for variable in self._final_module.global_variables:
            if variable.linkage == Linkage.common:
                variable.linkage = Linkage.linkonce_odr

    def _hide_parts(self) -> None:
        """In a kernel that another process stored, the same symbol may mean another function."""
        for function in self.get_defined_functions():
            if function.linkage == Linkage.linkonce_odr and function.name.startswith(_MANGLED):
                function.linkage = Linkage.internal
