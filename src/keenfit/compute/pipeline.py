"""Numba's compiler, without the work that no kernel needs.

Numba optimises every function that it meets and makes machine code of it, then does both again
inside each caller. Here a function stays LLVM code until Python asks for its address, so a kernel
and all its parts are optimised once, together.
"""

from types import SimpleNamespace
from typing import Any

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

_NO_ENGINE = SimpleNamespace(set_env=lambda name, environment: None)


class KernelCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        # Numba's own helpers, such as `min`, take their library from here too. Its compiler lock
        # is held, so no other code sees the change.
        codegen = self.state.targetctx.codegen()
        usual, codegen._library_class = codegen._library_class, _LazyLibrary
        try:
            return super().compile_extra(function)
        finally:
            codegen._library_class = usual


class _LazyLibrary(JITCodeLibrary):
    _runs = False

    @property
    def codegen(self) -> Any:
        return self._codegen if self._runs else _NO_ENGINE

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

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
            super()._optimize_final_module()
            super()._finalize_final_module()
            self._runs = True
        return super().get_pointer_to_function(name)

    def _release_environment(self) -> None:
        """Let callers drop it. Loading a stored kernel imports the module of each one it keeps."""
        for variable in self._final_module.global_variables:
            if variable.linkage == Linkage.common:
                variable.linkage = Linkage.linkonce_odr
