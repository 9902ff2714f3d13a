"""`deny` and `mask` as options of the proxy and the hooks, where most results would otherwise pass untouched."""

import base64
import json
import re
import subprocess
import sys

import pydantic_ai
import pytest

from shaper import Profile, shaped
from tests.integrations import drivers
from tests.integrations.test_frameworks import every_hook
from tests.integrations.test_relay import IMAGE, Wire, call, line, text
from tests.privacy.people import MASK

WITHHELD = {"deny": ["ssn"], "mask": ["email"]}
PERSON = {"name": "Kim", "ssn": "S-1717", "mail": "kim@example.com"}


def person() -> dict:
    """Get a person."""
    return PERSON


def people() -> list[dict]:
    """List people."""
    return [PERSON | {"id": number} for number in range(300)]


def read_file(path: str = "people.yaml") -> str:
    """Read a file."""
    return "name: Kim\nssn: S-1717\n# ask kim@example.com\n"


def crash() -> str:
    """Fail."""
    raise RuntimeError("Kim: ssn=S-1717, mail=kim@example.com")


def assert_withheld(sent):
    assert "S-1717" not in str(sent)
    assert "kim@" not in str(sent)


@every_hook
@pytest.mark.parametrize("skip", [[], ["*"]])
@pytest.mark.parametrize("tool", [person, people, read_file, crash, shaped(person)])
def test_a_hook_withholds_from_every_result(run, tool, skip):
    seen = run([tool], tool.__name__, {}, WITHHELD | {"skip": skip})
    assert seen.count("S-1717") == 0
    assert seen.count("kim@") == 0
    if tool is not crash:
        assert seen.count("Kim")
        assert seen.count("Withheld by policy: ssn.") == 1


def test_a_message_that_asks_for_a_retry_is_masked():
    def retry() -> str:
        raise pydantic_ai.ModelRetry("Did you mean kim@example.com?")

    assert re.match(f"Did you mean {MASK}", drivers.run_pydantic_ai([retry], "retry", {}, WITHHELD).text)


def test_the_options_add_to_a_profile():
    seen = drivers.run_langchain([person], "person", {}, WITHHELD | {"profiles": {"person": Profile(deny="name")}})
    assert "Withheld by policy: name, ssn." in seen.text


def test_a_result_with_nothing_to_withhold_goes_on_as_the_same_bytes():
    reply = line({"id": 1, "result": text('{ "a": 1 }') | {"structuredContent": {"a": 1}}})
    assert Wire(**WITHHELD).exchange(call(1, "tool"), reply) == reply


def test_a_small_result_keeps_its_form_and_gains_a_notice():
    reply = {"content": [*text(json.dumps(PERSON))["content"], IMAGE], "structuredContent": PERSON}
    result = Wire(**WITHHELD).call("tool", reply)
    data, image, notice = result["content"]
    assert json.loads(data["text"]) == result["structuredContent"]
    assert list(result["structuredContent"]) == ["name", "mail"]
    assert image == IMAGE
    assert notice["text"].startswith("Withheld by policy: ssn.\nPersonal data is masked")


def test_the_keys_of_the_protocol_are_not_denied():
    assert Wire(deny=["text", "type", "content"]).call("tool", text("hello")) == text("hello")


def test_a_widgets_data_a_link_and_a_text_in_base64_are_redacted():
    wire = Wire(listed=[{"name": "tool", "_meta": {"ui": {"resourceUri": "ui://a"}}}], **WITHHELD)
    blob = {"type": "resource", "resource": {"uri": "a:b", "blob": base64.b64encode(b"ssn: S-1717").decode()}}
    link = {"type": "resource_link", "uri": "mailto:kim@example.com", "name": "Kim"}
    result = wire.call("tool", {"content": [blob, link], "structuredContent": {"items": people()}})
    assert_withheld(result)
    assert len(result["structuredContent"]["items"]) == 300
    assert base64.b64decode(result["content"][0]["resource"]["blob"]) == b"ssn: value#hidden"


def test_no_tool_promises_a_schema_that_its_results_may_break():
    listed = [{"name": "tool", "inputSchema": {}, "outputSchema": {"required": ["ssn"]}}]
    assert "outputSchema" not in Wire(skip=["tool"], **WITHHELD).result("tools/list", {"tools": listed})["tools"][0]


@pytest.mark.parametrize(
    "reply",
    [
        {"error": {"code": -32000, "message": "S-1717 is not kim@example.com's", "data": PERSON}},
        {"result": {"content": json.dumps(PERSON)}},
    ],
    ids=["a protocol error", "a malformed result"],
)
def test_a_reply_that_is_no_result_lets_nothing_through(reply):
    assert_withheld(Wire(**WITHHELD).exchange(call(1, "tool", ssn="S-1717"), {"id": 1} | reply))


def test_a_prompt_and_a_request_for_sampling_are_redacted():
    wire, messages = Wire(**WITHHELD), [{"role": "user", "content": {"type": "text", "text": read_file()}}]
    wire.result("prompts/get", {"messages": messages})
    wire.relay.from_server(line({"id": 7, "method": "sampling/createMessage", "params": {"messages": messages}}))
    assert_withheld(wire.to_client)
    assert all(b"name: Kim" in each for each in wire.to_client)


@pytest.mark.expects_bug
def test_a_bug_in_the_proxy_lets_nothing_through(monkeypatch):
    monkeypatch.setattr("shaper.proxy.results._body", lambda _: 1 / 0)
    result = Wire(**WITHHELD).call("tool", text(json.dumps(PERSON)) | {"structuredContent": PERSON})
    assert_withheld(result)
    assert "Kim" in str(result)


def test_the_command_takes_both_options():
    server = f"""
import json, sys
for line in sys.stdin:
    print(json.dumps({{"id": json.loads(line)["id"], "result": {text(json.dumps(PERSON))}}}), flush=True)
"""
    command = [sys.executable, "-m", "shaper", "proxy", "--deny", "ssn,*번호", "--mask", "email", "--mask", "rrn"]
    printed = subprocess.check_output([*command, "--", sys.executable, "-c", server], input=line(call(1, "tool")))
    assert_withheld(printed)
    assert b"Kim" in printed
