"""How least squares is solved.

rows              the checked rows, in memory or in parts
passes            the moments of all rows, or of each fold, from one pass
quick_moments     the same in float64, for large fits
conditioned       Cholesky's factorisation in float64, where that is enough
normal_equations  the fit from those moments, in double-double
nonnegative       the same with no coefficient below 0
wide              more columns than rows
iterative         sparse matrices with very many columns
updates           `partial_fit`
inference         the variance of a coefficient or a prediction
model             `summary` and `predict_interval`
"""
