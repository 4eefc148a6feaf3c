"""Whatever a model may hold comes back with the same type and the same bits."""

import datetime as dt
import pickle
from decimal import Decimal

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from sklearn.preprocessing import StandardScaler

from keenfit import ModelFileError, load, save
from keenfit.compute.exact.extended import Extended


@pytest.fixture(scope="module")
def reloaded(tmp_path_factory):
    path = tmp_path_factory.mktemp("values") / "model.keenfit"

    def through_a_file(value):
        holder = StandardScaler()
        holder.value_ = value
        save(holder, path)
        safetensors.numpy.load_file(path)  # which checks each type, shape and offset
        return load(path).value_

    return through_a_file


SCALARS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.complex_numbers()
    | st.text()
    | st.binary()
    | st.dates()
)
NESTED = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(NESTED)
def test_nested_plain_values(reloaded, value):
    assert repr(reloaded(value)) == repr(value)


@pytest.mark.parametrize(
    "value",
    [
        [float("nan"), float("inf"), -float("inf"), -0.0, 5e-324, 1.0, 1, True],
        [2**53 + 1, -(2**64), complex(-0.0, float("inf"))],
        {"z": 1, "a": 2, 3: None, (1, 2): [], None: ()},
        {"type": "object", "class": "LinearRegression", "state": {}},
        ['"}\\', "\ud800", "\0", "日本語", '{"checksum":"'],
        [Decimal("1.10"), dt.time(1, 2), dt.datetime(2020, 1, 2, tzinfo=dt.UTC), range(1, 9, 2)],
        [np.float32(0.1), np.float64("nan"), np.uint64(2**64 - 1), np.True_, np.complex128(1j)],
        [np.str_(""), np.str_("a"), np.datetime64("2020-01-02"), np.dtype("f4")],
        np.array([["a", None], [1.5, (1, 2)]], object),
        np.fromiter([[1, 2], [3, 4]], object),
        np.empty((0, 3), object),
        np.array(["", "long " * 5], "T"),
        Extended.of([1.0, 2.0]) / 3.0,
    ],
    ids=lambda value: type(value).__name__,
)
def test_awkward_values(reloaded, value):
    assert repr(reloaded(value)) == repr(value)


def test_an_integer_too_long_for_decimal_text(reloaded):
    assert reloaded(-(7**9000)) == -(7**9000)


@pytest.mark.parametrize(
    "dtype",
    "? u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8 c8 c16 U3 S3 M8[D] M8[ns] m8[s] >f8 >i2 >U2 >c16".split(),  # noqa: SIM905
)
@pytest.mark.parametrize(
    "view",
    [
        lambda a: a,
        np.asfortranarray,
        lambda a: a[::-1, ::2],
        lambda a: a.transpose(1, 0, 2),
        lambda a: np.broadcast_to(a[0, 0], (2, 4)),
        lambda a: a[:, :0],
        lambda a: a[1, 1, 1, ...],
    ],
    ids=["C", "F", "strided", "permuted", "broadcast", "empty", "0-d"],
)
def test_arrays_of_every_type_and_layout(reloaded, dtype, view):
    array = view(np.arange(24).reshape(2, 3, 4).astype(dtype))
    before = pickle.dumps(array)
    _, back = reloaded([np.ones(3, np.uint8), array])
    np.testing.assert_array_equal(back, array.astype(array.dtype.newbyteorder("=")), strict=True)
    assert back.flags.writeable and back.flags.aligned
    assert back.flags.f_contiguous if array.flags.fnc else back.flags.c_contiguous
    assert pickle.dumps(array) == before


@given(arrays.arrays(st.sampled_from(["f4", "f8", "c16"]), arrays.array_shapes(min_side=0)))
def test_floats_keep_their_bits(reloaded, array):
    assert reloaded(array).tobytes() == array.tobytes()


def test_arrays_do_not_share_memory(reloaded):
    first, second = reloaded([np.zeros(4)] * 2)
    first += 1
    assert not second.any()


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng])
def test_a_generator_goes_on_where_it_was(reloaded, make):
    generator = make(5)
    generator.normal(size=3)
    assert reloaded(generator).normal(size=700).tolist() == generator.normal(size=700).tolist()


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (lambda distances: distances, r"model\.value_ is a function"),
        ([1, {"a": object()}], r"model\.value_\[1\].* is of the class object"),
        (np.array([len], object), "a function"),
        (np.zeros(2, "i4,f8"), "of type"),
        (np.ma.masked_array([1, 2], [0, 1]), "MaskedArray, from numpy"),
        (np.random.Generator(np.random.Philox(0)), "Philox. Use an integer"),
    ],
)
def test_anything_else_is_refused_by_its_place(reloaded, value, words):
    with pytest.raises(ModelFileError, match=words):
        reloaded(value)
