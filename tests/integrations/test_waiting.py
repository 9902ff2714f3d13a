"""Nothing waits for a store on the event loop, and nothing is left locked by a fork."""

import asyncio
import json
import re
import subprocess
import sys
import threading

import pytest
import redis.asyncio

from shaper import MemoryStore, Profile, RedisStore, async_api_tool, result_reader, shaped
from tests.integrations import drivers
from tests.integrations.data import handle_in, reader_in, rows
from tests.server import Server

STOCK = Profile(rows="items", fields=["code", "qty"], max_rows=3)
ASYNC_HOOKS = [
    drivers.run_mcp,
    drivers.run_fastmcp,
    drivers.run_langchain_async,
    drivers.run_pydantic_ai,
    drivers.run_agents,
]


async def stock():
    """List the stock."""
    return {"items": rows(9)}


class AsyncStore:
    def __init__(self):
        self._held = {}

    async def put(self, key, value):
        self._held[key] = value
        return True

    async def get(self, key):
        return self._held.get(key)

    async def take(self, key):
        return self._held.pop(key, None)


class MeetingStore(MemoryStore):
    """Answers only once five calls wait for it together, which they cannot if one holds the loop."""

    def __init__(self):
        super().__init__()
        self._meeting = threading.Barrier(5, timeout=20)

    def put(self, key, value):
        self._meeting.wait()
        return super().put(key, value)


@pytest.fixture
def api():
    with Server(lambda _: (200, {"items": rows(9)}, {"Content-Type": "application/json"})) as server:
        yield server


@pytest.mark.anyio
async def test_calls_wait_for_a_slow_store_together(api):
    remote = STOCK.replace(name="stock", request={"url": api.url})
    for tool in (shaped(STOCK, store=MeetingStore())(stock), async_api_tool(remote, store=MeetingStore())):
        assert len(set(map(handle_in, await asyncio.gather(*(tool() for _ in range(5)))))) == 5


@pytest.mark.anyio
async def test_an_async_redis_client_holds_results_and_confirmations(redis_server, api):
    async with redis.asyncio.Redis.from_url(redis_server[0], decode_responses=True) as client:
        store = RedisStore(client)
        handle = handle_in(await shaped(STOCK, store=store)(stock)())
        assert "| A0008 | 8 |" in await result_reader(store)(handle, offset=8)

        write = STOCK.replace(name="order", request={"url": api.url, "method": "POST"}, tool={"writes": True})
        order = async_api_tool(write, store=store)
        code = re.search(r'confirm="(\d+)"', await order())[1]
        await order(confirm=code)
        await order(confirm=code)
        assert len(api.seen) == 1


@pytest.mark.parametrize("run", ASYNC_HOOKS)
def test_a_hook_awaits_its_store(run):
    hook = {"profiles": {"stock": STOCK}, "store": AsyncStore()}
    text = run([stock], "stock", {}, hook).text
    assert "| A0008 | 8 |" in run([stock], reader_in(text), {"handle": handle_in(text), "offset": 8}, hook).text


def test_a_sync_tool_gives_no_handle_that_an_async_store_never_kept(caplog):
    text = shaped(STOCK, store=AsyncStore())(lambda: {"items": rows(9)})()
    assert "| A0002 | 2 |" in text
    assert "handle" not in text
    assert "only an async tool" in caplog.text


FORKING = """
import multiprocessing, sys, threading
from shaper import MemoryStore, Profile, shaped

store, done = MemoryStore(), threading.Event()
large = [{"id": n, "note": f"note {n}"} for n in range(20_000)]
tool = shaped(Profile(name="stock", max_rows=1), store=store, log=sys.argv[1])(lambda rows: rows)

def keep_busy():
    while not done.is_set():
        store.put("key", b"value")

threading.Thread(target=keep_busy).start()
workers = []
for _ in range(4):
    tool(large)  # so that the log's thread is counting
    workers.append(multiprocessing.get_context("fork").Process(target=tool, args=(large[:5],), daemon=True))
    workers[-1].start()
done.set()
for worker in workers:
    worker.join(15)
print(*(worker.exitcode for worker in workers))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no fork")
def test_a_child_forked_at_a_busy_moment_can_hold_and_log(tmp_path):
    log = tmp_path / "calls.jsonl"
    assert subprocess.check_output([sys.executable, "-c", FORKING, log], text=True).split() == ["0"] * 4
    assert sorted(json.loads(line)["received"] for line in log.read_text().splitlines()) == [5] * 4 + [20_000] * 4
