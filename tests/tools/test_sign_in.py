"""[auth] and [tls], with the manual's own profiles against real server libraries."""

import asyncio
import logging
import os
import ssl
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import trustme
from authlib.integrations.httpx_client import AsyncOAuth2Client, OAuth2Client
from cryptography.hazmat.primitives import serialization

from shaper import MemoryStore, Profile, ProfileError, api_tool, async_api_tool
from tests.reading import table
from tests.tools.systems import PASSWORD, OAuthSystem, SessionSystem, System, recipe, recipe_text, running

ROWS = [{"id": "1", "status": "open"}, {"id": "2", "status": "shipped"}]
OAUTH, COOKIE, TOKEN = "OAuth2", "Session login", "A login that gives a token"
SYSTEMS = {OAUTH: OAuthSystem, COOKIE: SessionSystem, TOKEN: SessionSystem}
WRITE = {"request": {"method": "POST", "body": {"qty": 1}}, "tool": {"writes": True, "preview": False}}
every_recipe = pytest.mark.parametrize("heading", SYSTEMS)


@pytest.fixture
def start(monkeypatch, caplog):
    """Starts a system, and in the end checks that nothing that it handed out was logged."""
    systems = []

    def start_system(system, ssl_context=None):
        systems.append(system)
        monkeypatch.setenv("ERP_URL", servers.enter_context(running(system.app, ssl_context)))
        return system

    for name, value in {"CLIENT_ID": "agent", "USER": "kim", "CLIENT_SECRET": PASSWORD, "PASSWORD": PASSWORD}.items():
        monkeypatch.setenv(f"ERP_{name}", value)
    with ExitStack() as servers, caplog.at_level(logging.DEBUG):
        yield start_system
    logged = "".join(each.getMessage() for each in caplog.get_records("call") if not each.name.startswith("authlib"))
    assert [each for system in systems for each in ("s3cr3t", *system.issued) if each[:20] in logged] == []


def profile(heading, **changes):
    keys = recipe("sign-in.md", heading)
    return Profile(**keys | {key: keys.get(key, {}) | table for key, table in changes.items()})


@pytest.fixture(params=["sync", "async"])
def call(request):
    def call_once(profile, **options):
        if request.param == "sync":
            return api_tool(profile, **options)()
        return asyncio.run(async_api_tool(profile, **options)())

    return call_once


def methods(system):
    """POST for a sign-in or a write, and GET for a read."""
    return " ".join(each.split()[0] for each in system.seen)


@every_recipe
def test_tools_share_a_sign_in_and_renew_it_once_it_has_lapsed(start, call, heading):
    system = start(SYSTEMS[heading]())
    assert table(call(profile(heading))) == table(call(profile(heading, tool={"description": "Another"}))) == ROWS
    system.lapse()
    assert table(call(profile(heading))) == ROWS
    sign_in = "POST GET" if heading == COOKIE else "POST"  # that login redirects to a page
    assert methods(system) == f"{sign_in} GET GET GET {sign_in} GET"


def test_concurrent_calls_share_a_sign_in_and_its_renewal(start):
    system = start(OAuthSystem())
    system.delay = 0.1
    tool, async_tool = api_tool(profile(OAUTH)), async_api_tool(profile(OAUTH))

    async def several():
        return await asyncio.gather(*(async_tool() for _ in range(8)))

    for sign_ins in (1, 2):
        with ThreadPoolExecutor(9) as threads:
            from_a_loop, from_threads = threads.submit(asyncio.run, several()), [threads.submit(tool) for _ in range(8)]
        assert [table(text) for text in (*from_a_loop.result(), *(each.result() for each in from_threads))] == [
            ROWS
        ] * 16
        assert len(system.issued) == sign_ins
        system.lapse()


def test_a_cancelled_sign_in_is_taken_over(start):
    start(system := OAuthSystem()).delay = 0.2
    tool = async_api_tool(profile(OAUTH))

    async def calls():
        first, second = asyncio.create_task(tool()), asyncio.create_task(tool())
        while not system.seen:
            await asyncio.sleep(0.01)
        first.cancel()
        return await asyncio.wait_for(second, 10)

    assert table(asyncio.run(calls())) == ROWS


@pytest.mark.parametrize(("heading", "seconds"), [(OAUTH, 3600), (TOKEN, 1800)])
def test_a_session_is_renewed_before_its_end(start, monkeypatch, heading, seconds):
    system, tool, began = start(SYSTEMS[heading]()), api_tool(profile(heading)), time.time()
    for later in (0, seconds - 120, seconds - 20):
        monkeypatch.setattr(time, "time", lambda later=later: began + later)
        assert table(tool()) == ROWS
    assert methods(system) == "POST GET GET POST GET"


def test_a_source_that_takes_no_token_is_asked_twice(start, call):
    start(system := OAuthSystem()).accepts = False
    assert "credentials were not accepted (HTTP 401" in call(profile(OAUTH))
    assert methods(system) == "POST GET POST GET"


@pytest.mark.parametrize("heading", [OAUTH, COOKIE])
def test_a_write_is_not_sent_again_when_its_session_has_lapsed(start, call, heading):
    system = start(SYSTEMS[heading]())
    call(profile(heading)), system.lapse()
    assert "The sign-in had lapsed, so the source refused the write." in call(profile(heading, **WRITE))
    assert system.seen.count("POST /orders") == 1
    assert call(profile(heading, **WRITE)).startswith("Done")
    assert system.seen.count("POST /orders") == 2


def test_a_condition_that_does_not_fit_a_writes_reply_does_not_hide_that_it_was_done(start):
    start(SessionSystem())
    assert api_tool(profile(COOKIE, auth={"expired_when": "status > `400`"}, **WRITE))().startswith("Done")


def test_a_flag_that_is_false_as_text_is_no_lapse(serve):
    orders = b"<r><expired>false</expired><id>1</id></r>"
    server = serve(lambda request: {"access_token": "a-token"} if request.target == "/login" else orders)
    auth = {"type": "login", "url": f"{server.url}/login", "expired_when": "r.expired"}
    api_tool(Profile(rows="r", fields=["id"], request={"url": server.url}, auth=auth))()
    assert len(server.seen) == 2


def test_a_further_status_renews_the_session(serve):
    answers = iter([{"access_token": "first-token"}, (403, b""), {"access_token": "second-token"}, [{"id": 1}]])
    server = serve(lambda request: next(answers))
    auth = {"type": "login", "url": server.url, "expired_status": 403}
    assert table(api_tool(Profile(fields=["id"], request={"url": server.url}, auth=auth))()) == [{"id": "1"}]
    assert server.seen[-1].headers["authorization"] == "Bearer second-token"


def test_a_preview_does_not_sign_in(start):
    system = start(OAuthSystem())
    assert "Not sent yet" in api_tool(profile(OAUTH, **WRITE | {"tool": {"writes": True}}))()
    assert system.seen == []


@pytest.mark.parametrize(
    ("heading", "said"), [(OAUTH, "invalid_client"), (COOKIE, "gave no session"), (TOKEN, "비밀번호가 틀렸습니다")]
)
def test_a_refused_sign_in_sends_nothing_and_is_tried_again_at_the_next_call(start, call, monkeypatch, heading, said):
    system = start(SYSTEMS[heading]())
    with monkeypatch.context() as wrong:
        wrong.setenv("ERP_PASSWORD", "s3cr3t-wrong"), wrong.setenv("ERP_CLIENT_SECRET", "s3cr3t-wrong")
        text = call(profile(heading, **WRITE))
    assert "Could not sign in, so the request was not sent." in text
    assert said in text
    assert text.endswith("Retry: no.")
    assert not any("orders" in each for each in system.seen)
    assert table(call(profile(heading))) == ROWS


def test_a_wrong_token_path_names_the_keys_and_shows_no_token(start):
    system = start(SessionSystem())
    text = api_tool(profile(TOKEN, auth={"token_path": "session_id"}))()
    assert "no session (session_id). Its keys: data." in text
    assert system.issued[0] not in text


def test_an_unset_variable_is_named_and_leaves_no_doubt_about_a_write(start, monkeypatch):
    start(OAuthSystem()), monkeypatch.delenv("ERP_CLIENT_SECRET")
    text = api_tool(profile(OAUTH, **WRITE))()
    assert "ERP_CLIENT_SECRET is not set" in text
    assert text.endswith("Retry: no.")


@pytest.mark.parametrize(("client_auth", "sent"), [({}, "POST POST GET"), ({"client_auth": "body"}, "POST GET")])
def test_a_server_that_wants_the_secret_in_the_form(start, client_auth, sent):
    start(system := OAuthSystem()).client.method = "client_secret_post"
    assert table(api_tool(profile(OAUTH, auth=client_auth))()) == ROWS
    assert methods(system) == sent


def test_a_redirect_to_the_login_page_renews_the_session_and_any_other_keeps_it(start, call):
    start(system := SessionSystem()).redirects = True
    assert table(call(profile(COOKIE, request={"url": "/old-orders"}))) == ROWS
    system.lapse()
    assert table(call(profile(COOKIE))) == ROWS
    assert system.seen.count("POST /login") == 2
    assert "HTML page" in call(Profile(request={"url": "${ERP_URL}/orders"}))


class Recording(MemoryStore):
    written = b""

    def put(self, key, value, /):
        self.written += value
        return super().put(key, value)


@every_recipe
@pytest.mark.parametrize("whitelist", [True, False])
def test_tokens_that_a_source_echoes_reach_no_text_or_store(start, call, heading, whitelist):
    system, store, echoing = start(SYSTEMS[heading]()), Recording(), profile(heading, request={"query": {"echo": 1}})
    call(echoing), system.lapse()
    text = call(echoing.replace(max_rows=5, **{} if whitelist else {"fields": None}), store=store)
    assert "by ***" in text
    assert b"by ***" in store.written
    assert len(set(system.issued)) == 2
    assert [each for each in system.issued if each in text or each.encode() in store.written] == []


@pytest.mark.parametrize(
    ("auth", "header"),
    [
        ({"type": "bearer", "token": "${OC}"}, "Bearer plainword"),
        (
            {"type": "basic", "username": "김", "password": "${OC}"},
            f"Basic {b64encode('김:plainword'.encode()).decode()}",
        ),
        ({"type": "basic", "username": "${OC}"}, "Basic cGxhaW53b3JkOg=="),
        ({"type": "basic", "username": "${OC}", "password": "X"}, "Basic cGxhaW53b3JkOlg="),
    ],
)
def test_basic_and_bearer(serve, call, monkeypatch, auth, header):
    monkeypatch.setenv("OC", "plainword")
    server = serve(lambda request: [{"id": f"X plainword, {request.headers['authorization'].split()[1]}"}])
    assert table(call(Profile(fields=["id"], request={"url": server.url}, auth=auth))) == [{"id": "X ***, ***"}]
    assert server.seen[0].headers["authorization"] == header


@pytest.mark.parametrize(
    ("auth", "body", "sent"),
    [
        ({"token_header": "X-Token", "send": {"body": {"s": "{token}"}}}, {"body": {"a": 1}}, b'{"a":1,"s":"h&1"}'),
        (
            {"token_cookie": "csrf", "send": {"body": {"s": "{token}"}}},
            {"body": {"a": 1}, "body_format": "form"},
            b"a=1&s=c2",
        ),
        (
            {"token_path": "@", "send": {"body": {"u:s": "{token}"}}},
            {"body": "<r><u:s/></r>"},
            b"<r><u:s>b&amp;3</u:s></r>",
        ),
    ],
)
def test_a_token_from_anywhere_goes_into_any_body(serve, auth, body, sent):
    server = serve(lambda request: (200, b"b&3", {"X-Token": "h&1", "Set-Cookie": "csrf=c2"}))
    request = {"method": "POST", "base_url": server.url, "url": "/search", **body}
    api_tool(Profile(request=request, tool={"writes": False}, auth={"type": "login", "url": "/in", **auth}))()
    assert server.seen[1].body == sent
    assert server.seen[1].headers["cookie"] == "csrf=c2"


def test_an_authlib_client_adds_its_token_which_is_masked(start):
    system = start(OAuthSystem())
    echoing = Profile(fields=["status"], request={"url": "${ERP_URL}/orders", "query": {"echo": 1}})
    settings = {"client_id": "agent", "client_secret": PASSWORD, "scope": "orders", "grant_type": "client_credentials"}
    settings["token_endpoint"] = os.environ["ERP_URL"] + "/oauth/token"
    with OAuth2Client(**settings) as client:
        assert table(api_tool(echoing, client=client)())[0] == {"status": "by ***"}

    async def call_async():
        async with AsyncOAuth2Client(**settings) as client:
            return await async_api_tool(echoing, client=client)()

    assert table(asyncio.run(call_async()))[1] == {"status": "by ***"}
    assert methods(system) == "POST GET POST GET"


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"auth": {"type": "oauth"}}, "did you mean 'oauth2'"),
        ({"auth": {"type": "oauth2", "url": "http://x.test"}}, "needs client_id and client_secret"),
        ({"auth": {"type": "basic", "username": "a", "token": "b"}}, "type basic has no token"),
        ({"auth": {"type": "bearer", "token": "{TOKEN}"}}, "nothing fills {TOKEN}"),
        ({"auth": {"type": "login", "url": "/in"}}, "auth: url must begin"),
        ({"auth": {"type": "login", "url": "http://x.test", "send": {"query": {"s": "{sid}"}}}}, "write {token}"),
        ({"tls": {"key": "a.pem"}}, "key needs cert"),
    ],
)
def test_mistakes_in_the_keys(keys, said):
    with pytest.raises(ProfileError) as raised:
        Profile(request={"url": "http://x.test"}, **keys)
    assert said in str(raised.value)


@pytest.fixture
def mutual(start, tmp_path, monkeypatch):
    """The manual's profile as a file, beside its certificates, and a server that demands one."""
    authority, context, system = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), System()
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    system.app.add_url_rule("/orders", "orders", system.orders, methods=["GET", "POST"])
    start(system, context)
    client, certs = authority.issue_cert("agent.test"), tmp_path / "certs"
    certs.mkdir()
    authority.cert_pem.write_to_path(certs / "ca.pem")
    client.cert_chain_pems[0].write_to_path(certs / "client.pem")
    client.private_key_pem.write_to_path(certs / "client.key")
    monkeypatch.setenv("ERP_KEY_FILE", str(certs / "client.key"))
    (file := tmp_path / "orders.toml").write_text(recipe_text("sign-in.md", "A private CA and a client certificate"))
    return file


def test_a_private_authority_and_a_client_certificate(mutual, call):
    assert table(call(mutual)) == ROWS
    # The server's alert may be overtaken by its hanging up, so either of two texts about the connection comes.
    assert "connection" in call(Profile(extends=mutual, tls={"cert": False, "key": False}, request={"deadline": 0.1}))
    assert "verify failed" in call(Profile(extends=mutual, tls=False, request={"deadline": 0.1}))


def test_a_real_certificate_that_does_not_verify_is_not_worth_retrying(mutual, call):
    text = call(Profile(extends=mutual, tls=False))
    assert "verify failed" in text
    assert text.endswith("Retry: no.")


def test_a_renewed_file_is_picked_up(mutual):
    tool, file = api_tool(Profile(extends=mutual, request={"deadline": 0.1})), mutual.parent / "certs" / "ca.pem"
    right = file.read_bytes()
    trustme.CA().cert_pem.write_to_path(file)
    assert "verify failed" in tool()
    file.write_bytes(right)
    assert table(tool()) == ROWS


def test_an_encrypted_key_needs_its_password(mutual):
    file = mutual.parent / "certs" / "client.key"
    key, encryption = serialization.load_pem_private_key(file.read_bytes(), None), PASSWORD.encode()
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    file.write_bytes(key.private_bytes(*form, serialization.BestAvailableEncryption(encryption)))
    assert "tls.password" in api_tool(mutual)()
    assert table(api_tool(Profile(extends=mutual, tls={"password": "${ERP_PASSWORD}"}))()) == ROWS


def test_a_missing_file_is_named_and_leaves_no_doubt_about_a_write(mutual, call):
    (mutual.parent / "certs" / "client.pem").unlink()
    text = call(Profile(extends=mutual, **WRITE))
    assert "The file of tls.cert cannot be read: No such file" in text
    assert text.endswith("Retry: no.")
