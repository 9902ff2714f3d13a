"""Spans and metrics as a real SDK gets them, and what the log says for an audit."""

import asyncio
import json
import re
import socket
import subprocess
import sys

import anyio
import pytest
from opentelemetry.trace import SpanKind, StatusCode

from shaper import MemoryStore, Profile, api_tool, async_api_tool, caller, result_reader, shape, shaped
from shaper.calls.call_log import log_at
from tests.integrations import drivers
from tests.integrations.data import handle_in, rows
from tests.integrations.test_frameworks import every_hook, stock
from tests.integrations.test_relay import Wire, call, line, text

PARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


def people(server_url, **keys):
    request = {"url": server_url + "/people/{name}", "query": {"q": "{name}"}} | keys.pop("request", {})
    return Profile(name="people", params={"name": {"type": "string"}}, request=request, **keys)


def lines_of(log):
    log_at(str(log)).flush()
    return [json.loads(each) for each in log.read_text().splitlines()]


def tool_spans(telemetry):
    return [span for span in telemetry.spans if span.attributes.get("gen_ai.operation.name") == "execute_tool"]


@pytest.mark.parametrize("make", [api_tool, async_api_tool])
def test_a_call_has_a_span_and_each_request_one_inside_it(telemetry, serve, make):
    answers = iter([(503, {}), {"items": rows(3)}])
    server = serve(lambda _: next(answers))
    with caller("kim"):
        answer = make(people(server.url), want=True)(name="Hong", want="Gildong")
        if make is async_api_tool:
            asyncio.run(answer)
    refused, answered, whole = telemetry.spans
    assert whole.name == "execute_tool people"
    assert whole.kind is SpanKind.INTERNAL
    assert dict(whole.attributes) == {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "people",
        "enduser.id": "kim",
        "shaper.status": "ok",
        "shaper.shown": 3,
        "shaper.received": 3,
        "shaper.cut": False,
    }
    assert answered.name == "GET"
    assert answered.kind is SpanKind.CLIENT
    assert answered.parent.span_id == whole.context.span_id
    assert dict(answered.attributes) == {
        "http.request.method": "GET",
        "server.address": "127.0.0.1",
        "server.port": server.server_port,
        "url.full": f"{server.url}/REDACTED",
        "http.response.status_code": 200,
    }
    assert refused.attributes["error.type"] == "503"
    assert refused.status.status_code is StatusCode.ERROR
    assert f"{answered.context.span_id:016x}" in server.seen[1].headers["traceparent"]
    assert sum(point.count for point in telemetry.points("http.client.request.duration")) == 2
    assert not re.search("Hong|Gildong|A0001", str(telemetry.everything()))


def test_a_request_that_gets_no_answer_names_only_the_class_of_its_error(telemetry):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        api_tool(people(f"http://127.0.0.1:{closed.getsockname()[1]}", request={"deadline": 0.01}))(name="Hong")
    assert [span.attributes["error.type"] for span in telemetry.spans] == ["ConnectError", "connection"]


def test_calls_failures_duration_and_tokens_are_counted(telemetry):
    results = []
    tool = shaped(on_result=results.append)(stock)
    tool("a", 200)
    tool("missing")
    assert {point.attributes["shaper.status"]: point.value for point in telemetry.points("shaper.calls")} == {
        "ok": 1,
        "error": 1,
    }
    [failures] = telemetry.points("shaper.failures")
    assert failures.attributes == {"gen_ai.tool.name": "stock", "error.type": "bad_arguments"}
    assert [point.count for point in telemetry.points("gen_ai.execute_tool.duration")] == [1, 1]
    tokens = {point.attributes["shaper.stage"]: point.value for point in telemetry.points("shaper.tokens")}
    assert tokens["before"] == pytest.approx(sum(result.savings.before for result in results), rel=0.2)
    assert tokens["after"] == pytest.approx(sum(result.savings.after for result in results), rel=0.2)
    assert results[0].savings == shape(stock("a", 200), Profile(name="stock")).savings


def test_the_functions_own_spans_lie_inside_the_calls_though_it_only_returns_an_awaitable(telemetry):
    async def work():
        telemetry.tracers.get_tracer("app").start_span("query").end()
        return rows(2)

    asyncio.run(shaped(lambda: work())())
    inner, outer = telemetry.spans
    assert inner.parent.span_id == outer.context.span_id
    assert outer.attributes["shaper.shown"] == 2


def test_an_exception_that_is_raised_leaves_its_class_and_not_its_message(telemetry):
    with pytest.raises(RuntimeError):
        shaped(reraise=True)(stock)("crash")
    assert telemetry.spans[0].attributes["error.type"] == "RuntimeError"
    assert "database" not in str(telemetry.everything())


def test_a_read_has_a_span_without_its_handle(telemetry):
    store = MemoryStore()
    handle = handle_in(shape(rows(100), store=store).text)
    result_reader(store)(handle, search="A0007")
    assert [span.name for span in telemetry.spans] == ["execute_tool read_result"]
    assert not re.search(f"{handle}|A0007", str(telemetry.everything()))


@every_hook
@pytest.mark.parametrize("tool", [stock, shaped(stock)], ids=["plain", "shaped already"])
@pytest.mark.parametrize(("query", "status"), [("a", "ok"), ("crash", "error")])
def test_a_hooked_call_has_one_span_and_is_counted_once(telemetry, run, tool, query, status):
    run([tool], "stock", {"query": query}, {"profiles": {"stock": Profile()}})
    [span] = [span for span in tool_spans(telemetry) if "shaper.status" in span.attributes]
    assert span.attributes["shaper.status"] == status
    assert [point.value for point in telemetry.points("shaper.calls")] == [1]


def test_the_span_of_an_mcp_server_is_not_doubled(telemetry):
    drivers.run_mcp([shaped(stock)], "stock", {"query": "a"})
    [span] = tool_spans(telemetry)
    assert span.name == "tools/call stock"
    assert span.attributes["shaper.shown"] == 5


def test_the_proxy_stands_in_the_trace_between_its_client_and_its_server(telemetry):
    wire, request = Wire(), call(1, "tool", name_of="Hong")
    request["params"]["_meta"] = {"traceparent": PARENT, "progressToken": 4}
    wire.exchange(request, {"id": "1", "result": text("Hong") | {"isError": True}})
    [span] = telemetry.spans
    assert span.name == "tools/call tool"
    assert span.kind is SpanKind.CLIENT
    assert f"{span.parent.span_id:016x}" in PARENT
    assert span.attributes["error.type"] == "tool_error"
    onward = json.loads(wire.to_server[0])["params"]["_meta"]
    assert onward == {
        "traceparent": PARENT.replace("b7ad6b7169203331", f"{span.context.span_id:016x}"),
        "progressToken": 4,
    }
    assert telemetry.points("mcp.client.operation.duration")[0].count == 1
    assert "Hong" not in str(telemetry.everything())


def test_a_protocol_error_and_a_cancellation_end_the_proxys_spans(telemetry):
    wire = Wire()
    wire.exchange(call(1, "tool"), {"id": 1, "error": {"code": -32602, "message": "no"}})
    wire.relay.from_client(line(call(2, "tool")))
    wire.relay.from_client(line({"method": "notifications/cancelled", "params": {"requestId": 2}}))
    assert [span.attributes["error.type"] for span in telemetry.spans] == ["-32602", "cancelled"]


def test_with_no_sdk_nothing_is_imported():
    script = "import sys, shaper; shaper.shaped(lambda: [1])(); shaper.api_tool; print('opentelemetry' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_with_the_api_alone_nothing_is_counted_or_sent(monkeypatch, serve):
    counted, server = [], serve(lambda _: rows(2))
    monkeypatch.setattr("shaper.pipeline.result.savings_of", lambda *given: counted.append(given))
    api_tool(people(server.url))(name="Hong")
    assert "opentelemetry.trace" in sys.modules
    assert not counted
    assert "traceparent" not in server.seen[0].headers


# The log.


def test_the_log_tells_who_wrote_and_what_came_of_it(serve, tmp_path):
    answers = iter([(201, {"id": 1}), (409, {"message": "Hong exists"}), (500, {})])
    profile = people(serve(lambda _: next(answers)).url, request={"method": "post"}, tool={"writes": True})
    tool = api_tool(profile, log=(log := tmp_path / "calls.jsonl"))
    with caller("kim"):
        for _ in range(3):
            code = re.search('confirm="(.+?)"', tool(name="Hong"))[1]
            tool(name="Hong", confirm=code)
        tool(name="Hong", confirm=code)
        tool(name="Hong", confirm="123")
    entries = lines_of(log)
    assert [(entry["outcome"], entry.get("http_status")) for entry in entries] == [
        *[("previewed", None), ("success", 201), ("previewed", None), ("failure", 409)],
        *[("previewed", None), ("unknown", 500), ("not_sent", None), ("not_sent", None)],
    ]
    assert {entry["caller"] for entry in entries} == {"kim"}
    assert "Hong" not in log.read_text()


def test_a_write_that_is_cancelled_is_logged_as_unknown(tmp_path):
    async def cancelled():
        with anyio.CancelScope() as scope:
            scope.cancel()
            await shaped(Profile(done="Saved."), log=tmp_path / "calls.jsonl")(anyio.sleep)(1)

    anyio.run(cancelled)
    assert [entry["outcome"] for entry in lines_of(tmp_path / "calls.jsonl")] == ["unknown"]


def test_the_logs_duration_covers_the_tools_own_work(monkeypatch, tmp_path):
    clock, log = [100.0], tmp_path / "calls.jsonl"
    monkeypatch.setattr("shaper.calls.telemetry.perf_counter", lambda: clock[0])
    shaped(log=log)(lambda: clock.insert(0, 102.5))()
    wire = Wire(log=log)
    wire.relay.from_client(line(call(1, "tool")))
    clock.insert(0, 106.5)
    wire.relay.from_server(line({"id": 1, "result": text("hi")}))
    entries = lines_of(log)
    assert [entry["seconds"] for entry in entries] == [2.5, 4]
    assert "outcome" not in entries[0]
