"""Honest evaluation of any estimator that follows scikit-learn's protocol.

Metrics are read off summaries that merge (`Total`, `Spread`, `ClassCounts`), so threads
do not change them, or off each class's sorted scores (`ranking`). `registry` names the metrics, and
`influence` gives their variance. `trials` fits and scores folds, and `shortcuts` lets a model spare
it most of the fitting.
"""
