"""Linear models fitted by gradient descent, on the training loop of `keenfit.optimize`.

X is never copied whole: kernels standardise each row as they read it. Parameters are (outputs,
width), flattened: a weight for each column, the intercept, and zeros up to a multiple of eight.

    regressor, classifier        the estimators, over `base`, with their checked `settings`
    rows, columns                the rows, and one pass that summarises their columns
    aim                          what the choice of loss means
    coordinates                  where descent runs: centred, scaled and decorrelated
    starts, rates                the first weights, and a safe first rate
    descent                      one run, from all of those
    learners, search, secants    steps at scheduled rates, or at rates that they find
    objective, gradients         the cost and its gradient
    steps, single_rows, touched  the kernels that take steps
"""
