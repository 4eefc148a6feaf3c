import gzip
import struct
import tracemalloc

import numpy as np
import pytest

from keenfit import InputError, read_idx

LABELS = bytes([0, 0, 8, 1, 0, 0, 0, 3, 7, 2, 1])


@pytest.mark.parametrize("name", ["plain", "packed.gz"])
@pytest.mark.parametrize("shape", [(), (5,), (2, 3), (3, 2, 4), (2, 1, 3, 2), (1,) * 9, (0, 28)])
@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", "i4", "f4", "f8"])
def test_every_type_and_rank(write, idx_bytes, dtype, shape, name):
    values = np.random.default_rng(0).integers(-(2**31), 2**31, shape).astype(dtype)
    array = read_idx(write(idx_bytes(values), name))
    np.testing.assert_array_equal(array, values, strict=True)
    assert array.flags.writeable and array.flags.c_contiguous and array.dtype.isnative


def test_the_content_says_whether_it_is_gzip(write, tmp_path):
    assert read_idx(write(gzip.compress(LABELS), "no-suffix")).tolist() == [7, 2, 1]
    unpacked_by_a_browser = write(LABELS, "plain").rename(tmp_path / "labels.gz")
    assert read_idx(str(unpacked_by_a_browser)).tolist() == [7, 2, 1]


def test_data_that_gzip_shrinks_a_thousandfold(write):
    content = struct.pack(">4BI", 0, 0, 8, 1, 3_000_001) + bytes(3_000_000) + b"\x09"
    array = read_idx(write(content, "zeros.gz"))
    assert (len(array), array.sum(), array[-1]) == (3_000_001, 9, 9)


@pytest.mark.parametrize("name", ["bad", "bad.gz"])
@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "it is empty"),
        (b"\0\0", "magic number is 0x0000,"),
        (b"<html>Not found</html>", "magic number is 0x3c68746d"),
        (b"\x03\x08\0\0" + bytes(12), "magic number is 0x03080000"),
        (b"\0\0\x0a\x01" + bytes(4), "magic number is 0x00000a01"),
        (LABELS[:6], "cut short inside its header"),
        (LABELS[:-1], "claims 3 bytes .* holds only 2"),
        (LABELS + b"\0", "too long"),
        (b"\0\0\x08\xff" + b"\0\0\0\1" * 255 + b"\1", "no array can fit"),
        (b"\0\0\x08\x04" + bytes(4) + b"\xff" * 12, "no array can fit"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(write, content, words, name):
    with pytest.raises(InputError, match=f"{name} .*{words}"):
        read_idx(write(content, name))


@pytest.mark.parametrize("name", ["liar", "liar.gz"])
@pytest.mark.parametrize("shape", [(600_000, 28, 28), (2**32 - 1,) * 3])
def test_a_lying_header_gets_no_memory(write, shape, name):
    path = write(struct.pack(">4B3I", 0, 0, 8, 3, *shape) + bytes(784), name)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="holds only 784"):
            read_idx(path)
        assert tracemalloc.get_traced_memory()[1] < 2**21
    finally:
        tracemalloc.stop()


def test_damage_to_the_gzip_wrapper(write):
    packed = gzip.compress(LABELS, compresslevel=0)
    for damaged in (packed[:-4], packed[:14], packed.replace(b"\7\2\1", b"\7\2\2")):
        with pytest.raises(InputError, match="cut or damaged gzip"):
            read_idx(write(damaged, "labels"))


def test_a_path_that_is_no_file(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        read_idx(tmp_path)
    with pytest.raises(InputError, match=r"Cannot read .*absent"):
        read_idx(tmp_path / "absent")
