"""Deferred imports, tried in new processes."""

from textwrap import dedent

import pytest

START = "import sys\nfrom keenfit.cli.imports import defer_imports\ndefer_imports()\n"


def test_boosting_needs_no_heavy_package_and_each_still_works_in_full(run_python):
    script = """
        import pickle
        from concurrent.futures import ThreadPoolExecutor
        import numpy as np
        from sklearn.ensemble import HistGradientBoostingClassifier
        from scipy.stats import gmean, rankdata

        X = np.arange(90.0)[:, None]
        model = HistGradientBoostingClassifier(max_iter=2).fit(X, np.arange(90) // 30)
        shares = np.array([[0.2, 0.3, 0.5]])
        quick = gmean(shares, axis=1)
        heavy = {"pandas", "scipy.stats.distributions", "scipy.interpolate", "sklearn.tree"}
        assert not heavy & set(sys.modules), heavy & set(sys.modules)

        with ThreadPoolExecutor(2) as pool:
            ranks = list(pool.map(rankdata, [[5, 3], [1, 2]]))
        assert np.array_equal(ranks, [[2, 1], [1, 2]])
        import scipy.stats
        assert scipy.stats.norm.cdf(0) == 0.5 and scipy.stats.rankdata is not rankdata
        assert np.allclose(quick, scipy.stats.gmean(shares, axis=1), rtol=1e-15, atol=0)
        assert not hasattr(scipy.stats, "no_such_name")

        from sklearn.ensemble import *
        assert RandomForestRegressor.__module__.startswith("sklearn.ensemble")
        assert type(pickle.loads(pickle.dumps(model))) is HistGradientBoostingClassifier
        import pandas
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
            print("scipy.stats.distributions" in sys.modules)
        """
        lines = run_python(start + dedent(script)).splitlines()
        scores = [line for line in lines if "%" in line]
        return lines[-1], scores, (tmp_path / out / "model.keenfit").read_bytes()

    deferred, usual = fit(START, "deferred"), fit("", "usual")
    assert (deferred[0], usual[0]) == ("False", "True")
    assert deferred[1] and deferred[1:] == usual[1:]
