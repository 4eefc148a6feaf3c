"""One model, or one installation, in the hands of many threads and processes."""

import os
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest
from joblib.externals.loky import get_reusable_executor
from numpy.testing import assert_array_equal
from search_oracle import brute_force, low_rank, sample
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

import keenfit
from keenfit.compute.search import pruned, tree

pytestmark = pytest.mark.slow

THREADS = 8


def at_once(function):
    gate = Barrier(THREADS)
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(lambda number: (gate.wait(), function(number))[1], range(THREADS)))


@pytest.mark.parametrize(
    ("columns", "module", "step"), [(3, tree, "tree_of"), (200, pruned, "projection_on")]
)
def test_threads_share_a_search_that_builds_a_tree_or_sketches(monkeypatch, columns, module, step):
    rows, queries = sample(
        low_rank, 0, 30_000, 12_000 if columns == 3 else 3000, columns, ["f4"] * 2
    )
    built, build = [], getattr(module, step)
    monkeypatch.setattr(module, step, lambda *given: built.append(step) or build(*given))
    model = keenfit.NearestNeighbors(n_neighbors=3).fit(rows)
    found = at_once(lambda number: model.kneighbors(queries[number:]))
    assert built
    assert_array_equal([part[::500] for part in found[0]], brute_force(rows, queries[::500], 3))
    for number, own in enumerate(found):
        assert_array_equal(own, [part[number:] for part in found[0]])


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
def test_threads_may_be_the_first_to_import_fit_and_load_and_a_fork_may_follow(
    run_python, tmp_path
):
    script = f"""
        import faulthandler, multiprocessing, sys, threading
        from concurrent.futures import ThreadPoolExecutor
        import keenfit

        faulthandler.dump_traceback_later(800, exit=True)
        sys.setswitchinterval(1e-4)
        X = [[row * row * step % 53 for step in (7, 11, 13)] for row in range(60)]
        y, gate = [row % 2 for row in range(60)], threading.Barrier({THREADS})

        def answers(model):
            names = "predict", "kneighbors", "transform"
            return repr(next(getattr(model, name) for name in names if hasattr(model, name))(X))

        def use(number):
            gate.wait()
            if number % 2:  # as another part of the program may
                import sklearn.linear_model, scipy.stats
            for name in keenfit.__all__[number :: {THREADS}]:
                if hasattr(kind := getattr(keenfit, name), "get_params"):
                    model, path = kind().fit(X, y), {str(tmp_path)!r} + "/" + name
                    keenfit.save(model, path)
                    models[name] = keenfit.load(path)
                    expected[name] = answers(model)

        def agrees(name):
            return answers(models[name]) == expected[name]

        models, expected = {{}}, {{}}
        with ThreadPoolExecutor({THREADS}) as pool:
            list(pool.map(use, range({THREADS})))
            assert all(pool.map(agrees, [name for name in models for _ in range({THREADS})]))
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert all(pool.map(agrees, models))
        print(*models)
    """
    estimators = {name for name in keenfit.__all__ if hasattr(getattr(keenfit, name), "get_params")}
    assert set(run_python(script).split()) == estimators


def test_a_grid_search_on_two_processes_gives_the_scores_of_one():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4))
    y = (X.sum(axis=1) + rng.normal(size=200) > 0).astype(int)
    kinds = [getattr(keenfit, name) for name in keenfit.__all__]
    models = [kind() for kind in kinds if hasattr(kind, "get_params") and hasattr(kind, "score")]
    for model in models:
        model.set_params(**dict.fromkeys(model.get_params().keys() & ["random_state"], 0))

    def scores(n_jobs):
        pipeline, grid = Pipeline([("model", models[0])]), {"model": models}
        search = GridSearchCV(pipeline, grid, cv=2, n_jobs=n_jobs, error_score="raise")
        return search.fit(X, y).cv_results_["mean_test_score"]

    try:
        assert_array_equal(scores(1), scores(2))
    finally:
        get_reusable_executor(reuse=True).shutdown()
