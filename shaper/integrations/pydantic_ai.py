"""For Pydantic AI agents. Needs the `pydantic-ai` extra."""

from dataclasses import replace
from typing import Any, NoReturn, Unpack

from pydantic_ai import FunctionToolset, RunContext, Tool, ToolCallPart, ToolDefinition, ToolFailed, ToolReturn
from pydantic_ai.capabilities import AbstractCapability, ValidatedToolArgs, WrapToolExecuteHandler

from shaper.calls.reader import DESCRIPTION
from shaper.calls.runner import Options, watch_results
from shaper.calls.toolbox import Profiles, Toolbox
from shaper.pipeline.result import Result
from shaper.pipeline.waiting import complete
from shaper.proxy import reader_tool

__all__ = ["ShapeTools", "flag_error"]


def flag_error(result: Result) -> NoReturn:
    """For `on_error=`: the model gets the text as a failed result, and no retry is used up."""
    raise ToolFailed(result.text)


class ShapeTools(AbstractCapability[Any]):
    """Shapes every tool's results and exceptions, by name. With a `store`, it adds read_result.

    Agent(model, tools=tools, capabilities=[ShapeTools("profiles", store=MemoryStore())])
    """

    def __init__(self, profiles: Profiles = None, **options: Unpack[Options]) -> None:
        self._toolbox, self._reader = Toolbox(profiles, **options), reader_tool.reader_for(**options)

    def get_toolset(self) -> FunctionToolset[Any] | None:
        if (held := self._reader) is None:
            return None
        tool = Tool.from_schema(
            lambda **arguments: complete(held.read(arguments)).text, reader_tool.NAME, DESCRIPTION, reader_tool.SCHEMA
        )
        return FunctionToolset([tool])

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: ValidatedToolArgs,
        handler: WrapToolExecuteHandler,
    ) -> Any:
        with watch_results() as watched:
            reply = await handler(args)
        value = reply.return_value if isinstance(reply, ToolReturn) else reply
        if (result := self._toolbox.shape_value(call.tool_name, value, args, watched)) is None:
            return reply
        if result.status == "error":
            flag_error(result)
        return replace(reply, return_value=result.text) if isinstance(reply, ToolReturn) else result.text

    async def on_tool_execute_error(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: ValidatedToolArgs,
        error: Exception,
    ) -> NoReturn:
        flag_error(self._toolbox.shape(call.tool_name, error, args))
