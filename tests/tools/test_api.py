"""API tools, against real servers on loopback."""

import asyncio
import gzip
import inspect
import json
import logging
import time
import xml.etree.ElementTree as ElementTree
from urllib.parse import parse_qsl

import httpx2
import pydantic
import pytest

from shaper import Profile, api_tool, async_api_tool
from tests.reading import table

KEY = "s3cr3t+Key/=="
FOUND = {"items": [{"id": 1}]}


@pytest.fixture(autouse=True)
def no_secret_is_logged(monkeypatch, caplog):
    monkeypatch.setenv("ERP_KEY", KEY)
    with caplog.at_level(logging.DEBUG):
        yield
    assert "s3cr3t" not in "".join(record.getMessage() for record in caplog.get_records("call"))


@pytest.fixture(params=["sync", "async"])
def make(request):
    """Makes a tool of either kind, called alike, whose text must never hold the key."""

    def make_tool(server, request_keys=None, options=None, **keys):
        defaults = {"url": f"{server.url}/items", "query": {"serviceKey": "${ERP_KEY}"}, "timeout": 0.3}
        profile = Profile(name="stock", rows="items", fields=["id"], request=defaults | (request_keys or {}), **keys)
        tool = (api_tool if request.param == "sync" else async_api_tool)(profile, **options or {})

        def call(*args, **kwargs):
            text = tool(*args, **kwargs)
            text = text if isinstance(text, str) else asyncio.run(text)
            assert "s3cr3t" not in text
            return text

        return call

    return make_tool


def in_turn(*answers):
    remaining = list(answers)
    return lambda request: remaining.pop(0) if len(remaining) > 1 else remaining[0]


def test_the_function_has_a_real_signature_and_description():
    params = {
        "limit": {"type": "integer", "default": 5},
        "query": {"description": "Item name"},
        "site": {"enum": ["a", "b"], "optional": True},
    }
    routing = {
        "description": "Finds stock.",
        "use_when": "asked what is on hand",
        "not_for": {"orders": "what was ordered"},
    }
    tool = api_tool(Profile(name="erp-stock", request={"url": "http://x.test"}, params=params, tool=routing))
    assert tool.__name__ == "erp_stock"
    assert list(inspect.signature(tool).parameters) == ["query", "limit", "site"]
    assert tool.__doc__ == "Finds stock.\nUse when: asked what is on hand\nNot for what was ordered: use orders."
    schema = pydantic.TypeAdapter(tool).json_schema()
    assert schema["required"] == ["query"]
    assert schema["properties"]["query"]["description"] == "Item name"


def test_429_then_success_after_the_wait_asked_for(serve, make):
    times = []
    answer = in_turn((429, b"", {"Retry-After": "0.6"}), FOUND)
    server = serve(lambda request: times.append(time.monotonic()) or answer(request))
    assert table(make(server)()) == [{"id": "1"}]
    assert times[1] - times[0] >= 0.6
    assert server.seen[0].query == {"serviceKey": KEY}


@pytest.mark.parametrize(
    ("answer", "tries", "said"),
    [
        (lambda request: (503, b""), 3, "(HTTP 503).\nNext: Wait"),
        (lambda request: (429, b"", {"Retry-After": "3600"}), 1, "Retry: yes, after 3600 s."),
        (lambda request: time.sleep(0.5) or FOUND, 3, "the call timed out"),
        (
            lambda request: [b'HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"items":[{"id":1}]}'],
            3,
            "the connection failed",
        ),
        (
            lambda request: (502, b"<html><title>Bad Gateway</title><body>nginx</body></html>"),
            3,
            "(HTTP 502).\nWhy: Bad Gateway\n",
        ),
        (
            lambda request: {"ok": False, "error": f"bad key {KEY} in {request.target}"},
            1,
            "Why: bad key *** in /items?serviceKey=***",
        ),
        (
            lambda request: (200, gzip.compress(b" " * 70_000_000, 1), {"Content-Encoding": "gzip"}),
            1,
            "over the limit of 64 MB",
        ),
    ],
    ids=[
        "503 for ever",
        "a wait past the deadline",
        "a hang",
        "cut mid-body",
        "HTML 502",
        "error in a 200",
        "gzip bomb",
    ],
)
def test_failures(serve, make, answer, tries, said, request):
    server = serve(answer)
    assert said in make(server, {"timeout": 20} if "bomb" in request.node.name else None)()
    assert len(server.seen) == tries


def test_euc_kr_both_ways(serve, make):
    body = "<items><id>똠방각하</id></items>".encode("cp949")
    server = serve(lambda request: (200, body, {"Content-Type": "text/xml;charset=EUC-KR"}))
    tool = make(server, {"query": {"q": "{q}"}, "encoding": "euc-kr"}, params={"q": {}})
    assert tool("가").endswith("id: 똠방각하")
    assert server.seen[0].target == "/items?q=%B0%A1"
    assert "q takes text in cp949" in tool("😀")


def test_a_key_that_the_source_echoes_in_its_data_is_masked(serve, make):
    assert table(make(serve(lambda request: {"items": [{"id": f"key {KEY}"}]}))()) == [{"id": "key ***"}]


def test_an_unset_variable_is_named(serve, make, monkeypatch):
    monkeypatch.delenv("ERP_KEY")
    assert "ERP_KEY is not set" in make(serve(None))()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({}, "code is required and takes string (Item code)"),
        ({"cod": "A"}, "cod is not a parameter; use code"),
        ({"code": "A", "limit": "many"}, "limit takes integer"),
        ({"code": "A", "limit": True}, "limit takes integer"),
        ({"code": "A", "day": "01/02/2027"}, "day takes date (YYYY-MM-DD)"),
        ({"code": "A", "note": "a\r\nX-Admin: 1"}, "note takes one line"),
        *(
            ({"code": code}, "code takes a name")
            for code in ("..", ".", "", "../admin", "a/../../b", "%2e%2e", "..\\x")
        ),
    ],
)
def test_a_bad_argument_is_answered_before_any_request(serve, make, arguments, said):
    server = serve(None)
    params = {
        "code": {"description": "Item code"},
        "limit": {"type": "integer", "default": 5},
        "day": {"type": "date", "optional": True},
        "note": {"optional": True},
    }
    assert said in make(server, {"url": server.url + "/items/{code}", "headers": {"X-Note": "{note}"}}, params=params)(
        **arguments
    )
    assert server.seen == []


HOSTILE = "a/b?c=d&e#@x.test \"'<가>]]> ${ERP_KEY} {max_rows}"


def test_arguments_are_encoded_for_the_url(serve, make):
    server = serve(lambda request: FOUND)
    query = {"q": "{q}", "tag": "{tags}", "absent": "{absent}", "n": "{max_rows}"}
    params = {"q": {}, "tags": {"type": "array"}, "absent": {"optional": True}}
    make(server, {"url": server.url + "/items/{q}/x", "query": query}, params=params)(HOSTILE, ["a", "b"])
    path, _, sent = server.seen[0].target.partition("?")
    assert path.count("/") == 3
    assert parse_qsl(sent) == [("q", HOSTILE), ("tag", "a"), ("tag", "b"), ("n", "20")]


@pytest.mark.parametrize(
    ("keys", "parse"),
    [
        ({"body": {"q": "{q}", "n": "{n}"}}, json.loads),
        (
            {"body": {"q": "{q}", "n": "{n}"}, "body_format": "form"},
            lambda body: {"q": parse_qsl(body.decode())[0][1], "n": int(body[-1:])},
        ),
        (
            {"body": '<r n="{n}" q="{q}">{q}</r>'},
            lambda body: {"q": ElementTree.fromstring(body).text, "n": int(ElementTree.fromstring(body).get("n"))},
        ),
    ],
    ids=["json", "form", "xml"],
)
def test_arguments_are_encoded_for_the_body(serve, make, keys, parse):
    server = serve(lambda request: FOUND)
    tool = make(server, {"method": "POST", **keys}, params={"q": {}, "n": {"type": "integer"}}, tool={"writes": False})
    assert table(tool(HOSTILE, "3")) == [{"id": "1"}]
    assert parse(server.seen[0].body) == {"q": HOSTILE, "n": 3}


def test_redirects_stay_within_the_origin(serve, make):
    elsewhere = serve(lambda request: FOUND)
    targets = {"/items": "/moved", "/away": elsewhere.url}
    server = serve(
        lambda request: (302, b"", {"Location": targets[request.target]}) if request.target in targets else FOUND
    )
    keys = {"query": {}, "headers": {"X-Key": "${ERP_KEY}"}}
    assert table(make(server, keys)()) == [{"id": "1"}]
    assert "redirect" in make(server, keys | {"url": server.url + "/away"})()
    assert elsewhere.seen == []


def test_connections_are_pooled_and_cookies_are_not(serve):
    server = serve(lambda request: (200, FOUND, {"Set-Cookie": "session=1"}))
    tool = api_tool(Profile(request={"url": server.url}))
    tool(), tool()
    assert server.seen[0].port == server.seen[1].port
    assert "cookie" not in server.seen[1].headers


def test_a_callers_own_client_adds_auth_that_is_never_echoed(serve):
    server = serve(
        lambda request: (401, {"message": f"{request.headers['x-api-key']} and {request.query['k']} are wrong"})
    )
    with httpx2.Client(headers={"X-Api-Key": "s3cr3t-1"}, params={"k": "s3cr3t-2"}) as client:
        text = api_tool(Profile(request={"url": server.url, "query": {"q": "1"}}), client=client)()
    assert "Why: *** and *** are wrong" in text
    assert server.seen[0].query == {"q": "1", "k": "s3cr3t-2"}


def test_concurrent_calls_get_their_own_results(serve):
    server = serve(lambda request: [{"id": request.query["n"]}])
    tool = async_api_tool(Profile(request={"url": server.url, "query": {"n": "{n}"}}, params={"n": {}}))

    async def calls():
        return await asyncio.gather(*map(tool, range(50)))

    assert [table(text) for text in asyncio.run(calls())] == [[{"id": str(n)}] for n in range(50)]


WRITE = {"method": "POST", "body": {"qty": "{qty}", "pin": "{pin}"}}
WRITE_KEYS = {
    "params": {"qty": {"type": "integer"}, "pin": {"secret": True, "default": "s3cr3t-pin"}},
    "done": "Ordered {qty}.",
}
AT_ONCE = {"writes": True, "preview": False}


def code_in(preview):
    return preview.split('confirm="')[1].split('"')[0]


def test_a_write_is_previewed_then_confirmed_once_for_the_same_arguments(serve, make):
    server = serve(lambda request: (204, b""))
    order = make(server, WRITE, tool={"writes": True}, **WRITE_KEYS)
    preview = order(3)
    assert f'Not sent yet. This would send: POST {server.url}/items?serviceKey=*** {{"qty":3,"pin":"***"}}' in preview
    assert "nothing was sent" in order(4, confirm=code_in(order(3)))
    assert "nothing was sent" in order(3, confirm="yes")
    assert server.seen == []
    assert order(3, confirm=code_in(preview)).startswith("Ordered 3.\n")
    assert "It was already sent" in order(3, confirm=code_in(preview))
    assert [json.loads(request.body) for request in server.seen] == [{"qty": 3, "pin": "s3cr3t-pin"}]


def test_a_confirmation_expires(serve, make, monkeypatch):
    order = make(serve(None), WRITE, tool={"writes": True}, **WRITE_KEYS)
    code, later = code_in(order(3)), time.time() + 601
    monkeypatch.setattr(time, "time", lambda: later)
    assert "nothing was sent" in order(3, confirm=code)


def test_the_application_has_the_last_word(serve, make):
    server = serve(lambda request: (204, b""))
    order = make(server, WRITE, {"approve": lambda preview: '"qty":1,' in preview}, tool=AT_ONCE, **WRITE_KEYS)
    assert "not approved" in order(99)
    assert order(1).startswith("Ordered 1.")
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("answer", "retry"),
    [
        (lambda request: time.sleep(0.5) or FOUND, "not before checking"),
        (lambda request: (504, b""), "not before checking"),
        (lambda request: (302, b"", {"Location": "/login"}), "not before checking"),
        (lambda request: (503, b""), "yes, later"),
    ],
)
def test_a_write_runs_exactly_once(serve, make, answer, retry):
    server = serve(answer)
    assert make(server, WRITE, tool=AT_ONCE, **WRITE_KEYS)(1).endswith(f"Retry: {retry}.")
    assert len(server.seen) == 1


def test_a_write_with_an_idempotency_key_is_retried_under_that_key(serve, make):
    server = serve(in_turn((504, b""), (201, FOUND)))
    order = make(server, WRITE | {"idempotency_header": "Idempotency-Key"}, tool=AT_ONCE, **WRITE_KEYS)
    assert order(1).startswith("Ordered 1.")
    order(1)
    first, retried, second = (request.headers["idempotency-key"] for request in server.seen)
    assert first == retried != second


def test_a_key_is_masked_wherever_the_source_echoes_it(serve, monkeypatch):
    monkeypatch.setenv("OC", "s3cr3t-oc")
    server = serve(lambda request: {"request": request.query, "items": [{"id": request.query["OC"]}, {"id": 2}]})
    text = api_tool(
        Profile(request={"url": server.url, "query": {"OC": "${OC}"}}, summary="count(id)", timestamp="request.OC")
    )()
    assert text.count("***") == 6
    assert "s3cr3t" not in text
    assert "Credentials are masked" in text
