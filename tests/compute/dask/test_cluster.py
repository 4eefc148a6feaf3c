"""On one real cluster of two worker processes, with Dask's usual settings."""

import os
import pickle
import time
from functools import partial

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask_models import MODELS, dying, fitted_values, noted, rows_for
from distributed import wait
from numba.core.dispatcher import Dispatcher
from sklearn.base import clone

import keenfit
from keenfit.compute.dask.keeping import dask_parts
from keenfit.compute.rows.blocks import Block
from keenfit.errors import InputError

pytestmark = pytest.mark.slow
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)


@pytest.fixture(autouse=True)
def current(cluster):
    with cluster.as_current():
        yield


def bytes_sent(cluster):
    """By the workers, to anyone, since this was last asked."""

    def take(dask_worker):
        log = dask_worker.transfer_outgoing_log
        return sum(log.pop()["compressed"] for _ in range(len(log)))

    return sum(cluster.run(take).values())


def soon(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


def is_empty(cluster):
    return soon(
        lambda: not cluster.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
    )


@each_model
def test_the_result_is_that_of_one_process_and_nothing_is_left(cluster, model):
    X, y = rows_for(model, 600)
    X = da.from_array(X, (30, 2))
    with dask.config.set(scheduler="synchronous"):
        here = clone(model).fit(X, y)
        expected, score = fitted_values(here), here.score(X[:60], y[:60])
    there = clone(model).fit(X, y)
    np.testing.assert_array_equal(fitted_values(there), expected)
    assert there.score(X[:60], y[:60]) == score
    del there
    assert is_empty(cluster)


@pytest.fixture
def held(cluster):
    """80 MB of rows in four clusters, and a target, which Dask does not move to an idle worker."""

    async def stealing(action, dask_scheduler):
        await getattr(dask_scheduler.extensions["stealing"], action)()

    cluster.run_on_scheduler(stealing, "stop")
    X = da.random.default_rng(0).normal(size=(1_000_000, 10), chunks=(125_000, 10))
    X = X + 9 * (da.arange(1_000_000, chunks=125_000) % 4)[:, None]
    rows = cluster.persist([X, X[:, 0].round() % 2])  # a chunk of y is made where its X is
    with cluster.as_current():
        wait(rows)
    yield rows
    cluster.run_on_scheduler(stealing, "start")


@pytest.mark.parametrize(
    ("model", "share"),
    [
        (keenfit.LinearRegression(), 0.005),
        (keenfit.LassoCV(cv=3), 0.005),
        (keenfit.LogisticRegression(), 0.005),
        (keenfit.NearestCentroid(), 0.005),
        (keenfit.KNeighborsClassifier(), 0.005),
        (keenfit.KMeans(4, random_state=0), 0.05),  # with a sample of 32,768 rows
    ],
    ids=lambda value: type(value).__name__,
)
def test_only_summaries_travel(cluster, held, model, share):
    X, y = held
    bytes_sent(cluster)
    fitted_values(clone(model).fit(X, y))
    labels = y.nbytes * isinstance(model, keenfit.KNeighborsClassifier)
    assert 0 < bytes_sent(cluster) < share * X.nbytes + labels


def test_a_pickled_knn_takes_its_rows_along(cluster):
    model = keenfit.KNeighborsRegressor(3)
    X, y = rows_for(model, 90)
    twin = pickle.loads(pickle.dumps(model.fit(da.from_array(X, 30), y)))
    assert (model.is_sharded, twin.is_sharded) == (True, False)
    np.testing.assert_array_equal(fitted_values(twin), fitted_values(clone(model).fit(X, y)))


def test_a_shuffled_frame_keeps_its_rows_together():
    table = pd.DataFrame({"key": np.arange(40.0), "twice": 2 * np.arange(40.0)})
    for count in (1, 3):
        frame = dd.from_pandas(table, 4).shuffle("key", npartitions=count, shuffle_method="p2p")
        parts = dask_parts(frame[["key"]], frame.twice, None, keep=True)
        X, y, _ = (
            np.hstack(list(map(np.ravel, side)))
            for side in zip(*parts.each(Block._make), strict=True)
        )
        assert (sorted(y), list(2 * X)) == (list(table.twice), list(y))


def test_an_error_on_a_worker_arrives_as_it_was_raised():
    X, y = rows_for(keenfit.Ridge(), 30)
    X[14, 1] = np.inf
    with pytest.raises(InputError, match="infinity in row 4, column 1"):
        keenfit.Ridge().fit(da.from_array(X, 10), y)


def test_many_passes_read_the_input_once(tmp_path):
    X, y = rows_for(keenfit.LogisticRegression(), 400)
    X = da.from_array(X, 100).map_blocks(partial(noted, tmp_path), meta=X[:0])
    assert keenfit.LogisticRegression().fit(X, y).n_iter_.max() > 2
    assert (tmp_path / "uses").read_text() == "...."


def test_a_worker_killed_in_mid_fit_changes_nothing(cluster, tmp_path):
    X, y = rows_for(keenfit.LogisticRegression(), 4000)
    X, before = da.from_array(X, 1000), set(cluster.run(os.getpid).values())
    expected = keenfit.LogisticRegression().fit(X, y)
    parts = dask_parts(X, y, None, keep=True).changed(partial(dying, tmp_path, 10))
    with dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}):  # so that it restarts
        model = keenfit.LogisticRegression().fit(parts)
        cluster.wait_for_workers(2, timeout=120)
    assert len(before - set(cluster.run(os.getpid).values())) == 1
    np.testing.assert_array_equal(model.coef_, expected.coef_)
    np.testing.assert_array_equal(model.intercept_, expected.intercept_)


def test_kernels_are_named_rather_than_sent(monkeypatch):
    """A pickled kernel would be compiled again on each worker, with no cache."""

    def refuse(kernel):
        raise AssertionError(f"{kernel} was pickled.")

    for model in MODELS:
        X, y = rows_for(model, 60)
        with dask.config.set(scheduler="synchronous"):
            fitted_values(clone(model).fit(da.from_array(X, 30), y))  # compiling does pickle them
        with monkeypatch.context() as patch:
            patch.setattr(Dispatcher, "_reduce_states", refuse)
            clone(model).fit(da.from_array(X, 30), y).score(da.from_array(X, 30), y)
