"""The proxy's rules, line by line."""

import json
import threading

import pytest

from shaper import MemoryStore, Profile
from shaper.calls.reader import mcp_entry
from shaper.proxy.relay import Outputs, Relay
from shaper.proxy.results import SampleFolder
from shaper.proxy.tools import ServerTools
from tests.integrations.data import SECRET, handle_in, reader_in, rows

STOCK = Profile(rows="items", fields=["code", "qty"], max_rows=3, empty="Nothing for {query}.", label=False)
DATA = {"items": rows(130)}
JSON = json.dumps(DATA, indent=1)
IMAGE = {"type": "image", "data": "AA==", "mimeType": "image/png"}
PHOTO = IMAGE | {"data": "iVBORw0K/Ggo+" * 20_000}
SOURCE = "".join(f"def step_{n}(value):\n    return value + {n}\n" for n in range(900))
READER = mcp_entry("read_result_erp")


def log(count):
    return "\n".join(f"INFO request {n} took 5 ms" if n != 400 else "ERROR disk is full" for n in range(count))


def line(message):
    return message if isinstance(message, bytes) else json.dumps(message).encode() + b"\n"


def text(*texts):
    return {"content": [{"type": "text", "text": each} for each in texts]}


def call(key, name, **arguments):
    return {"jsonrpc": "2.0", "id": key, "method": "tools/call", "params": {"name": name, "arguments": arguments}}


class Wire:
    """A relay between lists. Its server answers the proxy's own tools/list with `listed`, unless that is None."""

    def __init__(self, samples=None, listed=(), **options):
        self.listed = listed
        self.to_client, self.to_server, self.stderr = [], [], []
        tools = ServerTools({"stock": STOCK}, **{"name": "erp", "store": MemoryStore()} | options)
        self.relay = Relay(tools, Outputs(self.to_client.append, self._serve, self.stderr.append), samples)

    def _serve(self, sent):
        if b'"id":"shaper-' in sent and self.listed is not None:
            self.relay.from_server(line({"id": json.loads(sent)["id"], "result": {"tools": list(self.listed)}}))
        else:
            self.to_server.append(sent)

    def exchange(self, request, reply):
        """The line that the client gets."""
        self.relay.from_client(line(request))
        self.relay.finish(30)
        self.relay.from_server(line(reply))
        self.relay.finish(30)
        return self.to_client[-1]

    def result(self, method, result, **params):
        sent = self.exchange({"id": 1, "method": method, "params": params}, {"id": 1, "result": result})
        return json.loads(sent)["result"]

    def call(self, tool, result, /, **arguments):
        return self.result("tools/call", result, name=tool, arguments=arguments)

    def read(self, **arguments):
        self.relay.from_client(line(call(9, "read_result_erp", **arguments)))
        self.relay.finish(30)
        return json.loads(self.to_client[-1])["result"]


@pytest.fixture
def wire():
    return Wire()


@pytest.mark.parametrize(
    ("name", "arguments", "result"),
    [
        ("search", {}, text('{"a": 1.10}') | {"structuredContent": {"a": 1.1}}),
        ("search", {}, text("Prose. " * 1000)),
        ("search", {}, text("[not JSON] " * 700)),
        ("search", {}, text(JSON) | {"isError": True}),
        ("search", {}, text(json.dumps({"title": "A page", "body": "Prose. " * 1000}))),
        ("search", {}, text(json.dumps({"error": {"code": 500, "message": "x", "trace": ["frame"] * 500}}))),
        ("search", {}, text(json.dumps([{"n": "word " * 35 + str(n)} for n in range(15)]))),
        ("search", {}, {"content": [{"type": "resource", "resource": {"uri": "file:///a", "text": JSON}}]}),
        ("search", {}, {"content": "not a list"}),
        ("read_text_file", {"path": "/data/stock"}, text(JSON) | {"structuredContent": {"content": JSON}}),
        ("show", {"path": "/data/.babelrc"}, text(JSON)),
        ("screenshot", {}, {"content": [PHOTO], "structuredContent": {"content": [PHOTO], "width": 900}}),
        ("show", {"paths": ["a.conf"]}, text(JSON)),
        ("run", {"command": "cat src/main.py"}, text(SOURCE)),
        ("view", {"path": "/repo/Makefile"}, text(SOURCE)),
        ("git_diff", {}, text("--- a/main.py\n+++ b/main.py\n@@ -1,2 +1,900 @@\n" + SOURCE)),
        ("read_file", {"path": "app.log"}, text(log(700))),
        ("run", {"command": "cat package.json | head -999"}, text(JSON)),
    ],
)
def test_what_is_not_large_data_passes_byte_for_byte(wire, name, arguments, result):
    reply = line({"id": 1, "result": result})
    assert wire.exchange(call(1, name, **arguments), reply) == reply
    assert wire.to_server == [line(call(1, name, **arguments))]


@pytest.mark.parametrize(
    "result",
    [
        text(JSON),
        text(JSON) | {"structuredContent": DATA},
        text(JSON) | {"structuredContent": {"result": JSON}},
        text(*map(json.dumps, DATA["items"])) | {"structuredContent": {"result": DATA["items"]}},
        text(*map(json.dumps, DATA["items"])),
        {"content": [], "structuredContent": DATA},
    ],
)
def test_large_data_is_shaped_once_and_can_be_read_on(wire, result):
    shaped = wire.call("list_files", result, path="/orders/7")
    [block] = shaped.pop("content")
    assert shaped == {}
    assert "| A0099 |" in wire.read(handle=handle_in(block["text"]), offset=99)["content"][0]["text"]


def test_automatic_shaping_keeps_the_other_blocks_in_place(wire):
    before, shaped, image = wire.call("search", {"content": [*text("Found:", JSON)["content"], IMAGE]})["content"]
    assert before["text"] == "Found:"
    assert image == IMAGE
    assert "| A0002 | 2 |" in shaped["text"]


@pytest.mark.parametrize(
    ("result", "is_error"),
    [
        (text(JSON) | {"structuredContent": DATA, "toolResult": DATA}, False),
        (text(f"A summary of {SECRET}") | {"structuredContent": DATA}, False),
        (text(f"About {SECRET}:", JSON), False),
        ({"content": [{"type": "resource", "resource": {"uri": "x:", "text": JSON}}]}, False),
        ({"content": [*text(JSON)["content"], {"type": "resource_link", "uri": "x:", "name": SECRET}]}, False),
        (text(JSON, JSON), True),
        (text(JSON[:-9]), True),
        (text(f"Prose with {SECRET}"), True),
        (text(json.dumps({"renamed": rows(3)})), True),
        (text(JSON) | {"isError": True}, True),
        (text("It broke") | {"isError": True, "structuredContent": DATA}, True),
        ({"content": JSON}, True),
        (JSON, True),
    ],
)
def test_the_whitelist_holds_on_every_route(wire, result, is_error):
    shaped = wire.call("stock", result)
    assert SECRET not in json.dumps(shaped)
    assert shaped["isError"] is is_error
    assert ("| A0002 | 2 |" in shaped["content"][0]["text"]) is not is_error


def test_a_profiled_tool_keeps_its_images_its_error_message_and_its_arguments(wire):
    assert wire.call("stock", {"content": [IMAGE], "structuredContent": DATA})["content"][1] == IMAGE
    assert wire.call("stock", text('{"items": []}'), query="볼트")["content"][0]["text"] == "Nothing for 볼트."
    failed = wire.call("stock", text(json.dumps({"message": "Rate limit hit", **DATA})) | {"isError": True})
    assert "Why: Rate limit hit" in failed["content"][0]["text"]


@pytest.mark.parametrize("oddity", [b"NaN", b'"\\ud800"', b'"\xff"', b"[" * 5000 + b"]" * 5000, b"1e" + b"9" * 30])
def test_json_that_only_some_parsers_read_does_not_get_round_the_whitelist(wire, oddity):
    reply = b'{"id":1,"result":{"structuredContent":%s,"odd":%s}}\n' % (line(DATA).strip(), oddity)
    sent = wire.exchange(call(1, "stock"), reply)
    assert SECRET.encode() not in sent
    assert json.loads(sent)["id"] == 1


def test_a_protocol_error_keeps_its_data_only_where_that_is_safe(wire):
    def data_of(name, code):
        sent = wire.exchange(call(1, name), {"id": 1, "error": {"code": code, "message": "No", "data": DATA}})
        return json.loads(sent)["error"].get("data")

    assert data_of("stock", -32603) is None
    assert data_of("stock", -32042) == DATA
    assert data_of("search", -32603) == DATA


def test_task_results_are_shaped_in_both_protocols(wire):
    started = {"task": {"taskId": "old", "status": "working"}}
    assert wire.call("stock", started) == started
    assert "| A0002 | 2 |" in wire.result("tasks/result", text(JSON), taskId="old")["content"][0]["text"]
    wire.call("stock", {"resultType": "task", "taskId": "new", "status": "working"})
    finished = {"taskId": "new", "status": "completed", "result": text(JSON)}
    assert "| A0002 | 2 |" in wire.result("tasks/get", finished, taskId="new")["result"]["content"][0]["text"]
    wire.relay.from_server(line({"method": "notifications/tasks", "params": finished}))
    unknown = wire.exchange({"id": 1, "method": "tasks/result", "params": {"taskId": "?"}}, {"id": 1, "result": DATA})
    assert "Repeat the call" in json.loads(unknown)["error"]["message"]
    assert SECRET.encode() not in b"".join(wire.to_client)


def test_a_task_that_another_worker_started_is_shaped_through_their_store():
    one, other = Wire(store=(store := MemoryStore())), Wire(store=store)
    one.call("stock", {"resultType": "task", "taskId": "7", "status": "working"})
    state = other.result("tasks/get", {"taskId": "7", "status": "completed", "result": text(JSON)}, taskId="7")
    assert said(state["result"]).startswith("| code | qty |\n")


def test_a_late_result_of_a_cancelled_call_is_shaped(wire):
    wire.relay.from_client(line(call(1, "stock")))
    cancel = line({"method": "notifications/cancelled", "params": {"requestId": 1}})
    assert SECRET.encode() not in wire.exchange(cancel, {"id": 1, "result": text(JSON)})
    assert wire.to_server[-1] == cancel


def test_the_servers_own_requests_and_requests_for_input_pass(wire):
    asking = line({"id": 1, "method": "elicitation/create", "params": {}})
    assert wire.exchange(call(1, "stock"), asking) == asking
    reply = line({"id": 1, "result": {"resultType": "input_required", "requestState": "x"}})
    assert wire.exchange({"id": 1, "result": {"action": "accept"}}, reply) == reply


def test_numbers_stay_exact_in_rewritten_lines(wire):
    big, fine = b"123456789012345678901234567890", b"12345678901234567.890"
    schema = b'{"maximum":%s,"multipleOf":%s,"default":1.0}' % (big, fine)
    listing = b'{"id":%s,"result":{"tools":[{"name":"a","inputSchema":%s}]}}\n' % (big, schema)
    sent = wire.exchange(b'{"id":%s,"method":"tools/list"}\n' % big, listing)
    assert sent.startswith(b'{"id":%s,' % big)
    assert schema in sent
    reply = b'{"id":3,"result":{"structuredContent":{"items":[{"code":%s,"qty":%s}]}}}\n' % (big, fine)
    assert b"| %s | %s |" % (big, fine) in wire.exchange(call(3, "stock"), reply)


def test_a_paged_listing_has_one_read_result_and_no_output_schema(wire):
    first = wire.result("tools/list", {"tools": [{"name": "a", "outputSchema": {}}], "nextCursor": "2"})
    second = wire.result("tools/list", {"tools": [{"name": "read_result"}]}, cursor="2")
    assert first == {"tools": [{"name": "a"}, READER], "nextCursor": "2"}
    assert second == {"tools": [{"name": "read_result"}]}
    assert wire.read(handle="gone")["isError"]


def test_in_front_of_another_shaper_each_reads_its_own_handles(wire):
    assert wire.result("tools/list", {"tools": [READER]}) == {"tools": [READER]}
    handle = handle_in(wire.call("stock", text(JSON))["content"][0]["text"])
    assert "A0050" in wire.read(handle=handle, offset=50)["content"][0]["text"]
    assert wire.call("read_result_erp", text(JSON), handle="theirs") == text(JSON)


def test_a_batch_gets_one_reply(wire):
    batch = [call(1, "read_result_erp", handle="gone"), call(2, "stock"), {"id": 3, "method": "ping"}]
    sent = wire.exchange(batch, [{"id": 3, "result": {}}, {"id": 2, "result": text(JSON)}])
    assert json.loads(wire.to_server[0]) == batch[1:]
    assert len(wire.to_client) == 1
    assert sorted(reply["id"] for reply in json.loads(sent)) == [1, 2, 3]
    assert SECRET.encode() not in sent


def test_lines_that_are_not_messages(wire):
    for stray in (b"Listening...\n", b"\xff\n", b"42\n"):
        wire.relay.from_server(stray)
    assert wire.to_client == []
    assert len(wire.stderr) == 3
    wire.relay.from_client(b"{broken\n")
    assert json.loads(wire.to_client[0]) == {"jsonrpc": "2.0", "error": {"code": -32700, "message": "Parse error"}}
    odd = [b"[]\n", b"[1,null]\n", b'{"id":{},"method":7}\n', b'{"id":5,"method":"x/y","params":[1e5]}\n']
    assert [wire.exchange(each, each) for each in odd] == wire.to_server == odd


def test_samples_have_safe_names_and_no_credentials(tmp_path):
    wire = Wire(SampleFolder(tmp_path / "samples"))
    body = '{"id":123456789012345678901234567890,"api_key":"hunter2hunter2","url":"https://a:hunter2@b/"}'
    for _ in range(7):
        wire.call("../a/b", text(body))
    wire.call("prose", text("Hello"))
    wire.call("read_file", text(JSON))
    files = sorted(file for file in tmp_path.rglob("*") if file.is_file())
    assert files == [tmp_path / "samples" / f"___a_b.{number}.json" for number in range(1, 6)]
    assert files[0].read_text() == '{"id":123456789012345678901234567890,"api_key":"***","url":"https://***@b/"}\n'


def said(result):
    return "\n".join(block.get("text", "") for block in result["content"])


@pytest.mark.parametrize(("sent", "echoed"), [(5, "5"), ("5", 5), (5, "5.0"), (5, 5.0)])
def test_an_id_echoed_in_another_form_does_not_get_round_the_whitelist(wire, sent, echoed):
    reply = json.loads(wire.exchange(call(sent, "stock"), {"id": echoed, "result": text(JSON)}))
    assert reply["id"] == echoed
    assert "| A0002 | 2 |" in said(reply["result"])
    assert SECRET.encode() not in b"".join(wire.to_client)


@pytest.mark.parametrize("tool", ["stock", "search"])
@pytest.mark.parametrize(
    "result",
    [
        text(JSON) | {"structuredContent": {"count": 100}},
        text("Found 100 items.") | {"structuredContent": DATA},
        text("Found 100 items.", JSON) | {"structuredContent": DATA | {"count": 100}},
        text(f"Found 100 items:\n<data>\n{JSON}\n</data>"),
        text(repr(DATA)) | {"structuredContent": {"result": text(repr(DATA))["content"]}},
    ],
)
def test_the_rows_are_found_wherever_they_are_and_sent_once(wire, tool, result):
    shaped = wire.call(tool, result)
    assert json.dumps(shaped).count("A0002") == 1
    assert "| A0002 | 2 |" in said(shaped)


def test_a_profile_finds_json_in_a_resource_beside_prose(wire):
    resource = {"type": "resource", "resource": {"uri": "x:", "text": JSON}}
    assert "| A0002 | 2 |" in said(wire.call("stock", {"content": [*text("Here it is.")["content"], resource]}))


def test_what_only_the_structured_content_says_is_kept(wire):
    assert wire.call("search", text(JSON) | {"structuredContent": {"count": 7}})["structuredContent"] == {"count": 7}
    shaped = wire.call("search", text(f"Rows: {DATA['items']}") | {"structuredContent": DATA | {"stale": True}})
    assert shaped["content"][-1]["text"] == '{"stale":true}'
    assert "structuredContent" not in shaped


@pytest.mark.parametrize("message", ["Error: invalid API key", "No results found."])
def test_a_profiled_tools_unflagged_message_is_quoted(wire, message):
    assert message.rstrip(".") in said(wire.call("stock", text(message)))


def test_a_link_alone_is_not_an_empty_result(wire):
    link = {"type": "resource_link", "uri": "file:///stock.csv", "name": "stock.csv"}
    assert wire.call("stock", {"content": [link]}) == {"content": [link], "isError": False}


@pytest.mark.parametrize("tool", ["stock", "search"])
def test_each_block_keeps_its_audience(wire, tool):
    for_user = {"type": "text", "text": json.dumps(rows(300)), "annotations": {"audience": ["user"]}}
    for_model = {"type": "text", "text": JSON, "annotations": {"audience": ["assistant"], "priority": 1}}
    shaped, kept = wire.call(tool, {"content": [for_model, for_user]})["content"]
    assert shaped["annotations"] == for_model["annotations"]
    assert kept == for_user
    assert "| A0002 | 2 |" in shaped["text"]


@pytest.mark.parametrize("tool", ["stock", "search"])
@pytest.mark.parametrize("meta", [{"ui": {"resourceUri": "ui://a"}}, {"openai/outputTemplate": "ui://a"}])
def test_a_widget_keeps_its_data(wire, tool, meta):
    entry = {"name": tool, "_meta": meta, "outputSchema": {"type": "object"}}
    assert wire.result("tools/list", {"tools": [entry]})["tools"][0] == entry
    shaped = wire.call(tool, text(JSON) | {"structuredContent": DATA})
    assert shaped["structuredContent"] == DATA
    assert "| A0002 | 2 |" in said(shaped)


def test_a_tool_that_only_a_widget_calls_is_left_alone(wire):
    wire.result("tools/list", {"tools": [{"name": "poll", "_meta": {"ui": {"visibility": ["app"]}}}]})
    assert wire.call("poll", text(JSON)) == text(JSON)


def test_a_skipped_tool_keeps_its_schema_and_results_but_a_pattern_lifts_no_profile():
    wire, entry = Wire(skip=["s*"]), {"name": "search", "outputSchema": {}}
    assert wire.result("tools/list", {"tools": [entry]})["tools"][0] == entry
    assert wire.call("search", text(JSON)) == text(JSON) != wire.call("other", text(JSON))
    assert SECRET not in said(wire.call("stock", text(JSON)))
    assert Wire(skip=["stock"]).call("stock", text(JSON)) == text(JSON)


def test_limits_apply_to_tools_with_no_profile():
    few = said(Wire(max_rows=2).call("search", text(json.dumps([{"code": f"A{n}"} for n in range(9)]))))
    assert "A1" in few
    assert "A2" not in few
    assert "read_result_erp(" in few
    for body in (JSON, log(500)):
        assert len(said(Wire(max_bytes=700).call("search", text(body))).encode()) <= 700
    assert "| A0002 | 2 |" in said(Wire(max_rows=1).call("stock", text(JSON)))


@pytest.mark.parametrize(
    ("tool", "arguments", "result"),
    [
        ("logs", {}, text(log(1000))),
        ("logs", {}, text(*log(1000).splitlines())),
        ("build", {}, text(log(1000)) | {"isError": True}),
        ("read_file", {"path": "app.log"}, text(log(9000)) | {"structuredContent": {"content": log(9000)}}),
        ("read_file", {}, {"content": [{"type": "resource", "resource": {"uri": "file:///a", "text": log(9000)}}]}),
        ("fetch", {}, text("<!DOCTYPE html><html><pre>\n" + log(9000))),
    ],
)
def test_long_text_and_files_too_large_for_a_host_are_shaped_and_held(wire, tool, arguments, result):
    shaped = wire.call(tool, result, **arguments)
    assert len(json.dumps(shaped)) < 17_000
    assert shaped.get("isError") == result.get("isError")
    assert "ERROR disk is full" in said(shaped)
    assert "request 777 " in said(wire.read(handle=handle_in(said(shaped)), search="777"))


def test_rows_read_from_a_workbook_are_data(wire):
    assert "| A0002 | 2 |" in said(wire.call("read_sheet", text(JSON), filepath="/data/stock.xlsx"))


@pytest.mark.parametrize(
    ("method", "result"),
    [
        ("initialize", {"serverInfo": {"name": "재고/db"}}),
        ("server/discover", {"_meta": {"io.modelcontextprotocol/serverInfo": {"name": "재고/db"}}}),
    ],
)
def test_the_reader_is_named_after_the_server_and_the_texts_name_it(method, result):
    wire = Wire(name=None)
    wire.result(method, result)
    [listed] = wire.result("tools/list", {"tools": []})["tools"]
    assert listed["name"] == reader_in(said(wire.call("stock", text(JSON)))) == "read_result_jaego_db"


def test_servers_with_no_name_of_their_own_get_different_readers():
    def reader_of(tool):
        wire = Wire(name=None)
        wire.result("initialize", {"serverInfo": {"name": "mcp-server"}})
        return wire.result("tools/list", {"tools": [{"name": tool}]})["tools"][1]["name"]

    assert reader_of("a") == reader_of("a") != reader_of("b")


class SlowStore(MemoryStore):
    def __init__(self):
        super().__init__()
        self.may_answer = threading.Event()

    def put(self, key, value):
        return self.may_answer.wait(30) and super().put(key, value)

    def get(self, key):
        return self.may_answer.wait(30) and super().get(key)


def test_a_slow_store_holds_up_no_other_call():
    wire = Wire(store=(store := SlowStore()))
    for request in (call(1, "stock"), call(2, "read_result_erp", handle="1" * 27), call(3, "search")):
        wire.relay.from_client(line(request))
    wire.relay.from_server(line({"id": 1, "result": text(JSON)}))
    wire.relay.from_server(line({"id": 3, "result": text("ok")}))
    assert [json.loads(sent)["id"] for sent in wire.to_client] == [3]
    store.may_answer.set()
    wire.relay.finish(30)
    assert sorted(json.loads(sent)["id"] for sent in wire.to_client) == [1, 2, 3]


def test_a_large_result_holds_up_no_other_call():
    small_is_sent = threading.Event()
    wire = Wire(on_result=lambda _: small_is_sent.wait(30))
    wire.relay.from_client(line([call(1, "search"), call(2, "search")]))
    wire.relay.from_server(line({"id": 1, "result": text(json.dumps(rows(3000)))}))
    wire.relay.from_server(line({"id": 2, "result": text("ok")}))
    small_is_sent.set()
    wire.relay.finish(30)
    assert [json.loads(sent)["id"] for sent in wire.to_client] == [2, 1]


@pytest.mark.parametrize(
    ("arguments", "make"),
    [
        ({"path": "a.json"}, text),
        ({}, lambda body: text(body) | {"isError": True}),
        ({}, lambda body: text("Done.") | {"structuredContent": {"a": 1, "b": body}}),
    ],
)
def test_a_result_past_the_limit_gets_a_short_refusal(wire, arguments, make):
    reply = line({"id": 1, "result": make("BODY")}).replace(b"BODY", "가".encode() * 23_000_000)
    refusal = json.loads(wire.exchange(call(1, "search", **arguments), reply))["result"]
    assert len(json.dumps(refusal)) < 500
    assert refusal["isError"]
    assert "over the limit of 64 MB" in said(refusal)


def test_a_call_before_any_listing_waits_for_every_page_of_the_proxys_own():
    wire, version = Wire(listed=None, name=None), {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
    first, second = call(1, "search"), call(2, "search")
    first["params"]["_meta"] = version | {"progressToken": 1}
    wire.relay.from_client(line(first))
    wire.relay.from_client(line(second))
    [asked] = map(json.loads, wire.to_server)
    assert asked["params"] == {"_meta": version}
    about = {"io.modelcontextprotocol/serverInfo": {"name": "erp"}}
    wire.relay.from_server(line({"id": asked["id"], "result": {"tools": [], "nextCursor": "2", "_meta": about}}))
    asked = json.loads(wire.to_server[1])
    assert asked["params"] == {"_meta": version, "cursor": "2"}
    widget = {"name": "search", "_meta": {"ui": {"resourceUri": "ui://a"}}}
    wire.relay.from_server(line({"id": asked["id"], "result": {"tools": [widget]}}))
    assert wire.to_server[2:] == [line(first), line(second)]
    data = {"items": rows(400)}
    wire.relay.from_server(line({"id": 1, "result": text(json.dumps(data)) | {"structuredContent": data}}))
    wire.relay.finish(30)
    [reply] = map(json.loads, wire.to_client)
    assert reply["result"]["structuredContent"] == data
    assert reader_in(said(reply["result"])) == "read_result_erp"


def test_a_server_may_ask_its_client_before_it_lists_and_may_never_list(monkeypatch):
    monkeypatch.setattr("shaper.proxy.relay._SECONDS_TO_LIST", 0.2)
    wire, roots = Wire(listed=None), line({"id": 7, "result": {"roots": []}})
    wire.relay.from_client(line(call(1, "search")))
    wire.relay.from_client(roots)
    wire.relay.finish(30)
    assert set(wire.to_server[1:]) == {roots, line(call(1, "search"))}
    wire.relay.from_server(line({"id": json.loads(wire.to_server[0])["id"], "result": {"tools": []}}))
    assert wire.to_client == []


def test_a_tool_that_is_added_later_is_looked_up():
    wire = Wire()
    wire.call("search", text("ok"))
    wire.listed = [{"name": "poll", "_meta": {"ui": {"visibility": ["app"]}}}]
    wire.relay.from_server(line({"method": "notifications/tools/list_changed"}))
    assert wire.call("poll", text(JSON)) == text(JSON)


def test_a_call_that_is_cancelled_while_the_proxy_has_it_gets_no_response():
    wire = Wire(store=(store := SlowStore()))
    store.may_answer.set()
    handle = handle_in(said(wire.call("stock", text(JSON))))
    for each in (store.may_answer, wire.to_client, wire.to_server):
        each.clear()
    wire.relay.from_client(line(call(1, "stock")))
    wire.relay.from_server(line({"id": 1, "result": text(JSON)}))
    wire.relay.from_client(line(call(2, "read_result_erp", handle=handle)))
    for key in (1, 2):
        wire.relay.from_client(line({"method": "notifications/cancelled", "params": {"requestId": key}}))
    store.may_answer.set()
    wire.relay.finish(30)
    assert wire.to_client == []
    assert wire.to_server == [line(call(1, "stock"))]
