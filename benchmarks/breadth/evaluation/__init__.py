"""All but the estimators: metrics, folds, the encoder, the readers, distortions and rules."""

from benchmarks.breadth.evaluation import baskets, folds, images, metrics, tables

CASES = [case for topic in (metrics, folds, tables, images, baskets) for case in topic.CASES]
