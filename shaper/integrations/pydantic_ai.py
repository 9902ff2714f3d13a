"""For Pydantic AI agents. Needs the `pydantic-ai` extra."""

from contextvars import ContextVar
from dataclasses import replace
from typing import Any, NoReturn, Unpack

from pydantic_ai import FunctionToolset, RunContext, Tool, ToolCallPart, ToolDefinition, ToolFailed, ToolReturn
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, ValidatedToolArgs, WrapToolExecuteHandler

from shaper.calls.passthrough import split_output
from shaper.calls.reader import SCHEMA, description
from shaper.calls.runner import conversation_unless_marked, watch_results
from shaper.calls.toolbox import HookOptions, Profiles, Toolbox, ToolCall
from shaper.pipeline.result import Result
from shaper.pipeline.waiting import complete_async
from shaper.wording.call import READER

__all__ = ["ShapeTools", "flag_error"]

_run_of_caller: ContextVar[object] = ContextVar("run_of_caller", default=False)


def flag_error(result: Result) -> NoReturn:
    """For `on_error=`: the model gets the text as a failed result, and no retry is used up."""
    raise ToolFailed(result.text)


class ShapeTools(AbstractCapability[Any]):
    """Shapes every tool's results and exceptions, by name. With a `store`, it adds read_result.

    Agent(model, tools=tools, capabilities=[ShapeTools("profiles", store=MemoryStore())])
    """

    def __init__(self, profiles: Profiles = None, **options: Unpack[HookOptions]) -> None:
        self._toolbox = Toolbox(profiles, **options)
        self._reader = self._toolbox.reader

    def get_ordering(self) -> CapabilityOrdering:
        """Outermost, so that other capabilities meet a tool's own result or exception, wherever this is listed."""
        return CapabilityOrdering(position="outermost")

    def get_toolset(self) -> FunctionToolset[Any] | None:
        if (held := self._reader) is None:
            return None

        async def read(**arguments: Any) -> str:
            return (await complete_async(held.read(arguments))).text

        return FunctionToolset([Tool.from_schema(read, READER, description(self._toolbox.language), SCHEMA)])

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: ValidatedToolArgs,
        handler: WrapToolExecuteHandler,
    ) -> Any:
        if self._is_for_code(ctx, tool_def):
            return await handler(args)
        token = _run_of_caller.set(ctx.run_id)
        try:
            with watch_results() as watched:
                reply = await handler(args)
        finally:
            _run_of_caller.reset(token)
        output = split_output(reply.return_value if isinstance(reply, ToolReturn) else reply)
        if not output.data:
            return reply
        with conversation_unless_marked(ctx.run_id):
            asked = ToolCall(call.tool_name, args, watched)
            result = await complete_async(self._toolbox.shape_value(asked, output.response))
        if result is None:
            return reply
        if result.status == "error":
            flag_error(result)
        shaped = output.with_text(result.text)
        return replace(reply, return_value=shaped) if isinstance(reply, ToolReturn) else shaped

    async def on_tool_execute_error(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: ValidatedToolArgs,
        error: Exception,
    ) -> NoReturn:
        if self._toolbox.skips(call.tool_name):
            raise error
        with conversation_unless_marked(ctx.run_id):
            flag_error(await complete_async(self._toolbox.shape(ToolCall(call.tool_name, args), [error])))

    def _is_for_code(self, ctx: RunContext[Any], tool: ToolDefinition) -> bool:
        """Whether the framework reads the result, as it does a tool search's, or another tool of this run does."""
        is_inner_call = _run_of_caller.get() == ctx.run_id
        return tool.tool_kind is not None or (is_inner_call and not self._toolbox.has_profile(tool.name))
