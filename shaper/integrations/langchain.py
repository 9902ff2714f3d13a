"""For LangChain agents and LangGraph tool nodes. Needs the `langchain` extra."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NoReturn, Unpack

from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
from langchain_core.messages import ToolMessage
from langchain_core.tools import StructuredTool, ToolException
from langgraph.types import Command

from shaper.calls.reader import DESCRIPTION
from shaper.calls.runner import Options, watch_results
from shaper.calls.toolbox import Profiles, Toolbox, own_result
from shaper.pipeline.result import Result
from shaper.pipeline.waiting import complete
from shaper.proxy import reader_tool
from shaper.proxy.content import shaped_reply

__all__ = ["ShapeTools", "flag_error"]

Reply = ToolMessage | Command[Any]


def flag_error(result: Result) -> NoReturn:
    """For `on_error=`. Set `handle_tool_error = True` on the tool, or use ShapeTools, or this ends the run."""
    raise ToolException(result.text)


class ShapeTools(AgentMiddleware):
    """Shapes every tool's results and exceptions, by name. With a `store`, it adds read_result.

    create_agent(model, tools, middleware=[ShapeTools("profiles", store=MemoryStore())])
    """

    def __init__(self, profiles: Profiles = None, **options: Unpack[Options]) -> None:
        self._toolbox = Toolbox(profiles, **options)
        self.tools = []
        if held := reader_tool.reader_for(**options):
            self.tools = [
                StructuredTool(
                    name=reader_tool.NAME,
                    description=DESCRIPTION,
                    args_schema=reader_tool.SCHEMA,
                    func=lambda **arguments: complete(held.read(arguments)).text,
                )
            ]

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Reply]) -> Reply:
        with watch_results() as watched:
            try:
                reply = handler(request)
            except Exception as error:
                return self._failed(request, error, watched)
        return self._shaped(request, reply, watched)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Reply]]
    ) -> Reply:
        with watch_results() as watched:
            try:
                reply = await handler(request)
            except Exception as error:
                return self._failed(request, error, watched)
        return self._shaped(request, reply, watched)

    def _failed(self, request: ToolCallRequest, error: Exception, watched: Sequence[Result]) -> ToolMessage:
        call = request.tool_call
        result = own_result(str(error), watched) or self._toolbox.shape(call["name"], error, call["args"])
        return ToolMessage(result.text, tool_call_id=call["id"], name=call["name"], status="error")

    def _shaped(self, request: ToolCallRequest, reply: Reply, watched: Sequence[Result]) -> Reply:
        if not isinstance(reply, ToolMessage):
            return reply
        # LangChain's text and image blocks have the same form as MCP's.
        parts = [reply.content] if isinstance(reply.content, str) else reply.content
        blocks = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
        call, sent = request.tool_call, {"content": blocks, "isError": reply.status == "error"}
        if (shaped := shaped_reply(self._toolbox, call["name"], sent, call["args"], watched)) is None:
            return reply
        content = shaped["content"] if len(shaped["content"]) > 1 else shaped["content"][0]["text"]
        return reply.model_copy(update={"content": content, "status": "error" if shaped["isError"] else "success"})
