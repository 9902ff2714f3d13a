"""What stands round a team's server, all on loopback: an issuer, an API that has users, and MCP's requests."""

import json
import re
import secrets
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import flask
import httpx2
from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2.rfc6749 import ClientMixin, grants
from authlib.oauth2.rfc9068 import JWTBearerTokenGenerator
from joserfc.jwk import KeySet, RSAKey
from werkzeug.serving import WSGIRequestHandler, make_server

from tests.integrations.data import COUNTING
from tests.manual import blocks
from tests.server import Server

PUBLIC_HOST = "mcp.example.com"
PUBLIC_URL = f"https://{PUBLIC_HOST}/mcp"
OLD, NEW = "2025-06-18", "2026-07-28"
ROWS_EACH = 30

PLACE_ORDER = """
[tool]
description = "Places an order."
writes = true
[params.item]
[request]
method = "POST"
url = "${ERP_URL}/orders"
headers = { X-User = "${caller.id}", X-Api-Key = "${caller.headers.X-Erp-Key}" }
body = { item = "{item}" }
"""
FORWARD = """
[request]
url = "${ERP_URL}/orders"
headers = { Authorization = "${caller.headers.Authorization}" }
"""


def write_profiles(folder):
    folder.mkdir()
    for name, text in {"orders": blocks("deployment.md", "toml")[0], "order": PLACE_ORDER, "forward": FORWARD}.items():
        (folder / f"{name}.toml").write_text(text)
    return folder


def key_of(user):
    return f"erp-key-of-{user}"


class Erp(Server):
    """Each user has a key and orders of their own. While `answers` is clear, it keeps its replies back."""

    def __init__(self):
        super().__init__(self._answer)
        self.placed, self.has_a_request, self.answers = [], threading.Event(), threading.Event()
        self.answers.set()

    def _answer(self, request):
        user = request.headers.get("x-user")
        if request.headers.get("x-api-key") != key_of(user):
            return 401, {"message": f"{request.headers.get('x-api-key')} is not the key of {user}"}
        if request.method == "POST":
            self.placed.append((user, json.loads(request.body)["item"]))
        self.has_a_request.set()
        self.answers.wait(20)
        if request.method == "POST":
            return 201, {"id": len(self.placed), "status": "placed"}
        return {"orders": [{"no": number, "owner": user, "item": "bolt"} for number in range(ROWS_EACH)]}


class _Account(ClientMixin):
    def __init__(self, name):
        self.name = name

    def get_client_id(self):
        return self.name

    def check_client_secret(self, secret):
        return secret == f"password-of-{self.name}"

    def check_endpoint_auth_method(self, method, endpoint):
        return method == "client_secret_basic"

    def check_grant_type(self, grant_type):
        return grant_type == "client_credentials"

    def get_allowed_scope(self, scope):
        return scope or ""


class _Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


class Issuer:
    """authlib's authorization server, with JWT access tokens (RFC 9068) for the `resource` that is asked for."""

    def __init__(self, path=""):
        app, self.key = flask.Flask("issuer"), RSAKey.generate_key(2048, auto_kid=True)
        self._http = make_server("127.0.0.1", 0, app, threaded=True, request_handler=_Quiet)
        self.url, keys = f"http://127.0.0.1:{self._http.port}{path}", KeySet([self.key])
        self.published = keys.as_dict(private=False)

        class Tokens(JWTBearerTokenGenerator):
            def resolve_jwks(self, *_, **__):
                return keys

            def get_audiences(self, client, user, scope, request):
                return flask.request.form["resource"]

        server = AuthorizationServer(app, query_client=_Account, save_token=lambda *_: None)
        server.register_grant(grants.ClientCredentialsGrant)
        lifetime = lambda *_: int(flask.request.form.get("seconds", 600))  # noqa: E731
        server.register_token_generator("default", Tokens(self.url, expires_generator=lifetime))
        endpoints = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
        metadata = {"issuer": self.url, "response_types_supported": ["code"]}
        metadata |= {name: f"{self.url}/{end}" for name, end in endpoints.items()}
        # An issuer with a path is found as Keycloak is.
        described_at = f"{path}/.well-known/{'openid-configuration' if path else 'oauth-authorization-server'}"
        app.add_url_rule(described_at, "metadata", lambda: metadata)
        app.add_url_rule(f"{path}/keys", "keys", lambda: self.published)
        app.add_url_rule(f"{path}/token", "token", server.create_token_response, methods=["POST"])

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        self._client = httpx2.Client()
        return self

    def __exit__(self, *_):
        self._client.close()
        self._http.shutdown()
        self._http.server_close()

    def token(self, user, resource=PUBLIC_URL, **more):
        form = {"grant_type": "client_credentials", "resource": resource, **more}
        reply = self._client.post(f"{self.url}/token", data=form, auth=(user, f"password-of-{user}"))
        return reply.json()["access_token"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx2.TransportError, OSError):
            if value := condition():
                return value
        time.sleep(0.02)
    raise TimeoutError


def start_shaper(arguments, erp, **options):
    environment = {"ERP_URL": erp.url, **COUNTING}
    root = Path(__file__).parent.parent.parent
    return subprocess.Popen(
        [sys.executable, "-m", "shaper", *map(str, arguments)], env=environment, cwd=root, **options
    )


def headers_of(user, token):
    return {"Authorization": f"Bearer {token}", "X-Erp-Key": key_of(user)}


def tool_call(tool, headers, revision=NEW, **arguments):
    """The keywords of a POST that calls a tool."""
    params = {"name": tool, "arguments": arguments}
    headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": revision, **headers}
    if revision == NEW:
        about = {"protocolVersion": revision, "clientCapabilities": {}}
        params["_meta"] = {f"io.modelcontextprotocol/{key}": value for key, value in about.items()}
        headers |= {"Mcp-Method": "tools/call", "Mcp-Name": tool}
    message = {"jsonrpc": "2.0", "id": secrets.token_hex(4), "method": "tools/call", "params": params}
    return {"headers": headers, "json": message}


def text_of(response):
    return response.raise_for_status().json()["result"]["content"][0]["text"]


def code_in(preview):
    return re.search(r'confirm="(\d+)"', preview)[1]
