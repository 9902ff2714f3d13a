"""The manual's deployment, with its own command line and nginx configuration: two workers, Redis and an issuer."""

import asyncio
import json
import re
import shlex
import shutil
import signal
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx2
import jwt
import psutil
import pytest
import redis
import trustme
from joserfc.jwk import RSAKey
from mcp import Client
from mcp.client.auth.extensions.client_credentials import ClientCredentialsOAuthProvider
from mcp.client.streamable_http import streamable_http_client

from tests.integrations.data import handle_in
from tests.manual import blocks
from tests.reading import table
from tests.team.parts import (
    NEW,
    OLD,
    PUBLIC_HOST,
    PUBLIC_URL,
    ROWS_EACH,
    Erp,
    Issuer,
    code_in,
    free_port,
    headers_of,
    key_of,
    start_shaper,
    text_of,
    tool_call,
    until,
    write_profiles,
)

pytestmark = pytest.mark.skipif(
    not (shutil.which("nginx") and shutil.which("redis-server")), reason="nginx or redis-server is not installed"
)
READER = "read_result_erp"
METADATA = f"https://{PUBLIC_HOST}/.well-known/oauth-protected-resource/mcp"


def replaced(text, replacements):
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, str(new))
    return text


class ToLoopback:
    """Stands in for DNS: the public host name is nginx's port on this machine."""

    def __init__(self, port, context):
        self.port, self.context = port, context

    def local(self, request):
        if request.url.host != PUBLIC_HOST:
            assert request.url.host == "127.0.0.1"
            return request
        url = request.url.copy_with(host="127.0.0.1", port=self.port)
        extensions = request.extensions | {"sni_hostname": PUBLIC_HOST}
        return httpx2.Request(
            request.method, url, headers=request.headers, stream=request.stream, extensions=extensions
        )

    def client(self):
        transport = httpx2.HTTPTransport(verify=self.context)
        send = transport.handle_request
        transport.handle_request = lambda request: send(self.local(request))
        return httpx2.Client(transport=transport, timeout=30)

    def async_client(self, **options):
        transport = httpx2.AsyncHTTPTransport(verify=self.context)
        send = transport.handle_async_request
        transport.handle_async_request = lambda request: send(self.local(request))
        return httpx2.AsyncClient(transport=transport, timeout=30, **options)


class Deployment:
    def __init__(self, folder, stack):
        self.folder, self._stack, self.log = folder, stack, folder / "calls.jsonl"
        self.erp, self.issuer = stack.enter_context(Erp()), stack.enter_context(Issuer())
        self.ports, self._redis_port, self.workers = (free_port(), free_port()), free_port(), {}
        self._profiles = write_profiles(folder / "profiles")
        self.redis_url = f"redis://127.0.0.1:{self._redis_port}"
        self.start_redis()
        self.start_workers(wait=False)
        self.dns = self._start_nginx()
        self.http = stack.enter_context(self.dns.client())
        self.start_workers()
        until(lambda: self.http.get(f"https://{PUBLIC_HOST}/healthz").is_success)

    def _keep(self, process):
        self._stack.enter_context(process)
        self._stack.callback(process.terminate)
        return process

    def start_redis(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self._redis_port), "--save", ""]
        self.redis = self._keep(subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=self.folder))

    def start_workers(self, wait=True):
        """Those that are not running, as systemd would."""
        [unit] = blocks("deployment.md", "ini")
        line = re.search(r"^ExecStart=\S+ (.*)", unit.replace("\\\n", ""), re.MULTILINE)[1]
        for port in self.ports:
            if port not in self.workers or self.workers[port].poll() is not None:
                local = {
                    "%i": port,
                    "/etc/shaper/profiles": self._profiles,
                    "https://login.example.com": self.issuer.url,
                    "redis://127.0.0.1:6379": self.redis_url,
                    "/var/log/shaper/calls.jsonl": self.log,
                }
                self.workers[port] = self._keep(start_shaper(shlex.split(replaced(line, local)), self.erp))
        for port in self.ports if wait else ():
            until(lambda port=port: self._is_up(port))

    def _is_up(self, port):
        assert self.workers[port].poll() is None
        return self.http.get(f"http://127.0.0.1:{port}/healthz").is_success

    def _start_nginx(self):
        authority, context, port, folder = trustme.CA(), ssl.create_default_context(), free_port(), self.folder
        authority.configure_trust(context)
        certificate = authority.issue_cert(PUBLIC_HOST)
        certificate.cert_chain_pems[0].write_to_path(folder / "cert.pem")
        certificate.private_key_pem.write_to_path(folder / "key.pem")
        local = {":8001": f":{self.ports[0]}", ":8002": f":{self.ports[1]}", " 443": f" 127.0.0.1:{port}"}
        site = replaced(blocks("deployment.md", "nginx")[0], local | {"/etc/shaper": folder})
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        scratch = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
        main = f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}"
        (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {scratch} {site} }}")
        self._keep(subprocess.Popen(["nginx", "-e", folder / "nginx.log", "-c", folder / "nginx.conf"]))
        return ToLoopback(port, context)

    def sign_in(self, user):
        return headers_of(user, self.issuer.token(user))

    def post(self, tool, headers, port=None, revision=NEW, **arguments):
        """Through nginx, or straight to the worker on a port."""
        url = f"http://127.0.0.1:{port}/mcp" if port else PUBLIC_URL
        return self.http.post(url, **tool_call(tool, headers, revision, **arguments))

    def call(self, *details, **arguments):
        return text_of(self.post(*details, **arguments))

    @contextmanager
    def in_flight(self, *details, **arguments):
        """A call through nginx that the API has received and not answered, and the port of its worker."""
        self.erp.has_a_request.clear()
        self.erp.answers.clear()
        with ThreadPoolExecutor(1) as pool:
            try:
                reply = pool.submit(self.post, *details, **arguments)
                assert self.erp.has_a_request.wait(20)
                [port] = [port for port in self.ports if self.erp.seen[-1].port in self.ports_used_by(port)]
                yield reply, port
            finally:
                self.erp.answers.set()

    def ports_used_by(self, worker):
        return [each.laddr.port for each in psutil.Process(self.workers[worker].pid).net_connections("tcp")]


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    with ExitStack() as stack:
        yield Deployment(tmp_path_factory.mktemp("team"), stack)


@pytest.fixture
def team(deployment):
    deployment.start_workers()
    deployment.erp.placed.clear()
    deployment.erp.seen.clear()
    return deployment


def test_fifty_callers_at_once_each_get_only_their_own_rows(team):
    users = {f"user{number}": team.sign_in(f"user{number}") for number in range(50)}

    async def owners_seen_by(client, user, revision):
        first = text_of(await client.post(PUBLIC_URL, **tool_call("orders", users[user], revision)))
        more = tool_call(READER, users[user], revision, handle=handle_in(first), offset=len(table(first)))
        rest = text_of(await client.post(PUBLIC_URL, **more))
        return [row["owner"] for row in table(first) + table(rest)]

    async def everybody():
        async with team.dns.async_client() as client:
            calls = (owners_seen_by(client, user, (OLD, NEW)[place % 3 == 0]) for place, user in enumerate(users))
            return await asyncio.gather(*calls)

    assert asyncio.run(everybody()) == [[user] * ROWS_EACH for user in users]
    for port in team.ports:
        assert {request.port for request in team.erp.seen}.intersection(team.ports_used_by(port))


def test_another_callers_handle_is_unknown_alone_and_in_a_join(team):
    alice, bob, (one, other) = team.sign_in("alice"), team.sign_in("bob"), team.ports
    hers, his = (handle_in(team.call("orders", who, one)) for who in (alice, bob))
    unknown = team.call(READER, bob, one, handle=f"orders:{'0' * 27}")
    assert "alice" in team.call(READER, alice, other, handle=hers)
    assert team.call(READER, bob, other, handle=hers) == unknown
    joined = team.call(READER, bob, other, handle=his, sql=f'select b.owner from t join "{hers}" b using (no)')
    assert joined.split("\n")[1:] == unknown.split("\n")[1:]


@pytest.mark.parametrize("revision", [OLD, NEW])
def test_a_preview_on_one_worker_is_confirmed_once_on_the_other(team, revision):
    alice, (one, other) = team.sign_in("alice"), team.ports
    code = code_in(team.call("order", alice, one, revision, item="bolt"))
    assert "unknown" in team.call("order", team.sign_in("bob"), other, revision, item="bolt", confirm=code)
    assert team.erp.placed == []
    assert "placed" in team.call("order", team.sign_in("alice"), other, revision, item="bolt", confirm=code)
    assert "already sent" in team.call("order", alice, one, revision, item="bolt", confirm=code)
    assert team.erp.placed == [("alice", "bolt")]


def test_of_confirmations_that_race_one_is_sent_and_the_others_are_told_so(team):
    alice = team.sign_in("alice")
    code = code_in(team.call("order", alice, item="nut"))
    with ThreadPoolExecutor(8) as pool:
        texts = list(pool.map(lambda port: team.call("order", alice, port, item="nut", confirm=code), team.ports * 4))
    assert team.erp.placed == [("alice", "nut")]
    assert sum("already sent" in text for text in texts) == 7


def forged(team, key=None, algorithm="RS256", **changes):
    claims = jwt.decode(team.issuer.token("alice"), options={"verify_signature": False}) | changes
    claims = {name: value for name, value in claims.items() if value is not None}
    key = None if algorithm == "none" else jwt.Key.load(key or team.issuer.key.as_pem(private=True), algorithm)
    return jwt.encode(claims, key, algorithm, headers={"kid": team.issuer.key.kid})


BAD_TOKENS = {
    "expired": lambda team: team.issuer.token("alice", seconds=-2),
    "long expired": lambda team: team.issuer.token("alice", seconds=-3600),
    "for another audience": lambda team: team.issuer.token("alice", resource="https://other.example.com/mcp"),
    "unsigned": lambda team: forged(team, algorithm="none"),
    "signed with another key": lambda team: forged(team, RSAKey.generate_key(2048).as_pem(private=True)),
    "signed with a shared secret": lambda team: forged(team, team.issuer.published["keys"][0]["n"], "HS256"),
    "of another issuer": lambda team: forged(team, iss="https://other.example.com"),
    "with no expiry": lambda team: forged(team, exp=None),
    "with no audience": lambda team: forged(team, aud=None),
    "with no subject": lambda team: forged(team, sub=None),
    "with a blank subject": lambda team: forged(team, sub=" "),
    "no JWT": lambda _team: "alice",
}


@pytest.mark.parametrize("kind", BAD_TOKENS)
def test_a_bad_token_is_refused(team, kind):
    reply = team.post("orders", headers_of("alice", BAD_TOKENS[kind](team)))
    assert reply.status_code == 401
    assert reply.headers["www-authenticate"].startswith('Bearer error="invalid_token"')
    assert f'resource_metadata="{METADATA}"' in reply.headers["www-authenticate"]
    assert team.erp.seen == []


def test_such_a_token_is_admitted_where_nothing_is_wrong_with_it(team):
    assert "alice" in team.call("orders", headers_of("alice", forged(team)))


@pytest.mark.parametrize("revision", [OLD, NEW])
def test_a_missing_token_leads_to_the_issuer(team, revision):
    reply = team.post("orders", {}, revision=revision)
    assert reply.status_code == 401
    assert reply.headers["www-authenticate"] == f'Bearer resource_metadata="{METADATA}"'
    metadata = team.http.get(METADATA).json()
    assert metadata["resource"] == PUBLIC_URL
    assert metadata["authorization_servers"] == [team.issuer.url]


def test_a_client_of_2025_03_26_finds_the_issuer_at_the_servers_own_host(team):
    found = team.http.get(f"https://{PUBLIC_HOST}/.well-known/oauth-authorization-server", follow_redirects=True)
    assert found.json()["issuer"] == team.issuer.url


class KeptTokens:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_signs_in_from_the_url_alone(team, mode):
    async def call():
        auth = ClientCredentialsOAuthProvider(
            PUBLIC_URL, KeptTokens(), "carol", "password-of-carol", issuer=team.issuer.url
        )
        async with (
            team.dns.async_client(auth=auth, headers={"X-Erp-Key": key_of("carol")}) as http,
            Client(streamable_http_client(PUBLIC_URL, http_client=http), mode=mode) as client,
        ):
            assert READER in [tool.name for tool in (await client.list_tools()).tools]
            handle = handle_in((await client.call_tool("orders")).content[0].text)
            return (await client.call_tool(READER, {"handle": handle, "offset": 29})).content[0].text

    assert table(asyncio.run(call())) == [{"no": "29", "owner": "carol", "item": "bolt"}]


@pytest.mark.parametrize("revision", ["2025-03-26", "2025-06-18", "2025-11-25"])
def test_an_older_revision_gets_no_session(team, revision):
    headers = team.sign_in("alice") | {"Accept": "application/json, text/event-stream"}
    hello = {"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    reply = team.http.post(PUBLIC_URL, headers=headers, json=message)
    assert reply.json()["result"]["protocolVersion"] == revision
    assert "mcp-session-id" not in reply.headers
    headers["MCP-Protocol-Version"] = revision
    ready = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    assert team.http.post(PUBLIC_URL, headers=headers, json=ready).status_code == 202
    assert team.http.get(PUBLIC_URL, headers=headers).status_code == 405
    for port in team.ports:
        assert "alice" in team.call("orders", headers, port, revision)


@pytest.mark.parametrize(
    ("origin", "status"), [(f"https://{PUBLIC_HOST}", 200), ("https://other.test", 403), ("null", 403)]
)
def test_only_its_own_origin_is_served(team, origin, status):
    assert team.post("orders", team.sign_in("alice") | {"Origin": origin}).status_code == status


def test_the_admitting_token_is_never_passed_on(team):
    alice = team.sign_in("alice")
    assert "header Authorization" in team.call("forward", alice)
    assert "header X-Erp-Key" in team.call("orders", alice | {"X-Erp-Key": alice["Authorization"]})
    assert team.erp.seen == []


def test_a_callers_credential_is_in_no_text_store_or_log(team):
    alice = team.sign_in("alice")
    assert "*** is not the key of alice" in team.call("orders", alice | {"X-Erp-Key": key_of("bob")})
    assert key_of("alice") not in team.call("order", alice, item="bolt") + team.call("orders", alice)
    with redis.Redis.from_url(team.redis_url) as store:
        kept = b"".join(key + store.get(key) for key in store.scan_iter()).decode() + until(team.log.read_text)
    assert "erp-key" not in kept
    assert alice["Authorization"][-20:] not in kept


@pytest.mark.parametrize("through_nginx", [True, False])
def test_an_oversized_request_is_refused(team, through_nginx):
    alice, port = team.sign_in("alice"), None if through_nginx else team.ports[0]
    assert team.post("order", alice, port, item="x" * 4 * 2**20).status_code == 413
    assert team.post("order", alice, port, item="x" * 2**17).status_code == 200


def test_healthz_follows_the_store(team):
    alice, url = team.sign_in("alice"), f"https://{PUBLIC_HOST}/healthz"
    assert team.http.get(url).text == "ok\n"
    team.redis.kill()
    team.redis.wait()
    try:
        assert team.http.get(url).status_code == 503
        assert "handle" not in team.call("orders", alice)
        assert "confirm=" not in team.call("order", alice, item="bolt")
    finally:
        team.start_redis()
    until(lambda: team.http.get(url).is_success)


def test_sigterm_lets_a_call_in_flight_finish(team):
    alice = team.sign_in("alice")
    code = code_in(team.call("order", alice, item="washer"))
    with team.in_flight("order", alice, item="washer", confirm=code) as (reply, port):
        team.workers[port].send_signal(signal.SIGTERM)
        listeners = psutil.Process(team.workers[port].pid).net_connections
        until(lambda: all(each.status != psutil.CONN_LISTEN for each in listeners("tcp")))
        logged = len(team.log.read_text().splitlines())
    assert "placed" in text_of(reply.result())
    assert team.workers[port].wait(20) == 0
    assert "order" in [json.loads(line)["tool"] for line in team.log.read_text().splitlines()[logged:]]
    assert all("alice" in team.call("orders", alice) for _ in team.ports)


def test_a_worker_killed_midway_loses_no_handle_and_doubles_no_write(team):
    alice = team.sign_in("alice")
    handles = {port: handle_in(team.call("orders", alice, port)) for port in team.ports}
    code = code_in(team.call("order", alice, item="bolt"))
    with team.in_flight("order", alice, item="bolt", confirm=code) as (reply, port):
        team.workers[port].kill()
        assert reply.result().status_code == 502
    [survivor] = set(team.ports) - {port}
    assert "already sent" in team.call("order", alice, survivor, item="bolt", confirm=code)
    assert team.erp.placed == [("alice", "bolt")]
    assert "| 29 | alice |" in team.call(READER, alice, survivor, handle=handles[port], offset=29)
