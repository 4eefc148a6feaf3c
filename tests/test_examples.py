"""The course runs, as scripts and as notebooks."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

COURSE = Path(__file__).parents[1] / "examples"
LESSONS = sorted(COURSE.glob("*.py"))
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)


@each_lesson
def test_a_lesson_is_listed_and_ends_with_something_to_try(lesson):
    assert f"({lesson.name})" in (COURSE / "README.md").read_text(encoding="utf-8")
    last_cell = lesson.read_text(encoding="utf-8").rpartition("# %%")[2]
    assert last_cell.startswith(" [markdown]") and "## Try it" in last_cell


@pytest.mark.slow
@each_lesson
def test_a_lesson_runs_as_a_script_and_leaves_no_files(lesson, tmp_path, public_data):
    variables = os.environ | {"PLOTLY_RENDERER": "json", "KEENFIT_TEST_DATA": str(public_data)}
    done = subprocess.run(
        [sys.executable, lesson], cwd=tmp_path, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
    assert "application/json" in done.stdout  # a figure
    assert "same: False" not in done.stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_lessons_run_as_notebooks_and_show_every_figure(tmp_path, monkeypatch):
    import jupytext
    from nbclient import NotebookClient

    monkeypatch.delenv("KEENFIT_TEST_DATA", raising=False)  # the scripts had MNIST
    course = jupytext.reads("", "py:percent")
    for lesson in LESSONS:  # one kernel, emptied between lessons, saves ten start-ups
        course.cells += jupytext.reads("# %%\n%reset -f", "py:percent").cells
        course.cells += jupytext.read(lesson).cells
    NotebookClient(course, kernel_name="python3").execute(cwd=tmp_path)
    for cell in course.cells:
        figures = json.dumps(cell.get("outputs", [])).count("application/vnd.plotly.v1+json")
        assert figures == cell.source.count(".show()"), cell.source
