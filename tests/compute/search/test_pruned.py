from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from search_oracle import BYTES, FLOATS, checked_search, low_rank, sample, sieve_forced

from keenfit.compute.search import grid, groups, pruned, sieve, tasks
from keenfit.compute.search.distances import COSINE, EUCLIDEAN, MANHATTAN
from keenfit.compute.search.nearest import nearest

WAYS = pytest.mark.parametrize(
    ("metric", "directions"),
    [(EUCLIDEAN, 0), (EUCLIDEAN, 48), (COSINE, 0), (COSINE, 16), (MANHATTAN, 0)],
)


@pytest.fixture
def ran(monkeypatch):
    """Counts of the directions projected on, the pairs that passed, and the queries scanned."""
    counts = Counter()

    def spy(module, name, label, amount):
        function = getattr(module, name)

        def counted(*arguments):
            result = function(*arguments)
            counts[label] += amount(result, *arguments)
            return result

        monkeypatch.setattr(module, name, counted)

    spy(pruned, "projection_on", "directions", lambda _, directions, *rest: len(directions))
    spy(groups, "sieve", "passed", lambda result, *_: result[1])
    spy(tasks, "_scan_all", "scanned", lambda _, rows, queries, *rest: len(queries))
    return counts


def unlike(rng, queries):
    """Some queries shifted, scaled or shuffled out of the rows' range and directions."""
    changed = queries.copy()
    changed[3::4] = rng.permuted(queries[3::4], axis=1)
    if queries.dtype.kind == "f":
        changed[4::4] *= rng.choice([-1, 1e-3, 1.5, 1e3])
        changed[5::4] += rng.choice([0.1, 3, 1e4]) * queries.std(dtype=float)
    return changed


def attack(makers, kinds, metric, directions, seed):
    rng = np.random.default_rng(seed)
    make = makers[rng.choice(list(makers))]
    count, asked, columns = rng.integers([2, 1, 64 if directions else 1], [400, 30, 100])
    rows, queries = sample(make, seed, count, asked, columns, kinds)
    k = int(min(count, rng.choice([1, 2, 7, 400], p=[0.4, 0.3, 0.2, 0.1])))
    with sieve_forced(directions) as patch:
        patch.setattr(pruned, "_SHARD_BYTES", int(rng.choice([2**14, 2**27])))
        patch.setattr(sieve, "_MOST_WAITING", int(rng.choice([1, 2**29])))
        patch.setattr(groups, "_TURN", int(rng.choice([2**12, 2**28])))
        patch.setattr(groups, "_DEVIATIONS", int(rng.choice([0, 3])))  # at 0, many guesses fail
        if rng.random() < 0.5:  # then the grid allows for no sum, and many wrap round
            patch.setattr(grid, "squared_gaps", lambda A, B: np.zeros((len(A), len(B))))
        checked_search(rows, unlike(rng, queries), k, metric, int(rng.integers(1, 4)))


@WAYS
@settings(max_examples=40)
@given(seed=st.integers(0, 2**32))
def test_floats_match_brute_force_bit_for_bit(metric, directions, seed):
    attack(FLOATS, ("f4", "f4"), metric, directions, seed)


@pytest.mark.slow
@WAYS
@pytest.mark.parametrize(("makers", "kinds"), [(FLOATS, ("f8", "f8")), (BYTES, ("u1", "f8"))])
@given(seed=st.integers(0, 2**32))
def test_other_types_match_brute_force_bit_for_bit(makers, kinds, metric, directions, seed):
    attack(makers, kinds, metric, directions, seed)


@given(st.integers(0, 2**32), st.sampled_from([EUCLIDEAN, COSINE]))
def test_projected_bytes_match_brute_force_bit_for_bit(seed, metric):
    attack(BYTES, ("u1", "u1"), metric, 16, seed)


@pytest.mark.slow
@WAYS
@pytest.mark.parametrize("power", [-1000, -520, -460, -300, 300, 520, 990])
def test_tiny_and_huge_magnitudes_match_the_scan(metric, directions, power):
    rows, queries = (X * 2.0**power for X in sample(low_rank, 0, 300, 12, 70, ("f8", "f8")))
    expected = nearest(rows, queries, 3, metric)
    with sieve_forced(directions):
        np.testing.assert_array_equal(nearest(rows, queries, 3, metric), expected)


@WAYS
def test_rows_that_rounding_puts_in_the_wrong_order(metric, directions):
    """Each coordinate lies just beside a half step, so the bounds have no slack to spare."""
    rng = np.random.default_rng(0)
    signs = rng.choice([-1, 1], 64)
    query = 128 + 0.499 * signs
    rows = rng.choice([0.0, 255.0], (200, 64))
    rows[70], rows[150] = 128 - 0.499 * signs, 128 + 0.501 * signs
    with sieve_forced(directions):
        found = checked_search(rows.astype("f4"), query[None].astype("f4"), 1, metric)
    assert found.indices.tolist() == [[150]]


@pytest.mark.parametrize("metric", [EUCLIDEAN, MANHATTAN])
def test_a_wrong_guess_at_the_radius_loses_no_row(metric):
    """All the rounding lies along the gaps. It brings row 70 nearer, and takes row 150 away."""
    rows = np.random.default_rng(0).choice([0.0, 255.0], (200, 1024))
    rows[70], rows[150] = 129.49, np.tile([126.49, 125.49], 512)
    with sieve_forced(0):
        found = checked_search(rows.astype("f4"), np.full((1, 1024), 127.51, "f4"), 1, metric)
    assert found.indices.tolist() == [[150]]


def large_search(make, columns, change=lambda queries: queries):
    rows, queries = sample(make, 0, 12_000, 3000, columns, ("f4", "f4"))
    queries = change(queries)
    found = nearest(rows, queries, 3, EUCLIDEAN)
    expected = checked_search(rows, queries[::1000], 3, EUCLIDEAN)
    np.testing.assert_array_equal([part[::1000] for part in found], expected)


def test_rows_near_a_subspace_are_projected_and_few_pairs_pass(ran):
    large_search(low_rank, 400)
    assert 0 < ran["directions"] <= 32
    assert 0 < ran["passed"] < 100 * 3000
    assert ran["scanned"] == 3  # the check's own


def test_rows_that_fill_their_columns_are_only_rounded(ran):
    large_search(FLOATS["normal"], 100)
    assert ran["directions"] == 0
    assert 0 < ran["passed"] < 200 * 3000
    assert ran["scanned"] == 3


def test_when_sketches_discard_nothing_the_scan_soon_takes_over(ran):
    large_search(FLOATS["normal"], 40, lambda queries: queries + 50)
    assert ran["scanned"] == 3003
    # Checks may cost half as much as the scan, which is 2% to 5% of the pairs, by the CPU.
    assert 0 < ran["passed"] < 12_000 * 3000 / 15


def test_a_few_queries_are_scanned_with_no_set_up():
    rows = np.zeros((60_000, 784), np.uint8)
    assert pruned.suits_a_sieve(rows, rows, 1, EUCLIDEAN)
    assert not pruned.suits_a_sieve(rows, rows[:20], 1, EUCLIDEAN)
