"""Figures. Each function returns a Plotly figure that works offline and gives its numbers."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Figure": "figure",
    "plane": "surface",
    "polynomial": "degrees",
    "montage": "images",
    "prototypes": "images",
    "mistakes": "misread",
    "confusion_matrix": "confusions",
    "roc": "thresholds",
    "precision_recall": "thresholds",
    "calibration": "reliability",
    "residuals": "misfits",
    "predicted_vs_true": "misfits",
    "validation_curve": "curves",
    "learning_curve": "curves",
    "bias_variance": "curves",
    "decision_regions": "regions",
    "coefficient_paths": "shrinkage",
    "cost_by_epoch": "costs",
    "descent_routes": "routes",
    "cluster_map": "clusters",
    "cluster_count": "clusters",
    "importances": "importance",
    "code_map": "codes",
    "reconstructions": "codes",
    "interval": "bands",
    "rules": "associations",
}

__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
