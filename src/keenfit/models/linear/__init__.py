"""Models that are linear in their coefficients.

base, classifier        scores from coefficients; `row_products` is their kernel
equation, summary       a fit in words and in a table
regression, polynomial  the least-squares estimators, over `least_squares` and `monomials`
penalised               ridge, the lasso and the elastic net
logistic, descent       logistic regression, and gradient descent
column_sums             where each column lies, in one pass
sparse_lines            products with a compressed matrix
dependence              the warning about columns that cannot be told apart
"""
