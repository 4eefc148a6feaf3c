import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from keenfit.models.linear import sparse_lines


@pytest.mark.parametrize("form", ["csr", "csc"])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("rows", [(), (3,)])
def test_a_product_that_is_shared_out_is_the_same_on_any_threads(
    monkeypatch, form, transposed, rows
):
    monkeypatch.setattr(sparse_lines, "_WORTH_THREADS", 1)
    X = sparse.random_array((31, 17), density=0.3, format=form, rng=0)
    matrix = X.toarray() if transposed else X.toarray().T
    vectors = np.random.default_rng(0).normal(size=(*rows, len(matrix)))
    one, two = (sparse_lines.product(X, vectors, transposed, n_jobs) for n_jobs in (1, 2))
    assert_allclose(one, vectors @ matrix, atol=1e-14)
    assert_array_equal(one, two)
