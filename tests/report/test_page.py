import hashlib
import json
import shlex

import numpy as np
import pytest
from typer.testing import CliRunner

import keenfit
from keenfit.cli import app

MARKUP = "</script><script>alert(1)</script><img src=x>"


def studies():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 50))
    yield keenfit.fit({MARKUP: a, f"{MARKUP}!": a**2 + noise / 9}, model="polynomial")
    yield keenfit.fit({MARKUP: a, "b": b, f"{MARKUP}!": a - b + noise}, model="linear")
    yield keenfit.fit({"a": a, f"{MARKUP}!": np.where(a + noise > 0, MARKUP, "=1+1")})
    yield keenfit.fit("digits", model="centroid")


def test_a_report_escapes_names_and_holds_plotly_once(tmp_path):
    page = (next(studies()).save(tmp_path) / "report.html").read_text(encoding="utf-8")
    assert "<script>alert" not in page and "&lt;script&gt;alert" in page
    assert page.count("* plotly.js v") == 1


def test_a_figure_that_cannot_be_drawn_does_not_cost_the_model(tmp_path):
    x = np.arange(30.0)
    study = keenfit.fit({"x": x * 1e-200, "y": np.sin(x)}, model="linear")  # x² is out of range
    assert "could not be drawn" in (study.save(tmp_path) / "report.html").read_text("utf-8")
    assert keenfit.load(tmp_path / "model.keenfit").predict([[0]]) == study.predict([[0]])


@pytest.mark.slow
def test_reports_draw_offline_and_fit_a_phone(browser, tmp_path):
    for number, study in enumerate(studies()):
        address = (study.save(tmp_path / str(number)) / "report.html").as_uri()
        page, seen = browser.new_page(viewport={"width": 375, "height": 700}), []
        for event in ("request", "console", "pageerror", "dialog"):
            page.on(event, lambda item, event=event, seen=seen: seen.append((event, item)))
        page.route("http*://**", lambda route: route.abort())
        page.goto(address)
        page.wait_for_function(
            "[...document.querySelectorAll('figure')].every(f => f.querySelector('.main-svg'))"
        )
        assert page.locator("figure").count() > 0
        assert page.inner_text("h1") == f"Predicting {study.model.schema.target}"
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        for event, item in seen:
            local = event == "request" and item.url.startswith((address, "data:", "blob:"))
            assert local or (event == "console" and item.type != "error"), item
        page.close()


@pytest.mark.parametrize("model", ["linear", "ridge", "knn"])
def test_two_inputs_get_a_surface(model):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 50))
    study = keenfit.fit({"a": 90 * a, "b": b, "y": a - b + noise}, model=model)
    surface = study.figures()[0].to_frame()
    assert surface["predicted"].to_numpy() == pytest.approx(study.predict(study.samples.X))


def test_a_study_shows_in_a_notebook_as_text_and_gives_its_figures():
    study = next(studies())
    view = study._repr_html_()
    assert "<script" not in view and "&lt;script&gt;alert" in view and "baseline" in view
    assert all(len(figure.to_frame()) for figure in study.figures()) and study.figures()


def test_the_report_has_the_files_hash_and_a_command_that_repeats_it(tmp_path):
    file = tmp_path / "a b.csv"
    file.write_text("x,y\n" + "".join(f"{x},{x * x % 7}.5\n" for x in range(3, 33)))
    study = keenfit.fit(file, model="knn", settings={"p": 1}, seed=4)
    page = (study.save(tmp_path / "out") / "report.html").read_text("utf-8")
    assert hashlib.sha256(file.read_bytes()).hexdigest() in page
    words = shlex.split(study.recipe.call)[1:]
    again = CliRunner().invoke(app, [*words, "--json", "--out", str(tmp_path / "again")])
    assert json.loads(again.stdout)["test"] == study.test
