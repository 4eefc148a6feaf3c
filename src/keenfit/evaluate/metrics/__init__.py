"""The functions of `keenfit.metrics`.

They are read off summaries that merge (`sums`, `confusion`), so threads do not change them, or off
each class's sorted scores (`ranking`). `registry` names them.

    regression                    predicted numbers
    classification, class_report  predicted classes
    probability, calibration      predicted probabilities
    thresholds, areas             ROC and precision-recall curves, and the areas under them
    clustering                    clusters
"""
