import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.base import BaseEstimator

import keenfit


def benchmarks(*arguments):
    command, root = [sys.executable, "-m", "benchmarks", *arguments], Path(__file__).parents[1]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout


def test_every_estimator_is_timed_on_small_input():
    names = {line.split()[1] for line in benchmarks("--list").splitlines()}
    for name in keenfit.__all__:
        if isinstance(kind := getattr(keenfit, name), type) and issubclass(kind, BaseEstimator):
            assert f"{name}.fit" in names


@pytest.mark.slow
def test_a_run_prints_each_contenders_quality_and_the_ratio():
    printed = benchmarks("Ridge.fit", "--repeats", "1", "--warm")
    assert printed.count("training score 0.930088") == 2
    assert "x scikit-learn (floor 1x, goal 3x)" in printed
