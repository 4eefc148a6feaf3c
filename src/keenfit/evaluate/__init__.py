"""Honest evaluation of any estimator that follows scikit-learn's protocol.

    metrics/      scores and curves of predictions
    uncertainty/  their confidence intervals, and the paired test
    merging/      both, for rows that come in parts
    splitting/    training and test sets, and folds
    validation/   cross-validation, the curves, and bias and variance

They share the files here, as the layers above do. `inputs` checks arrays and weights, `labels`
numbers the classes, `rows` takes rows from any container, `results` prints as tables, and `kernels`
has the loops for large inputs.
"""
