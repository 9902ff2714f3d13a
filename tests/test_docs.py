"""The manual's examples run, and print what the manual says."""

import contextlib
import io
import re
import shlex
import tomllib
from pathlib import Path

import pytest

from shaper import Profile
from shaper.cli import main
from tests.manual import blocks

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def without_what_varies(text):
    return re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d(?=[Z+].{0,6}\])|\d{27}", "…", text)


@each_page
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "example"}
    for code, expected in re.findall(
        r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", text, re.DOTALL | re.MULTILINE
    ):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(code, page.name, "exec"), namespace)
        if expected:
            assert without_what_varies(printed.getvalue()) == without_what_varies(expected)
    for profile in re.findall(r"^```toml\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        Profile(**tomllib.loads(profile))


def prose_of(page):
    """Without code blocks, whose comments look like headings."""
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def links_in(page):
    """Each link within the project, as its file and its anchor."""
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page))
    return [((page.parent / file if file else page).resolve(), anchor) for file, anchor in links]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in links_in(page):
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_page_is_linked_from_another():
    linked = {target for page in PAGES for target, _ in links_in(page) if target != page.resolve()}
    assert [page.name for page in PAGES[1:] if page.resolve() not in linked] == []


@pytest.mark.parametrize("page", [page.name for page in PAGES[1:] if blocks(page.name, "console")])
def test_commands_print_what_is_shown(page, example_erp, tmp_path, monkeypatch, capsys):
    """A command may use the page's first profile, under the name `stock`."""
    (tmp_path / "stock.toml").write_text("".join(blocks(page, "toml")[:1]), encoding="utf-8")
    monkeypatch.setenv("SHAPER_PROFILES", str(tmp_path))
    monkeypatch.chdir(ROOT)
    for session in blocks(page, "console"):
        command, shown = session.split("\n", 1)
        assert main(shlex.split(command.removeprefix("$ shaper "))) == 0
        printed = re.sub(r" +$", "", capsys.readouterr().out, flags=re.MULTILINE)
        assert without_what_varies(shown) in without_what_varies(printed)


def test_ci_runs_the_readmes_test_command():
    command = next(line for line in PAGES[0].read_text(encoding="utf-8").split("\n") if line.endswith("/pytest"))
    assert command in (ROOT / ".ci" / "run").read_text()
