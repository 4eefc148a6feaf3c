"""What gradient descent and neural nets share, as both are fitted by the training loop.

`estimators` has their base classes, `options` checks their parameters, and `supply` shuffles rows
that are not in memory.
"""
