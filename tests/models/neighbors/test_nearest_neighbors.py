import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from search_oracle import brute_force
from sklearn import neighbors as peer

from keenfit import InputError, NearestNeighbors

R = np.random.default_rng


def assert_exact(X, queries, k=3):
    found = NearestNeighbors(n_neighbors=k).fit(X).kneighbors(queries)
    np.testing.assert_array_equal(found, brute_force(X, queries, k))


def test_unix_times_find_themselves():
    X = np.zeros((10, 16))
    X[:, 0] = 1.7e9 + np.arange(10)
    distances, indices = NearestNeighbors(n_neighbors=1).fit(X).kneighbors(X)
    assert indices.ravel().tolist() == list(range(10))
    assert not distances.any()


@pytest.mark.parametrize("batch", [1, 1000])
def test_batch_size_changes_nothing(batch):
    X = np.full((8, 128), 3000, "f")
    X[:, 0] += np.arange(8)
    distances, indices = NearestNeighbors(n_neighbors=3).fit(X).kneighbors(X[[5] * batch])
    assert (indices == [5, 4, 6]).all()
    assert (distances == [0, 1, 1]).all()


@pytest.mark.parametrize("kind", ["?", "u1", "i1", "u2", "i2", "u4", "i4", "i8", "f2", "f4", ">f8"])
@pytest.mark.parametrize(
    "layout",
    [np.asarray, np.asfortranarray, lambda X: X[::-1, ::-2]],
    ids=["C", "Fortran", "strided"],
)
def test_types_and_layouts(kind, layout):
    X = layout(
        R(0).integers(-(2**40), 2**40, (40, 6)).astype(kind)
        if kind[0] in "ui"
        else R(0).normal(size=(40, 6)).clip(-0.0, 9).astype(kind)
    )
    assert_exact(X[:30], X[25:])


@pytest.mark.slow
@pytest.mark.parametrize("queries", [[[-1], [256]], [[0.4], [254.6]], [[2**62 + 1], [-(2**62)]]])
@pytest.mark.parametrize("X", [[[0], [255], [1], [254]], [[-300], [300], [301], [-301]]])
def test_queries_outside_the_type_of_the_rows(X, queries):
    assert_exact(np.array(X), np.array(queries))


def test_bytes_are_never_widened_whole():
    X = R(0).integers(0, 256, (20_000, 200), np.uint8)
    queries = X[:3] + 0.25
    NearestNeighbors().fit(X[:9]).kneighbors(queries)  # compiling has its own memory
    tracemalloc.start()
    indices = NearestNeighbors().fit(X).kneighbors(queries, 1, return_distance=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert indices.ravel().tolist() == [0, 1, 2]
    assert peak < 1.5 * X.nbytes


@pytest.mark.parametrize(("odd", "kind"), [(255, "u1"), (256, "f8"), (-1, "f8"), (0.5, "f8")])
def test_floats_are_narrowed_only_without_loss(odd, kind):
    X = R(0).integers(0, 256, (999, 31)).astype(float)
    X[-1, -1] = odd
    kept = NearestNeighbors().fit(X).training_rows(np.arange(999))
    assert kept.dtype == kind
    np.testing.assert_array_equal(kept, X)


def test_later_changes_to_the_array_do_not_reach_the_model():
    X = np.uint8([[0], [10]])
    view = X.view()
    view.flags.writeable = False
    models = [NearestNeighbors(n_neighbors=1).fit(rows) for rows in (X, view)]
    X[0] = 200
    assert [model.kneighbors([[1]])[1].item() for model in models] == [0, 0]


def test_immutable_memory_is_shared():
    X = np.frombuffer(bytes(range(8)), np.uint8).reshape(4, 2)
    assert np.shares_memory(NearestNeighbors().fit(X).rows_, X)


def test_a_duplicate_is_not_mistaken_for_the_row_itself():
    model = NearestNeighbors(n_neighbors=2).fit([[7.0]] * 5 + [[9.0]])
    assert model.kneighbors()[1].tolist() == [[1, 2], [0, 2], [0, 1], [0, 1], [0, 1], [0, 1]]
    assert model.radius_neighbors(radius=0)[1][3].tolist() == [0, 1, 2, 4]


@pytest.mark.parametrize(
    "options",
    [{}, {"p": 1}, {"metric": "cityblock"}, {"metric": "l2"}, {"metric": "cosine", "radius": 0.1}],
    ids=str,
)
@pytest.mark.parametrize("mode", ["connectivity", "distance"])
@pytest.mark.parametrize("graph", ["kneighbors_graph", "radius_neighbors_graph"])
def test_graphs_agree_with_scikit_learn(options, mode, graph):
    X, new = np.split(R(0).normal(size=(70, 3)), [60])
    ours, theirs = NearestNeighbors(**options).fit(X), peer.NearestNeighbors(**options).fit(X)
    for queries in (new, None):
        found, expected = (getattr(m, graph)(queries, mode=mode).toarray() for m in (ours, theirs))
        np.testing.assert_allclose(found, expected, atol=1e-12)


def test_radius_results_come_by_row_or_nearest_first():
    model = NearestNeighbors(radius=2).fit([[2.0], [9], [-1], [1], [0]])
    by_row, by_distance = (
        model.radius_neighbors([[0], [5]], sort_results=s) for s in (False, True)
    )
    assert [rows.tolist() for rows in by_row[1]] == [[0, 2, 3, 4], []]
    assert [part[0].tolist() for part in by_distance] == [[0, 1, 1, 2], [4, 2, 3, 0]]


def test_sparse_rows_give_the_dense_answer():
    X = sparse.random(40, 9, density=0.4, random_state=0)
    found = NearestNeighbors().fit(X.tocsr()).kneighbors(X.tocsc())
    np.testing.assert_array_equal(found, brute_force(X.toarray(), X.toarray(), 5))


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"metric": "chebyshev"}, [[0]], "metric must be one of"),
        ({"p": 3}, [[0]], "p must be 1"),
        ({"metric_params": {"w": [2]}}, [[0]], "scale them"),
        ({"radius": -1}, [[0]], "radius"),
        ({"n_neighbors": 0}, [[0]], "n_neighbors"),
        ({"n_neighbors": 2}, [[0], [1]], "only 1 training rows"),
        ({}, [[0], [np.nan]], "NaN.*row 1"),
        ({}, np.pad([[np.inf]], (200, 0)), "infinity in row 200"),
        ({}, [[1e305]], "Scale it down"),
        ({}, np.uint64([[2**63]]), "Subtract an offset"),
        ({}, 1e301 * sparse.eye(10**5, format="csr"), "Scale it down"),
    ],
)
def test_refusals_name_the_cause(options, X, message):
    with pytest.raises(InputError, match=message):
        NearestNeighbors(**options).fit(X).kneighbors()
