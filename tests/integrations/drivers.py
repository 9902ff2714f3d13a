"""One tool call through each real framework, and what its model, or its client, then has."""

import asyncio
import json
from dataclasses import dataclass
from typing import Any

import agents
import agents.testing
import anthropic
import fastmcp
import mcp
import pydantic_ai
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool as langchain_tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from mcp.server import MCPServer
from pydantic_ai.models.function import FunctionModel

from shaper.integrations import fastmcp as for_fastmcp
from shaper.integrations import langchain as for_langchain
from shaper.integrations import mcp as for_mcp
from shaper.integrations import pydantic_ai as for_pydantic_ai
from shaper.integrations.openai_agents import shape_tools
from tests.server import Server

agents.set_tracing_disabled(True)


@dataclass
class Seen:
    tools: dict[str, dict]
    """Each tool's name, description and schema."""
    text: str
    flagged: bool | None
    """None where the framework has no flag."""
    everything: Any

    def count(self, word):
        return json.dumps(self.everything, default=str, ensure_ascii=False).count(word)


def definitions(triples):
    return {name: {"name": name, "description": text, "input_schema": schema} for name, text, schema in triples}


def hooks_of(adapter, hook):
    """`hook` is None, a hook, or the options for a new one."""
    return [] if hook is None else [adapter.ShapeTools(**hook) if isinstance(hook, dict) else hook]


def through_mcp(server, functions, name, arguments):
    for function in functions:
        server.tool()(function)

    async def run():
        async with mcp.Client(server._mcp_server if isinstance(server, fastmcp.FastMCP) else server) as client:
            return (await client.list_tools()).tools, await client.call_tool(name, arguments)

    tools, result = asyncio.run(run())
    listed = definitions((tool.name, tool.description, tool.input_schema) for tool in tools)
    return Seen(
        listed, "".join(getattr(block, "text", "") for block in result.content), result.is_error, result.model_dump()
    )


def run_mcp(functions, name, arguments, hook=None):
    server = MCPServer("test", middleware=hooks_of(for_mcp, hook))
    return through_mcp(server, functions, name, arguments)


def run_fastmcp(functions, name, arguments, hook=None):
    server = fastmcp.FastMCP("test", middleware=hooks_of(for_fastmcp, hook))
    return through_mcp(server, functions, name, arguments)


class ToolCallingModel(GenericFakeChatModel):
    offered: list = []

    def bind_tools(self, tools, **_):
        self.offered = [convert_to_openai_tool(tool)["function"] for tool in tools]
        return self


def langchain_model(name, arguments):
    call = AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": "call-1"}])
    return ToolCallingModel(messages=iter([call, AIMessage("done")]))


def run_langchain(functions, name, arguments, hook=None, *, is_async=False):
    tools = [langchain_tool(function) for function in functions]
    for tool in tools:
        tool.handle_tool_error = hook is None
    model = langchain_model(name, arguments)
    agent = create_agent(model, tools, middleware=hooks_of(for_langchain, hook))
    question = {"messages": ["go"]}
    message = (asyncio.run(agent.ainvoke(question)) if is_async else agent.invoke(question))["messages"][2]
    listed = definitions((tool["name"], tool["description"], tool["parameters"]) for tool in model.offered)
    return Seen(listed, message.content, message.status == "error", message.model_dump())


def run_langchain_async(*args, **kwargs):
    return run_langchain(*args, **kwargs, is_async=True)


def pydantic_ai_model(name, arguments, offered):
    def answer(messages, info):
        offered[:] = info.function_tools
        part = pydantic_ai.ToolCallPart(name, arguments) if len(messages) == 1 else pydantic_ai.TextPart("done")
        return pydantic_ai.ModelResponse([part])

    return FunctionModel(answer)


def run_pydantic_ai(functions, name, arguments, hook=None):
    offered, hooks = [], hooks_of(for_pydantic_ai, hook)
    agent = pydantic_ai.Agent(pydantic_ai_model(name, arguments, offered), tools=functions, capabilities=hooks)
    [part] = asyncio.run(agent.run("go")).all_messages()[2].parts
    listed = definitions((tool.name, tool.description, tool.parameters_json_schema) for tool in offered)
    return Seen(listed, part.model_response_str(wrap_if_error=False), part.outcome == "failed", vars(part))


def agents_model(name, arguments):
    call = agents.testing.function_call(name, arguments, call_id="call-1")
    return agents.testing.ScriptedModel([[call], [agents.testing.assistant_message("done")]])


def run_agents(functions, name, arguments, hook=None):
    tools = [each if isinstance(each, agents.FunctionTool) else agents.function_tool(each) for each in functions]
    model = agents_model(name, arguments)
    agent = agents.Agent(name="test", model=model, tools=tools if hook is None else shape_tools(tools, **hook))
    asyncio.run(agents.Runner.run(agent, "go"))
    listed = definitions((tool.name, tool.description, tool.params_json_schema) for tool in model.last_call.tools)
    return Seen(listed, model.last_call.input[-1]["output"], None, model.last_call.input)


def anthropic_api(name, arguments):
    """A stand-in for the Messages API, which asks for one call and then stops."""

    def answer(request):
        is_first = b"tool_result" not in request.body
        call = {"type": "tool_use", "id": "call-1", "name": name, "input": arguments}
        message = {"id": "m", "type": "message", "role": "assistant", "model": "test"}
        message["content"] = [call if is_first else {"type": "text", "text": "done"}]
        message["stop_reason"] = "tool_use" if is_first else "end_turn"
        return 200, message | {"usage": {"input_tokens": 1, "output_tokens": 1}}, {"Content-Type": "application/json"}

    return Server(answer)


def run_anthropic(functions, name, arguments):
    with anthropic_api(name, arguments) as api, anthropic.Anthropic(base_url=api.url, api_key="none") as client:
        tools, question = map(anthropic.beta_tool, functions), [{"role": "user", "content": "go"}]
        client.beta.messages.tool_runner(
            model="test", max_tokens=9, tools=list(tools), messages=question, max_iterations=2
        ).until_done()
    first, sent = (json.loads(request.body) for request in api.seen)
    [block] = sent["messages"][-1]["content"]
    return Seen({tool["name"]: tool for tool in first["tools"]}, block["content"], block.get("is_error", False), sent)
