"""For servers built on the official MCP SDK. Needs the `mcp` extra."""

from typing import Any, Unpack

from mcp.server import MethodHandler, MethodMiddleware, ServerRequestContext
from mcp.types import CallToolRequestParams, CallToolResult, ListToolsResult, PaginatedRequestParams, Tool
from mcp.types import Result as McpResult
from pydantic import BaseModel

from shaper.calls.runner import Options, watch_results
from shaper.calls.toolbox import Profiles, Toolbox
from shaper.pipeline.result import Result
from shaper.pipeline.waiting import complete_async
from shaper.proxy import reader_tool
from shaper.proxy.content import Json, listed, shaped_reply, text_reply

__all__ = ["ShapeTools", "flag_error"]


def flag_error(result: Result) -> CallToolResult:
    """For `on_error=`: the failure's text, with `isError` set."""
    return CallToolResult.model_validate(text_reply(result))


def as_json(model: BaseModel) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


class ShapeTools(MethodMiddleware):
    """Shapes every tool's results, by name. With a `store`, it adds read_result.

    MCPServer("erp", middleware=[ShapeTools("profiles", store=MemoryStore())])
    """

    def __init__(self, profiles: Profiles = None, **options: Unpack[Options]) -> None:
        self._toolbox, self._reader = Toolbox(profiles, **options), reader_tool.reader_for(**options)

    async def on_list_tools(
        self,
        ctx: ServerRequestContext[Any],
        params: PaginatedRequestParams,
        call_next: MethodHandler[PaginatedRequestParams, ListToolsResult],
    ) -> ListToolsResult:
        listing = await call_next(ctx, params)
        tools = [listed(self._toolbox, as_json(tool)) for tool in listing.tools]
        if self._reader and params.cursor is None:
            tools.append(reader_tool.MCP_TOOL)
        listing.tools = [Tool.model_validate(tool) for tool in tools]
        return listing

    async def on_call_tool(
        self,
        ctx: ServerRequestContext[Any],
        params: CallToolRequestParams,
        call_next: MethodHandler[CallToolRequestParams, McpResult],
    ) -> McpResult:
        arguments = params.arguments or {}
        if self._reader and params.name == reader_tool.NAME:
            return CallToolResult.model_validate(text_reply(await complete_async(self._reader.read(arguments))))
        with watch_results() as watched:
            reply = await call_next(ctx, params)
        if not isinstance(reply, CallToolResult):
            return reply
        shaped = shaped_reply(self._toolbox, params.name, as_json(reply), arguments, watched)
        return reply if shaped is None else CallToolResult.model_validate(shaped)
