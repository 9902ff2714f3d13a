"""The manual's `mcpServers` entries, started as a host would start them."""

import json
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from shaper.cli import main
from tests.integrations.data import COUNTING, handle_in, reader_in
from tests.manual import blocks
from tests.reading import table

pytestmark = pytest.mark.anyio
EXAMPLES = Path(__file__).parent.parent.parent / "examples"


def servers_in(page, heading, folder):
    """With `folder` in place of the manual's /srv/agent."""
    return json.loads(blocks(page, "json", heading)[0].replace("/srv/agent", folder.as_posix()))["mcpServers"]


def connect(arguments, variables):
    server = StdioServerParameters(command=sys.executable, args=["-m", "shaper", *arguments], env=variables | COUNTING)
    return Client(server, read_timeout_seconds=60)


async def text_of(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).content[0].text


async def test_serving_the_example_erp(example_erp):
    server = servers_in("mcp.md", "`shaper serve`", EXAMPLES)["erp"]
    async with connect(server["args"], server["env"] | {"ERP_URL": example_erp.environment["ERP_URL"]}) as client:
        text = await text_of(client, "list_vendors")
    assert table(text)[0]["코드"] == "V001"
    assert reader_in(text) == "read_result_erp"


async def test_several_servers_behind_the_proxy(node_server, tmp_path, capsys):
    people = servers_in("mcp.md", "`shaper proxy`", tmp_path)
    servers = people | json.loads(json.dumps(people).replace("people", "parts"))
    for count, (name, server) in zip((300, 400), servers.items(), strict=True):
        arguments = [*server["args"][: server["args"].index("npx")], *node_server("memory")]
        entities = [{"name": f"{name} {n}", "entityType": name, "observations": [f"note {n}"]} for n in range(count)]
        async with connect(arguments, server["env"]) as client:
            await client.call_tool("create_entities", {"entities": entities})
            text = await text_of(client, "read_graph")
            assert reader_in(text) == f"read_result_{name}"
            answer = await text_of(client, reader_in(text), handle=handle_in(text), sql="select count(*) n from t")
        assert table(answer) == [{"n": str(count)}]
    assert main(["stats", str(tmp_path / "calls.jsonl"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["overall"]["calls"] >= 2 * len(servers)
