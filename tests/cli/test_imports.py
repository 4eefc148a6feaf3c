"""Deferred imports, tried in new processes."""

from textwrap import dedent

import pytest

START = "import sys\nfrom keenfit.cli.imports import defer_imports\ndefer_imports()\n"


def test_boosting_needs_no_heavy_package_and_the_rest_loads_when_named(run_python):
    script = """
        import pickle
        import numpy as np
        from sklearn.ensemble import HistGradientBoostingClassifier
        from threadpoolctl import threadpool_info

        assert "openmp" in {pool["user_api"] for pool in threadpool_info()}  # or no limit holds
        X, y = np.arange(90.0)[:, None], np.repeat([0, 1, 2], [18, 27, 45])
        model = HistGradientBoostingClassifier(max_iter=1, learning_rate=1e-12).fit(X, y)
        assert np.allclose(model.predict_proba(X), [0.2, 0.3, 0.5])
        heavy = {"pandas", "scipy.stats", "scipy.interpolate", "sklearn.tree", "asyncio"}
        assert not heavy & set(sys.modules), heavy & set(sys.modules)
        assert type(pickle.loads(pickle.dumps(model))) is HistGradientBoostingClassifier

        from sklearn.ensemble import RandomForestRegressor
        assert RandomForestRegressor.__module__.startswith("sklearn.ensemble")
        lazy import wave
        import colorsys
        assert "wave" not in sys.modules and "colorsys" in sys.modules  # others keep their ways
        print("done")
    """
    assert run_python(START + dedent(script)) == "done"


@pytest.mark.slow
def test_a_command_gives_the_same_with_imports_deferred(run_python, tmp_path):
    def fit(start, out):
        words = ["fit", "digits", "--model", "centroid", "--out", str(tmp_path / out)]
        script = f"""
            import sys
            from keenfit.cli import app
            app({words!r}, standalone_mode=False)
            print("scipy.stats" in sys.modules)
        """
        lines = run_python(start + dedent(script)).splitlines()
        scores = [line for line in lines if "%" in line]
        return lines[-1], scores, (tmp_path / out / "model.keenfit").read_bytes()

    deferred, usual = fit(START, "deferred"), fit("", "usual")
    assert (deferred[0], usual[0]) == ("False", "True")
    assert deferred[1] and deferred[1:] == usual[1:]
