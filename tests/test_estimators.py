"""What every public estimator must do: scikit-learn's checks, and keenfit's own promises."""

import copy
import os
import pickle
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits

import keenfit
from keenfit.compute import threads

PUBLIC = [getattr(keenfit, name) for name in keenfit.__all__]
KINDS = [kind for kind in PUBLIC if isinstance(kind, type) and issubclass(kind, BaseEstimator)]

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def with_options(model, **options):
    """Set those of the options that the model has."""
    return model.set_params(**{k: v for k, v in options.items() if k in model.get_params()})


@pytest.fixture(params=KINDS, ids=lambda kind: kind.__name__)
def model(request):
    return with_options(request.param(), random_state=0)


def problem(model, rows=120, columns=5):
    """Small whole numbers, which every dtype holds exactly, and a noisy target."""
    rng = np.random.default_rng(0)
    X = rng.integers(0, 100, (rows, columns)).astype(float)
    y = X[:, :3] @ [0.3, -0.2, 0.1] + 4 * rng.normal(size=rows)
    return X, np.digitize(y, [5, 15]) if is_classifier(model) else y


def answer(model, X):
    for method in ("predict_proba", "predict", "kneighbors", "transform"):
        if hasattr(model, method):
            return np.asarray(getattr(model, method)(X))


def fit_answer(model, X, y):
    return answer(clone(model).fit(X, y), X[:200])


@pytest.mark.filterwarnings("ignore::keenfit.KeenfitWarning")  # the checks' data are degenerate
@parametrize_with_checks([kind() for kind in KINDS])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_numpys_global_seed_repeats_a_fit_that_has_no_seed_of_its_own(model):
    X, y = problem(model)
    answers = []
    for _ in range(2):
        np.random.seed(0)
        answers.append(fit_answer(with_options(model, random_state=None), X, y))
    np.testing.assert_array_equal(*answers)


def test_same_bits_on_any_thread_count(model, monkeypatch):
    X, y = problem(model, 140_000, 8)
    X += np.random.default_rng(1).random(X.shape)  # so that sums are rounded
    monkeypatch.setattr(threads, "_cores", lambda: 2)
    pools, start_pool = [], threads.ThreadPoolExecutor
    monkeypatch.setattr(threads, "ThreadPoolExecutor", lambda *a: pools.append(a) or start_pool(*a))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with threadpool_limits(1):
        alone = fit_answer(model, X, y)
    assert not pools
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    with threadpool_limits(2):
        assert_array_equal(fit_answer(model, X, y), alone)


@pytest.mark.parametrize("order", "CF")
def test_inputs_are_neither_changed_nor_kept(model, order):
    X, y = problem(model)
    inputs = {"X": np.array(X, order=order), "y": y.copy()}
    if has_fit_parameter(model, "sample_weight"):
        inputs["sample_weight"] = 1.0 + np.arange(len(X)) % 3
    originals = copy.deepcopy(inputs)
    before = answer(model.fit(**inputs), inputs["X"])
    for name, array in inputs.items():
        assert_array_equal(array, originals[name])
        array[...] = 0
    assert_array_equal(answer(model, np.array(X, order=order)), before)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


NAMES = list("abcde")
FORMS = {
    "read-only": lambda X, y: (read_only(X), read_only(y)),
    "float32": lambda X, y: (X.astype(np.float32), y),
    "uint8": lambda X, y: (X.astype(np.uint8), y),
    "int64": lambda X, y: (X.astype(np.int64), y),
    "big-endian": lambda X, y: (X.astype(">f8"), y),
    "fortran": lambda X, y: (np.asfortranarray(X), y),
    "strided": lambda X, y: (X.repeat(2, axis=1)[:, ::2], y.repeat(2)[::2]),
    "reversed": lambda X, y: (X[::-1].copy()[::-1], y[::-1].copy()[::-1]),
    "lists": lambda X, y: (X.tolist(), y.tolist()),
    "pandas": lambda X, y: (pd.DataFrame(X, columns=NAMES), pd.Series(y)),
    "polars": lambda X, y: (pl.DataFrame(X, schema=NAMES), pl.Series(y)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_same_numbers_gives_one_answer(model, form):
    X, y = problem(model)
    assert_allclose(fit_answer(model, *FORMS[form](X, y)), fit_answer(model, X, y), atol=1e-6)


def test_columns_far_from_zero(model):
    X, y = problem(model)
    unix_times_and_years = X + np.array([1.7e9, 2000, 0, -1e6, 0])
    assert_allclose(fit_answer(model, unix_times_and_years, y), fit_answer(model, X, y), atol=1e-4)


def test_columns_in_mixed_units(model):
    """Penalties and distances use the columns as given, so there all share one unit."""
    X, y = problem(model)
    model = with_options(model, standardize=True, C=np.inf, Cs=[1e30])
    measures = model.get_params().keys() & {"metric", "n_clusters"}
    units = 2.0**30 if measures else 2.0 ** np.array([30, -20, 0, 20, -5])
    scaled, plain = fit_answer(model, X * units, y), fit_answer(model, X, y)
    if hasattr(model, "kneighbors") and not hasattr(model, "predict"):
        scaled[0] /= units  # distances, then row numbers
    assert_allclose(scaled, plain, atol=1e-5)


def test_files_and_pickles_keep_every_bit(model, tmp_path):
    X, y = FORMS["pandas"](*problem(model))
    keenfit.save(model.fit(X, y), tmp_path / "model.keenfit")
    for twin in (keenfit.load(tmp_path / "model.keenfit"), pickle.loads(pickle.dumps(model))):
        assert type(twin) is type(model)
        assert twin.get_params() == model.get_params()
        assert vars(twin).keys() == vars(model).keys()
        assert_array_equal(answer(twin, X), answer(model, X))


def test_a_failed_fit_keeps_the_earlier_one(model):
    X, y = problem(model)
    before, broken = answer(model.fit(X, y), X), X[:, :3].copy()
    broken[7, 1] = np.inf if get_tags(model).input_tags.allow_nan else np.nan
    with pytest.raises(keenfit.InputError, match="row 7, column 1"):
        model.fit(broken, y)
    assert_array_equal(answer(model, X), before)


def test_threads_may_fit_copies_and_share_a_fitted_model(model):
    X, y = problem(model, 1000)
    expected = answer(model.fit(X, y), X[:200])
    with ThreadPoolExecutor(8) as pool:
        fits = [pool.submit(fit_answer, model, X, y) for _ in range(4)]
        answers = [pool.submit(answer, model, X[:200]) for _ in range(8)]
    for future in fits + answers:
        assert_array_equal(future.result(), expected)


def test_importing_changes_no_global_state(run_python):
    """Beyond what the libraries that keenfit stands on do when they are imported."""
    script = """
        import logging, os, pickle, random, signal, sys, threading, warnings
        import numba, numpy, polars, scipy.stats, sklearn.model_selection, threadpoolctl

        def state():
            return {
                "environment": dict(os.environ),
                "warnings": list(warnings.filters),
                "numpy": (numpy.geterr(), numpy.get_printoptions()),
                "random": pickle.dumps((random.getstate(), numpy.random.get_state())),
                "logging": (logging.root.level, list(logging.root.handlers)),
                "hooks": (sys.excepthook, signal.getsignal(signal.SIGINT), list(sys.path)),
                "threads": (threading.active_count(), threadpoolctl.threadpool_info()),
                "settings": (sklearn.get_config(), polars.Config.state()),
            }

        before = state()
        from keenfit import *
        print([name for name, value in state().items() if value != before[name]])
    """
    assert run_python(script) == "[]"


@posix
@pytest.mark.slow
def test_a_forked_child_gets_the_same_answers(run_python):
    script = f"""
        import multiprocessing, numpy as np, keenfit

        X = np.random.default_rng(0).normal(size=(140_000, 4))
        y = np.digitize(X.sum(axis=1) + np.random.default_rng(1).normal(size=len(X)), [0])

        methods = "predict", "kneighbors", "transform"

        def result(name):
            model = getattr(keenfit, name)()
            model.set_params(**dict.fromkeys(model.get_params().keys() & ["random_state"], 0))
            method = next(getattr(model, m) for m in methods if hasattr(model, m))
            model.fit(X, y)
            return np.asarray(method(X[:200])).tolist()

        names = {[kind.__name__ for kind in KINDS]}
        parents = [result(name) for name in names]
        with multiprocessing.get_context("fork").Pool(1) as pool:
            children = pool.map_async(result, names).get(600)
        print([name for name, a, b in zip(names, parents, children) if a != b])
    """
    assert run_python(script) == "[]"


@posix
@pytest.mark.slow
def test_ctrl_c_ends_the_work_within_a_second(model):
    """The clock is the process's CPU time, which a busy machine does not stretch."""
    X, y = problem(model, 400_000, 50)
    fit_answer(model, X[:2000], y[:2000])  # compiling is not what is tested
    delay, cores = 0.05, threads.thread_count()
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            start = time.process_time()
            signal.setitimer(signal.ITIMER_REAL, delay)
            while time.process_time() < start + 60:
                answer(model.fit(X, y), X)
        assert (time.process_time() - start) / cores - delay < 1
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
