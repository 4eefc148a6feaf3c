import numpy as np
import pytest

from keenfit.study.selection.copies import hash_rows
from keenfit.study.selection.dealer import Dealer
from keenfit.study.selection.hash_kernel import hash_matrix

ROWS = np.arange(1000)


def parts_of(whole):
    train, test = whole.hold_out(None)
    yield train.rows, test.rows
    yield from ((train.rows[one], train.rows[other]) for one, other in train.folds())


def test_every_part_keeps_the_classes_shares():
    classes = np.repeat([0, 1, 2], [900, 75, 25])
    (_, test), *folds = parts_of(Dealer(ROWS, hash_rows([ROWS]), classes))
    assert np.bincount(classes[test]).tolist() == [180, 15, 5]
    assert [np.bincount(classes[held]).tolist() for _, held in folds] == [[144, 12, 4]] * 5


@pytest.mark.parametrize("count", [3, 7, 200])
def test_a_group_is_never_parted(count):
    groups = np.random.default_rng(0).geometric(3 / (count + 3), 1000) % count
    parts = list(parts_of(Dealer(ROWS, hash_rows([groups]), ROWS % 2, group="patient")))
    assert len(parts) >= 3
    for train, held in parts:
        assert len(held) and not set(groups[train]) & set(groups[held])


def test_by_time_training_rows_are_always_earlier():
    times = np.random.default_rng(0).integers(0, 90, 1000)
    parts = list(parts_of(Dealer(ROWS, times, time="day")))
    assert len(parts) == 6
    assert all(times[train].max() < times[held].min() for train, held in parts)


def test_in_a_long_table_a_rows_side_does_not_depend_on_the_others():
    whole = Dealer(ROWS, hash_rows([ROWS]), scouts=ROWS % 10 == 0)
    test, of_half = whole.hold_out(0.2)[1].rows, whole.take(ROWS[:500]).hold_out(0.2)[1].rows
    assert 160 < len(test) < 240 and of_half.tolist() == test[test < 500].tolist()


def test_the_compiled_hash_is_the_same():
    cells = [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 5e-324, -1.5]
    X = np.random.default_rng(0).choice(cells, (130, 3))
    np.testing.assert_array_equal(hash_matrix(X), hash_rows(X.T))
