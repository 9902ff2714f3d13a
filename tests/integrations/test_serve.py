"""`shaper serve` with the example ERP, behind the official client."""

import json
import re
import subprocess
import sys
import threading
from pathlib import Path

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters

from examples.erp_server import API_KEY, Erp
from shaper import MemoryStore
from shaper.cli import main
from shaper.integrations.server import build_server
from tests.integrations.data import COUNTING, handle_in

pytestmark = pytest.mark.anyio
EXAMPLES = Path(__file__).parent.parent.parent / "examples"
SERVE = ["-m", "shaper", "serve", str(EXAMPLES / "profiles"), "--name", "erp"]


@pytest.fixture(scope="module")
def erp():
    with Erp() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def url(erp):
    command = [sys.executable, *SERVE, "--http", "0"]
    with subprocess.Popen(command, env=erp.environment, stderr=subprocess.PIPE, text=True) as server:
        yield server.stderr.readline().split()[-1]
        server.terminate()


async def call(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    [block] = result.content
    assert result.is_error == fails
    assert result.structured_content is None
    assert API_KEY not in block.text
    return block.text


async def preview(client, **order):
    return order | {"confirm": re.search(r'confirm="(\d+)"', await call(client, "place_order", **order))[1]}


async def use_every_tool(client, erp):
    tools = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
    assert tools == {"list_vendors": True, "place_order": False, "search_items": True, "read_result_erp": True}
    assert 'search_items(query="볼트", page=2)' in await call(client, "search_items", query="볼트")
    assert "qeury 인자는 없습니다" in await call(client, "search_items", qeury="볼트", fails=True)
    handle = handle_in(await call(client, "list_vendors"))
    assert "구미정밀 75공장" in await call(client, "read_result_erp", handle=handle, offset=74)
    await call(client, "read_result_erp", handle=handle, sql="select BANK_ACCT from t", fails=True)
    unknown = await preview(client, item="Z999", quantity=1)
    assert "존재하지 않는 품번" in await call(client, "place_order", **unknown, fails=True)
    erp.orders.clear()
    order = await preview(client, item="A001", quantity=40)
    assert erp.orders == []
    assert (await call(client, "place_order", **order)).startswith("A001 40개를 발주했습니다.")
    assert "이미 보낸 요청" in await call(client, "place_order", **order, fails=True)
    assert len(erp.orders) == 1
    with pytest.raises(MCPError, match="비슷한 이름: search_items"):
        await client.call_tool("search_item")


async def test_over_stdio(erp, tmp_path):
    log = tmp_path / "calls.jsonl"
    server = StdioServerParameters(
        command=sys.executable, args=[*SERVE, "--log", str(log)], env=erp.environment | COUNTING
    )
    async with Client(server) as client:
        await use_every_tool(client, erp)
    assert len({json.loads(line)["tool"] for line in log.read_text().splitlines()}) == 4


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_over_http(erp, url, mode):
    async with Client(url, mode=mode) as client:
        await use_every_tool(client, erp)


@pytest.mark.parametrize("options", [[], ["--no-want"]])
async def test_tools_that_read_have_want_unless_it_is_turned_off(erp, options):
    server = StdioServerParameters(command=sys.executable, args=[*SERVE, *options], env=erp.environment)
    async with Client(server) as client:
        tools = (await client.list_tools()).tools
        offered = {tool.name for tool in tools if "want" in tool.input_schema["properties"]}
        assert offered == (set() if options else {"list_vendors", "search_items"})
        assert ("`want`" in tools[-1].description) is not bool(options)
        if not options:
            assert "| 75 |" in await call(client, "list_vendors", want="select count(*) as n from t")


async def test_each_session_is_its_own_conversation(url):
    async with Client(url, mode="legacy") as one, Client(url, mode="legacy") as other:
        texts = [await call(client, "search_items", fails=True) for client in (one, one, other, one)]
        assert [place for place, text in enumerate(texts) if "연속 실패" in text] == [3]
        await call(other, "place_order", **await preview(one, item="A001", quantity=1), fails=True)


@pytest.mark.parametrize(
    ("name", "listed"), [("재고-조회", "jaego_johoe"), ("café.menu", "cafe_menu"), ("a" * 99, "a" * 57)]
)
async def test_any_profile_gets_a_name_that_hosts_accept(tmp_path, name, listed):
    (tmp_path / f"{name}.toml").write_text('[request]\nurl = "http://127.0.0.1/"\n[tool]\ndescription = "Stock."')
    async with Client(build_server([str(tmp_path)], MemoryStore())) as client:
        tool, reader = (tool.name for tool in (await client.list_tools()).tools)
    assert tool[:57] == listed
    assert reader[:12] == "read_result_"
    assert all(re.fullmatch(r"[A-Za-z0-9_]{1,64}", each) for each in (tool, reader))


def test_http_is_for_this_machine_only(url):
    assert url.startswith("http://127.0.0.1:")
    assert httpx2.post(url, json={}, headers={"Origin": "http://elsewhere.test"}).status_code == 403


def test_the_tour_runs():
    tour = subprocess.run([sys.executable, EXAMPLES / "tour.py"], capture_output=True, encoding="utf-8", timeout=60)
    assert tour.returncode == 0
    assert tour.stderr == ""
    assert "발주번호: PO-0001" in tour.stdout


def test_the_example_profiles_pass_the_check():
    assert main(["check", str(EXAMPLES / "profiles")]) == 0


def test_wrong_usage(tmp_path, capsys, monkeypatch):
    def refusal(*arguments):
        assert main(["serve", *map(str, arguments)]) == 2
        return capsys.readouterr().err

    assert "no profile with a [request]" in refusal(tmp_path)
    assert "needs a [request]" in refusal("erp-stock")
    assert "already" in refusal(EXAMPLES / "profiles", EXAMPLES / "profiles" / "place-order.toml")
    monkeypatch.delitem(sys.modules, "shaper.integrations.server")
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "needs the mcp extra" in refusal(tmp_path)
