import pytest

from keenfit.report.text import inert, printable


@pytest.mark.parametrize("cell", ["=1+1", " =A1", "\t@SUM(A1)", "+A1", "-2+3", "-A", "=\n1"])
def test_a_formula_becomes_text(cell):
    assert inert(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", ["-1", "+2.5", "-1e-3", "-", "++", "a=b", "A+", ">50K"])
def test_other_cells_are_left_alone(cell):
    assert inert(cell) == cell


def test_control_characters_are_spelt_out():
    assert printable("é[red]\r\x9b\u202e") == r"é[red]\r\x9b\u202e"
