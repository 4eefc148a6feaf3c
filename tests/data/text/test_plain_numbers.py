import numpy as np
import pytest

from keenfit.data.text.plain_numbers import parse_numbers


@pytest.mark.parametrize("form", ["{!r}", "{:.6f}", "{:.16e}", "{:.3E}", "{:.12g}"])
def test_every_number_is_the_one_that_python_reads(form):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=20_000) * 10.0 ** rng.integers(-150 * (form != "{:.6f}"), 9, 20_000)
    cells = [*map(form.format, numbers.tolist()), "-0", "5.", "0.000000000000000000000123"]
    content = "".join(f"\n{number - 5};{cell}" for number, cell in enumerate(cells)).encode()
    counter, found = parse_numbers(content, ";", [int, float])
    assert counter.to_list() == list(range(-5, len(cells) - 5))
    assert found.to_numpy().tobytes() == np.array(list(map(float, cells))).tobytes()


@pytest.mark.parametrize(
    "line",
    [
        *(
            "1",
            "1,2,3",
            "",
            "1.0,2",
            "1e1,2",
            "9007199254740993,1",
            "1,9007199254740993",
            "1,1e400",
        ),
        *(f"1,{cell}" for cell in ("-", ".", "1e", "1e-", "1.2.3", "NA", " 1", '"1"', "9" * 19)),
    ],
)
def test_anything_else_is_left_to_the_general_reader(line):
    assert parse_numbers(f"\n1,2\n{line}\n".encode(), ",", [int, float]) is None
