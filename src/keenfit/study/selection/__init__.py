"""Choosing a model honestly.

A `Dealer` parts the rows, a `Contest` holds the folds that every model meets, a `Judge` scores the
answers, and `rank` picks the winner. Nothing here is given a test row.
"""
