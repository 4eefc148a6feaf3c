"""Fully connected neural nets, on the training loop that gradient descent uses.

A net trains in float32, on scaled inputs and targets, and its fitted weights are float64 in the
user's own units. `network` lays the weights out flat, `passes` takes the steps, `examples` feeds it
rows in a `scaling` chosen from their `profiles`, and `learner` shows all that to the training loop.
Predicting is plain NumPy.
"""
