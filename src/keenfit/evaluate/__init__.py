"""Honest evaluation of any estimator that follows scikit-learn's protocol.

Metrics are read off summaries that merge (`Total`, `Spread`, `ClassCounts`, `ConfusionMatrix`), so
threads do not change them. Only the ranking metrics need all rows at once. `registry` names the
metrics, `trials` fits and scores folds, and `shortcuts` lets a model spare it most of the fitting.
"""
