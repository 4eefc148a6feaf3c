"""Print, as JSON, the aarch64 assembly of each kind of vector code. Any CPU can run this.

It needs a process of its own, since the kernels read the target when they are imported.
"""

import json
import re

import llvmlite.binding as llvm
import numba
import numpy as np

from keenfit.compute import target

TRIPLE = "aarch64-unknown-linux-gnu"


def assembly(function, *arguments):
    from keenfit.compute.pipeline import KernelCompiler

    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    # Numba's code for counting references is already fitted to this CPU, so leave it out.
    kernel = numba.njit(pipeline_class=KernelCompiler, _nrt=False, **options)(function)
    kernel.compile(tuple(map(numba.typeof, arguments)))
    [compiled] = kernel.overloads.values()  # with no wrapper, it is not yet fitted to this CPU
    machine = llvm.Target.from_triple(TRIPLE).create_target_machine(features="+neon", opt=3)
    module = llvm.parse_assembly(compiled.library.get_llvm_str())
    module.triple, module.data_layout = TRIPLE, str(machine.target_data)
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization, tuning.slp_vectorization = True, False  # as in Numba
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    foreign = re.findall(r"llvm\.x86[\w.]*", str(module))
    assert not foreign, (function, foreign)
    return machine.emit_assembly(module)


def main():
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    target.TARGET = target.target_for(TRIPLE, "+neon")
    from keenfit.compute.exact.product_tile import add_products
    from keenfit.compute.tiles import integer_tile, panels, products, tile
    from keenfit.optimize.elementary import exp, log1p

    def screen(strips, panel, starts, singles, passes):
        return tile.screen_tile(False, strips, panel, starts, singles, singles, singles, passes, 0)

    def screening(word):
        words, places = np.empty(0, word), np.empty(0, np.int32)
        strips = tile.Strips(words, places, longs, places)
        return assembly(screen, strips, np.empty((0, 0), word), words, singles, longs)

    def shallow(words):
        return integer_tile.any_passes(words, words, words, words)

    def gap(pixels):
        return integer_tile.squared_gap(pixels, 0, pixels, len(pixels), len(pixels))

    def exact(x, depth):
        add_products(x, x, x, 0, 0, 4, depth, False, x, 0, 0)

    def mapped(function):
        def each(x):
            for i in range(len(x)):
                x[i] = function(x[i])

        return assembly(each, doubles)

    def chained(x):
        for i in range(1, len(x)):
            x[i] = exp(x[i - 1])

    singles, doubles, longs = np.empty(0, np.float32), np.empty(0), np.empty(0, np.int64)
    matrix, places = panels.Matrix(singles, 1, 1), np.empty(0, np.int32)
    layer = matrix, matrix, matrix, singles, (1, 1, 1), places, True
    found = {
        "float tile": screening(np.float32),
        "integer tile": screening(np.int32),
        "byte gaps": screening(np.int64),
        "shallow tile": assembly(shallow, np.empty((0, 0), np.int32)),
        "squared gap": assembly(gap, np.empty(0, np.uint8)),
        "exact products": assembly(exact, doubles, 1),
        "dense products": assembly(products.add_product.py_func, *[np.empty((0, 0))] * 3),
        "net layer": assembly(panels.multiply.py_func, *layer),
        "exp": mapped(exp),
        "log1p": mapped(log1p),
        "scalar": assembly(chained, doubles),
    }
    print(json.dumps(found))


if __name__ == "__main__":
    main()
