"""Metrics, under scikit-learn's names and arguments.

>>> from keenfit.metrics import accuracy_score
>>> accuracy_score(["cat", "dog"], ["cat", "cat"])
0.5
"""

from keenfit.evaluate.metrics.areas import auc, average_precision_score, roc_auc_score
from keenfit.evaluate.metrics.calibration import CalibrationCurve, calibration_curve
from keenfit.evaluate.metrics.class_report import classification_report
from keenfit.evaluate.metrics.classification import (
    accuracy_score,
    balanced_accuracy_score,
    f1_score,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
)
from keenfit.evaluate.metrics.clustering import adjusted_rand_score, silhouette_score
from keenfit.evaluate.metrics.confusion import (
    ConfusionMatrix,
    confusion_matrix,
    labelled_confusion_matrix,
)
from keenfit.evaluate.metrics.probability import brier_score_loss, log_loss
from keenfit.evaluate.metrics.registry import METRICS, Metric, get_metric
from keenfit.evaluate.metrics.regression import (
    mean_absolute_error,
    mean_squared_error,
    r2_score,
    root_mean_squared_error,
)
from keenfit.evaluate.metrics.thresholds import (
    PrecisionRecallCurve,
    RocCurve,
    precision_recall_curve,
    roc_curve,
)
from keenfit.evaluate.uncertainty.intervals import (
    Comparison,
    Estimate,
    confidence_interval,
    paired_test,
)

__all__ = [
    "METRICS",
    "CalibrationCurve",
    "Comparison",
    "ConfusionMatrix",
    "Estimate",
    "Metric",
    "PrecisionRecallCurve",
    "RocCurve",
    "accuracy_score",
    "adjusted_rand_score",
    "auc",
    "average_precision_score",
    "balanced_accuracy_score",
    "brier_score_loss",
    "calibration_curve",
    "classification_report",
    "confidence_interval",
    "confusion_matrix",
    "f1_score",
    "get_metric",
    "labelled_confusion_matrix",
    "log_loss",
    "mean_absolute_error",
    "mean_squared_error",
    "paired_test",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "r2_score",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
    "root_mean_squared_error",
    "silhouette_score",
]
