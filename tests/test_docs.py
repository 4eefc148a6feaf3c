"""The manual's examples run, its commands exist, and its links lead somewhere."""

import doctest
import gzip
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from keenfit.cli import app
from keenfit.compute.disk.files import cache_folder, replacing

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page, *languages):
    found = _BLOCK.findall(page.read_text(encoding="utf-8"))
    return [code for language, code in found if language in languages]


def commands(page):
    """The arguments of each `keenfit` command. A line of usage, with DATA in it, is none."""
    text = "\n".join(blocks(page, "sh", "console", "")).replace("\\\n", " ")
    lines = re.findall(r"^(?:\$ )?keenfit (\w.*)", text, re.MULTILINE)
    typed = [line for line in lines if not re.search(r"\b(DATA|MODEL|BASKETS)\b", line)]
    return [shlex.split(re.split(r" [|>]", line)[0], comments=True) for line in typed]


def prose(page):
    return _BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_to_files_and_headings(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_every_page_is_linked_from_the_readme_or_the_models_page():
    links = prose(ROOT / "README.md") + prose(ROOT / "docs" / "models.md")
    assert not [page.name for page in ROOT.glob("docs/*.md") if page.name not in links]


@each_page
def test_commands_have_the_options_that_they_are_given(page):
    for name, *arguments in commands(page):
        get_command(app).commands[name].make_context(name, arguments)


@pytest.fixture
def readers_folder(tmp_path, monkeypatch, public_data):
    """An empty folder but for the manual's `sales.csv`, on a machine that has MNIST."""
    for packed in public_data.glob("mnist/*.gz"):
        cached = cache_folder() / "datasets" / "mnist" / packed.stem
        if not cached.exists():
            cached.parent.mkdir(parents=True, exist_ok=True)
            with replacing(cached) as file:
                file.write(gzip.decompress(packed.read_bytes()))
    rows = "".join(f"{temp},{30 * temp - 150 + temp % 7}\n" for temp in range(12, 32))
    (tmp_path / "sales.csv").write_text(f"temp,sales\n{rows}")
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@each_page
def test_python_examples_run_and_print_what_they_say(page, readers_folder, capsys):
    names = {"__name__": "example"}
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), names)
        printed = capsys.readouterr().out.splitlines()
        for promised in re.findall(r"^print\(.*\)  # (.*)", code, re.MULTILINE):
            assert promised in printed
    session = "\n".join(blocks(page, "pycon"))
    examples = doctest.DocTestParser().get_doctest(session, names, page.name, None, 0)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed


@pytest.mark.slow
def test_commands_on_the_files_at_hand_run(readers_folder):
    at_hand = {"digits", "sales.csv"}
    runnable = [words for page in PAGES for words in commands(page) if at_hand & set(words[1:2])]
    assert runnable
    for words in runnable:
        command = [sys.executable, "-m", "keenfit", *words]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


def test_the_api_reference_is_that_of_the_docstrings():
    made = runpy.run_path(str(ROOT / "docs" / "make_api.py"))["reference"]()
    assert made == (ROOT / "docs" / "api.md").read_text(encoding="utf-8"), "run docs/make_api.py"
