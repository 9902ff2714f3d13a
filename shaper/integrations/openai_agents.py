"""For the OpenAI Agents SDK, which has no error flag: a failure is its text. Needs the `openai-agents` extra."""

import copy
import inspect
from collections.abc import Iterable
from typing import Any, Unpack

from agents import FunctionTool, RunContextWrapper, Tool, default_tool_error_function
from agents.tool import resolve_function_tool_failure_error_function, set_function_tool_failure_error_function
from agents.tool_context import ToolContext

from shaper.calls.reader import DESCRIPTION
from shaper.calls.runner import Options, watch_results
from shaper.calls.toolbox import Profiles, Toolbox
from shaper.decoding.strings import json_in
from shaper.failures.exceptions import is_control_flow
from shaper.pipeline.waiting import complete_async
from shaper.proxy import reader_tool
from shaper.wording.call import Arguments

__all__ = ["shape_tools"]


def shape_tools(tools: Iterable[Tool], profiles: Profiles = None, **options: Unpack[Options]) -> list[Tool]:
    """Copies of the tools, whose results and exceptions are shaped by name. With a `store`, it adds read_result.

    Agent(name="buyer", tools=shape_tools(tools, "profiles", store=MemoryStore()))
    """
    toolbox = Toolbox(profiles, **options)
    shaped: list[Tool] = [_shaped(tool, toolbox) if isinstance(tool, FunctionTool) else tool for tool in tools]
    if held := reader_tool.reader_for(**options):

        async def read(_context: object, arguments: str) -> str:
            return (await complete_async(held.read(dict(_arguments(arguments))))).text

        shaped.append(FunctionTool(reader_tool.NAME, DESCRIPTION, reader_tool.SCHEMA, read, strict_json_schema=False))
    return shaped


class _Worded(str):
    """A failure's text. The SDK returns it as it would a result, so its type is what tells them apart."""


def _shaped(original: FunctionTool, toolbox: Toolbox) -> FunctionTool:
    if original.output_json_schema is not None and not toolbox.has_profile(original.name):
        return original  # a program reads these results, by their schema
    tool = copy.copy(original)
    tool.output_json_schema = tool._output_type_adapter = None
    invoke, own_handler = tool.on_invoke_tool, resolve_function_tool_failure_error_function(tool)

    async def word_failure(context: RunContextWrapper[Any], error: Exception) -> str | None:
        assert own_handler
        if own_handler is default_tool_error_function and not is_control_flow(error):
            arguments = _arguments(getattr(context, "tool_arguments", ""))
            return _Worded(toolbox.shape(tool.name, error, arguments).text)
        text = own_handler(context, error)
        text = await text if inspect.isawaitable(text) else text
        return _Worded(text) if isinstance(text, str) else text

    async def invoke_and_shape(context: ToolContext[Any], arguments: str) -> Any:
        with watch_results() as watched:
            value = await invoke(context, arguments)
        if isinstance(value, _Worded):
            return str(value)
        result = toolbox.shape_value(tool.name, value, _arguments(arguments), watched)
        return value if result is None else result.text

    if own_handler:
        set_function_tool_failure_error_function(tool, word_failure)
    tool.on_invoke_tool = invoke_and_shape
    return tool


def _arguments(text: str) -> Arguments:
    return data if isinstance(data := json_in(text), dict) else {}
