"""Fitting a model many times, to see how well it does.

cross_validation           scores and predictions, fold by fold
curves                     those against a parameter, or against the number of rows
resampling, decomposition  bias and variance
trials                     one fit and its scores, on the data of `fitting`
scoring                    the `scoring` option
shortcuts                  how a model may spare most of the fitting
workers                    fits side by side
"""
