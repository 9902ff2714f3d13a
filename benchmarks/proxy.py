"""The time that `shaper proxy` adds to a small call, beside FastMCP's proxy and behind a large result, and its memory.

python -m benchmarks.proxy
"""

import argparse
import json
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from itertools import count
from statistics import median

UPSTREAM = [sys.executable, "-m", "tests.integrations.upstream"]
# With no middleware, so this is the least that FastMCP's proxy adds.
FASTMCP_PROXY = """
import sys
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy
create_proxy(StdioTransport(sys.argv[1], sys.argv[2:]), mode="legacy").run(show_banner=False)
"""
COMMANDS = {
    "direct": UPSTREAM,
    "shaper": [sys.executable, "-m", "shaper", "proxy", "--", *UPSTREAM],
    "FastMCP": [sys.executable, "-c", FASTMCP_PROXY, *UPSTREAM],
}
ROUNDS, CALLS_A_ROUND = 10, 100
SMALL, LARGE = 1, 40  # rows


class Session:
    """A bare client, so that its own cost hides nothing."""

    def __init__(self, process):
        self._process, self._ids = process, count()
        about = {"name": "benchmark", "version": "1"}
        self._request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=about)
        self._send(method="notifications/initialized")
        self._request("tools/list")

    def call(self, rows):
        """Returns the seconds taken."""
        start = time.perf_counter()
        result = self._request("tools/call", name="rows", arguments={"count": rows})
        taken = time.perf_counter() - start
        assert "xxx" in result["content"][0]["text"], result
        return taken

    def call_during(self, rows):
        """Makes small calls until a large one is answered. Returns its seconds, and those of the slowest."""
        start, large, slowest = time.perf_counter(), None, 0
        self._send(id="large", method="tools/call", params={"name": "rows", "arguments": {"count": rows}})
        while large is None:
            sent = time.perf_counter()
            self._send(id=next(self._ids), method="tools/call", params={"name": "rows", "arguments": {"count": SMALL}})
            while json.loads(self._process.stdout.readline())["id"] == "large":
                large = time.perf_counter() - start
            slowest = max(slowest, time.perf_counter() - sent)
        return large, slowest

    def megabytes(self):
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self._process.pid)])) / 1024

    def _send(self, **message):
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()

    def _request(self, method, **params):
        self._send(id=next(self._ids), method=method, params=params)
        return json.loads(next(line for line in self._process.stdout if b'"result":' in line))["result"]


@contextmanager
def session(name):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(COMMANDS[name], **pipes) as process:
        try:
            yield Session(process)
        finally:
            process.terminate()


def compare_time():
    sessions, started, times = {}, {}, {name: [] for name in COMMANDS}
    with ExitStack() as stack:
        for name in COMMANDS:
            start = time.perf_counter()
            sessions[name] = stack.enter_context(session(name))
            started[name] = time.perf_counter() - start
        for _ in range(ROUNDS):  # in turns, so that noise falls on all alike
            for name, each in sessions.items():
                times[name] += [each.call(SMALL) for _ in range(CALLS_A_ROUND)]
    added = {name: median(each) - median(times["direct"]) for name, each in times.items()}
    print("| Route | Median call, ms | Added, ms | To the first tool list, s |\n| --- | --- | --- | --- |")
    for name in COMMANDS:
        print(f"| {name} | {median(times[name]) * 1000:.3f} | {added[name] * 1000:.3f} | {started[name]:.2f} |")
    print(f"\nshaper adds {added['shaper'] / added['FastMCP']:.1%} of what FastMCP's proxy adds.\n")


def overtake(rows=200_000):
    """The slowest of the small calls that are made while a large result is on its way."""
    print(f"| Route | A call of {rows:,} rows, s | The slowest small call meanwhile, s |\n| --- | --- | --- |")
    for name in ("direct", "shaper"):
        with session(name) as each:
            large, slowest = each.call_during(rows)
        print(f"| {name} | {large:.2f} | {slowest:.2f} |")
    print()


def follow_memory(calls):
    steps = 5
    marks = [f"{calls // steps * step:,}" for step in range(steps + 1)]
    print(f"| Resident MB after calls | {' | '.join(marks)} |\n|{' --- |' * (steps + 2)}")
    for title, rows in (("small, passed on", SMALL), ("large, shaped and held", LARGE)):
        with session("shaper") as proxy:
            sizes = [proxy.megabytes()]
            for _ in range(steps):
                for _ in range(calls // steps):
                    proxy.call(rows)
                sizes.append(proxy.megabytes())
        print(f"| {title} | {' | '.join(f'{size:.1f}' for size in sizes)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--calls", type=int, default=100_000, help="how many calls to follow memory over")
    calls = parser.parse_args().calls
    compare_time()
    overtake()
    follow_memory(calls)
