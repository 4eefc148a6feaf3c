import copy
import io
import pickle
import re

import numpy as np
import plotly.io as pio
import pytest

from keenfit import plot
from keenfit.plot.sample import thin
from keenfit.plot.text import shorten


@pytest.fixture
def figure():
    return plot.montage(np.eye(4), ["a", "b", "</script>", "é"])


def test_the_page_holds_its_script_and_names_no_other(figure, tmp_path):
    figure.write_html(tmp_path / "figure.html")
    page = (tmp_path / "figure.html").read_text(encoding="utf-8")
    assert "plotly.js v" in page
    assert not re.search(r"<script[^>]* src=", page)
    assert [path.name for path in tmp_path.iterdir()] == ["figure.html"]


def test_a_part_for_another_page_is_small_and_keeps_the_toolbar(figure):
    stream = io.StringIO()
    figure.write_html(stream, full_html=False, include_plotlyjs=False)
    part = stream.getvalue()
    assert len(part) < 20_000
    assert part.count("</script>") == part.count("<script")
    assert '"format": "svg"' in part
    assert '"showSendToCloud": false' in part


def test_a_notebook_gets_the_figure_with_its_toolbar(figure, monkeypatch):
    bundles = []
    monkeypatch.setattr(pio.renderers, "default", "plotly_mimetype")
    monkeypatch.setattr("IPython.display.display", lambda bundle, raw: bundles.append(bundle))
    figure._ipython_display_()
    shown = bundles[0]["application/vnd.plotly.v1+json"]
    assert shown["config"]["toImageButtonOptions"]["format"] == "svg"
    assert not re.search(r"<script[^>]* src=", figure._repr_html_())


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_keeps_the_numbers(figure, duplicate):
    assert duplicate(figure).to_frame().equals(figure.to_frame())


def test_plotlys_defaults_are_neither_changed_nor_used(monkeypatch):
    monkeypatch.setattr(pio.templates, "default", "plotly_dark")
    before = list(pio.templates), pio.renderers.default
    figure = plot.montage(np.eye(4))
    assert figure.layout.template.layout.paper_bgcolor == "white"
    assert (list(pio.templates), pio.renderers.default) == before
    assert pio.templates.default == "plotly_dark"


def test_thinning_keeps_the_extremes_and_is_repeatable():
    values = np.random.default_rng(0).normal(size=100_000)
    rows = thin(values, most=50)
    assert len(set(rows)) == 50
    assert {values.argmin(), values.argmax()} <= set(rows)
    assert np.array_equal(rows, thin(values, most=50))


def test_long_names_stay_distinct_and_on_one_line():
    first, second = (shorten("long\nname\x1b" * 50 + end) for end in "12")
    assert len(first) == 40
    assert first != second
    assert first.isprintable()


def test_every_listed_name_loads_and_no_other():
    assert all(callable(getattr(plot, name)) for name in plot.__all__)
    assert not hasattr(plot, "pie")
