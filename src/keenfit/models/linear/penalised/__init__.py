"""Least squares with penalties: ridge, the lasso and the elastic net.

Every solver sees one problem, free of units. The columns Z and the target t are centred, weighted
and brought to length 1, and column j's penalty is scaled by a factor f[j] to make up for it:

    minimise  |t - Z v|^2 / 2  +  l1 sum f |v|  +  l2 sum (f v)^2 / 2

    ridge, ridge_cv, elastic_net, elastic_net_cv  the estimators, over `base`
    scaling              that change of variables, and the way back
    tall, wide           the two forms of the problem: its moments, or its `columns`
    forms                which form suits the data
    splits               cross-validation's folds, in that form
    paths                between alpha and the solvers' penalties
    optimality           the certificates
    gram_descent         coordinate descent on Z'Z, polished by Newton steps through `cholesky`
    column_descent       the same on Z itself, where Z'Z would be too large
    conjugate_gradients  linear systems in Z itself, for it and for ridge
    working_sets         a wide path as a series of narrow ones, checked by `thin_product`
    systems              (A + l2 F^2) x = b, for one l2 or many
    dual                 ridge with an unknown for each row, where there are fewer rows than columns
    leave_one_out        ridge's residuals without refitting, which `ridge_scores` scores
"""
