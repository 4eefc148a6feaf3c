"""The figures as a reader meets them: in Chromium, at a phone's width, with no network."""

from pathlib import Path

import numpy as np
import pytest

import keenfit
from keenfit import plot

pytestmark = pytest.mark.slow

NAME = "<b>$a$&lt;%{x}"
RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(size=(40, 2))
Y = X[:, 0] ** 2 + RANDOM.normal(size=40) / 20
LABELS = np.where(X[:, 0] > 0.5, NAME, "other")
FIGURES = {
    "polynomial": lambda: plot.polynomial(X[:, 0], Y, 9, name=NAME),
    "montage": lambda: plot.montage(np.eye(4), [NAME, "b", "c", "d"], columns=2),
    "confusion": lambda: plot.confusion_matrix(LABELS, LABELS[::-1]),
    "roc": lambda: plot.roc(LABELS, Y, pos_label=NAME),
    "residuals": lambda: plot.residuals(Y, X[:, 0], target=NAME),
    "regions": lambda: plot.decision_regions(keenfit.NearestCentroid().fit(X, LABELS), X, LABELS),
    "paths": lambda: plot.coefficient_paths([1, 2], np.eye(2), names=[NAME, "b"]),
}


@pytest.fixture
def opened(browser, tmp_path):
    """Open a figure's file. Afterwards, it must have raised no error and asked for nothing else."""
    page = browser.new_page(viewport={"width": 360, "height": 800}, offline=True)
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith("http") and faults.append(sent.url))

    def open_figure(figure):
        figure.write_html(tmp_path / "figure.html")
        page.goto((tmp_path / "figure.html").as_uri())
        page.wait_for_selector(".gtitle")
        return page

    yield open_figure
    page.close()
    assert not faults


def slide_to_the_end(page):
    rail = page.locator(".slider-rail-touch-rect").bounding_box()
    page.mouse.click(rail["x"] + rail["width"] - 2, rail["y"] + 5)


@pytest.mark.parametrize("kind", FIGURES)
def test_names_are_shown_as_typed_and_the_notes_fit(opened, kind):
    page = opened(FIGURES[kind]())
    assert any(NAME in text for text in page.locator("svg text").all_text_contents())
    for heading in page.locator(".gtitle, .gtitle-subtitle").all():
        assert heading.evaluate("text => text.getBoundingClientRect().right") <= 360


def test_names_stay_text_on_hover(opened):
    page = opened(plot.polynomial(X[:, 0], Y, 1, name=NAME))
    page.locator(".points path").first.hover(force=True)
    assert f"{NAME}: " in page.locator(".hovertext").text_content()


def test_the_slider_changes_the_curve_and_its_equation(opened):
    page = opened(plot.polynomial(X[:, 0], Y, 1, max_degree=3))
    before = page.locator(".js-line").get_attribute("d")
    slide_to_the_end(page)
    page.get_by_text("Polynomial of degree 3").wait_for()
    assert "x^3" in page.locator(".gtitle-subtitle").text_content()
    assert page.locator(".js-line").get_attribute("d") != before


def test_the_slider_moves_the_threshold_in_both_panels(opened):
    page = opened(plot.roc([0, 0, 1, 1], [0, 2, 1, 4]))
    slide_to_the_end(page)
    page.wait_for_function(
        """() => { const { data, layout } = document.querySelector(".js-plotly-plot");
                   return layout.shapes[0].x0 == 4 && data.at(-1).y[0] == 0.5 }"""
    )


def test_the_toolbar_saves_svg(opened):
    page = opened(FIGURES["residuals"]())
    with page.expect_download() as saved:
        page.locator(".modebar-btn[data-title^=Download]").click()
    assert "Residuals" in Path(saved.value.path()).read_text(encoding="utf-8")
    assert saved.value.suggested_filename == "figure.svg"


def test_dragging_turns_the_plane(opened):
    page = opened(plot.plane(keenfit.LinearRegression().fit(X, Y), X, Y, azimuth=0))
    page.mouse.move(180, 250)
    page.mouse.down()
    page.mouse.move(260, 250, steps=4)
    page.mouse.up()
    eye = 'document.querySelector(".js-plotly-plot").layout.scene.camera.eye'
    page.wait_for_function(f"Math.abs({eye}.y) > 0.1")
