"""The manual's examples run, and print what the manual says."""

import contextlib
import io
import re
import tomllib
from pathlib import Path

import pytest

from shaper import Profile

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


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_ci_runs_the_readmes_test_command():
    command = next(line for line in PAGES[0].read_text(encoding="utf-8").split("\n") if line.endswith("/pytest"))
    assert command in (ROOT / ".ci" / "run").read_text()
