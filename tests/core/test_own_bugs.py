"""A bug of shaper's own loses nothing, through any interface, and is never blamed on the tool."""

import json
import sqlite3
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from shaper import MemoryStore, Profile, api_tool, result_reader, shape, shaped
from shaper.calls.toolbox import Toolbox, ToolCall
from shaper.pipeline.waiting import complete
from tests.tools.held import handle_in

BODY = {"items": [{"id": "A-17", "password": "hunter2", "memo": "PRIVATE"}]}
LONG = {"items": [{"id": f"A-{n}", "name": f"Bolt number {n}"} for n in range(3000)]}
LIST = Profile(rows="items", fields=["id"])
OWN_FAULT = "The call itself went through, but shaper"


def fail(*args, **kwargs):
    raise AttributeError("PRIVATE")


@pytest.fixture(params=["decode", "locate", "judge", "select", "choose", "fit"])
def broken_stage(request, monkeypatch):
    monkeypatch.setattr(sys.modules["shaper.pipeline.shape"], request.param, fail)


@dataclass
class Item:
    id: str
    password: str


@pytest.mark.expects_bug
@pytest.mark.parametrize(
    "make",
    [
        lambda: BODY,
        lambda: json.dumps(BODY).encode(),
        lambda: [Item("A-17", "hunter2")],
        lambda: "<r><id>A-17</id><password>hunter2</password></r>",
    ],
    ids=["data", "json", "objects", "xml"],
)
def test_with_no_whitelist_the_response_comes_as_masked_text(broken_stage, make, caplog):
    result = shape(make())
    assert result.status == "ok"
    assert result.failure.layer == "shaper"
    assert OWN_FAULT in result.text
    assert "A-17" in result.text
    assert "hunter2" not in result.text
    assert "Traceback" in caplog.text


@pytest.mark.expects_bug
def test_rows_of_a_generator_are_not_lost(monkeypatch):
    monkeypatch.setattr(sys.modules["shaper.pipeline.shape"], "Draft", None)
    assert "A-17" in shape(row for row in BODY["items"]).text


@pytest.mark.expects_bug
def test_a_long_response_is_cut_to_the_budget_and_held(broken_stage, monkeypatch):
    store = MemoryStore()
    text = shaped(Profile(max_bytes=900), store=store)(lambda: LONG)()
    monkeypatch.undo()
    assert len(text.encode()) <= 900
    assert "Bolt number 1500" in result_reader(store)(handle_in(text), search="A-1500")


@pytest.mark.expects_bug
def test_with_a_whitelist_the_text_says_whose_fault_it_is(broken_stage):
    result = shape(BODY, LIST)
    assert result.status == "error"
    assert OWN_FAULT in result.text
    assert "Failed" not in result.text
    assert "PRIVATE" not in result.text


@pytest.mark.expects_bug
@pytest.mark.parametrize("status", [200, 201])
def test_a_write_is_not_called_a_failure(broken_stage, status):
    result = shape(BODY, LIST.replace(done="Placed."), status=status)
    assert result.status == "ok"
    assert result.text.startswith("Placed." if status == 201 else ("Placed.", "Sent, but not confirmed"))


@pytest.mark.expects_bug
def test_a_tool_that_reraises_does_not_raise_shapers_bug(broken_stage):
    assert "A-17" in shaped(reraise=True)(lambda: BODY)()


@pytest.mark.expects_bug
@pytest.mark.parametrize("keys", [{}, {"paging": {"style": "page", "param": "page"}}], ids=["plain", "paged"])
def test_an_api_tool_shows_the_response_and_does_not_ask_again(broken_stage, serve, keys):
    server = serve(lambda request: BODY if request.query.get("page", "1") == "1" else {"items": []})
    assert "A-17" in api_tool(Profile(request={"url": server.url}, **keys))()
    assert len({request.target for request in server.seen}) == len(server.seen)


@pytest.mark.expects_bug
def test_a_hook_or_a_proxy_passes_the_response_on(broken_stage):
    result = complete(Toolbox(None, store=MemoryStore()).shape_value(ToolCall("list_items", {}), LONG))
    assert "Bolt number 1" in result.text
    assert handle_in(result.text)


@pytest.mark.expects_bug
@pytest.mark.parametrize("place", ["shaper.failures.judge.refusal_in", "shaper.pipeline.failed._as_data"])
def test_an_http_error_keeps_its_status_and_its_body(monkeypatch, place):
    monkeypatch.setattr(place, fail)
    result = shape(json.dumps(BODY), status=503)
    assert result.failure.http_status == 503
    assert "A-17" in result.text


@pytest.mark.expects_bug
@pytest.mark.parametrize("step", ["snapshot", "fit"])
def test_a_bug_in_holding_leaves_the_first_text(monkeypatch, step):
    monkeypatch.setattr(f"shaper.pipeline.holding.{step}", fail)
    assert "A-1 " in shape(LONG, LIST, store=MemoryStore()).text


def raising_rows():
    yield {"id": 1}
    raise KeyError("mine")


class RaisingModel:
    def model_dump(self):
        raise KeyError("mine")


def failing_cursor():
    return sqlite3.connect(":memory:").execute("select json(column1) as id from (values ('1'), ('2'), ('{'))")


@pytest.mark.parametrize("profile", [None, Profile(rows="@", fields=["id"])], ids=["none", "whitelist"])
@pytest.mark.parametrize("make", [raising_rows, lambda: [RaisingModel()], failing_cursor])
def test_an_exception_in_the_users_own_data_is_the_tools(make, profile):
    assert shape(make(), profile).failure.layer == "tool"


def test_an_exception_in_a_fields_callable_is_the_tools():
    assert shape(BODY, LIST.replace(fields={"x": lambda row: row["gone"]})).failure.layer == "tool"


@pytest.mark.expects_bug
def test_a_bug_in_a_child_process_reaches_the_tests():
    script = "import sys, shaper; sys.modules['shaper.pipeline.shape'].fit = None; shaper.shape([1])"
    subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)


def test_a_test_that_passes_over_a_bug_fails(tmp_path):
    test = tmp_path / "test_it.py"
    test.write_text("from shaper.failures.exceptions import log_bug\ndef test_it(): log_bug(KeyError(), 'it')")
    command = [sys.executable, "-m", "pytest", "-p", "tests.bugs.plugin", "-p", "no:cacheprovider", test]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert "1 failed" in run.stdout
