"""Register tiles: a few rows against a panel of columns, with every sum kept in a register.

tile           the generator, for each element type and vector width
integer_tile   sums over byte codes that stay integers
wrapping_tile  the same modulo 2**16, which is faster on AVX2
strip_tile     bytes as they lie, against a panel of any width
products       matrix products for kernels to call
panels         float32 products for neural nets
"""
