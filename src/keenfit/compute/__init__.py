"""The engines under every model: compilation, threads, the register tile and exact sums.

Kernels are serial and release the GIL; `threads` runs them side by side. Work is cut at fixed
bounds and merged in a fixed order, so the number of threads never changes a result.
"""
