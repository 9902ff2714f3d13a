"""`shaper serve --http` beside `FastMCP.from_openapi`, before the same API, on loopback.

python -m benchmarks.server            calls a second, CPU time a call and memory
python -m benchmarks.server --memory   shaper's memory over 100,000 calls from 10,000 callers

shaper checks a token at each call and sends its caller's id and key. FastMCP has no sign-in, and its quickest settings.
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2
import psutil
import tomlkit

from benchmarks.scale import SPEC, rows
from tests.team.parts import NEW, OLD, free_port, headers_of, tool_call, until

CONNECTIONS, ROUNDS, CALLS_A_ROUND = 16, 5, 320
CALLERS, LONG_RUN = 10_000, 100_000
# By tool: the rows that the API sends, and whether shaper has a whitelist for them.
TOOLS = {"few": (20, True), "many": (200, True), "few_automatic": (20, False), "many_automatic": (200, False)}


def run_api(listener):
    """As little work as HTTP allows, so that the servers are what is measured."""
    bodies = {f"/{tool}": {"result": {"item": rows(count)}} for tool, (count, _) in TOOLS.items()}
    bodies = {path.encode(): json.dumps(body).encode() for path, body in (bodies | {"/login": {}}).items()}

    async def answer(reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                body = bodies[path := head.split()[1].partition(b"?")[0]]
                cookie = b"Set-Cookie: session=%s\r\n" % os.urandom(16).hex().encode() if path == b"/login" else b""
                headers = b"%sContent-Type: application/json\r\nContent-Length: %d" % (cookie, len(body))
                writer.write(b"HTTP/1.1 200 OK\r\n%s\r\n\r\n%s" % (headers, body))

    async def serve():
        await (await asyncio.start_server(answer, sock=listener)).serve_forever()

    asyncio.run(serve())


def schema_of(value):
    if isinstance(value, dict):
        return {"type": "object", "properties": {key: schema_of(item) for key, item in value.items()}}
    if isinstance(value, list):
        return {"type": "array", "items": schema_of(value[0]) if value else {}}
    return {"type": {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}[type(value)]}


def run_fastmcp(api, port):
    from fastmcp import FastMCP

    reply = {
        "description": "Orders.",
        "content": {"application/json": {"schema": schema_of({"result": {"item": rows(1)}})}},
    }
    query = {"name": "q", "in": "query", "required": True, "schema": {"type": "string"}}
    paths = {
        f"/{tool}": {"get": {"operationId": tool, "parameters": [query], "responses": {"200": reply}}} for tool in TOOLS
    }
    document = {"openapi": "3.1.0", "info": {"title": "ERP", "version": "1"}, "paths": paths}
    server = FastMCP.from_openapi(document, httpx2.AsyncClient(base_url=api))
    settings = {"stateless_http": True, "json_response": True, "show_banner": False, "log_level": "warning"}
    server.run("http", host="127.0.0.1", port=port, **settings)


def start_shaper(api, port, folder, options):
    (profiles := folder / "profiles").mkdir()
    headers = {"X-User": "${caller.id}", "X-Api-Key": "${caller.headers.X-Erp-Key}"}
    for tool, (_, has_a_whitelist) in TOOLS.items():
        keys = {"params": {"q": {}}, "request": {"url": f"{api}/{tool}", "query": {"q": "{q}"}, "headers": headers}}
        (profiles / f"{tool}.toml").write_text(tomlkit.dumps((SPEC if has_a_whitelist else {}) | keys))
    login = {"type": "login", "url": f"{api}/login", "method": "get", "headers": headers}
    (profiles / "signed_in.toml").write_text(tomlkit.dumps({"extends": "many", "auth": login}))
    (folder / "tokens.toml").write_text("".join(f'user{each} = "token-{each:032}"\n' for each in range(CALLERS)))
    command = ["serve", profiles, "--http", str(port), "--tokens", folder / "tokens.toml", *options]
    return subprocess.Popen([sys.executable, "-m", "shaper", *command], stderr=subprocess.DEVNULL)


def request_of(number, tool, revision):
    call = tool_call(tool, headers_of(f"user{number}", f"token-{number:032}"), revision, q="bolt")
    body = json.dumps(call["json"])
    headers = call["headers"] | {"Host": "127.0.0.1", "Content-Type": "application/json", "Content-Length": len(body)}
    return "\r\n".join(
        ["POST /mcp HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", body]
    ).encode()


async def send_all(port, requests):
    """Over plain sockets, since an HTTP client would take as much of the machine as the server does."""
    waiting, first_order = iter(requests), str(rows(1)[0]["no"]).encode()

    async def connection():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for request in waiting:
            writer.write(request)
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            body = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
            if first_order not in body or b'"isError":false' not in body:
                raise SystemExit(f"a call failed: {body[:300]}")
        writer.close()

    await asyncio.gather(*(connection() for _ in range(CONNECTIONS)))


def timed(process, port, requests):
    """Calls a second, and the server's CPU time a call in milliseconds."""
    cpu, start = sum(process.cpu_times()[:2]), time.perf_counter()
    asyncio.run(send_all(port, requests))
    return len(requests) / (time.perf_counter() - start), (sum(process.cpu_times()[:2]) - cpu) * 1000 / len(requests)


def mebibytes(process):
    return process.memory_info().rss / 2**20


def compare(servers, callers):
    print(f"Best of {ROUNDS} rounds of {CALLS_A_ROUND} calls from {callers} callers, on {CONNECTIONS} connections.\n")
    print("| Tool | Revision | Calls/s | FastMCP | Ratio | CPU ms | FastMCP | Ratio |\n|" + " --- |" * 8)
    for tool, revision in ((tool, revision) for tool in TOOLS for revision in (NEW, OLD)):
        requests = [request_of(number % callers, tool, revision) for number in range(CALLS_A_ROUND)]
        rounds = [[timed(*server, requests) for server in servers] for _ in range(ROUNDS)]
        (rate, cpu), (its_rate, its_cpu) = (
            (max(rate for rate, _ in own), min(cpu for _, cpu in own)) for own in zip(*rounds, strict=True)
        )
        rates, times = f"{rate:.0f} | {its_rate:.0f} | {rate / its_rate:.2f}", f"{cpu:.2f} | {its_cpu:.2f}"
        print(f"| {tool} | {revision} | {rates} | {times} | {its_cpu / cpu:.2f} |", flush=True)
    print("\nMemory, MiB: shaper {:.0f}, FastMCP {:.0f}".format(*(mebibytes(process) for process, _ in servers)))


def watch_memory(process, port):
    """One call in five signs its caller in and holds a result, so the sessions and the store reach their limits."""
    print("| Calls | MiB | Calls/s |\n| --- | --- | --- |")
    for turn in range(LONG_RUN // CALLERS):
        tools = ["few" if (number + turn) % 5 else "signed_in" for number in range(CALLERS)]
        requests = [request_of(number, tool, (NEW, OLD)[number % 2]) for number, tool in enumerate(tools)]
        rate, _ = timed(process, port, requests)
        print(f"| {(turn + 1) * CALLERS:,} | {mebibytes(process):.1f} | {rate:.0f} |", flush=True)


def main(memory, callers, options):
    spawn, ports = multiprocessing.get_context("spawn"), (free_port(), free_port())
    with ExitStack() as stack, socket.create_server(("127.0.0.1", 0)) as listener:
        api, folder = (
            f"http://127.0.0.1:{listener.getsockname()[1]}",
            stack.enter_context(tempfile.TemporaryDirectory()),
        )
        spawn.Process(target=run_api, args=(listener,), daemon=True).start()
        servers = [stack.enter_context(start_shaper(api, ports[0], Path(folder), options))]
        stack.callback(servers[0].terminate)
        if not memory:
            servers.append(spawn.Process(target=run_fastmcp, args=(api, ports[1]), daemon=True))
            servers[1].start()
        servers = [(psutil.Process(server.pid), port) for server, port in zip(servers, ports, strict=False)]
        for _, port in servers:
            until(lambda port=port: httpx2.get(f"http://127.0.0.1:{port}/healthz", timeout=60).status_code)
        if memory:
            watch_memory(*servers[0])
        else:
            compare(servers, callers)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--memory", action="store_true", help="watch shaper's memory over a long run")
    parser.add_argument("--callers", type=int, default=CALLS_A_ROUND, help="how many take turns in the comparison")
    parser.add_argument("options", nargs="*", help="more for shaper serve, after --, such as --redis URL")
    main(**vars(parser.parse_args()))
