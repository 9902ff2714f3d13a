import json
import tomllib
from urllib.parse import urlsplit

import pytest
from jsonschema import Draft202012Validator

from shaper import Profile, api_tool, shape
from shaper.authoring.library import profile_schema
from shaper.profile.files import BUNDLED, profile_files
from tests.server import Server

SCHEMA = json.loads((BUNDLED / "profile.schema.json").read_text(encoding="utf-8"))


def test_the_library_passes_its_check_with_nothing_untested(shaper):
    count = len(profile_files(BUNDLED))
    assert count >= 15
    code, out = shaper("check", BUNDLED)[:2]
    assert code == 0
    # The samples' made-up addresses are noted.
    assert [line for line in out.splitlines() if "has personal data" not in line] == [f"{count} passed, 0 failed"]


def test_every_profile_says_when_to_use_it():
    assert all(Profile.load(file).tool.use_when for file in profile_files(BUNDLED))


def test_the_erp_sample_has_34_attributes_a_row():
    rows = json.loads((BUNDLED / "samples" / "erp-stock.json").read_bytes())["data"]["items"]
    assert list(map(len, rows)) == [34] * 20


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("jira-issues", {"startAt": 34}),
        ("datadog-monitors", {"metadata": {"total_count": 24, "page_count": 8, "page": 7}}),
        ("stripe-invoices", {"has_more": False}),
        ("slack-channels", {"response_metadata": {"next_cursor": ""}}),
        ("notion-blocks", {"has_more": False, "next_cursor": None}),
        ("kubernetes-pods", {"metadata": {}}),
    ],
)
def test_a_last_page_offers_no_more(name, changes):
    body = json.loads((BUNDLED / "samples" / f"{name}.json").read_bytes())
    assert "Showing" in shape(body, name).text
    last = shape(body | changes, name).text
    assert "last page" in last or "Showing" not in last


def test_the_published_schema_is_current():
    assert profile_schema() == SCHEMA, "run: shaper profiles --schema > profiles/profile.schema.json"


def test_the_schema_is_printed(shaper):
    assert json.loads(shaper("profiles", "--schema").out) == profile_schema()


def test_the_schema_accepts_the_library():
    Draft202012Validator.check_schema(SCHEMA)
    validator = Draft202012Validator(SCHEMA)
    for file in profile_files(BUNDLED):
        assert list(validator.iter_errors(tomllib.loads(file.read_text(encoding="utf-8")))) == [], file.name


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        ('fields = ["a", { path = "b", as = "date" }]\nsort = "a"\nlabel = false', True),
        ('extends = "github-issues"\nfields.kind = false\nrequest.method = "GET"', True),
        ('[error]\ncode = "code"\nsuccess = [0, "OK"]', True),
        ('extends = "jira-issues"\ntotal = false\ntool.not_for.jira_projects = false', True),
        ("total = true", False),
        ("max_row = 3", False),
        ('max_rows = "many"', False),
        ('fields.a = { pth = "a" }', False),
        ('fields.a = { as = "dat" }', False),
        ('tool.use_wen = "a"', False),
    ],
)
def test_the_schema_catches_mistakes(text, is_valid):
    assert Draft202012Validator(SCHEMA).is_valid(tomllib.loads(text)) is is_valid


def test_the_listing_follows_the_search_order(shaper, write, monkeypatch):
    first = write("team/erp-stock.toml", 'source = "Our own stock"')
    write("profiles/erp-stock.toml", "")
    write("profiles/broken.toml", "max_row = 3")
    monkeypatch.setenv("SHAPER_PROFILES", "team")
    status, out, _ = shaper("profiles")
    assert status == 0
    assert [line for line in out.splitlines() if line[0] != " "] == ["team", "profiles", f"{BUNDLED} (bundled)"]
    assert [line.split(maxsplit=1)[1] for line in out.splitlines() if line.startswith("  erp-stock")] == [
        "Our own stock",
        *[f"(shadowed by {first})"] * 2,
    ]
    assert "(does not load: unknown key 'max_row'" in out


@pytest.mark.parametrize(
    ("name", "arguments", "target"),
    [
        ("github-issues", {"owner": "o", "repo": "r"}, "/repos/o/r/issues?state=open&per_page=20"),
        ("github-pulls", {"owner": "o", "repo": "r", "base": "b"}, "/repos/o/r/pulls?state=open&base=b&per_page=20"),
        ("github-pull", {"owner": "o", "repo": "r", "number": 58}, "/repos/o/r/pulls/58"),
        ("github-repositories", {"query": "a b"}, "/search/repositories?q=a%20b&per_page=20"),
        ("slack-channels", {}, "/api/conversations.list?types=public_channel&exclude_archived=false&limit=20"),
        ("stripe-invoices", {"cursor": "in_1"}, "/v1/invoices?limit=20&starting_after=in_1"),
    ],
)
def test_a_request_is_sent_as_its_api_takes_it(monkeypatch, name, arguments, target):
    for variable in ("GITHUB_TOKEN", "SLACK_TOKEN", "STRIPE_API_KEY"):
        monkeypatch.setenv(variable, "not-a-real-key")
    profile, body = Profile.load(name), (BUNDLED / "samples" / f"{name}.json").read_bytes()
    with Server(lambda _: body) as server:
        url = server.url + urlsplit(profile.request.url).path
        text = api_tool(profile.replace(request=profile.request.model_copy(update={"url": url})))(**arguments)
    assert server.seen[0].target == target
    assert server.seen[0].headers["authorization"] == "Bearer not-a-real-key"
    assert text.splitlines()[1:4] == shape(body, profile).text.splitlines()[1:4]


@pytest.mark.parametrize(
    ("name", "body", "status"),
    [
        ("odata-v2", {"d": {"results": []}}, "empty"),
        ("odata-v2", {"d": [{"ID": 1}]}, "ok"),
        ("odata-v4", {"@count": 0, "value": []}, "empty"),
        ("jira-projects", {"values": [], "total": 0}, "empty"),
        ("jira-projects", {"projects": [{"id": 1}]}, "error"),
        ("datadog-spans", {"data": [], "meta": {"status": "timeout"}}, "error"),
        ("kubernetes-pods", {"kind": "Status", "status": "Failure", "message": "forbidden", "code": 403}, "error"),
        (
            "notion-blocks",
            {"object": "error", "status": 404, "code": "object_not_found", "message": "No block"},
            "error",
        ),
    ],
)
def test_an_apis_other_answers_are_told_apart(name, body, status):
    assert shape(json.dumps(body), name).status == status


def test_every_profile_of_a_real_api_says_what_it_was_checked_against():
    unchecked = [file.stem for file in profile_files(BUNDLED) if "# Checked against" not in file.read_text("utf-8")]
    assert unchecked == ["erp-stock"]


def test_amounts_in_a_currency_whose_decimals_the_profile_states_are_summed():
    body = (BUNDLED / "samples" / "stripe-invoices.currencies.json").read_bytes()
    text = shape(body, Profile.load("stripe-invoices").replace(summary=["sum(amount_due)"])).text
    assert text.endswith("500.00 ISK, 500.00 UGX, 50000 MGA")
