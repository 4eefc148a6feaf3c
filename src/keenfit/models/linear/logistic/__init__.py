"""Logistic regression, as one solver for every penalty and shape of data.

The curvature is modelled as closely as the time spent so far can pay for, and
`optimize.quasi_newton` does the rest: Newton's method on `small` problems, and preconditioned
L-BFGS on large ones.

    regression, cross_validated  the estimators, over `base`
    intake, rows, training       arrays or parts as a set that can be fitted with any penalty
    dense, sparse, slopes        the passes over a block of rows
    objective                    their sums, in centred and scaled columns
    hessians, grams, budget      models of the curvature, and which to pay for
    solve                        a whole fit, and where it starts
    working_sets, row_space      short ways under L1, and for wide data under L2
    rotation                     columns that are all but dependent
    separation                   whether there is an optimum at all
    inference                    `summary`
    earlier_rows                 `partial_fit`
"""
