"""`shaper.caller`: what a request may send of its caller, and what is remembered for each."""

import asyncio
import json
import os
import re
import subprocess
import sys
from base64 import b64encode
from urllib.parse import unquote
from xml.etree import ElementTree

import httpx2
import pytest

import shaper
from shaper import MemoryStore, Profile, ProfileError, api_tool, async_api_tool, caller
from shaper.api import paging_styles, sessions
from shaper.cli import main
from shaper.profile.request import literal, variables_in
from tests.integrations.data import handle_in
from tests.reading import table
from tests.team.parts import code_in

ODD = 'o\'neil/x?a=1&b=2#; c="<d>" {item} ${HOME} %2F'
KEY = "${caller.headers.X-Erp-Key}"


def tool_for(server, request=(), path="/", options=(), **keys):
    return api_tool(Profile(name="erp", request={"url": server.url + path, **dict(request)}, **keys), **dict(options))


@pytest.fixture
def api(serve):
    return serve(lambda _request: [{"no": 1}])


@pytest.mark.parametrize("who", [None, "", " ", object()])
def test_a_caller_has_an_id(who):
    with pytest.raises(ValueError, match="caller's id"):
        caller(who)


def test_an_id_stays_text_in_a_url_a_header_and_a_cookie(api):
    me = "${caller.id}"
    request = {
        "query": {"owner": me, "$filter": f"Owner eq '{me}'"},
        "headers": {"X-User": me, "Cookie": f"a={me}"},
        "cookies": {"b": me},
    }
    with caller(ODD):
        tool_for(api, request, f"/users/{me}/orders")()
    [sent] = api.seen
    assert list(map(unquote, sent.target.partition("?")[0].split("/"))) == ["", "users", ODD, "orders"]
    assert sent.query == {"owner": ODD, "$filter": "Owner eq '" + ODD.replace("'", "''") + "'"}
    assert sent.headers["x-user"] == ODD
    assert [cookie[:3] for cookie in sent.headers["cookie"].split("; ")] == ["a=o", "b=o"]


@pytest.mark.parametrize(
    ("request_keys", "read"),
    [
        ({"body": {"by": "${caller.id}"}}, lambda body: json.loads(body)["by"]),
        ({"body": {"q": '{"by": "${caller.id}"}'}}, lambda body: json.loads(json.loads(body)["q"])["by"]),
        ({"body": {"by": "${caller.id}"}, "body_format": "form"}, lambda body: httpx2.QueryParams(body)["by"]),
        ({"body": "<a>${caller.id}</a>"}, lambda body: ElementTree.fromstring(body).text),
        ({"body": '<a by="${caller.id}"/>'}, lambda body: ElementTree.fromstring(body).get("by")),
    ],
)
def test_an_id_stays_text_in_a_body(api, request_keys, read):
    with caller(f"김{ODD}"):
        tool_for(api, {"method": "post", **request_keys}, tool={"writes": False})()
    assert read(api.seen[0].body) == f"김{ODD}"


@pytest.mark.parametrize(
    ("who", "keys"),
    [
        ("..", {"path": "/users/${caller.id}/orders"}),
        ("김", {"request": {"headers": {"X-User": "${caller.id}"}}}),
        ("admin ", {"request": {"headers": {"X-User": "${caller.id}"}}}),
        ("a\r\nX-Role: admin", {"auth": {"type": "bearer", "token": "${caller.id}"}}),
        ("admin:secret", {"auth": {"type": "basic", "username": "${caller.id}"}}),
    ],
)
def test_an_id_that_cannot_stand_in_its_place_is_refused(api, who, keys):
    with caller(who):
        assert "caller.id has a character that cannot stand" in tool_for(api, **keys)()
    assert api.seen == []


@pytest.mark.parametrize("keys", [{"request": {"query": {"key": KEY}}}, {"auth": {"type": "bearer", "token": KEY}}])
def test_a_missing_header_is_refused_and_nothing_shared_stands_in(api, keys, monkeypatch):
    monkeypatch.setenv("caller.headers.X-Erp-Key", "shared")
    tool = tool_for(api, **keys)
    assert "own header X-Erp-Key" in tool()
    with caller("alice", {"X-Erp-Key": " "}):
        assert "own header X-Erp-Key" in tool()
    assert api.seen == []


def test_a_call_with_no_caller_is_refused(api):
    assert "nobody is signed in" in tool_for(api, {"query": {"owner": "${caller.id}"}})()
    assert api.seen == []


@pytest.mark.parametrize(
    ("template", "sent"),
    [
        ("Owner eq '${caller.id}' and State eq '{state}'", "Owner eq 'alice'"),
        ("owner:${caller.id} state:{state}", "owner:alice"),
        ("${caller.id}/{state}", None),
    ],
)
def test_an_absent_argument_never_takes_the_caller_with_it(api, template, sent):
    with caller("alice"):
        tool_for(api, {"query": {"q": template}}, params={"state": {"optional": True}})()
    assert [request.query.get("q") for request in api.seen] == ([sent] if sent else [])


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"request": {"url": "https://${caller.id}.example.com/"}}, "host"),
        ({"request": {"url": "${caller.headers.X-Url}/orders"}}, "host"),
        ({"request": {"url": "${URL}${caller.id}/orders"}}, "host"),
        ({"auth": {"type": "login", "url": "${caller.headers.X-Url}/login"}}, "host"),
        ({"request": {"url": "https://example.com/${caller.name}"}}, "a caller has no"),
        ({"auth": {"type": "bearer", "token": "${caller.header.X-Key}"}}, "a caller has no"),
        ({"tls": {"cert": "/certs/${caller.id}.pem"}}, "certificate"),
    ],
)
def test_a_profile_is_refused_where_a_caller_has_no_place(keys, why):
    with pytest.raises(ProfileError, match=why):
        Profile(**{"request": {"url": "https://example.com/"}} | keys)


@pytest.mark.parametrize("value", ["open-sesame", "Bearer open-sesame", "lang=en; sid=open-sesame"])
def test_a_callers_header_is_masked_and_their_id_and_settings_are_not(serve, value):
    api = serve(lambda _request: [{"owner": "alice", "tenant": "seoul-branch", "note": "sent open-sesame"}])
    headers = {"X-Erp": "${caller.headers.X-Erp}", "X-T": "${caller.headers.X-Tenant}", "X-User": "${caller.id}"}
    with caller("alice", {"x-erp": value, "X-TENANT": "seoul-branch"}):
        text = tool_for(api, {"headers": headers}, fields=["owner", "tenant", "note"])()
    assert api.seen[0].headers["x-erp"] == value
    assert table(text) == [{"owner": "alice", "tenant": "seoul-branch", "note": "sent ***"}]


def test_a_preview_shows_who_writes_and_not_their_key(api):
    tool = tool_for(api, {"method": "put", "query": {"by": "${caller.id}", "k": KEY}}, tool={"writes": True})
    with caller("alice", {"X-Erp-Key": "open-sesame"}):
        assert "?by=alice&k=***" in tool()


def test_a_code_is_no_use_to_another_caller_who_cannot_spoil_it_either(api):
    tool = tool_for(api, {"method": "put"}, tool={"writes": True})
    with caller("alice"):
        code = code_in(tool())
    with caller("bob"):
        assert "unknown" in tool(confirm=code)
    assert "unknown" in tool(confirm=code)
    assert api.seen == []
    with caller("alice"):
        tool(confirm=code)
    assert len(api.seen) == 1


def test_a_handle_is_its_callers_alone():
    store = MemoryStore()
    rows, read = (
        shaper.shaped(Profile(fields=["no"]), store=store)(lambda: [{"no": 1}] * 99),
        shaper.result_reader(store),
    )
    with caller(7):
        handle = handle_in(rows())
    assert read(handle).count("Failed") == 1
    with caller("7"):
        assert "Failed" not in read(handle)


def test_failures_are_counted_for_each_caller(serve):
    tool, texts = tool_for(serve(lambda _request: (404, {}))), []
    for who in ("alice", "alice", "bob", "alice"):
        with caller(who):
            texts.append(tool())
    assert [place for place, text in enumerate(texts) if "in a row" in text] == [3]


@pytest.fixture
def logins(serve):
    """Gives each login a new cookie, and each other request its cookie back as a row."""

    def answer(request):
        if request.target == "/login":
            return 200, {}, {"Set-Cookie": f"seat={sum(each.target == '/login' for each in server.seen)}"}
        return [{"sent": request.headers.get("cookie", "none")}]

    server = serve(answer)
    return server


def seats_of(tool, *callers):
    seats = []
    for who in callers:
        with caller(who):
            seats.append(table(tool())[0]["sent"])
    return seats


def test_each_caller_has_a_session_and_the_oldest_is_forgotten(logins, monkeypatch):
    monkeypatch.setattr(sessions, "_attempts", type(sessions._attempts)())
    monkeypatch.setattr(sessions, "_SESSIONS_REMEMBERED", 2)
    tool = tool_for(logins, auth={"type": "login", "url": f"{logins.url}/login"}, fields=["sent"])
    assert seats_of(tool, "a", "b", "a", "c", "a", "b") == [f"seat={number}" for number in (1, 2, 1, 3, 1, 4)]


def test_concurrent_callers_get_tokens_with_their_own_secrets(serve):
    def answer(request):
        if request.target == "/token":
            return {"access_token": "for-" + request.headers["authorization"].split()[1]}
        return [{"is_theirs": request.headers["authorization"] == f"Bearer for-{secret_of(request.query['by'])}"}]

    def secret_of(who):
        return b64encode(f"{who}:secret-{who}".encode()).decode()

    api = serve(answer)
    auth = {"type": "oauth2", "url": f"{api.url}/token", "client_id": "${caller.id}", "client_secret": KEY}
    request = {"url": api.url, "query": {"by": "${caller.id}"}}
    tool = async_api_tool(Profile(request=request, auth=auth, fields=["is_theirs"]))

    async def call(who):
        with caller(who, {"X-Erp-Key": f"secret-{who}"}):
            return table(await tool())

    async def everybody():
        return await asyncio.gather(*(call(f"user{number % 10}") for number in range(30)))

    assert asyncio.run(everybody()) == [[{"is_theirs": "true"}]] * 30
    assert sum(request.target == "/token" for request in api.seen) == 10


@pytest.mark.parametrize("has_a_client", [False, True])
def test_a_cookie_from_one_callers_reply_is_not_sent_for_another(serve, has_a_client):
    api = serve(lambda request: (200, [{"sent": request.headers.get("cookie", "none")}], {"Set-Cookie": "seat=1"}))
    with httpx2.Client(cookies={"lang": "ko"}) as client:
        tool = tool_for(api, fields=["sent"], options={"client": client} if has_a_client else {})
        assert seats_of(tool, "alice", "bob") == ["lang=ko" if has_a_client else "none"] * 2


def linked_pages(request):
    page = int(request.query.get("page", 1))
    return 200, [{"no": page}], {"Link": f'</orders?page={page + 1}>; rel="next"'}


def test_a_link_cursor_works_on_another_machine_and_for_its_caller_alone(serve, monkeypatch):
    api, store = serve(linked_pages), MemoryStore()
    keys = {"path": "/orders", "paging": {"style": "link"}, "fields": ["no"], "options": {"store": store}}
    with caller("alice"):
        cursor = re.search(r'cursor="(.*?)"', tool_for(api, **keys)())[1]
    monkeypatch.setattr(paging_styles, "_KEY_OF_THIS_PROCESS", b"another")
    monkeypatch.setattr(paging_styles.uuid, "getnode", lambda: 1)
    elsewhere = tool_for(api, **keys)
    with caller("bob"):
        assert "Failed" in elsewhere(cursor=cursor)
    with caller("alice"):
        assert table(elsewhere(cursor=cursor)) == [{"no": "2"}]


def test_one_callers_pages_do_not_hide_anothers_rows(serve):
    def answer(request):
        # Bob has one row fewer, so his second page opens with rows of Alice's first.
        start = int(request.query.get("offset", 0)) - 2 * (request.headers["x-user"] == "bob")
        return {"total": 99, "rows": [{"no": number} for number in range(start, start + 3)]}

    def with_user(request):
        request.headers["x-user"] = shaper.callers.caller_id()

    with httpx2.Client(event_hooks={"request": [with_user]}) as client:
        paging = {"style": "offset", "param": "offset"}
        keys = {"rows": "rows", "total": "total", "fields": ["no"], "max_rows": 3, "options": {"client": client}}
        tool = tool_for(serve(answer), paging=paging, **keys)
        with caller("alice"):
            tool()
        with caller("bob"):
            assert [row["no"] for row in table(tool(offset=3))] == ["1", "2", "3"]


def test_text_from_a_document_cannot_name_the_caller():
    assert variables_in(literal("a ${caller.headers.Cookie} b")) == []


PROFILE = """fields = ["no"]
[tool]
description = "Lists the orders that the caller has placed, newest first."
[request]
url = "%s/users/${caller.id}"
headers = { X-Api-Key = "${caller.headers.X-Erp-Key}" }
"""


def test_call_and_check_take_a_profile_that_names_its_caller(api, tmp_path, monkeypatch, capsys):
    (profile := tmp_path / "orders.toml").write_text(PROFILE % api.url)
    monkeypatch.setenv("MY_KEY", "open-sesame")
    assert main(["call", str(profile)]) == 1
    assert main(["call", str(profile), "--caller", "alice", "--header", "X-Erp-Key=MY_KEY", "--save-sample"]) == 0
    [sent] = api.seen
    assert sent.target == "/users/alice"
    assert sent.headers["x-api-key"] == "open-sesame"
    assert main(["check", str(tmp_path), "--update"]) == 0
    assert main(["check", str(tmp_path)]) == 0


def test_an_imported_folder_keeps_a_base_that_names_the_caller(api, tmp_path, capsys):
    fixed = {"name": "v", "in": "query", "required": True, "schema": {"const": "${caller.headers.Cookie}"}}
    listing = {"operationId": "orders", "parameters": [fixed], "responses": {"200": {"description": "Orders."}}}
    about = {"openapi": "3.1.0", "info": {"title": "ERP", "version": "1"}, "servers": [{"url": api.url}]}
    (document := tmp_path / "erp.json").write_text(json.dumps(about | {"paths": {"/orders": {"get": listing}}}))
    command = ["import", str(document), "--out", str(folder := tmp_path / "erp")]
    assert main(command) == 0
    [base] = [file for file in folder.glob("*.toml") if file.stem != "orders"]
    base.write_text(base.read_text() + '\n[request.headers]\nX-User = "${caller.id}"\n')
    capsys.readouterr()
    assert main(command) == 0
    assert "caller" not in capsys.readouterr().out
    assert main([*command, "--check"]) == 0
    assert main(["check", str(folder)]) == 0
    main(["call", str(folder / "orders.toml"), "--caller", "alice"])
    assert api.seen[0].headers["x-user"] == "alice"
    assert api.seen[0].query == {"v": "${caller.headers.Cookie}"}


HOLD = """
import sys, shaper
rows = [{"no": number, "password": f"open-sesame-{number}"} for number in range(30)]
print(shaper.shaped(shaper.Profile(max_rows=1), store=shaper.RedisStore(sys.argv[1]))(lambda: rows)())
"""


@pytest.mark.parametrize(("key", "answer"), [("", "SHAPER_MASK_KEY"), ("a key that workers share", "| 30 |")])
def test_a_join_on_credentials_that_two_workers_masked_is_right_or_refused(redis_server, key, answer):
    command, environment = [sys.executable, "-c", HOLD, redis_server[0]], os.environ | {"SHAPER_MASK_KEY": key}
    one, other = (handle_in(subprocess.check_output(command, env=environment, text=True)) for _ in range(2))
    read = shaper.result_reader(shaper.RedisStore(redis_server[0]))
    assert "| 30 |" in read(one, sql=f'select count(*) from t join "{other}" b using (no)')
    assert answer in read(one, sql=f'select count(*) from t join "{other}" b using (password)')
