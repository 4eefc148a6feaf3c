import numpy as np
import pytest

import keenfit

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
