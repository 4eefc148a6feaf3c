"""Logistic regression, as one solver for every penalty and shape of data.

`dense` and `sparse` hold the passes over a block of rows. `objective` sums them into a value and a
gradient, in a `frame` of centred and scaled columns. `hessians` models the curvature as closely as
the time spent so far can pay for, and `optimize.quasi_newton` does the rest: that is Newton's
method on `small` problems, and preconditioned L-BFGS on large ones. `solve` chooses where to start
and which columns to work on, `rotation` rescues columns that are all but dependent, and
`separation` finds out whether there is an optimum at all.
"""
