"""Sums and linear algebra in double-double arithmetic, which carries about 31 digits.

The normal equations square a problem's condition number, so in float64 they lose twice the digits
that they should. With twice the digits to spend, one pass over the data gives the answer of an
exact solve, to float64's last place or two.

    extended         the number type, and arrays of it
    product_tile     sums of products in registers, without rounding
    products         the loop nest round that tile
    sparse_products  the same sums from a sparse matrix's entries
    rounded_*        the same sums in plain float64, for problems that prove well conditioned
    moments          means and scatter: the summary that merges
    elimination      Gaussian elimination that sets dependent columns aside
"""
