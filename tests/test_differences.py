"""The page for scikit-learn's users names every default that differs, and all that is missing."""

import inspect
import re
import warnings
from pathlib import Path

import numpy as np
import pytest
from sklearn import calibration, linear_model, metrics, model_selection
from sklearn.datasets import load_iris
from sklearn.utils import all_estimators

import keenfit

PAGE = (Path(__file__).parents[1] / "docs" / "scikit-learn.md").read_text(encoding="utf-8")
THEIRS = dict(all_estimators()) | {
    name: function
    for module in (calibration, linear_model, metrics, model_selection)
    for name, function in inspect.getmembers(module, inspect.isfunction)
}
OURS = {
    name: getattr(module, name)
    for module in (keenfit, keenfit.metrics)
    for name in module.__all__
    if name in THEIRS
}
WITHOUT_EFFECT = {"solver", "pre_dispatch", "nesterovs_momentum"}


def named_beside(name):
    rows = [row for row in PAGE.splitlines() if f"`{name}`" in row.partition(" | ")[0]]
    return set(re.findall(r"`(\w+)`", " ".join(rows)))


def differing_parameters(ours, theirs):
    here = inspect.signature(ours).parameters
    return {
        name
        for name, there in inspect.signature(theirs).parameters.items()
        if there.kind != there.VAR_KEYWORD and str(there.default) not in ("warn", "deprecated")
        if name not in here or not np.array_equal(here[name].default, there.default)
        if name not in here or repr(here[name].default) != repr(there.default)  # as of NaN
    }


@pytest.mark.parametrize("name", OURS)
def test_the_page_names_each_difference(name):
    differences = differing_parameters(OURS[name], THEIRS[name]) - WITHOUT_EFFECT
    if inspect.isclass(OURS[name]):
        X, y = load_iris(return_X_y=True)
        with warnings.catch_warnings(action="ignore"):
            ours, theirs = (kind().fit(X[::3], y[::3]) for kind in (OURS[name], THEIRS[name]))
            public = [each for each in dir(theirs) if re.match("(?!_|set_|param$)", each)]
            differences |= {n for n in public if hasattr(theirs, n) and not hasattr(ours, n)}
    assert differences <= named_beside(name)
