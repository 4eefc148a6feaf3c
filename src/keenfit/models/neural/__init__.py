"""Fully connected neural nets, on the training loop that gradient descent uses.

A net trains in float32, on scaled inputs and targets. Its `fitted` weights are float64 in the
user's own units, and predicting is plain NumPy.

    mlp, autoencoder     the estimators, over `base`, with their checked `settings`
    fitting              one run of training, after any `pilot` that chooses alpha
    examples             the rows, in a `scaling` chosen from their `profiles`
    correlations         help for linear nets
    network              the weights, laid out flat
    passes, activations  the steps
    learner              the training loop's view of all that
    progress             carrying on from an earlier fit
"""
