"""The same scenario with shaper and without. All but the model's text must be the same."""

import asyncio
import json
import sys
from decimal import Decimal

import agents
import agents.mcp
import fastmcp
import mcp
import pydantic_ai
import pytest
from fastmcp.experimental.transforms.code_mode import CodeMode
from fastmcp.server.middleware import Middleware
from fastmcp.server.transforms.search import RegexSearchTransform
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ToolRetryMiddleware
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool as langchain_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from mcp.server import MCPServer

from shaper import MemoryStore, Profile, shape, shaped
from shaper.integrations import fastmcp as for_fastmcp
from shaper.integrations import langchain as for_langchain
from shaper.integrations import mcp as for_mcp
from shaper.integrations import pydantic_ai as for_pydantic_ai
from shaper.integrations.openai_agents import shape_tools
from tests.integrations import drivers
from tests.integrations.data import SECRET, handle_in, reader_in, rows

STOCK = Profile(rows="items", fields=["code", "qty"], max_rows=3, label=False)
DATA = {"items": rows(300)}
TABLE = shape(DATA, STOCK).text
PROFILES = {"stock": STOCK}
HOOKS = [drivers.run_mcp, drivers.run_fastmcp, drivers.run_langchain, drivers.run_pydantic_ai, drivers.run_agents]
profiled_or_not = pytest.mark.parametrize("profiles", [PROFILES, None], ids=["profile", "no profile"])
both_servers = pytest.mark.parametrize(("make", "adapter"), [(MCPServer, for_mcp), (fastmcp.FastMCP, for_fastmcp)])


def stock() -> dict[str, list[dict]]:
    """List the stock."""
    return DATA


def returning(value):
    def stock():
        """List the stock."""
        if isinstance(value, Exception):
            raise value
        return value

    return stock


@pytest.mark.parametrize("run", HOOKS)
def test_a_skipped_tool_is_as_it_was(run):
    assert run([stock], "stock", {}, {"skip": ["sto*"]}).text == run([stock], "stock", {}).text
    assert len(run([stock], "stock", {}, {"max_bytes": 900}).text) <= 900


@pytest.mark.parametrize("run", HOOKS[2:])
def test_one_runs_failures_are_not_counted_against_another(run):
    tool, seen = returning(TimeoutError()), set()
    adapter = {drivers.run_langchain: for_langchain, drivers.run_pydantic_ai: for_pydantic_ai}.get(run)
    shared = adapter.ShapeTools(PROFILES) if adapter else shape_tools([agents.function_tool(tool)], PROFILES)
    for _ in range(4):
        seen.add(run([tool], "stock", {}, shared).text if adapter else run(shared, "stock", {}).text)
    assert len(seen) == 1


# OpenAI Agents


def agents_run(tool, arguments, *, profiles=..., config=None, **agent):
    tools = [tool] if profiles is ... else shape_tools([tool], profiles)
    agent = agents.Agent(name="test", model=drivers.agents_model(tool.name, arguments), tools=tools, **agent)
    return asyncio.run(agents.Runner.run(agent, "go", run_config=config))


@pytest.mark.parametrize("arguments", [{"amount": 5}, {"amount": 5, "live": True}, {"amount": "5", "live": False}])
@pytest.mark.parametrize("profiles", [None, {"refund": Profile()}])
def test_agents_asks_for_the_same_approvals(arguments, profiles):
    def scenario(**hook):
        refunded = []

        async def is_live(_context, given, _call_id):
            return given.get("live", False)

        @agents.function_tool(needs_approval=is_live, strict_mode=False)
        def refund(amount: int, live: bool = True) -> dict:
            refunded.append((amount, live))
            return {"refunded": amount}

        return len(agents_run(refund, arguments, **hook).interruptions), refunded

    assert scenario(profiles=profiles) == scenario()


@profiled_or_not
@pytest.mark.parametrize("message", ["Ask support.", None])
def test_agents_keeps_the_runs_error_formatter(profiles, message):
    tool = agents.function_tool(returning(RuntimeError("host db-7 is down")))
    config = agents.RunConfig(tool_error_formatter=lambda _: message)
    hooked = agents_run(tool, {}, profiles=profiles, config=config)
    assert hooked.new_items[1].raw_item == agents_run(tool, {}, config=config).new_items[1].raw_item


@profiled_or_not
def test_agents_guardrails_and_extractors_see_what_the_tool_returned(profiles):
    seen = []

    @agents.tool_output_guardrail
    def check(data):
        seen.append(data.output)
        return agents.ToolGuardrailFunctionOutput.allow()

    tool = agents.function_tool(
        stock, tool_output_guardrails=[check], custom_data_extractor=lambda data: {"count": len(data.output["items"])}
    )
    item = agents_run(tool, {}, profiles=profiles).new_items[1]
    assert seen == [DATA]
    assert item.custom_data == {"count": 300}
    assert "| A0002 | 2 |" in item.raw_item["output"]


def test_a_result_that_ends_the_run_is_the_applications():
    ending = {"tool_use_behavior": "stop_on_first_tool", "output_type": list[int]}
    assert agents_run(agents.function_tool(stock), {}, profiles=None, **ending).final_output == DATA
    tool = langchain_tool(stock, return_direct=True)
    agent = create_agent(drivers.langchain_model("stock", {}), [tool], middleware=[for_langchain.ShapeTools()])
    assert json.loads(agent.invoke({"messages": ["go"]})["messages"][-1].content) == DATA


# Images and files

PIXELS = "iVBO" * 1000
MEDIA = [
    (drivers.run_agents, {"type": "image", "image_url": f"data:image/png;base64,{PIXELS}"}),
    (drivers.run_agents, {"type": "file", "file_data": PIXELS, "filename": "a.pdf"}),
    (drivers.run_agents, agents.ToolOutputImage(image_url=f"data:image/png;base64,{PIXELS}")),
    (drivers.run_langchain, {"type": "image", "base64": PIXELS, "mime_type": "image/png"}),
    (drivers.run_langchain, {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXELS}"}}),
    (drivers.run_anthropic, {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PIXELS}}),
    (drivers.run_anthropic, {"type": "tool_reference", "tool_name": PIXELS}),
    (drivers.run_pydantic_ai, pydantic_ai.ImageUrl(f"https://example.com/{PIXELS}.png")),
    (drivers.run_mcp, mcp.types.ImageContent(data=PIXELS, mime_type="image/png")),
    (drivers.run_fastmcp, mcp.types.ImageContent(data=PIXELS, mime_type="image/png")),
]


def each_way_of_shaping(run, tool):
    yield run([shaped(STOCK)(tool)], "stock", {})
    if run is not drivers.run_anthropic:
        yield run([tool], "stock", {}, {"profiles": PROFILES})


@pytest.mark.parametrize(("run", "media"), MEDIA)
def test_media_arrive_as_they_did(run, media):
    tool = returning([media])
    direct = run([tool], "stock", {})
    for seen in each_way_of_shaping(run, tool):
        assert seen.text == direct.text
        assert seen.count(PIXELS) == 1
        assert not seen.flagged


@pytest.mark.parametrize(("run", "media"), MEDIA)
def test_data_beside_media_is_shaped_and_the_media_stay(run, media):
    takes_blocks = run in (drivers.run_agents, drivers.run_langchain, drivers.run_anthropic)
    tool = returning([{"type": "text", "text": json.dumps(DATA)} if takes_blocks else DATA, media])
    for seen in each_way_of_shaping(run, tool):
        assert seen.count("| A0002 | 2 |") == 1
        assert seen.count(PIXELS) == 1
        assert seen.count(SECRET) == 0


@pytest.mark.parametrize("run", [drivers.run_langchain, drivers.run_agents, drivers.run_pydantic_ai])
@pytest.mark.parametrize(
    "row", [{"type": "file"}, {"type": "image", "url": "https://example.com/a"}, {"type": "text", "text": "Hello"}]
)
def test_rows_that_look_like_blocks_are_rows(run, row):
    listed = [row | {"name": f"{n}.py", "owner": SECRET} for n in range(2)]
    profile = Profile(rows="@", fields=["name"], label=False)
    assert run([returning(listed)], "stock", {}, {"profiles": {"stock": profile}}).text == shape(listed, profile).text


# LangChain


def langchain_run(tool, *middleware):
    model = drivers.langchain_model("stock", {})
    agent = create_agent(model, [tool], middleware=list(middleware), checkpointer=InMemorySaver())
    return asyncio.run(agent.ainvoke({"messages": ["go"]}, {"configurable": {"thread_id": "1"}}))


def test_langchain_reads_an_mcp_tools_artifact_and_keeps_it():
    artifact = {"structured_content": DATA}
    tool = langchain_tool(returning(("Found 300 items.", artifact)), response_format="content_and_artifact")
    message = langchain_run(tool, for_langchain.ShapeTools(PROFILES))["messages"][2]
    assert message.content == TABLE
    assert message.artifact == artifact
    assert langchain_run(tool, for_langchain.ShapeTools())["messages"][2].content == "Found 300 items."


def test_langchain_shapes_a_python_repr_and_a_commands_message():
    prices = {"items": [{"code": "A1", "qty": Decimal("1.50"), "internal": SECRET}]}
    command = Command(update={"messages": [ToolMessage(json.dumps(DATA), tool_call_id="call-1")]})
    for value, text in [(prices, shape(prices, STOCK).text), (command, TABLE)]:
        hook = for_langchain.ShapeTools(PROFILES)
        assert langchain_run(langchain_tool(returning(value)), hook)["messages"][2].content == text


def test_langchain_asks_for_the_same_approvals_and_retries_as_often():
    def scenario(*hook):
        tries = []

        def stock():
            """List the stock."""
            tries.append(1)
            raise TimeoutError

        waiting = langchain_run(langchain_tool(stock), *hook, HumanInTheLoopMiddleware({"stock": True}))
        assert not tries
        langchain_run(langchain_tool(stock), *hook, ToolRetryMiddleware(initial_delay=0, jitter=False))
        return waiting["__interrupt__"][0].value, len(tries)

    assert scenario(for_langchain.ShapeTools(PROFILES)) == scenario()


# Pydantic AI


def test_pydantic_ai_finds_the_same_tools_by_search():
    def scenario(*hook):
        about = "Lists the stock of a warehouse, with every item's code. " * 20
        tools = [pydantic_ai.Tool(stock, name=f"stock_{n}", description=about, defer_loading=True) for n in range(9)]
        offered = []
        asked = {"queries": ["stock"]}
        agent = pydantic_ai.Agent(
            drivers.pydantic_ai_model("search_tools", asked, offered), tools=tools, capabilities=list(hook)
        )
        part = asyncio.run(agent.run("go")).all_messages()[2].parts[0]
        return type(part), part.content, [tool.name for tool in offered]

    direct = scenario()
    assert scenario(for_pydantic_ai.ShapeTools(max_rows=1)) == direct
    assert "stock_0" in str(direct[1])


def test_pydantic_ai_lets_another_capability_handle_an_exception_first():
    class Apologise(pydantic_ai.capabilities.AbstractCapability):
        async def on_tool_execute_error(self, ctx, **_):
            return "Sorry."

    model, both = drivers.pydantic_ai_model("stock", {}, []), [Apologise(), for_pydantic_ai.ShapeTools()]
    agent = pydantic_ai.Agent(model, tools=[returning(KeyError("db-7"))], capabilities=both)
    assert asyncio.run(agent.run("go")).all_messages()[2].parts[0].content == "Sorry."


# MCP servers


def call_on(server, name, arguments=None, *, lists=True):
    async def run():
        async with mcp.Client(server._mcp_server if isinstance(server, fastmcp.FastMCP) else server) as client:
            listed = (await client.list_tools()).tools if lists else []
            return {tool.name: tool for tool in listed}, await client.call_tool(name, arguments)

    return asyncio.run(run())


@both_servers
@profiled_or_not
@pytest.mark.parametrize("lists", [True, False])
def test_a_widget_gets_the_same_data(make, adapter, profiles, lists):
    def scenario(*hook):
        server = make("erp", middleware=list(hook))
        server.tool(meta={"ui": {"resourceUri": "ui://stock"}})(stock)
        return call_on(server, "stock", lists=lists)

    (tools, result), (direct_tools, direct) = scenario(adapter.ShapeTools(profiles)), scenario()
    assert tools == direct_tools
    assert result.structured_content == direct.structured_content
    assert "| A0002 | 2 |" in result.content[0].text


@both_servers
def test_a_shaped_tool_names_its_servers_reader(make, adapter):
    store = MemoryStore()
    server = make("erp", middleware=[adapter.ShapeTools(store=store)])
    server.tool()(shaped(STOCK, store=store)(stock))
    tools, result = call_on(server, "stock")
    assert list(tools) == ["stock", reader_in(result.content[0].text)] == ["stock", "read_result_erp"]


@profiled_or_not
def test_fastmcp_gives_inner_calls_their_data(profiles):
    server = fastmcp.FastMCP("erp", middleware=[for_fastmcp.ShapeTools(profiles)])
    server.tool(stock)

    @server.tool
    async def count(ctx: fastmcp.Context) -> int:
        return len((await ctx.fastmcp.call_tool("stock", {})).structured_content["items"])

    assert call_on(server, "count")[1].content[0].text == "300"


@profiled_or_not
def test_fastmcp_tool_search_finds_the_same_and_its_calls_are_shaped(profiles):
    def make(*hook):
        server = fastmcp.FastMCP("erp", middleware=list(hook), transforms=[RegexSearchTransform()])
        server.tool(stock)
        for number in range(5):
            server.tool(lambda code, site="Seoul": None, name=f"move_{number}", description="Moves items. " * 50)
        return server

    server = make(for_fastmcp.ShapeTools(profiles, store=MemoryStore()))
    found, direct = (call_on(each, "search_tools", {"pattern": "move_"})[1] for each in (server, make()))
    assert found.content == direct.content
    assert found.structured_content == direct.structured_content
    text = call_on(server, "call_tool", {"name": "stock"})[1].content[0].text
    assert text.startswith("| code | qty |\n" if profiles else "[stock ·")
    rest = call_on(server, reader_in(text), {"handle": handle_in(text), "offset": 299})[1]
    assert "A0299" in rest.content[0].text


@pytest.mark.parametrize(("profiles", "given"), [(PROFILES, TABLE), (None, DATA)])
def test_fastmcp_code_mode_gets_data_but_never_past_a_whitelist(profiles, given):
    got = []

    class Sandbox:
        async def run(self, _code, *, external_functions, **_):
            got.append(await external_functions["call_tool"]("stock", {}))
            return "Done."

    hook, code_mode = for_fastmcp.ShapeTools(profiles), CodeMode(sandbox_provider=Sandbox())
    server = fastmcp.FastMCP("erp", middleware=[hook], transforms=[code_mode])
    server.tool(stock)
    call_on(server, "execute", {"code": "return await call_tool('stock', {})"})
    assert got == [given]


def test_a_fastmcp_background_task_keeps_its_whitelist():
    tasks = pytest.importorskip("fastmcp_tasks")
    server = fastmcp.FastMCP("erp", middleware=[for_fastmcp.ShapeTools(PROFILES)])
    server.add_extension(tasks.TasksExtension())

    @server.tool(task=fastmcp.utilities.tasks.TaskConfig(mode="required"))
    async def stock() -> dict:
        return DATA

    async def run():
        async with fastmcp.Client(server) as client:
            return await client.call_tool("stock")

    result = asyncio.run(run())
    assert result.content[0].text == TABLE
    assert result.structured_content is None


def test_a_mounted_fastmcp_server_keeps_its_whitelist_and_its_reader():
    child = fastmcp.FastMCP("erp", middleware=[for_fastmcp.ShapeTools(PROFILES, store=MemoryStore())])
    child.tool(stock)
    parent = fastmcp.FastMCP("all", middleware=[for_fastmcp.ShapeTools()])
    parent.mount(child)
    text = call_on(parent, "stock")[1].content[0].text
    assert SECRET not in text
    assert "A0299" in call_on(parent, reader_in(text), {"handle": handle_in(text), "offset": 299})[1].content[0].text


def test_fastmcp_middleware_around_the_hook_still_meets_the_exception():
    met = []

    class Reporter(Middleware):
        async def on_call_tool(self, context, call_next):
            try:
                return await call_next(context)
            except Exception as error:
                met.append(type(error.__cause__))
                raise

    server = fastmcp.FastMCP("erp", middleware=[Reporter(), for_fastmcp.ShapeTools(PROFILES)])
    server.tool(returning(KeyError("site")))
    assert call_on(server, "stock")[1].content[0].text.startswith("Failed")
    assert met == [KeyError]


SERVER = """
import sys
from mcp.server import MCPServer
server = MCPServer(sys.argv[1])
server.tool(name=f"list_{sys.argv[1]}")(lambda: [{"code": f"A{n}", "site": "Seoul"} for n in range(3000)])
server.run()
"""


def test_two_proxied_servers_in_one_agent():
    async def run():
        proxy = ["-m", "shaper", "proxy", "--", sys.executable, "-c", SERVER]
        erp, crm = (
            agents.mcp.MCPServerStdio(
                {"command": sys.executable, "args": [*proxy, name]}, client_session_timeout_seconds=60
            )
            for name in ("erp", "crm")
        )
        async with erp, crm:
            model = drivers.agents_model("list_crm", {})
            await agents.Runner.run(agents.Agent(name="test", model=model, mcp_servers=[erp, crm]), "go")
        return model.last_call

    last = asyncio.run(run())
    assert [tool.name for tool in last.tools] == ["list_erp", "read_result_erp", "list_crm", "read_result_crm"]
    assert reader_in(str(last.input[-1]["output"])) == "read_result_crm"
