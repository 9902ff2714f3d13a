import asyncio
import json
import subprocess
import sys

import agents
import anthropic
import fastmcp
import mcp
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langchain_core.tools import tool as langchain_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt
from mcp.server import MCPServer
from mcp.shared.exceptions import UrlElicitationRequiredError

from shaper import MemoryStore, Profile, ProfileError, ToolError, caller, result_reader, shape, shaped
from shaper.integrations import anthropic as for_anthropic
from shaper.integrations import fastmcp as for_fastmcp
from shaper.integrations import langchain as for_langchain
from shaper.integrations import mcp as for_mcp
from shaper.integrations import pydantic_ai as for_pydantic_ai
from shaper.integrations.openai_agents import shape_tools
from shaper.tokens import get_tokenizer
from tests.integrations import drivers
from tests.integrations.data import SECRET, STOCK_TOML, handle_in, reader_in, rows

STOCK = Profile(rows="items", fields=["code", "qty"], max_rows=3, label=False)
PLAIN_LIST = STOCK.replace(rows="@")
FLAGS = {
    drivers.run_mcp: for_mcp.flag_error,
    drivers.run_fastmcp: for_fastmcp.flag_error,
    drivers.run_langchain: for_langchain.flag_error,
    drivers.run_langchain_async: for_langchain.flag_error,
    drivers.run_pydantic_ai: for_pydantic_ai.flag_error,
    drivers.run_agents: None,
    drivers.run_anthropic: for_anthropic.flag_error,
}
every_framework = pytest.mark.parametrize("run", FLAGS)
every_hook = pytest.mark.parametrize("run", [run for run in FLAGS if run is not drivers.run_anthropic])
with_and_without_hook = pytest.mark.parametrize("hooked", [False, True])


def stock(query: str, count: int = 5) -> dict:
    """Search the stock."""
    if query == "missing":
        raise ToolError("No such item.", matches=["A0001"])
    if query == "crash":
        raise RuntimeError("the database is gone")
    return {"items": rows(count)} if query != "renamed" else {"entries": rows(count)}


def stock_list(count: int) -> list[dict]:
    """List the stock."""
    return rows(count)


def read_file(path: str) -> str:
    """Read a file."""
    return json.dumps(rows(200))


def assert_failure(seen, run):
    assert seen.flagged is (True if FLAGS[run] else None)


@every_framework
def test_a_shaped_tool_keeps_its_schema_and_its_text_arrives_once(run):
    seen = run([shaped(STOCK)(stock)], "stock", {"query": "a"})
    assert seen.tools == run([stock], "stock", {"query": "a"}).tools
    assert seen.text == shape(stock("a"), STOCK).text
    assert seen.count("A0002") == 1
    assert seen.count(SECRET) == 0
    assert not seen.flagged


@every_framework
def test_a_failure_arrives_verbatim_and_flagged(run):
    seen = run([shaped(STOCK, on_error=FLAGS[run])(stock)], "stock", {"query": "missing"})
    assert seen.text == shaped(STOCK)(stock)("missing")
    assert_failure(seen, run)


@every_framework
def test_read_result_can_be_registered_and_is_cheap(run):
    store = MemoryStore()
    handle = handle_in(shaped(STOCK, store=store)(stock)("a"))
    tools = [result_reader(store, on_error=FLAGS[run])]
    seen = run(tools, "read_result", {"handle": handle, "offset": 3})
    assert "| A0004 | 4 |" in seen.text
    definition = json.dumps(seen.tools["read_result"], separators=(",", ":"))
    assert get_tokenizer("o200k_base").count(definition) < 250
    assert_failure(run(tools, "read_result", {"handle": "gone"}), run)


@every_hook
def test_a_hook_shapes_by_name_and_adds_read_result(run):
    hook = {"profiles": {"stock": STOCK}, "store": MemoryStore()}
    seen = run([stock], "stock", {"query": "a"}, hook)
    assert seen.tools["stock"] == run([stock], "stock", {"query": "a"}).tools["stock"]
    assert seen.text.startswith("| code | qty |\n")
    assert seen.count("A0002") == 1
    assert seen.count(SECRET) == 0
    assert not seen.flagged
    reader = reader_in(seen.text)
    assert reader == ("read_result_test" if run in (drivers.run_mcp, drivers.run_fastmcp) else "read_result")
    rest = run([stock], reader, {"handle": handle_in(seen.text), "offset": 3}, hook)
    assert "| A0004 | 4 |" in rest.text
    assert get_tokenizer("o200k_base").count(json.dumps(rest.tools[reader], separators=(",", ":"))) < 250
    assert_failure(run([stock], reader, {"handle": "gone"}, hook), run)


@every_hook
@pytest.mark.parametrize("count", [0, 1, 5])
def test_a_hook_sees_through_the_wrapping_of_a_list(run, count):
    seen = run([stock_list], "stock_list", {"count": count}, {"profiles": {"stock-list": PLAIN_LIST}})
    assert seen.text == shape(rows(count), PLAIN_LIST, args={"count": count}).text


@every_hook
def test_a_hook_reads_a_folder_and_leaves_small_results_and_files_alone(run, tmp_path):
    (tmp_path / "stock.toml").write_text(STOCK_TOML)
    tools, hook = [stock, stock_list, read_file], {"profiles": tmp_path}
    assert run(tools, "stock", {"query": "a"}, hook).count(SECRET) == 0
    assert "| A0002 | 2 |" in run(tools, "stock_list", {"count": 200}, hook).text
    for call in [("stock_list", {"count": 2}), ("read_file", {"path": "a.json"})]:
        assert run(tools, *call, hook).text == run(tools, *call).text


@every_hook
@pytest.mark.parametrize("query", ["crash", "renamed"])
def test_a_hook_flags_a_failure_and_lets_no_data_through(run, query):
    seen = run([stock], "stock", {"query": query}, {"profiles": {"stock": STOCK}})
    assert seen.text.startswith("Failed: ")
    assert seen.count(SECRET) == 0
    assert_failure(seen, run)


@every_hook
@pytest.mark.parametrize("flags", [False, True])
def test_a_hook_does_not_shape_twice_and_flags_a_shaped_tools_failure(run, flags):
    tool, hook = shaped(STOCK, on_error=FLAGS[run] if flags else None)(stock), {"profiles": {"stock": STOCK}}
    assert run([tool], "stock", {"query": "a"}, hook).text == shape(stock("a"), STOCK).text
    seen = run([tool], "stock", {"query": "missing"}, hook)
    assert seen.text == shaped(STOCK)(stock)("missing")
    assert_failure(seen, run)


@every_hook
def test_a_tool_that_only_uses_a_shaped_function_is_still_shaped(run):
    def outer() -> dict:
        """Uses another tool."""
        shaped(STOCK)(stock)("a")
        return stock("a")

    seen = run([outer], "outer", {}, {"profiles": {"outer": STOCK}})
    assert seen.count("A0002") == 1
    assert seen.count(SECRET) == 0


@pytest.mark.parametrize("run", [drivers.run_mcp, drivers.run_fastmcp])
def test_an_mcp_hook_lists_the_profiles_description(run):
    profile = STOCK.replace(tool={"use_when": "asked about stock"})
    seen = run([stock], "stock", {"query": "a"}, {"profiles": {"stock": profile}})
    assert seen.tools["stock"]["description"] == "Search the stock.\nUse when: asked about stock"


@with_and_without_hook
def test_a_langgraph_interrupt_pauses_and_resumes(hooked):
    def order() -> dict:
        """Orders, once a person agrees."""
        return {"items": rows(interrupt("How many?"))}

    tool = langchain_tool(order if hooked else shaped(STOCK)(order))
    hooks = [for_langchain.ShapeTools({"order": STOCK})] if hooked else []
    agent = create_agent(drivers.langchain_model("order", {}), [tool], middleware=hooks, checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    assert agent.invoke({"messages": ["go"]}, thread)["__interrupt__"][0].value == "How many?"
    assert agent.invoke(Command(resume=2), thread)["messages"][2].content == shape({"items": rows(2)}, STOCK).text


def test_the_langchain_hook_serves_a_langgraph_tool_node():
    hook = for_langchain.ShapeTools({"stock": STOCK})
    node = ToolNode([stock, *hook.tools], wrap_tool_call=hook.wrap_tool_call, awrap_tool_call=hook.awrap_tool_call)
    graph = StateGraph(MessagesState).add_node(node).add_edge(START, "tools").compile()
    call = drivers.langchain_model("stock", {"query": "a"}).invoke("go")
    assert graph.invoke({"messages": [call]})["messages"][1].content == shape(stock("a"), STOCK).text


@with_and_without_hook
def test_a_pydantic_ai_approval_still_defers(hooked):
    def order() -> dict:
        raise pydantic_ai.ApprovalRequired

    agent = pydantic_ai.Agent(
        drivers.pydantic_ai_model("order", {}, []),
        tools=[order if hooked else shaped(STOCK)(order)],
        capabilities=[for_pydantic_ai.ShapeTools({"order": STOCK})] if hooked else [],
        output_type=[str, pydantic_ai.DeferredToolRequests],
    )
    assert [call.tool_name for call in asyncio.run(agent.run("go")).output.approvals] == ["order"]


def test_the_pydantic_ai_hook_shapes_a_tool_return_and_keeps_its_metadata():
    def order():
        return pydantic_ai.ToolReturn(stock("a"), metadata="for the application")

    seen = drivers.run_pydantic_ai([order], "order", {}, {"profiles": {"order": STOCK}})
    assert seen.text == shape(stock("a"), STOCK).text
    assert seen.everything["metadata"] == "for the application"


@with_and_without_hook
def test_an_agents_approval_still_interrupts(hooked):
    tool = agents.function_tool(stock if hooked else shaped(STOCK)(stock), needs_approval=True)
    tools = shape_tools([tool], {"stock": STOCK}) if hooked else [tool]
    agent = agents.Agent(name="test", model=drivers.agents_model("stock", {"query": "a"}), tools=tools)
    assert [item.name for item in asyncio.run(agents.Runner.run(agent, "go")).interruptions] == ["stock"]


def test_an_agents_tool_keeps_its_own_way_with_failures():
    hook, crash = {"profiles": {"stock": STOCK}}, {"query": "crash"}
    worded = agents.function_tool(stock, failure_error_function=lambda _, error: f"Sorry: {error}")
    assert drivers.run_agents([worded], "stock", crash, hook).text == "Sorry: the database is gone"
    with pytest.raises(agents.UserError, match="Error running tool stock"):
        drivers.run_agents([agents.function_tool(stock, failure_error_function=None)], "stock", crash, hook)
    assert drivers.run_agents([stock], "stock", {}, hook).text == drivers.run_agents([stock], "stock", {}).text


@with_and_without_hook
def test_an_mcp_url_elicitation_stays_a_protocol_error(hooked):
    def sign_in() -> dict:
        asked = mcp.types.ElicitRequestURLParams(message="Sign in", url="http://127.0.0.1/", elicitation_id="1")
        raise UrlElicitationRequiredError([asked])

    server = MCPServer("test", middleware=[for_mcp.ShapeTools({"sign_in": STOCK})] if hooked else [])
    server.tool()(sign_in if hooked else shaped(STOCK)(sign_in))

    async def run():
        async with mcp.Client(server, mode="legacy") as client:
            with pytest.raises(mcp.MCPError) as raised:
                await client.call_tool("sign_in")
        return raised.value.code

    assert asyncio.run(run()) == -32042


@with_and_without_hook
@pytest.mark.parametrize(("make", "adapter"), [(MCPServer, for_mcp), (fastmcp.FastMCP, for_fastmcp)])
def test_an_mcp_request_for_input_still_asks(make, adapter, hooked):
    calls = []

    def order():
        calls.append(1)
        return stock("a") if calls[1:] else mcp.types.InputRequiredResult(request_state="asked")

    server = make("test", middleware=[adapter.ShapeTools({"order": STOCK})] if hooked else [])
    seen = drivers.through_mcp(server, [order if hooked else shaped(STOCK)(order)], "order", {})
    assert len(calls) == 2
    assert seen.text == shape(stock("a"), STOCK).text


@pytest.mark.parametrize(("response", "is_error"), [(stock("a"), False), (TimeoutError(), True)])
def test_a_plain_tool_result_block(response, is_error):
    result = shape(response, STOCK)
    with drivers.anthropic_api("stock", {}) as api, anthropic.Anthropic(base_url=api.url, api_key="none") as client:
        answer = {"role": "user", "content": [for_anthropic.tool_result("call-1", result)]}
        client.messages.create(model="test", max_tokens=9, messages=[answer])
    assert json.loads(api.seen[0].body)["messages"][0]["content"] == [
        {"type": "tool_result", "tool_use_id": "call-1", "content": result.text, "is_error": is_error}
    ]


def test_mistakes_in_a_hook_raise_at_once(tmp_path):
    with pytest.raises(ProfileError, match="not a folder"):
        for_mcp.ShapeTools(tmp_path / "absent")
    with pytest.raises(ProfileError, match="two profiles"):
        for_mcp.ShapeTools({"get-stock": STOCK, "get_stock": STOCK})
    with pytest.raises(TypeError, match="stoer"):
        for_mcp.ShapeTools(stoer=MemoryStore())


@every_hook
@pytest.mark.expects_bug
def test_a_bug_in_a_hook_leaves_the_result_as_it_came(run, monkeypatch):
    monkeypatch.setattr("shaper.calls.toolbox.is_file_content", None)
    call = [stock_list], "stock_list", {"count": 200}
    assert run(*call, {}).text == run(*call).text


@pytest.mark.expects_bug
def test_a_bug_in_a_hook_lets_nothing_past_a_whitelist(monkeypatch):
    monkeypatch.setattr("shaper.proxy.results._forms_of", None)
    seen = drivers.run_mcp([stock], "stock", {"query": "a"}, {"profiles": {"stock": STOCK}})
    assert "shaper" in seen.text
    assert seen.count(SECRET) == 0


def test_the_proxy_imports_no_framework():
    script = "import sys, shaper.cli.proxy; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"mcp", "mcp_types", "fastmcp", "langchain", "pydantic_ai", "agents", "anthropic"}


@every_hook
def test_a_hook_holds_results_for_the_caller_of_its_run(run):
    hook = {"profiles": {"stock": STOCK}, "store": MemoryStore()}
    with caller("alice"):
        text = run([stock], "stock", {"query": "a"}, hook).text
        read = [stock], reader_in(text), {"handle": handle_in(text), "offset": 3}, hook
        assert "A0004" in run(*read).text
    with caller("bob"):
        assert "A0004" not in run(*read).text
