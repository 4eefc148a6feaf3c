import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import ExifTags, Image

from keenfit import InputError
from keenfit.data.images import pictures
from keenfit.data.images.pictures import read_picture

RAMP = np.add.outer(np.arange(20) * 5, np.arange(30) * 5 + 15).astype(np.uint8)


def test_a_photograph_is_turned_as_its_exif_says(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # to be turned clockwise
    Image.fromarray(np.rot90(RAMP)).save(tmp_path / "a.jpg", exif=exif, quality=95)
    assert_allclose(read_picture(tmp_path / "a.jpg")[..., 1], RAMP / 255, atol=0.03)


def test_sixteen_bits_are_not_clipped(tmp_path):
    Image.fromarray(RAMP.astype(np.uint16) * 257).save(tmp_path / "a.png")
    assert_allclose(read_picture(tmp_path / "a.png")[..., 0], RAMP / 255, atol=0.005)


@pytest.mark.parametrize("shade", [0, 255])
def test_ink_on_a_transparent_ground_shows(tmp_path, shade):
    Image.fromarray(np.dstack([np.full_like(RAMP, shade), RAMP])).save(tmp_path / "a.png")
    assert_allclose(abs(read_picture(tmp_path / "a.png")[..., 0] * 255 - shade), 255 - RAMP, 0, 0.1)


def test_paper_is_extended_over_transparent_margins(tmp_path):
    picture = Image.new("RGBA", (20, 20))
    picture.paste("white", (2, 2, 18, 18))
    picture.paste("black", (9, 5, 11, 15))
    picture.save(tmp_path / "a.png")
    assert (read_picture(tmp_path / "a.png")[..., 0] == 0).sum() == 20


def test_large_pictures_are_shrunk_and_huge_ones_refused(tmp_path, monkeypatch):
    Image.new("L", (3000, 1500)).save(tmp_path / "a.png")
    assert read_picture(tmp_path / "a.png").shape == (375, 750, 3)
    monkeypatch.setattr(pictures, "MOST_PIXELS", 10**6)
    with pytest.raises(InputError, match="Crop or shrink"):
        read_picture(tmp_path / "a.png")
