"""The engines under every model.

Kernels are serial and release the GIL; `threads` runs them side by side. Work is cut at fixed
bounds and merged in a fixed order, so the number of threads never changes a result.

    jit, pipeline            compiling a kernel, and its cache
    arrays, borrow           arrays as kernels want them
    target, emit, vector     the CPU's vector unit, and code for it
    threads, turns           who has the cores, and threads that share one kernel's work
    progress                 the bar that long work shows
    parameters, randomness   checks of what a user sets, and a seed as a generator
    pairwise, wide_pairs     all the distances among rows

    tiles/    products of blocks that fit in the registers
    search/   exact nearest neighbours
    exact/    sums and linear algebra in double-double
    rows/     rows in blocks and parts, and summaries that merge
    dask/     the same on other machines
    disk/     files that are written whole or not at all
"""
