"""For the OpenAI Agents SDK, which has no error flag: a failure is its text. Needs the `openai-agents` extra."""

import copy
import functools
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from typing import Any, Unpack

from agents import FunctionTool, Tool, default_tool_error_function
from agents.tool import _FailureHandlingFunctionToolInvoker, resolve_function_tool_failure_error_function

from shaper.calls.passthrough import split_output
from shaper.calls.reader import SCHEMA
from shaper.calls.runner import conversation_unless_marked
from shaper.calls.toolbox import HookOptions, Profiles, Toolbox, ToolCall, ToolSpec
from shaper.decoding.embedded import json_in
from shaper.failures.exceptions import is_control_flow
from shaper.pipeline.waiting import complete_async
from shaper.values.plain import as_object, dump_json
from shaper.wording.call import READER

__all__ = ["shape_tools"]

Invoke = Callable[[Any, str], Awaitable[Any]]
_UNSHAPED = "_shaper_unshaped_output"


def shape_tools(tools: Iterable[Tool], profiles: Profiles = None, **options: Unpack[HookOptions]) -> list[Tool]:
    """Copies of the tools, whose results and exceptions are shaped by name. With a `store`, it adds read_result.

    Agent(name="buyer", tools=shape_tools(tools, "profiles", store=MemoryStore()))
    """
    toolbox = Toolbox(profiles, **options)
    shaped = [_shaped(tool, toolbox) if isinstance(tool, FunctionTool) else tool for tool in tools]
    copies = [tool for tool in shaped if isinstance(tool, FunctionTool)]
    for tool, spec in zip(copies, toolbox.with_want(map(_spec, copies)), strict=True):
        tool.description, tool.params_json_schema = spec.description or tool.description, spec.schema
    if held := toolbox.reader:

        async def read(_context: object, arguments: str) -> str:
            return (await complete_async(held.read(_arguments(arguments)))).text

        shaped.append(FunctionTool(READER, toolbox.reader_description, SCHEMA, read, strict_json_schema=False))
    return shaped


def _spec(tool: FunctionTool) -> ToolSpec:
    # The SDK has no mark for writing but the need for approval, whose check must get the arguments that the tool does.
    gains_nothing = bool(tool.needs_approval) or tool.output_json_schema is not None
    return ToolSpec(tool.name, tool.description, tool.params_json_schema, gains_nothing, tool.strict_json_schema)


def _shaped(original: FunctionTool, toolbox: Toolbox) -> FunctionTool:
    if original.output_json_schema is not None and not toolbox.guards(original.name):
        return original  # a program reads these results, by their schema
    tool = copy.copy(original)
    tool.output_json_schema = tool._output_type_adapter = None
    invoker = tool.on_invoke_tool
    # The SDK has no hook that changes a result. It checks a call's defaults for approval, and applies the error
    # policy, only through its own invoker, so that stays and the function inside it is wrapped. The copy has its own.
    if isinstance(invoker, _FailureHandlingFunctionToolInvoker):
        invoker._invoke_tool_impl = _shaping(invoker._invoke_tool_impl, tool, toolbox)
    else:
        tool.on_invoke_tool = _shaping(invoker, tool, toolbox)
    if tool.tool_output_guardrails:
        tool.tool_output_guardrails = [
            replace(each, guardrail_function=_given_the_unshaped(each.guardrail_function, "context"))
            for each in tool.tool_output_guardrails
        ]
    if tool.custom_data_extractor:
        tool.custom_data_extractor = _given_the_unshaped(tool.custom_data_extractor, "tool_context")
    return tool


def _shaping(invoke: Invoke, tool: FunctionTool, toolbox: Toolbox) -> Invoke:
    spec, runner = _spec(tool), toolbox.runner(tool.name)  # now, before it gains `want`

    @functools.wraps(invoke)  # the SDK finds its check of the arguments among the function's attributes
    async def invoke_or_advise(context: Any, arguments: str) -> Any:
        asked = toolbox.call_of(spec, given := _arguments(arguments))
        own = dump_json(asked.arguments) if len(asked.arguments) < len(given) else arguments
        with runner.traced():
            try:
                return await invoke_and_shape(context, asked, own)
            except Exception as error:
                if not _is_for_advice(error, context, tool) or toolbox.leaves_unread(tool.name):
                    raise
                assert isinstance(tool.on_invoke_tool, _FailureHandlingFunctionToolInvoker)
                tool.on_invoke_tool._on_handled_error(tool, error, arguments, context)  # marks the SDK's own trace
                with conversation_unless_marked(_run_of(context)):
                    return (await complete_async(toolbox.shape(asked, [error]))).text

    async def invoke_and_shape(context: Any, asked: ToolCall, arguments: str) -> Any:
        if refusal := await complete_async(toolbox.refusal_of_arguments(asked)):
            return refusal.text
        with runner.watching() as watched:
            value = await invoke(context, arguments)
        output = split_output(value)
        if not output.data or (_is_for_code(context, tool) and not toolbox.guards(tool.name)):
            return value
        with conversation_unless_marked(_run_of(context)):
            result = await complete_async(toolbox.shape_value(asked._replace(watched=watched), output.response))
        if result is None:
            return value
        shaped = output.with_text(result.text)
        setattr(context, _UNSHAPED, (shaped, value))
        return shaped

    return invoke_or_advise


def _is_for_advice(error: Exception, context: Any, tool: FunctionTool) -> bool:
    """Whether the SDK would word an exception, and the application has not said what becomes of it."""
    if not isinstance(tool.on_invoke_tool, _FailureHandlingFunctionToolInvoker) or is_control_flow(error):
        return False
    has_own_policy = resolve_function_tool_failure_error_function(tool) is not default_tool_error_function
    return not (has_own_policy or (context.run_config and context.run_config.tool_error_formatter))


def _given_the_unshaped(check: Callable[[Any], Any], context_at: str) -> Callable[[Any], Any]:
    """The application's check of an output, given what the tool returned: a model can read all of that."""

    @functools.wraps(check)
    def check_unshaped(data: Any) -> Any:
        shaped, value = getattr(getattr(data, context_at), _UNSHAPED, (None, None))
        return check(replace(data, output=value) if data.output is shaped else data)

    return check_unshaped


def _is_for_code(context: Any, tool: FunctionTool) -> bool:
    """Whether a hosted program made the call, or its result may become the run's final output."""
    caller = getattr(getattr(context, "tool_call", None), "caller", None)
    behavior = getattr(getattr(context, "agent", None), "tool_use_behavior", "run_llm_again")
    if isinstance(behavior, dict):
        may_be_final = tool.name in behavior["stop_at_tool_names"]
    else:
        may_be_final = behavior != "run_llm_again"
    return getattr(caller, "type", None) == "program" or may_be_final


def _run_of(context: Any) -> int:
    """The SDK gives a run no id, but all its calls share one count of usage."""
    return id(context.usage)


def _arguments(text: str) -> dict[str, Any]:
    return as_object(json_in(text))
