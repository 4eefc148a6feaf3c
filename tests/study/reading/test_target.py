import numpy as np
import pytest

from keenfit.study.reading.target import guess_task


@pytest.mark.parametrize(
    ("values", "counts", "task"),
    [
        ([0, 1], [95, 5], "classification"),
        ([2, 4], [3, 3], "classification"),
        ([10, 20, 30], 50, "classification"),
        ([1, 2, 3, 5, 6, 7], [70, 76, 17, 13, 9, 29], "classification"),  # kinds of glass
        (range(1, 27), 40, "classification"),  # letters
        (range(3, 9), [10, 53, 681, 638, 199, 18], "regression"),  # marks for wine
        (range(1, 16), [2**i for i in (*range(8), *range(7, 0, -1))], "regression"),  # ages
        (range(8), 1, "regression"),
        ([0.5, 1.5], 20, "regression"),
        ([7], 20, "regression"),
    ],
)
def test_whole_numbers_are_classes_when_they_look_like_codes(values, counts, task):
    assert guess_task(np.repeat(values, counts)) == task
