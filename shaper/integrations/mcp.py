"""For servers built on the official MCP SDK. Needs the `mcp` extra."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, Unpack

from mcp import MCPError
from mcp.server import MethodHandler, MethodMiddleware, ServerRequestContext
from mcp.server.context import CallNext, HandlerResult
from mcp.types import CallToolRequestParams, CallToolResult, ListToolsResult, PaginatedRequestParams, Tool
from mcp.types import Result as McpResult
from pydantic import BaseModel

from shaper.calls.runner import conversation_unless_marked
from shaper.calls.toolbox import HookOptions, Profiles
from shaper.pipeline.result import Result
from shaper.pipeline.waiting import complete_async
from shaper.proxy.results import Json, text_reply
from shaper.proxy.tools import CallResults, ServerTools

__all__ = ["ShapeTools", "flag_error"]

TASK_STATE = "tasks/get"


def flag_error(result: Result) -> CallToolResult:
    """For `on_error=`: the failure's text, with `isError` set."""
    return CallToolResult.model_validate(text_reply(result))


def as_json(model: HandlerResult) -> Json:
    if isinstance(model, BaseModel):
        return model.model_dump(mode="json", by_alias=True, exclude_none=True)
    return model or {}


async def shaped_task(state: HandlerResult, tools: ServerTools, outcomes: CallResults) -> HandlerResult:
    """A background task's state, with its result shaped as its tool's would have been."""
    with tools.naming_the_reader():
        shaped: Json = await complete_async(outcomes.of_state(as_json(state)))
    return shaped


def session_of(context: Any) -> str | None:
    """A request's HTTP session. Over stdio there is one conversation, and from 2026-07-28 HTTP identifies none."""
    request = context and context.request
    return None if request is None else request.headers.get("mcp-session-id")


class ShapeTools(MethodMiddleware):
    """Shapes every tool's results, by name. With a `store`, it adds read_result_SERVER, or read_result_`name`.

    MCPServer("erp", middleware=[ShapeTools("profiles", store=MemoryStore())])
    """

    def __init__(self, profiles: Profiles = None, *, name: str | None = None, **options: Unpack[HookOptions]) -> None:
        self._tools = ServerTools(profiles, name=name, **options)
        self._outcomes, self._has_listed = CallResults(self._tools), False

    async def __call__(self, ctx: ServerRequestContext[Any], call_next: CallNext) -> HandlerResult:
        if ctx.method == "tools/call" and not self._has_listed:
            # The client had its list from another worker, and only the list tells which tools have a widget.
            params = {key: value for key, value in (ctx.params or {}).items() if key == "_meta"}
            with suppress(MCPError):
                await super().__call__(replace(ctx, method="tools/list", params=params), call_next)
        result = await super().__call__(ctx, call_next)
        if ctx.method == "initialize":
            self._tools.note_server(as_json(result))
        return await shaped_task(result, self._tools, self._outcomes) if ctx.method == TASK_STATE else result

    async def on_list_tools(
        self,
        ctx: ServerRequestContext[Any],
        params: PaginatedRequestParams,
        call_next: MethodHandler[PaginatedRequestParams, ListToolsResult],
    ) -> ListToolsResult:
        self._has_listed = True
        listing = await call_next(ctx, params)
        self._tools.note_server({"_meta": listing.meta})
        tools = self._tools.listing(list(map(as_json, listing.tools)), is_first_page=params.cursor is None)
        listing.tools = [Tool.model_validate(tool) for tool in tools]
        return listing

    async def on_call_tool(
        self,
        ctx: ServerRequestContext[Any],
        params: CallToolRequestParams,
        call_next: MethodHandler[CallToolRequestParams, McpResult],
    ) -> McpResult:
        asked = self._tools.call_of(params.name, params.arguments or {})
        if params.arguments:
            params = params.model_copy(update={"arguments": asked.arguments})
        with self._tools.naming_the_reader():
            if answer := await complete_async(self._tools.answer(asked)):
                return CallToolResult.model_validate(answer)
        runner = self._tools.toolbox.runner(asked.name)
        with self._tools.naming_the_reader(), runner.traced():
            with runner.watching() as watched:
                try:
                    reply = await call_next(ctx, params)
                except MCPError as error:
                    if shown := self._outcomes.error(asked, as_json(error.error)):
                        raise MCPError(shown["code"], shown["message"]) from None
                    raise
            if not isinstance(reply, CallToolResult):
                await complete_async(self._outcomes.note_task(as_json(reply), asked))
                return reply
            with conversation_unless_marked(session_of(ctx)):
                shaped = await complete_async(self._tools.result(asked._replace(watched=watched), as_json(reply)))
        return reply if shaped is None else CallToolResult.model_validate(shaped)
