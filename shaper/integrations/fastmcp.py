"""For FastMCP servers. Needs the `fastmcp` extra."""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, Unpack

from fastmcp import FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from fastmcp.tools import Tool, ToolResult
from fastmcp.tools.base import InputRequiredToolResult
from mcp.types import CallToolRequestParams, CallToolResult, ListToolsRequest

from shaper.callers import setting
from shaper.calls.runner import conversation_unless_marked
from shaper.calls.toolbox import HookOptions, Profiles, ToolCall
from shaper.integrations.mcp import TASK_STATE, as_json, flag_error, session_of, shaped_task
from shaper.pipeline.waiting import complete_async
from shaper.proxy.results import Json
from shaper.proxy.tools import CallResults, ServerTools

__all__ = ["ShapeTools", "flag_error"]


class _Running(NamedTuple):
    """A tool, resource or prompt that is running, and the calls that it has made with their results."""

    acts_for_the_model: bool
    calls: list[tuple[ToolCall, ToolResult]]


class ShapeTools(Middleware):
    """Shapes every tool's results, by name. With a `store`, it adds read_result_SERVER, or read_result_`name`.

    FastMCP("erp", middleware=[ShapeTools("profiles", store=MemoryStore())])
    """

    def __init__(self, profiles: Profiles = None, *, name: str | None = None, **options: Unpack[HookOptions]) -> None:
        self._tools = ServerTools(profiles, name=name, **options)
        self._outcomes = CallResults(self._tools)
        self._frameworks_own: set[str] = set()
        # One for each hook: to a mounted server's hook, a call from its parent is the client's.
        self._caller: ContextVar[_Running | None] = ContextVar("caller", default=None)

    async def on_request(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        result = await call_next(context)
        return await shaped_task(result, self._tools, self._outcomes) if context.method == TASK_STATE else result

    async def on_list_tools(
        self, context: MiddlewareContext[ListToolsRequest], call_next: CallNext[ListToolsRequest, Sequence[Tool]]
    ) -> Sequence[Tool]:
        server = self._server_of(context)
        own = [tool for tool in await call_next(context) if not isinstance(tool, _ReaderEntry)]
        entries = self._tools.listing(self._noted(own), is_first_page=True)
        readers = [_ReaderEntry.from_entry(entry) for entry in entries if entry["name"] == self._tools.reader_name]
        for reader in readers:
            if await server.local_provider.get_tool(reader.name) is None:
                server.add_tool(reader)  # so that a server which mounts this one can find it
        is_for_code = self._caller.get() is not None  # such a caller gets the data, so the schemas hold for it
        own = [tool for tool in own if tool.name != self._tools.reader_name]
        return [*(_as_listed(*pair, keeps_schema=is_for_code) for pair in zip(own, entries, strict=False)), *readers]

    async def on_call_tool(
        self, context: MiddlewareContext[CallToolRequestParams], call_next: CallNext[CallToolRequestParams, ToolResult]
    ) -> ToolResult:
        asked, server = ToolCall(context.message.name, context.message.arguments or {}), self._server_of(context)
        if not self._tools.has_seen(asked.name) and not self._tools.is_for_the_reader(asked):
            self._tools.note_tools(self._noted([tool] if (tool := await server.get_tool(asked.name)) else []))
        if context.message.arguments:
            asked = self._tools.call_of(asked.name, context.message.arguments)
            context = context.copy(message=context.message.model_copy(update={"arguments": asked.arguments}))
        with self._tools.naming_the_reader():
            if answer := await complete_async(self._tools.answer(asked)):
                return _tool_result(answer)
            caller = self._caller.get()
            # A whitelist holds for code that the model wrote, as in FastMCP's code mode. Other code gets the data.
            if caller is None or (caller.acts_for_the_model and self._tools.toolbox.guards(asked.name)):
                with self._tools.toolbox.runner(asked.name).traced():
                    return await self._shaped_call(asked, context, call_next)
            reply = await call_next(context)
            caller.calls.append((asked, reply))
            return reply

    async def on_read_resource(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        with setting(self._caller, _Running(acts_for_the_model=False, calls=[])):
            return await call_next(context)

    on_get_prompt = on_read_resource

    async def _shaped_call(
        self, asked: ToolCall, context: MiddlewareContext[Any], call_next: CallNext[CallToolRequestParams, ToolResult]
    ) -> ToolResult:
        is_frameworks = asked.name in self._frameworks_own
        caller = _Running(acts_for_the_model=is_frameworks, calls=[])
        try:
            with self._tools.toolbox.runner(asked.name).watching() as watched, setting(self._caller, caller):
                reply = await call_next(context)
        except ToolError as error:  # FastMCP has wrapped the tool's exception, and masked it if told to
            if self._tools.toolbox.guards(asked.name):
                failed = ToolResult(str(error), is_error=True)
                worded = await self._shaped(asked._replace(watched=watched), failed, context)
                # It is still raised, for the middleware around this one.
                error.args = ("\n".join(as_json(block)["text"] for block in worded.content),)
            raise
        if not isinstance(reply, ToolResult):
            await complete_async(self._outcomes.note_task(as_json(reply), asked))
            return reply
        if isinstance(reply, InputRequiredToolResult):
            return reply
        if not self._tools.toolbox.has_profile(asked.name):
            # A tool that hands on another's result, as the call_tool of a tool search does, stands for that one.
            handed_on = next((inner for inner, result in caller.calls if result is reply), None)
            if is_frameworks and not handed_on:
                return reply
            asked = handed_on or asked
        return await self._shaped(asked._replace(watched=watched), reply, context)

    async def _shaped(self, asked: ToolCall, reply: ToolResult, context: MiddlewareContext[Any]) -> ToolResult:
        sent = {"content": list(map(as_json, reply.content)), "isError": reply.is_error}
        if reply.structured_content is not None:
            sent["structuredContent"] = reply.structured_content
        request = context.fastmcp_context and context.fastmcp_context.request_context
        with conversation_unless_marked(session_of(request)):
            shaped = await complete_async(self._tools.result(asked, sent))
        return reply if shaped is None else _tool_result(shaped | {"_meta": reply.meta})

    def _server_of(self, context: MiddlewareContext[Any]) -> FastMCP[Any]:
        assert context.fastmcp_context
        server = context.fastmcp_context.fastmcp
        self._tools.note_server({"serverInfo": {"name": server.name}})
        return server

    def _noted(self, tools: Sequence[Tool]) -> list[Json]:
        """The tools as MCP lists them, as far as shaping reads that."""
        self._frameworks_own.update(tool.name for tool in tools if _is_frameworks_own(tool))
        return [
            {
                "name": tool.name,
                "description": tool.description,
                "inputSchema": None if _is_frameworks_own(tool) else tool.parameters,  # those gain no `want`
                "outputSchema": tool.output_schema,
                "annotations": as_json(tool.annotations),
                "_meta": tool.meta,
            }
            for tool in tools
        ]


class _ReaderEntry(Tool):
    """The reader's entry. The hook answers its calls."""

    @classmethod
    def from_entry(cls, entry: Json) -> "_ReaderEntry":
        return cls.model_validate(
            {key: entry[key] for key in ("name", "description", "annotations")} | {"parameters": entry["inputSchema"]}
        )


def _is_frameworks_own(tool: Tool) -> bool:
    """Whether a transform made the tool. What it returns, such as other tools' schemas, is needed whole."""
    module = getattr(getattr(tool, "fn", None), "__module__", None) or ""
    return module.startswith("fastmcp.") and ".transforms." in module


def _as_listed(tool: Tool, entry: Json, *, keeps_schema: bool) -> Tool:
    schema = tool.output_schema if keeps_schema or _is_frameworks_own(tool) else entry.get("outputSchema")
    parameters = entry["inputSchema"] or tool.parameters
    return tool.model_copy(
        update={"description": entry["description"], "parameters": parameters, "output_schema": schema}
    )


def _tool_result(reply: Json) -> ToolResult:
    return ToolResult.from_mcp_result(CallToolResult.model_validate(reply))
