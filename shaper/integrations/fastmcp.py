"""For FastMCP servers. Needs the `fastmcp` extra."""

from collections.abc import Sequence
from typing import Unpack

from fastmcp.exceptions import ToolError
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from fastmcp.tools import Tool, ToolResult
from fastmcp.tools.base import InputRequiredToolResult
from mcp.types import CallToolRequestParams, CallToolResult, ListToolsRequest

from shaper.calls.reader import DESCRIPTION
from shaper.calls.runner import Options, watch_results
from shaper.calls.toolbox import Profiles, Toolbox
from shaper.integrations.mcp import as_json, flag_error
from shaper.pipeline.waiting import complete_async
from shaper.proxy import reader_tool
from shaper.proxy.content import Json, shaped_reply, text_reply

__all__ = ["ShapeTools", "flag_error"]


class ShapeTools(Middleware):
    """Shapes every tool's results, by name. With a `store`, it adds read_result.

    FastMCP("erp", middleware=[ShapeTools("profiles", store=MemoryStore())])
    """

    def __init__(self, profiles: Profiles = None, **options: Unpack[Options]) -> None:
        self._toolbox, self._reader = Toolbox(profiles, **options), reader_tool.reader_for(**options)

    async def on_list_tools(
        self, context: MiddlewareContext[ListToolsRequest], call_next: CallNext[ListToolsRequest, Sequence[Tool]]
    ) -> Sequence[Tool]:
        describe = self._toolbox.description
        tools = [
            tool.model_copy(update={"output_schema": None, "description": describe(tool.name, tool.description)})
            for tool in await call_next(context)
        ]
        if self._reader:
            tools.append(Tool(name=reader_tool.NAME, description=DESCRIPTION, parameters=reader_tool.SCHEMA))
        return tools

    async def on_call_tool(
        self, context: MiddlewareContext[CallToolRequestParams], call_next: CallNext[CallToolRequestParams, ToolResult]
    ) -> ToolResult:
        name, arguments = context.message.name, context.message.arguments or {}
        if self._reader and name == reader_tool.NAME:
            return _tool_result(text_reply(await complete_async(self._reader.read(arguments))))
        with watch_results() as watched:
            try:
                reply = await call_next(context)
            except ToolError as error:  # FastMCP has wrapped the tool's exception, and masked it if told to
                if not self._toolbox.has_profile(name):
                    raise
                reply = ToolResult(str(error), is_error=True)
        if isinstance(reply, InputRequiredToolResult) or not isinstance(reply, ToolResult):
            return reply
        sent = CallToolResult(
            content=reply.content, structured_content=reply.structured_content, is_error=reply.is_error
        )
        shaped = shaped_reply(self._toolbox, name, as_json(sent), arguments, watched)
        return reply if shaped is None else _tool_result(shaped | {"_meta": reply.meta})


def _tool_result(reply: Json) -> ToolResult:
    return ToolResult.from_mcp_result(CallToolResult.model_validate(reply))
