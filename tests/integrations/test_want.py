"""`want`, through each real framework and the proxy."""

import asyncio
import inspect
import json

import agents
import fastmcp
import mcp
import pydantic_ai
import pytest
from fastmcp.server.transforms.search import RegexSearchTransform
from langchain_core.tools import tool as langchain_tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from mcp.server import MCPServer

from shaper import MemoryStore, Profile, result_reader, shape, shaped
from shaper.calls.call_log import log_at
from shaper.integrations import fastmcp as for_fastmcp
from shaper.integrations import langchain as for_langchain
from shaper.integrations import mcp as for_mcp
from shaper.integrations import pydantic_ai as for_pydantic_ai
from shaper.integrations.openai_agents import shape_tools
from shaper.tokens import get_tokenizer
from tests.integrations import drivers
from tests.integrations.data import SECRET, rows
from tests.integrations.test_relay import SOURCE, Wire, call, line, said, text
from tests.integrations.test_transparency import HOOKS, agents_run, call_on

STOCK = Profile(rows="items", fields=["code", "qty"], extra_fields=["name"], max_rows=3, label=False)
DATA = {"items": rows(900)}
EXPLAINED = {"en": "saves a second call", "ko": "추가 호출이 줄어듭니다"}
COUNT = "select count(*) as n from t where qty >= 123"
every_hook = pytest.mark.parametrize("run", [*HOOKS, drivers.run_langchain_async])
every_framework = pytest.mark.parametrize("run", [*HOOKS, drivers.run_anthropic])
in_each_language = pytest.mark.parametrize("language", EXPLAINED)


def stock(query: str) -> dict:
    """Search the stock."""
    return DATA


def tokens(value):
    return get_tokenizer("o200k_base").count(json.dumps(value, separators=(",", ":"), ensure_ascii=False))


def added_tokens(seen, direct):
    return tokens(seen.tools["stock"]["input_schema"]) - tokens(direct.tools["stock"]["input_schema"])


@every_framework
@in_each_language
def test_a_shaped_function_takes_a_want_at_little_cost_and_its_reader_explains_it(run, language):
    store, profile = MemoryStore(), STOCK.replace(language=language)
    tools = [shaped(profile, store=store, want=True)(stock), result_reader(store, language=language, want=True)]
    seen = run(tools, "stock", {"query": "a", "want": "A0777"})
    assert "| A0777 | 777 |" in seen.text
    assert 0 < added_tokens(seen, run([stock], "stock", {"query": "a"})) <= 20
    assert seen.tools["stock"]["description"].endswith(": code, qty, name")
    assert str(seen.tools).count(EXPLAINED[language]) == 1


@every_hook
@in_each_language
@pytest.mark.parametrize("store", [MemoryStore(), None])
def test_a_hook_offers_want_at_little_cost_and_explains_it_once(run, language, store):
    def other() -> str:
        """Does nothing."""

    hook = {"want": True, "store": store, "language": language}
    seen = run([stock, other], "stock", {"query": "a", "want": "A0777"}, hook)
    assert "A0777" in seen.text
    assert len(seen.text) < 10_000
    assert 0 < added_tokens(seen, run([stock], "stock", {"query": "a"})) <= 20
    assert str(seen.tools).count(EXPLAINED[language]) == 1
    assert [name for name, tool in seen.tools.items() if "want" in tool["input_schema"]["properties"]] == [
        "stock",
        "other",
    ]


@every_hook
@pytest.mark.parametrize("profiles", [None, {"stock": STOCK}])
def test_a_select_is_answered_in_the_same_call_and_reaches_no_log(run, profiles, tmp_path):
    log = tmp_path / "calls.jsonl"
    seen = run([stock], "stock", {"query": "a", "want": COUNT}, {"profiles": profiles, "want": True, "log": log})
    assert "777" in seen.text
    assert "A0002" not in seen.text
    log_at(str(log)).flush()
    assert '"tool":"stock"' in log.read_text()
    assert "qty" not in log.read_text()


@every_hook
def test_a_want_reaches_only_the_whitelist(run):
    hook = {"profiles": {"stock": STOCK}, "want": True}
    for want in ("internal", "select internal from t", "all"):
        assert run([stock], "stock", {"query": "a", "want": want}, hook).count(SECRET) == 0


@every_hook
def test_a_tools_own_want_wins(run):
    def stock(want: str) -> str:
        """Order something."""
        return f"Ordered {want}."

    for tool in (stock, shaped(Profile(label=False), want=True)(stock)):
        seen = run([tool], "stock", {"want": "bolts"}, {"want": True})
        assert "Ordered bolts." in seen.text
        assert seen.tools == run([stock], "stock", {"want": "bolts"}).tools


@every_hook
def test_want_is_asked_for_and_is_not_for_a_profile_that_writes_or_a_skipped_tool(run):
    direct, writes = run([stock], "stock", {"query": "a"}).tools, STOCK.replace(tool={"writes": True})
    for hook in ({}, {"want": True, "profiles": {"stock": writes}}, {"want": True, "skip": ["stock"]}):
        assert run([stock], "stock", {"query": "a"}, hook).tools == direct
    assert run([shaped(writes, want=True)(stock)], "stock", {"query": "a"}).tools == direct


def test_a_function_never_receives_want_and_the_wording_never_repeats_it():
    got = []

    @shaped(STOCK, want=True)
    def search(query, *more, **filters):
        """Search the stock.
        Args:
            query: A name.
        """
        got.append(filters)
        return {"items": []}

    assert "bolts" not in search("a", site=7, want="bolts")
    assert got == [{"site": 7}]
    assert list(inspect.signature(search).parameters) == ["query", "more", "want", "filters"]
    assert search.__doc__.index("Columns of t: code, qty, name") < search.__doc__.index("Args:")


@pytest.mark.parametrize(
    ("sent", "meant"), [(None, None), ("", None), (777, "777"), (["A0777", "A0778"], "A0777 A0778")]
)
def test_a_want_in_any_form_is_read(sent, meant):
    assert shaped(STOCK, want=True)(stock)("a", want=sent) == shape(DATA, STOCK, want=meant).text


def test_want_is_valid_in_strict_mode():
    [hooked] = shape_tools([agents.function_tool(stock)], want=True)
    decorated = agents.function_tool(shaped(want=True)(stock))
    [bound] = for_langchain.ShapeTools(want=True).with_want([langchain_tool(stock)])
    strict = convert_to_openai_tool(bound, strict=True)["function"]["parameters"]
    for schema in (hooked.params_json_schema, decorated.params_json_schema, strict):
        assert schema["required"] == list(schema["properties"]) == ["query", "want"]
        assert schema["additionalProperties"] is False


def test_a_tool_that_needs_approval_is_as_it_was():
    async def never(_context, _given, _call_id):
        return False

    tool = agents.function_tool(stock, needs_approval=never)
    [hooked] = shape_tools([tool], want=True)
    assert hooked.params_json_schema == tool.params_json_schema
    assert agents_run(hooked, {"query": "a"}).interruptions == []

    offered = []
    agent = pydantic_ai.Agent(
        drivers.pydantic_ai_model("stock", {"query": "a"}, offered),
        tools=[pydantic_ai.Tool(stock, requires_approval=True)],
        capabilities=[for_pydantic_ai.ShapeTools(want=True)],
        output_type=[str, pydantic_ai.DeferredToolRequests],
    )
    assert len(asyncio.run(agent.run("go")).output.approvals) == 1
    assert list(offered[0].parameters_json_schema["properties"]) == ["query"]


def test_each_framework_has_its_mark_for_writing():
    tool = langchain_tool(stock)
    tool.metadata = {"mcp": {"tool": {"annotations": {"read_only_hint": False}}}}
    assert for_langchain.ShapeTools(want=True).with_want([tool])[0] is tool
    marked = pydantic_ai.Tool(stock, annotations=pydantic_ai.tools.ToolAnnotations(destructive=True))
    assert "want" not in str(drivers.run_pydantic_ai([marked], "stock", {"query": "a"}, {"want": True}).tools)
    for make, adapter in [(MCPServer, for_mcp), (fastmcp.FastMCP, for_fastmcp)]:
        server = make("erp", middleware=[adapter.ShapeTools(want=True)])
        server.tool(annotations=mcp.types.ToolAnnotations(read_only_hint=False))(stock)
        assert "want" not in str(call_on(server, "stock", {"query": "a"})[0])


def test_pydantic_ai_takes_want_out_of_arguments_that_come_as_json():
    seen = drivers.run_pydantic_ai([stock], "stock", json.dumps({"query": "a", "want": "A0777"}), {"want": True})
    assert "A0777" in seen.text


@pytest.mark.parametrize(("make", "adapter"), [(MCPServer, for_mcp), (fastmcp.FastMCP, for_fastmcp)])
def test_an_mcp_hook_takes_a_want_before_any_listing(make, adapter):
    server = make("erp", middleware=[adapter.ShapeTools({"stock": STOCK}, want=True)])
    server.tool()(stock)
    assert "A0777" in call_on(server, "stock", {"query": "a", "want": "A0777"}, lists=False)[1].content[0].text


def test_want_passes_through_a_fastmcp_tool_search():
    server = fastmcp.FastMCP("erp", middleware=[for_fastmcp.ShapeTools(want=True)], transforms=[RegexSearchTransform()])
    server.tool(stock)
    assert '"want"' in call_on(server, "search_tools", {"pattern": "stock"})[1].content[0].text
    asked = {"name": "stock", "arguments": {"query": "a", "want": "A0777"}}
    shown = call_on(server, "call_tool", asked)[1].content[0].text
    assert "A0777" in shown
    assert len(shown) < 10_000


# The proxy

SEARCH = {"name": "search", "inputSchema": {"type": "object"}}


def wanting(*tools, **options):
    return Wire(listed=tools or [SEARCH], want=True, **options)


def test_the_server_never_receives_want():
    wire = wanting()
    assert "A0777" in said(wire.call("search", text(json.dumps(DATA)), query=1.10, want="A0777"))
    assert json.loads(wire.to_server[0])["params"]["arguments"] == {"query": 1.1}


@pytest.mark.parametrize(
    "entry",
    [
        {"inputSchema": {"type": "object", "properties": {"want": {"type": "integer"}}}},
        {"inputSchema": {"type": "object", "$ref": "#/$defs/arguments"}},
        {"annotations": {"readOnlyHint": False}},
        {"annotations": {"destructiveHint": True}},
        {"_meta": {"ui": {"visibility": ["app"]}}},
    ],
)
def test_where_want_is_not_offered_nothing_is_taken_out(entry):
    wire = wanting()
    assert wire.result("tools/list", {"tools": [SEARCH | entry]})["tools"][0] == SEARCH | entry
    wire.relay.from_client(sent := line(call(2, "search", want=5)))
    assert wire.to_server[-1] == sent


def test_a_small_result_is_shaped_for_a_select():
    small = text(json.dumps([{"code": f"A{n}", "qty": 120 + n} for n in range(20)]))
    assert wanting().call("search", small) == small
    assert "| 17 |" in said(wanting().call("search", small, want=COUNT))


def test_a_file_is_untouched_unless_the_call_wants_a_part_of_it():
    wire = wanting(SEARCH | {"name": "read_file"})
    assert wire.call("read_file", text(SOURCE), path="a.py") == text(SOURCE)
    assert wire.call("read_file", text(SOURCE), path="a.py", want="all") == text(SOURCE)
    stock_file = text(json.dumps(rows(500)))
    assert wire.call("read_file", stock_file, path="a.json") == stock_file
    part = said(wire.call("read_file", stock_file, path="a.json", want="A0444"))
    assert "A0444" in part
    assert len(part) < 10_000


@pytest.mark.parametrize("want", ["", "all", "qty", "select nothing from t"])
@pytest.mark.parametrize("body", ["ok", "[]", '{"qty":1}', json.dumps(rows(4)), json.dumps(list(range(400)), indent=8)])
def test_a_result_is_never_made_costlier(want, body):
    count = get_tokenizer("o200k_base").count
    assert count(said(wanting().call("search", text(body), want=want))) <= count(body)


def test_a_select_is_about_the_data_and_not_the_words_beside_it():
    words = "The stock was counted last night, in every warehouse.\n" * 9
    words_block, answer = wanting().call("search", text(words) | {"structuredContent": DATA}, want=COUNT)["content"]
    assert words_block["text"] == words
    assert "| 777 |" in answer["text"]


def test_what_a_shaped_server_gives_for_a_want_is_not_cut_again():
    [entry, _] = wanting().result("tools/list", {"tools": [SEARCH]})["tools"]
    everything = text(shape(DATA, want="all").text)
    assert wanting(entry).call("search", everything, want="all") == everything


@pytest.mark.parametrize(
    ("setting", "is_whole"),
    [(None, False), (20_000, True), ({"*": 20_000, "sea*": 100}, False), ({"s*": 20_000}, True)],
)
def test_the_size_up_to_which_a_result_is_whole_can_be_set_for_each_tool(setting, is_whole):
    shown = said(Wire(whole_up_to=setting).call("search", text(json.dumps(rows(500), indent=1))))
    assert (shown.count(SECRET) == 500) is is_whole
