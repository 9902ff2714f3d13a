"""The command's options, the tokens file, an issuer's faults, and the app inside another."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import jwt
import psutil
import pytest
from fastapi import FastAPI
from starlette.testclient import TestClient

from shaper import MemoryStore
from shaper.cli import main
from shaper.integrations.asgi import JwtIssuer, TokenFile, asgi_app
from tests.integrations.data import handle_in
from tests.team.parts import (
    PUBLIC_HOST,
    PUBLIC_URL,
    Erp,
    Issuer,
    free_port,
    headers_of,
    start_shaper,
    text_of,
    tool_call,
    until,
    write_profiles,
)

ALICE, BOB = headers_of("alice", "token-of-alice"), headers_of("bob", "token-of-bob")


@pytest.fixture
def erp(monkeypatch):
    with Erp() as server:
        monkeypatch.setenv("ERP_URL", server.url)
        yield server


@pytest.fixture
def profiles(tmp_path):
    return str(write_profiles(tmp_path / "profiles"))


@pytest.fixture
def tokens(tmp_path):
    (file := tmp_path / "tokens.toml").write_text('alice = "token-of-alice"\nbob = "token-of-bob"\n')
    return file


def client_of(app):
    """In this process: the host name is only a header."""
    return TestClient(app, base_url=f"https://{PUBLIC_HOST}")


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ("--http 0.0.0.0:0", "give --tokens or --jwt-issuer"),
        ("--http [::]:0", "give --tokens or --jwt-issuer"),
        ("--http 0 --workers 2", "need --redis"),
        ("--http 0 --jwt-issuer https://login.example.com", "go together"),
        ("--http 0 --jwt-audience erp", "go together"),
        ("--http 0 --jwt-issuer http://login.example.com --jwt-audience erp", "https://"),
        ("--http 0 --tokens a --jwt-issuer https://login.example.com --jwt-audience erp", "either"),
        ("--http 0 --tokens absent.toml", "No such file"),
        ("--http 0 --tokens=", "directory"),
        ("--tokens a", "go with --http"),
        ("--http :8000", "PORT or HOST:PORT"),
        ("--http 70000", "PORT or HOST:PORT"),
    ],
)
def test_the_server_does_not_start(profiles, options, why, capsys, monkeypatch):
    monkeypatch.setattr("shaper.integrations.asgi.listen", lambda *_: pytest.fail("it listens"))
    assert main(["serve", profiles, *options.split()]) == 2
    assert why in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"", "no callers"),
        (b"alice = sesame\n", "line 1"),
        ("김철수 = 'sesame'\n".encode(), '"name" = "token"'),
        (b'alice = "sesame"\nalice = "other"\n', "line 2"),
        (b'alice = "sesame"\nbob = "sesame"\n', "alice and bob have the same token"),
        (b'kim.lee = "sesame"\n', "a name with a dot in quotes"),
        (b'alice = ""\n', "alice: a token"),
        (b'alice = "sesame "\n', "alice: a token"),
        (b"alice = 12345\n", "alice: a token"),
        (b'"" = "sesame"\n', "a name is"),
        ('alice = "sesame"\n'.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_faulty_tokens_file_is_refused_and_no_token_is_repeated(profiles, tokens, content, why, capsys):
    tokens.write_bytes(content)
    assert main(["serve", profiles, "--http", "0", "--tokens", str(tokens)]) == 2
    message = capsys.readouterr().err
    assert why in message
    assert "sesame" not in message


def test_the_tokens_file_applies_as_it_now_is(erp, profiles, tokens):
    with client_of(asgi_app([profiles], MemoryStore(), TokenFile(tokens))) as client:
        assert "| bob |" in text_of(client.post("/mcp", **tool_call("orders", BOB)))
        tokens.write_bytes('\ufeff# 영업팀\r\n"alice" = "token-of-alice"\r\n'.encode())
        refusal = client.post("/mcp", **tool_call("orders", BOB))
        assert refusal.status_code == 401
        assert refusal.headers["www-authenticate"].startswith("Bearer ")
        assert "| alice |" in text_of(client.post("/mcp", **tool_call("orders", ALICE)))
        tokens.write_text("alice = ")
        assert client.post("/mcp", **tool_call("orders", ALICE)).status_code == 503
        assert client.get("/healthz", headers=ALICE).status_code == 200


def test_the_app_serves_inside_another(erp, profiles, tokens):
    tools = asgi_app([profiles], MemoryStore(), TokenFile(tokens))
    app = FastAPI(lifespan=tools.router.lifespan_context)
    app.get("/own")(lambda: "own")
    app.mount("/", tools)
    with client_of(app) as client:
        assert client.get("/own").json() == "own"
        assert client.post("/mcp", **tool_call("orders", {})).status_code == 401
        assert "| alice |" in text_of(client.post("/mcp", **tool_call("orders", ALICE)))


def test_with_no_sign_in_a_public_host_is_refused_and_nobody_has_an_id(erp, profiles):
    with client_of(asgi_app([profiles], MemoryStore(), None)) as client:
        assert client.post("/mcp", **tool_call("orders", ALICE)).status_code == 421
        local = ALICE | {"Host": "localhost:8000"}
        assert "nobody is signed in" in text_of(client.post("/mcp", **tool_call("orders", local)))
        assert "header Authorization" in text_of(client.post("/mcp", **tool_call("forward", local)))


@pytest.fixture(scope="module")
def issuer():
    with Issuer("/realms/team") as server:
        yield server


def test_an_audience_that_is_a_name_takes_the_servers_url_from_the_request(erp, profiles, issuer):
    with client_of(asgi_app([profiles], MemoryStore(), JwtIssuer(issuer.url, "api://erp"))) as client:
        challenge = client.post("/mcp", **tool_call("orders", {})).headers["www-authenticate"]
        assert client.get(challenge.split('"')[1]).json()["resource"] == PUBLIC_URL
        alice = headers_of("alice", issuer.token("alice", "api://erp"))
        assert "| alice |" in text_of(client.post("/mcp", **tool_call("orders", alice)))


def test_a_token_that_was_admitted_is_refused_once_it_expires(erp, profiles, issuer, monkeypatch):
    token = issuer.token("alice")
    with client_of(asgi_app([profiles], MemoryStore(), JwtIssuer(issuer.url, PUBLIC_URL))) as client:
        assert client.post("/mcp", **tool_call("orders", headers_of("alice", token))).status_code == 200
        monkeypatch.setattr("time.time", lambda: jwt.decode(token, options={"verify_signature": False})["exp"] + 1)
        assert client.post("/mcp", **tool_call("orders", headers_of("alice", token))).status_code == 401


@pytest.mark.parametrize(("key_id", "status"), [(None, 200), ("unknown", 401)])
def test_a_token_that_names_no_key_is_checked_with_the_only_one(erp, profiles, issuer, key_id, status):
    claims = jwt.decode(issuer.token("alice"), options={"verify_signature": False})
    token = jwt.encode(claims, jwt.PyJWK(issuer.key.as_dict(private=True)), headers={"kid": key_id} if key_id else None)
    with client_of(asgi_app([profiles], MemoryStore(), JwtIssuer(issuer.url, PUBLIC_URL))) as client:
        assert client.post("/mcp", **tool_call("orders", headers_of("alice", token))).status_code == status


SECRET_KEY = {"kty": "oct", "kid": "shared", "k": "A" * 43}


@pytest.mark.parametrize(("published", "status"), [({"keys": [SECRET_KEY]}, 401), ({"keys": []}, 503), ([], 503)])
def test_an_issuer_with_no_public_key_admits_nobody(profiles, issuer, monkeypatch, published, status):
    claims = jwt.decode(issuer.token("alice"), options={"verify_signature": False})
    token = jwt.encode(claims, jwt.PyJWK(SECRET_KEY), headers={"kid": "shared"})
    monkeypatch.setattr(issuer, "published", published)
    with client_of(asgi_app([profiles], MemoryStore(), JwtIssuer(issuer.url, PUBLIC_URL))) as client:
        assert client.post("/mcp", **tool_call("orders", headers_of("alice", token))).status_code == status


@pytest.mark.parametrize("host", ["a b", "a:99999", 'a"b', "[", "", "xn--"])
def test_a_malformed_host_is_no_fault_of_the_servers(profiles, issuer, host):
    with client_of(asgi_app([profiles], MemoryStore(), JwtIssuer(issuer.url, "erp"))) as client:
        assert client.post("/mcp", **tool_call("orders", {"Host": host})).status_code in (400, 401)
        assert client.get("/.well-known/oauth-protected-resource", headers={"Host": host}).status_code in (200, 400)


def test_an_issuer_that_cannot_be_asked_admits_nobody_and_is_named(profiles, issuer, serve, caplog):
    alice = headers_of("alice", issuer.token("alice"))
    faults = {
        f"http://127.0.0.1:{free_port()}": "ConnectError",
        f"{issuer.url}/": f"it calls itself '{issuer.url}'",
        serve(lambda _request: (404, b"<html>")).url: "no OAuth or OpenID metadata",
    }
    for url, why in faults.items():
        with client_of(asgi_app([profiles], MemoryStore(), JwtIssuer(url, PUBLIC_URL))) as client:
            assert client.post("/mcp", **tool_call("orders", alice)).status_code == 503
        assert why in caplog.text


def test_workers_share_a_port_outlive_one_of_them_and_finish_their_calls(erp, profiles, tokens, redis_server):
    options = ["--http", "127.0.0.1:0", "--tokens", tokens, "--workers", 2, "--redis", redis_server[0], "--name", "erp"]
    with start_shaper(["serve", profiles, *options], erp, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            with httpx2.Client(timeout=60) as client:
                handle = handle_in(text_of(client.post(url, **tool_call("orders", ALICE))))
            [worker] = [
                child
                for child in psutil.Process(server.pid).children()
                if erp.seen[0].port in [each.laddr.port for each in child.net_connections("tcp")]
            ]
            worker.suspend()
            time.sleep(0.7)  # so that it dies during a health check
            worker.kill()
            read = tool_call("read_result_erp", ALICE, handle=handle, offset=29)
            assert "| 29 | alice |" in text_of(until(lambda: httpx2.post(url, timeout=60, **read)))
            erp.has_a_request.clear()
            erp.answers.clear()
            with ThreadPoolExecutor(1) as pool:
                reply = pool.submit(httpx2.post, url, timeout=60, **tool_call("orders", BOB))
                assert erp.has_a_request.wait(60)
                server.terminate()
                until(lambda: not psutil.Process(server.pid).net_connections("tcp"), 10)
                erp.answers.set()
            assert "| bob |" in text_of(reply.result())
            assert server.wait(60) == 0
        finally:
            server.terminate()
