"""The example in examples/gitea_tour.py, against a real Gitea, and against what Gitea was seeded with."""

import asyncio
import shlex
import shutil
import textwrap
from collections import Counter

import pytest

from examples.gitea_server import ISSUES, OWNER, REPO, running_gitea, seeded_issues
from examples.gitea_tour import main
from shaper import api_tool, cli
from tests.manual import DOCS, blocks
from tests.reading import table

pytestmark = pytest.mark.skipif(not shutil.which("gitea"), reason="gitea is not on the PATH; conda-forge has it")
SEEDED = dict(enumerate(seeded_issues(), 1))


@pytest.fixture(scope="module")
def gitea():
    with running_gitea() as started:
        yield started


@pytest.fixture(scope="module")
def texts(gitea):
    return asyncio.run(main(gitea))


def numbers_in(texts):
    """In the only repository that has issues, an id is the number too."""
    return sorted(int(row["id"]) for text in texts for row in table(text))


def test_searching(texts):
    assert numbers_in(texts["search"]) == [
        number for number, each in SEEDED.items() if "welder overheats" in each.title
    ]


def test_paging_to_the_end_shows_every_row_once(texts):
    closed = [number for number, each in SEEDED.items() if each.closed]
    assert numbers_in(texts["page to the end"]) == closed
    assert f" of {len(closed)}." in texts["page to the end"][0]


def test_counting_all_pages_by_label(texts):
    [counted] = texts["count by label"]
    expected = Counter(label for each in SEEDED.values() for label in each.labels)
    assert {row["name"]: int(row["issues"]) for row in table(counted)} == expected
    assert f"all {ISSUES} rows" in counted


def test_creating_an_issue_through_the_preview(gitea, texts):
    assert "Not sent yet" in texts["preview"][0]
    assert texts["create"][0].startswith("Done")
    with gitea.client() as client:
        made = client.get(f"/repos/{OWNER}/{REPO}/issues", params={"q": "light curtain", "state": "all"}).json()
    assert [(each["number"], each["body"]) for each in made] == [(ISSUES + 1, "Twice an hour since Monday.")]
    assert not any(gitea.token in text for step in texts.values() for text in step)


def test_the_manuals_import(gitea, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = blocks("openapi.md", "sh")[0].splitlines()[0]
    assert cli.main(shlex.split(command.replace("https://git.example.com/swagger.v1.json", gitea.document))[1:]) == 0
    profile = tmp_path / "gitea" / "issue_list_labels.toml"
    assert textwrap.indent(profile.read_text(), "    ") in (DOCS / "openapi.md").read_text(encoding="utf-8")
    monkeypatch.setenv("GITEA_USERNAME", OWNER)
    monkeypatch.setenv("GITEA_PASSWORD", gitea.token)
    labels = table(api_tool(str(profile))(owner=OWNER, repo=REPO))
    assert {row["name"] for row in labels} == {label for each in SEEDED.values() for label in each.labels}
