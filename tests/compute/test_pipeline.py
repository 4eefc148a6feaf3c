import numba
import numpy as np
from numba.core.codegen import JITCodeLibrary

from keenfit.compute.jit import jit_part
from keenfit.compute.pipeline import KernelCompiler


def test_only_the_kernel_becomes_machine_code_and_other_numba_code_is_unaffected():
    @jit_part
    def capped(x):
        return min(x, np.int16(7))

    @numba.njit(pipeline_class=KernelCompiler)
    def ours(x):
        return capped(x) + 1

    @numba.njit
    def theirs(x):
        return min(x, np.int16(7)) + 2  # the very `min` that was compiled for `ours`

    assert (ours(np.int16(9)), theirs(np.int16(9))) == (8, 9)
    [part], [other] = capped.overloads.values(), theirs.overloads.values()
    assert not other.library.codegen._engine.is_symbol_defined(part.fndesc.mangled_name)
    assert type(other.library) is JITCodeLibrary
