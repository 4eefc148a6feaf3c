"""Figures. Each function returns a Plotly figure that works offline and gives its numbers.

The imports below say which file draws each. The other files are shared:

    figure, style, text   the figure and its title, the one look, and users' words kept as text
    sample, classes       the rows to draw, and the names of their classes
    lines, fits, maps     lines and scales, a fit's points, and groups of rows on a plane
    pixels, sheet         rows as images, and captioned images as one picture
    scores, runs          a classifier's scores, and named training runs
"""

lazy from keenfit.plot.associations import rules
lazy from keenfit.plot.bands import interval
lazy from keenfit.plot.clusters import cluster_count, cluster_map
lazy from keenfit.plot.codes import code_map, reconstructions
lazy from keenfit.plot.confusions import confusion_matrix
lazy from keenfit.plot.costs import cost_by_epoch
lazy from keenfit.plot.curves import bias_variance, learning_curve, validation_curve
lazy from keenfit.plot.degrees import polynomial
lazy from keenfit.plot.figure import Figure
lazy from keenfit.plot.images import montage, prototypes
lazy from keenfit.plot.importance import importances
lazy from keenfit.plot.misfits import predicted_vs_true, residuals
lazy from keenfit.plot.misread import mistakes
lazy from keenfit.plot.regions import decision_regions
lazy from keenfit.plot.reliability import calibration
lazy from keenfit.plot.routes import descent_routes
lazy from keenfit.plot.shrinkage import coefficient_paths
lazy from keenfit.plot.surface import plane
lazy from keenfit.plot.thresholds import precision_recall, roc

__all__ = [
    "Figure",
    "bias_variance",
    "calibration",
    "cluster_count",
    "cluster_map",
    "code_map",
    "coefficient_paths",
    "confusion_matrix",
    "cost_by_epoch",
    "decision_regions",
    "descent_routes",
    "importances",
    "interval",
    "learning_curve",
    "mistakes",
    "montage",
    "plane",
    "polynomial",
    "precision_recall",
    "predicted_vs_true",
    "prototypes",
    "reconstructions",
    "residuals",
    "roc",
    "rules",
    "validation_curve",
]
