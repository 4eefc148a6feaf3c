"""Scores of rows that are never in memory together.

Each part gives a `tally`, which is one of the `tallies` and keeps probabilities in `bins`. `merged`
is an estimator's `score` on Dask.
"""
