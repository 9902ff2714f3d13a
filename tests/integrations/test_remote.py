"""`shaper proxy URL`, between the official client and real servers on loopback."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import threading
from typing import Annotated

import psutil
import pytest
import uvicorn
from mcp import types
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from pydantic import BaseModel, Field
from starlette.responses import PlainTextResponse

from shaper.cli import main
from tests.integrations.data import handle_in, rows
from tests.integrations.test_proxy import UPSTREAM, connect, text_of

pytestmark = pytest.mark.anyio
TOKEN = "made-up-token-0000"
SIGNED_IN = ["--header", "Authorization: Bearer ${ERP_TOKEN}"]
both_protocols = pytest.mark.parametrize("mode", ["auto", "legacy"])


class Approval(BaseModel):
    by: str


class Erp:
    """An MCP server that needs a token, and notes each request's method and headers."""

    def __init__(self):
        self.seen, self.started, self.cancelled = [], threading.Event(), threading.Event()
        self.forgotten = set()
        server = MCPServer("erp", log_level="ERROR")

        @server.tool()
        def stock(count: int, site: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Site"})] = "a") -> str:
            return json.dumps(rows(count))

        @server.tool()
        async def order(ctx: Context) -> str:
            await ctx.report_progress(1, 2)
            return (await ctx.elicit("Who approves?", Approval)).data.by

        @server.tool()
        async def hang() -> str:
            self.started.set()
            try:
                await asyncio.Event().wait()
            finally:
                self.cancelled.set()

        self.app = server.streamable_http_app()

    async def __call__(self, scope, receive, send):
        app = self.app
        if scope["type"] == "http":
            headers = {name.decode(): value.decode() for name, value in scope["headers"]}
            self.seen.append((scope["method"], headers))
            if headers.get("authorization") != f"Bearer {TOKEN}":
                app = PlainTextResponse("Sign in", 401)
            elif headers.get("mcp-session-id") in self.forgotten:
                app = PlainTextResponse("No such session", 404)
        await app(scope, receive, send)


@pytest.fixture
def erp():
    app = Erp()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        app.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        server = uvicorn.Server(
            uvicorn.Config(app, log_level="critical", interface="asgi3", timeout_graceful_shutdown=1)
        )
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield app
        server.should_exit = True
        thread.join()


def through(url, *options, token=TOKEN, **client):
    command = [sys.executable, "-m", "shaper", "proxy", url, *SIGNED_IN, *options]
    return connect(command, os.environ | {"ERP_TOKEN": token}, **client)


@both_protocols
async def test_a_remote_server_is_shaped_and_can_be_read_on(erp, mode):
    async with through(erp.url, mode=mode) as client:
        assert (client.protocol_version >= "2026") is (mode == "auto")
        text = await text_of(client, "stock", count=30_000, site="서울")  # over the SDK's own limit for an event
        assert len(text) < 20_000
        assert "A0777" in await text_of(client, "read_result_erp", handle=handle_in(text), offset=777)
    methods = [method for method, _ in erp.seen]
    assert ("DELETE" in methods) is (mode == "legacy")
    assert all("mcp-protocol-version" in headers for _, headers in erp.seen[1:])
    assert any("mcp-param-site" in headers for _, headers in erp.seen) is (mode == "auto")


async def test_progress_and_the_servers_own_requests_pass(erp):
    steps = []

    async def elicit(_context, _params):
        return types.ElicitResult(action="accept", content={"by": "the buyer"})

    async def progress(done, total, _message):
        steps.append((done, total))

    async with through(erp.url, mode="legacy", elicitation_callback=elicit) as client:
        assert (await client.call_tool("order", progress_callback=progress)).content[0].text == "the buyer"
    assert steps == [(1, 2)]


@both_protocols
async def test_a_cancellation_reaches_the_server(erp, mode):
    async with through(erp.url, mode=mode) as client:
        call = asyncio.create_task(client.call_tool("hang"))
        assert await asyncio.to_thread(erp.started.wait, 30)
        call.cancel()
        assert await asyncio.to_thread(erp.cancelled.wait, 30)
        assert await text_of(client, "stock", count=0) == "[]"


async def test_a_session_that_the_server_has_forgotten_is_begun_again(erp):
    async with through(erp.url, mode="legacy") as client:
        for _ in range(3):
            assert await text_of(client, "stock", count=0) == "[]"
            erp.forgotten |= {headers["mcp-session-id"] for _, headers in erp.seen if "mcp-session-id" in headers}
    assert len(erp.forgotten) == 3


def exchange(url, *messages, token=TOKEN):
    """What the proxy prints for input that ends at once."""
    lines = "".join(json.dumps({"jsonrpc": "2.0"} | each) + "\n" for each in messages)
    command, variables = [sys.executable, "-m", "shaper", "proxy", url, *SIGNED_IN], os.environ | {"ERP_TOKEN": token}
    done = subprocess.run(command, input=lines, env=variables, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0
    assert token not in done.stdout + done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


CLIENT = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
INITIALIZE = {"id": 1, "method": "initialize", "params": CLIENT}


def test_requests_that_are_sent_without_waiting_are_all_answered(erp):
    call = {"id": 2, "method": "tools/call", "params": {"name": "stock", "arguments": {"count": 0}}}
    replies = exchange(erp.url, INITIALIZE, {"method": "notifications/initialized"}, {"id": 3, "method": 7}, call)
    by_id = {reply["id"]: reply for reply in replies}
    assert by_id[2]["result"]["content"][0]["text"] == "[]"
    assert by_id[3]["error"]["code"] == -32600


def test_a_wrong_token_and_a_server_that_is_down_are_errors_that_say_so(erp):
    assert "HTTP 401" in exchange(erp.url, INITIALIZE, token="wrong-token-0000")[0]["error"]["message"]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        [reply] = exchange(f"http://127.0.0.1:{closed.getsockname()[1]}/mcp", INITIALIZE)
    assert "ConnectError" in reply["error"]["message"]


@pytest.mark.parametrize("host", ["VS Code", "Codex"])
async def test_a_wrapped_remote_server_runs(erp, host, tmp_path):
    from tests.integrations.test_wrap import servers

    if host == "Codex":
        config = tmp_path / "config.toml"
        config.write_text(f'[mcp_servers.erp]\nurl = "{erp.url}"\nbearer_token_env_var = "ERP_TOKEN"\n')
    else:
        config, entry = (
            tmp_path / "mcp.json",
            {"url": f"{erp.url}?a=1", "headers": {"Authorization": f"Bearer {TOKEN}"}},
        )
        config.write_text(json.dumps({"servers": {"erp": entry}}))
    assert main(["wrap", str(config), "--log", str(tmp_path / "calls.jsonl")]) == 0
    entry = servers(config)["erp"]
    variables = os.environ | entry.get("env", {}) | dict.fromkeys(entry.get("env_vars", ()), TOKEN)
    async with connect([entry["command"], *entry["args"]], variables) as client:
        assert "read_result_erp(" in await text_of(client, "stock", count=2000)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems count memory in other ways")
@pytest.mark.parametrize("is_remote", [False, True])
async def test_a_proxy_with_a_log_stays_small(erp, is_remote, tmp_path):
    log = tmp_path / "calls.jsonl"
    server = [erp.url, *SIGNED_IN] if is_remote else ["--", *UPSTREAM]
    command = [sys.executable, "-m", "shaper", "proxy", "--log", str(log), *server]
    async with connect(command, os.environ | {"ERP_TOKEN": TOKEN}, mode="legacy") as client:
        await client.call_tool("stock" if is_remote else "rows", {"count": 500})
        async with asyncio.timeout(30):
            while not log.read_text():
                await asyncio.sleep(0.05)
        [proxy] = [each for each in psutil.Process().children() if str(log) in each.cmdline()]
        assert proxy.memory_info().rss < 70_000_000
