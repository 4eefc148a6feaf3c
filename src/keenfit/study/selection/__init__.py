"""Choosing a model honestly. No model here is given a test row.

dealer               the test rows and the folds, by the rows' `keys`
copies, hash_kernel  each row's hash, and whether equal rows are copies
contest              the folds that every model meets
judge                what counts as better
trial                one model's turn, here or by `spreading` on Dask
yardsticks           the baseline and boosted trees, which are never chosen
ranking              the trials compared, and the winner
"""
