"""Models that answer from the nearest training rows, or from the nearest class centroid.

The estimators are in `nearest`, `classifier`, `regressor` and `centroid`.

    metric          scikit-learn's names for the three distances
    rows            matrices in the types that the search takes, with no value changed
    growth          arrays that take more rows, in memory or on disk
    copies          distorted copies of the training rows
    shards          the search, wherever the rows are
    base            the fitted rows and `kneighbors`
    predictor       what the classifier and the regressor share, such as the choice of k
    weights, votes  how much each neighbour counts, and how ties are settled
    class_sums      the mergeable summary behind `NearestCentroid`
    medians         its centroids under Manhattan distance
"""
