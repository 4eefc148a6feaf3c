"""Models that answer from the nearest training rows, or from the nearest class centroid.

metric      scikit-learn's names for the three distances
rows        matrices in the types that the search takes, with no value changed
growth      arrays that take more rows, in memory or on disk
shards      the search, wherever the rows are
base        the fitted rows and `kneighbors`
predictor   what the classifier and the regressor share: weights, and the choice of k
votes       the tally, and how ties are settled
medians     the centroids under Manhattan distance
class_sums  the mergeable summary behind `NearestCentroid`
"""
