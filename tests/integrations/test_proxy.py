"""`shaper proxy` as a process: behind the official client, and in front of real servers."""

import asyncio
import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
from mcp import Client, MCPError, StdioServerParameters, types
from pydantic import TypeAdapter

from shaper.cli import main
from shaper.proxy.stdio import batch_command_line
from shaper.tokens import get_tokenizer
from tests.integrations.data import COUNTING, STOCK_TOML, handle_in

pytestmark = pytest.mark.anyio
UPSTREAM = [sys.executable, str(Path(__file__).with_name("upstream.py"))]


def proxied(command, *options):
    return [sys.executable, "-m", "shaper", "proxy", *map(str, options), "--", *command]


def connect(command, env=None, **options):
    server = StdioServerParameters(command=command[0], args=command[1:], env=env)
    return Client(server, read_timeout_seconds=60, **options)


async def text_of(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).content[0].text


async def test_server_memory(node_server, tmp_path):
    profiles, log = tmp_path / "profiles", tmp_path / "calls.jsonl"
    profiles.mkdir()
    (profiles / "search_nodes.toml").write_text(
        'rows = "entities"\nfields = ["name"]\nempty = "Nobody like {query}."\n[tool]\ndescription = "Find people."'
    )
    people = [{"name": f"사람 {n}", "entityType": "person", "observations": [f"private {n} " * 20]} for n in range(60)]
    command = proxied(node_server("memory"), "--profiles", profiles, "--log", log, "--save-samples", tmp_path / "saved")
    async with connect(command, {"MEMORY_FILE_PATH": str(tmp_path / "memory.jsonl")} | COUNTING) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert len(tools) == 10
        assert tools["search_nodes"].description == "Find people.\nColumns of t: name"
        await client.call_tool("create_entities", {"entities": people})

        graph = await client.call_tool("read_graph")
        assert graph.structured_content is None
        assert len(graph.content) == 1
        assert "사람 59" in await text_of(
            client, "read_result_memory_server", handle=handle_in(graph.content[0].text), offset=40
        )

        found = await client.call_tool("search_nodes", {"query": "사람 7"})
        assert "사람 7" in found.content[0].text
        assert "private" not in found.model_dump_json()
        assert (await text_of(client, "search_nodes", query="zebra")).endswith("Nobody like zebra.")
        assert (await client.call_tool("search_nodes")).is_error

        small = await client.call_tool("open_nodes", {"names": ["사람 7"]})
        assert (
            json.loads(small.content[0].text) == small.structured_content == {"entities": people[7:8], "relations": []}
        )
    logged = {entry["tool"]: entry["automatic"] for entry in map(json.loads, log.read_text().splitlines())}
    assert {json.loads(line)["server"] for line in log.read_text().splitlines()} == {"memory-server"}
    automatic = dict.fromkeys(["create_entities", "read_graph", "read_result", "open_nodes"], True)
    assert logged == automatic | {"search_nodes": False}
    assert main(["init", str(tmp_path / "saved" / "read_graph.1.json")]) == 0


async def everything(command):
    """Uses each feature of server-everything, and returns what came of it."""
    seen, notices = {}, asyncio.Queue()

    async def sample(_context, _params):
        return types.CreateMessageResult(role="assistant", content=types.TextContent(text="Sampled"), model="test")

    async def elicit(_context, _params):
        return types.ElicitResult(action="accept", content={"name": "Mina"})

    async def roots(_context):
        return types.ListRootsResult(roots=[types.Root(uri="file:///project", name="project")])

    async def progress(done, total, _message):
        seen.setdefault("progress", []).append((done, total))

    async def notice(kind):
        async with asyncio.timeout(30):
            while not isinstance(await notices.get(), kind):
                pass
        return kind.__name__

    callbacks = {"sampling_callback": sample, "elicitation_callback": elicit, "list_roots_callback": roots}
    async with connect(command, message_handler=notices.put, **callbacks) as client:
        seen["server"] = client.server_info, client.server_capabilities, client.instructions, client.protocol_version
        await notice(types.LoggingMessageNotification)  # it has asked for the roots, and so has all its tools
        tools = [tool for tool in (await client.list_tools()).tools if "read_result" not in tool.name]
        seen["tools"] = [tool.model_dump(exclude={"output_schema"}) for tool in tools]
        for name, arguments in {
            "echo": {"message": "안녕"},
            "get-sum": {"a": "not a number"},
            "get-tiny-image": {},
            "get-annotated-message": {"messageType": "error", "includeImage": True},
            "get-resource-links": {"count": 3},
            "get-structured-content": {"location": "Chicago"},
            "get-roots-list": {},
            "trigger-sampling-request": {"prompt": "Hello"},
            "trigger-elicitation-request": {},
        }.items():
            seen[name] = await client.call_tool(name, arguments)
        slow = "trigger-long-running-operation"
        seen[slow] = await client.call_tool(slow, {"duration": 0.2, "steps": 2}, progress_callback=progress)
        with pytest.raises(MCPError):  # the client cancels it
            await client.call_tool(slow, {"duration": 0.3, "steps": 1}, read_timeout_seconds=0.01)
        seen["resources"] = resources = await client.list_resources()
        seen["templates"] = await client.list_resource_templates()
        seen["resource"] = await client.read_resource(resources.resources[0].uri)
        await client.subscribe_resource(resources.resources[0].uri)
        await client.call_tool("toggle-subscriber-updates")
        seen["update"] = await notice(types.ResourceUpdatedNotification)
        await client.call_tool("toggle-subscriber-updates")
        seen["prompts"] = await client.list_prompts()
        seen["prompt"] = await client.get_prompt("args-prompt", {"city": "Busan"})
        prompt = types.PromptReference(name="completable-prompt")
        seen["completion"] = await client.complete(prompt, {"name": "department", "value": "E"})
        with pytest.raises(MCPError) as unknown:
            await client.session.send_request(types.Request(method="no/such", params={}), TypeAdapter(Any))
        seen["unknown"] = unknown.value.code
    return seen


@pytest.mark.filterwarnings("ignore::mcp.shared.exceptions.MCPDeprecationWarning")
async def test_server_everything_works_as_it_does_directly(node_server):
    direct, through = await asyncio.gather(
        *map(everything, [node_server("everything"), proxied(node_server("everything"), "--no-want")])
    )
    assert through == direct
    assert "Sampled" in through["trigger-sampling-request"].content[0].text
    assert "Mina" in through["trigger-elicitation-request"].model_dump_json()
    assert through["progress"] == [(1, 2), (2, 2)]


async def test_a_banner_100_calls_in_flight_a_20_mb_result_and_a_crash(tmp_path):
    (tmp_path / "gather.toml").write_text(STOCK_TOML)
    async with connect(proxied(UPSTREAM, "--profiles", tmp_path), mode="legacy") as client:
        texts = await asyncio.gather(*(text_of(client, "gather", code=f"C{n}", of=100) for n in range(100)))
        assert [text.splitlines()[-1] for text in texts] == [f"| C{n} | 1 |" for n in range(100)]

        text = await text_of(client, "rows", count=100_000)
        assert len(text) < 16_000
        assert "| 99999 |" in await text_of(client, "read_result_upstream", handle=handle_in(text), offset=99_999)

        with pytest.raises(MCPError, match="Connection closed"):
            await client.call_tool("crash")


async def test_the_controls_and_a_log_that_gives_the_true_saving(tmp_path, capsys):
    async def texts_through(command):
        async with connect(command, COUNTING, mode="legacy") as client:
            small = await text_of(client, "gather", code="C" * 900, of=1)
            return [small, await text_of(client, "rows", count=90)]

    log = tmp_path / "calls.jsonl"
    options = [
        "--skip",
        "gath*",
        "--skip",
        "other",
        "--max-rows",
        2,
        "--max-bytes",
        2000,
        "--exact-counts",
        "--name",
        "erp",
        "--log",
        log,
    ]
    direct, through = await asyncio.gather(texts_through(UPSTREAM), texts_through(proxied(UPSTREAM, *options)))
    assert through[0] == direct[0]
    assert "read_result_erp(" in through[1]
    assert "| 2 x" not in through[1]
    assert len(through[1]) <= 2000
    assert main(["stats", str(log), "--json"]) == 0
    stats, count = json.loads(capsys.readouterr().out), get_tokenizer("o200k_base").count
    totals = [stats["overall"][key] for key in ("calls", "before", "after")]
    assert totals == [2, sum(map(count, direct)), sum(map(count, through))]
    assert stats["passed"] == 1
    assert stats["deserve_a_profile"] == ["rows"]


@contextmanager
def running_proxy():
    with subprocess.Popen(proxied(UPSTREAM), stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as proxy:
        try:
            yield proxy
        finally:
            proxy.kill()


def send(proxy, tool, **arguments):
    request = {"id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    proxy.stdin.write(json.dumps(request).encode() + b"\n")


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state[:1] not in ("", "Z")


@pytest.mark.parametrize(
    ("hang", "end", "status"),
    [
        pytest.param(0, lambda proxy: proxy.stdin.close(), 0, id="end of input"),
        pytest.param(60, lambda proxy: proxy.stdin.close(), 137, id="end of input, ignored"),
        pytest.param(0, lambda proxy: send(proxy, "crash"), 3, id="crash"),
        pytest.param(60, lambda proxy: proxy.terminate(), 137, id="SIGTERM"),
        pytest.param(60, lambda proxy: proxy.kill(), -signal.SIGKILL, id="SIGKILL"),
    ],
)
def test_no_process_is_left_behind(hang, end, status):
    with running_proxy() as proxy:
        send(proxy, "spawn", hang=hang)
        family = json.loads(json.loads(proxy.stdout.readline())["result"]["content"][0]["text"])
        assert all(map(is_running, family))
        end(proxy)
        assert proxy.wait(30) == status
    for _ in range(200):
        if any(map(is_running, family)):
            time.sleep(0.05)
        else:
            break
    assert not any(map(is_running, family))


def test_the_proxy_ends_with_its_input_even_if_the_server_has_stopped_reading():
    with running_proxy() as proxy:
        send(proxy, "spawn", hang=600)
        proxy.stdout.readline()
        send(proxy, "rows", padding="x" * 1_000_000)
        proxy.stdin.close()
        assert proxy.wait(60) == 137


def test_a_write_to_a_dead_server_is_no_crash_on_any_system():
    script = """
import errno, sys
from shaper.proxy.stdio import ServerProcess, run_proxy
from shaper.proxy.tools import ServerTools
class OnWindows(ServerProcess):
    def write(self, lines):
        super().write([])
        raise OSError(errno.EINVAL, "Invalid argument")
sys.exit(run_proxy(OnWindows(["cat"]), ServerTools()))
"""
    done = subprocess.run([sys.executable, "-c", script], input="", capture_output=True, text=True, timeout=60)
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("argument", "written"),
    [
        ("postgres://db/x?a=1&b=2", '"postgres://db/x?a=1&b=2"'),
        ('{"a": "b|c"}', '"{""a"": ""b|c""}"'),
        ("C:\\data\\", '"C:\\data\\\\"'),
        ("%PATH%", '"%%cd:~,%PATH%%cd:~,%"'),
        ("", '""'),
    ],
)
def test_an_argument_of_a_windows_batch_file_stays_text(argument, written):
    line = batch_command_line("cmd.exe", ["C:\\Program Files\\npx.cmd", argument])
    assert line == f'"cmd.exe" /d /s /e:on /v:off /c ""C:\\Program Files\\npx.cmd" {written}"'


def test_a_line_break_is_refused_for_a_windows_batch_file():
    with pytest.raises(OSError, match="line break"):
        batch_command_line("cmd.exe", ["npx.cmd", "a\nb"])


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "give the server's command"),
        (["--", "no-such-server"], "no-such-server: command not found"),
        (["--profiles", "no-such-folder", "--", "true"], "not a folder"),
        (["--max-bytes", "5", "--", "true"], "max_bytes"),
        (["--whole-up-to", "get_*=many", "--", "true"], "N or GLOB=N"),
        (["--header", "A: b", "--", "true"], "for a server's URL"),
        (["http://127.0.0.1/", "true"], "or else its URL"),
        (["http://", "--header", "A: b"], "not of the form"),
        (["http://127.0.0.1/", "--header", "Bearer abc"], "NAME=VARIABLE"),
        (["http://127.0.0.1/", "--header", "A: ${NO_SUCH_VARIABLE}"], "NO_SUCH_VARIABLE is not set"),
        (["http://127.0.0.1/", "--header", "A: b\r\nC: d"], "one line of ASCII"),
        (["--redis", "not-a-url", "--", "true"], "--redis"),
    ],
)
def test_wrong_usage(arguments, said, capsys):
    assert main(["proxy", *arguments]) == 2
    assert said in capsys.readouterr().err


def test_the_servers_own_options_are_left_to_it():
    options = ["--help", "--version", "--log", "-y", "--", "x"]
    done = subprocess.run(proxied(["sh", "-c", 'echo "$@"', "sh", *options]), input="", capture_output=True, text=True)
    assert done.returncode == 0
    assert done.stderr.split() == options
