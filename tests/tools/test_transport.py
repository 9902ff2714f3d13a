"""Pools, time-outs, proxies and callers' own clients."""

import asyncio
import multiprocessing
import os
import socket
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import httpx
import httpx2
import pytest

from shaper import Profile, api_tool, async_api_tool
from tests.reading import table


@contextmanager
def listening(handle):
    """A TCP server on loopback. `handle` gets each connection's socket."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), lambda connection, *_: handle(connection)) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def echo_profile(server):
    return Profile(fields=["id"], request={"url": server.url, "query": {"n": "{n}"}}, params={"n": {}})


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("kind", ["shared", "own", "async"])
def test_forked_workers_get_their_own_responses(serve, kind):
    server, forking = serve(lambda request: [{"id": request.query["n"]}]), multiprocessing.get_context("fork")
    client, loop = httpx2.Client(), asyncio.new_event_loop()
    tool = api_tool(echo_profile(server), client=client if kind == "own" else None)
    async_tool = async_api_tool(echo_profile(server))

    def call(name, run):
        return table(run(async_tool(name)) if kind == "async" else tool(name)) == [{"id": name}]

    def work(worker):
        sys.exit(not all(call(f"{worker}-{number}", asyncio.run) for number in range(3)))

    assert call("parent-before", loop.run_until_complete)
    workers = [forking.Process(target=work, args=(name,), daemon=True) for name in "abc"]
    for worker in workers:
        worker.start()
    assert [worker.join(30) or worker.exitcode for worker in workers] == [0, 0, 0]
    assert call("parent-after", loop.run_until_complete)
    parents_port = server.seen[0].port
    assert [each.query["n"] for each in server.seen if each.port == parents_port] == ["parent-before", "parent-after"]
    client.close(), loop.run_until_complete(loop.shutdown_asyncgens()), loop.close()


@pytest.mark.parametrize("kind", ["shared", "own", "async"])
def test_dripped_headers_meet_the_time_out_on_a_reused_connection(kind):
    """The server would finish with a success, so a time-out shows that the client did not wait for it."""

    def answer_then_drip(connection):
        with suppress(OSError):
            for drips in (0, 100):
                connection.recv(4096)
                connection.sendall(b"HTTP/1.1 200 OK\r\n")
                for _ in range(drips):
                    time.sleep(0.05)
                    connection.sendall(b"X-Drip: 1\r\n")
                connection.sendall(b'Content-Length: 10\r\n\r\n[{"id":1}]')
            finished.set()

    async def twice(tool):
        return await tool(), await tool()

    finished = threading.Event()
    with listening(answer_then_drip) as address, httpx.Client() as client:
        profile = Profile(fields=["id"], request={"url": f"http://{address}", "timeout": 0.5, "deadline": 0.01})
        tool = api_tool(profile, client=client if kind == "own" else None)
        first, second = asyncio.run(twice(async_api_tool(profile))) if kind == "async" else (tool(), tool())
    assert table(first) == [{"id": "1"}]
    assert "the call timed out" in second
    assert not finished.is_set()


def test_clients_of_httpx_follow_redirects_and_keep_the_querys_charset(serve):
    server = serve(
        lambda request: [{"id": 1}] if "/new" in request.target else (307, b"", {"Location": "/new?q=%B0%A1"})
    )
    profile = Profile(fields=["id"], request={"url": server.url, "query": {"q": "가"}, "encoding": "euc-kr"})
    with httpx.Client(params={"v": "2"}) as client:
        assert table(api_tool(profile, client=client)()) == [{"id": "1"}]
        assert str(client.params) == "v=2"
        with pytest.raises(TypeError, match="async_api_tool an AsyncClient"):
            async_api_tool(profile, client=client)

    async def call():
        async with httpx.AsyncClient(params={"v": "2"}) as client:
            return await async_api_tool(profile, client=client)()

    assert table(asyncio.run(call())) == [{"id": "1"}]
    assert [each.target for each in server.seen] == ["/?q=%B0%A1&v=2", "/new?q=%B0%A1&v=2"] * 2


def test_a_socks_proxy_from_the_environment(serve, tmp_path):
    server, asked = serve(lambda request: [{"id": 7}]), []

    def relay(connection):
        """RFC 1928 with no authentication, to the test's own server only."""
        connection.recv(16), connection.sendall(b"\x05\x00")
        asked.append(int.from_bytes(connection.recv(64)[-2:]))
        connection.sendall(b"\x05\x00\x00\x01" + bytes(6))
        with socket.create_connection(server.server_address) as upstream:
            upstream.sendall(connection.recv(4096)), connection.sendall(upstream.recv(4096))

    (file := tmp_path / "items.toml").write_text(f'fields = ["id"]\nrequest.url = "{server.url}"')
    with listening(relay) as address:
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        code = "import shaper, sys; print(shaper.api_tool(sys.argv[1])())"
        text = subprocess.check_output(
            [sys.executable, "-c", code, file], env=environment | {"ALL_PROXY": f"socks5://{address}"}, text=True
        )
    assert table(text.strip()) == [{"id": "7"}]
    assert asked == [server.server_port]
