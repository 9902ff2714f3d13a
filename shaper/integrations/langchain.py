"""For LangChain agents and LangGraph tool nodes. Needs the `langchain` extra."""

from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any, NoReturn, Unpack

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ToolCallRequest
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langchain_core.tools.base import TOOL_MESSAGE_BLOCK_TYPES
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.types import Command

from shaper.calls.passthrough import is_block
from shaper.calls.reader import SCHEMA, Reader
from shaper.calls.runner import conversation_unless_marked
from shaper.calls.signature import WANT
from shaper.calls.toolbox import HookOptions, Profiles, Toolbox, ToolCall, ToolSpec, hints_at_writing
from shaper.pipeline.result import Result
from shaper.pipeline.waiting import Waiting, complete, complete_async
from shaper.proxy.results import Json, shaped_reply
from shaper.values.plain import as_object, dump_json, plain
from shaper.wording.call import READER

__all__ = ["ShapeTools", "flag_error"]

Reply = ToolMessage | Command[Any]
Outcome = Reply | Exception | Result  # the last is a refusal, made in place of the call


def flag_error(result: Result) -> NoReturn:
    """For `on_error=`. Set `handle_tool_error = True` on the tool, or use ShapeTools, or this ends the run."""
    raise ToolException(result.text)


class ShapeTools(AgentMiddleware):
    """Shapes every tool's results and exceptions, by name. With a `store`, it adds read_result.

    create_agent(model, tools, middleware=[ShapeTools("profiles", store=MemoryStore())])
    """

    def __init__(self, profiles: Profiles = None, **options: Unpack[HookOptions]) -> None:
        self._toolbox = Toolbox(profiles, **options)
        reader = self._toolbox.reader
        self.tools = [_tool_for(reader, self._toolbox.reader_description)] if reader else []

    def with_want(self, tools: Sequence[Any]) -> list[Any]:
        """The tools as the model is to see them. In a graph of your own, bind these; the node keeps the originals."""
        if not self._toolbox.wants:
            return list(tools)
        specs = list(map(self._spec, tools))
        return [
            tool if new is old else tool.model_copy(update={"description": new.description, "args_schema": new.schema})
            for tool, old, new in zip(tools, specs, self._toolbox.with_want(specs), strict=True)
        ]

    def wrap_model_call(self, request: ModelRequest, handler: Callable[[ModelRequest], Any]) -> Any:
        return handler(request.override(tools=self.with_want(request.tools)))

    async def awrap_model_call(self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[Any]]) -> Any:
        return await handler(request.override(tools=self.with_want(request.tools)))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Reply]) -> Reply:
        request, asked = self._without_want(request)
        runner = self._toolbox.runner(asked.name)
        with runner.traced():
            outcome: Outcome | None = complete(self._toolbox.refusal_of_arguments(asked))
            with runner.watching() as watched:
                try:
                    outcome = outcome or handler(request)
                except Exception as error:
                    outcome = error
            with conversation_unless_marked(_conversation_of(request)):
                return complete(self._concluded(request, asked._replace(watched=watched), outcome))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Reply]]
    ) -> Reply:
        request, asked = self._without_want(request)
        runner = self._toolbox.runner(asked.name)
        with runner.traced():
            outcome: Outcome | None = await complete_async(self._toolbox.refusal_of_arguments(asked))
            with runner.watching() as watched:
                try:
                    outcome = outcome or await handler(request)
                except Exception as error:
                    outcome = error
            with conversation_unless_marked(_conversation_of(request)):
                return await complete_async(self._concluded(request, asked._replace(watched=watched), outcome))

    def _spec(self, tool: Any) -> ToolSpec:
        if not isinstance(tool, BaseTool) or (tool.return_direct and not self._toolbox.has_profile(tool.name)):
            return ToolSpec("", None, None)  # a provider's own tool, or one whose result no model reads
        hints = tool.metadata
        for key in ("mcp", "tool", "annotations"):
            hints = as_object(hints).get(key) or {}
        writes = hints_at_writing(as_object(hints).get("read_only_hint"), as_object(hints).get("destructive_hint"))
        return ToolSpec(tool.name, tool.description, convert_to_openai_function(tool)["parameters"], writes)

    def _without_want(self, request: ToolCallRequest) -> tuple[ToolCallRequest, ToolCall]:
        call = request.tool_call
        if WANT not in call["args"]:
            return request, ToolCall(call["name"], call["args"])
        asked = self._toolbox.call_of(self._spec(request.tool)._replace(name=call["name"]), call["args"])
        return request.override(tool_call={**call, "args": dict(asked.arguments)}), asked

    def _concluded(self, request: ToolCallRequest, asked: ToolCall, outcome: Outcome) -> Waiting[Reply]:
        call = request.tool_call
        if isinstance(outcome, Exception):
            if self._toolbox.leaves_unread(asked.name):
                raise outcome
            outcome = asked.own_result(str(outcome)) or (yield from self._toolbox.shape(asked, [outcome]))
        if isinstance(outcome, Result):
            return ToolMessage(outcome.text, tool_call_id=call["id"], name=asked.name, status="error")
        is_final_answer = request.tool is not None and request.tool.return_direct
        if is_final_answer and not self._toolbox.guards(asked.name):
            return outcome
        shaped: Reply = yield from self._shaped_within(outcome, asked, call["id"])
        return shaped

    def _shaped_within(self, value: Any, asked: ToolCall, call_id: str | None) -> Waiting[Any]:
        """`value` with this call's message shaped, be it that message, a Command that adds it, or a list of such."""
        if isinstance(value, ToolMessage):
            return (yield from self._shaped(value, asked)) if value.tool_call_id == call_id else value
        if isinstance(value, Command) and isinstance(value.update, dict) and "messages" in value.update:
            messages = yield from self._shaped_within(value.update["messages"], asked, call_id)
            return replace(value, update=value.update | {"messages": messages})
        if not isinstance(value, list):
            return value
        items = []
        for item in value:
            items.append((yield from self._shaped_within(item, asked, call_id)))
        return items

    def _shaped(self, message: ToolMessage, asked: ToolCall) -> Waiting[ToolMessage]:
        sent: Json = {"content": _blocks(message.content), "isError": message.status == "error"}
        # An MCP tool's structured content. The model never reads it, so only a profile may ask for it.
        if isinstance(message.artifact, dict) and self._toolbox.has_profile(asked.name):
            sent["structuredContent"] = message.artifact.get("structured_content")
        if (shaped := (yield from shaped_reply(self._toolbox, asked, sent))) is None:
            return message
        blocks = [block.get("original", block) for block in shaped["content"]]
        content = blocks[0]["text"] if [block["type"] for block in blocks] == ["text"] else blocks
        return message.model_copy(update={"content": content, "status": "error" if shaped["isError"] else "success"})


def _blocks(content: str | list[Any]) -> list[Json]:
    """A message's content as MCP's blocks. All that is not text travels as an image, which is never dropped."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    # LangChain leaves a list as it is if it could be content, which strings and rows with a `type` also could.
    is_strings = len(content) > 1 and all(isinstance(part, str) for part in content)
    if is_strings or any(map(_is_a_row, content)):
        return _blocks(dump_json(plain(content)))
    blocks = [{"type": "text", "text": part} if isinstance(part, str) else part for part in content]
    return [block if block.get("type") == "text" else {"type": "image", "original": block} for block in blocks]


def _is_a_row(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in TOOL_MESSAGE_BLOCK_TYPES and not is_block(part)


def _conversation_of(request: ToolCallRequest) -> Hashable:
    """The id of the conversation's first message."""
    messages = request.state.get("messages") if isinstance(request.state, dict) else None
    return getattr(messages[0], "id", None) if messages else None


def _tool_for(reader: Reader, about: str) -> StructuredTool:
    def read(**arguments: Any) -> str:
        return _text_or_flag(complete(reader.read(arguments)))

    async def read_async(**arguments: Any) -> str:
        return _text_or_flag(await complete_async(reader.read(arguments)))

    return StructuredTool(
        name=READER,
        description=about,
        args_schema=SCHEMA,
        func=read,
        coroutine=read_async,
        handle_tool_error=True,
    )


def _text_or_flag(result: Result) -> str:
    return flag_error(result) if result.status == "error" else result.text
