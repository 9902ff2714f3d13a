"""For Pydantic AI agents. Needs the `pydantic-ai` extra."""

from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn, Unpack

from pydantic_ai import (
    FunctionToolset,
    ModelRetry,
    RunContext,
    Tool,
    ToolCallPart,
    ToolDefinition,
    ToolFailed,
    ToolReturn,
)
from pydantic_ai.capabilities import (
    AbstractCapability,
    CapabilityOrdering,
    RawToolArgs,
    ValidatedToolArgs,
    WrapToolExecuteHandler,
)
from pydantic_ai.exceptions import ToolFailedError, ToolRetryError

from shaper.callers import setting
from shaper.calls.passthrough import split_output
from shaper.calls.reader import SCHEMA
from shaper.calls.runner import conversation_unless_marked
from shaper.calls.signature import WANT, take_want
from shaper.calls.toolbox import HookOptions, Profiles, Toolbox, ToolCall, ToolSpec, hints_at_writing
from shaper.decoding.embedded import json_in
from shaper.pipeline.result import Result
from shaper.pipeline.waiting import complete_async
from shaper.values.plain import dump_json
from shaper.wording.call import READER

__all__ = ["ShapeTools", "flag_error"]

_GAINED_WANT = "shaper_want"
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

        return FunctionToolset([Tool.from_schema(read, READER, self._toolbox.reader_description, SCHEMA)])

    async def prepare_tools(self, ctx: RunContext[Any], tool_defs: list[ToolDefinition]) -> list[ToolDefinition]:
        specs = list(map(_spec, tool_defs))
        return [
            tool if new is old else _gaining_want(tool, new)
            for tool, old, new in zip(tool_defs, specs, self._toolbox.with_want(specs), strict=True)
        ]

    async def before_tool_validate(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: RawToolArgs
    ) -> RawToolArgs:
        given = json_in(args) if isinstance(args, str) else args
        if not _has_gained_want(tool_def) or not isinstance(given, dict) or WANT not in given:
            return args
        own, _ = take_want(given)
        return dump_json(own) if isinstance(args, str) else own  # JSON is validated by rules of its own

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
        name, (sent, want) = call.tool_name, take_want(call.args_as_dict())
        with self._toolbox.runner(name).traced():
            # By what the model sent, since validation may have made objects of it.
            if refusal := await complete_async(self._toolbox.refusal_of_arguments(ToolCall(name, sent))):
                flag_error(refusal)
            asked = ToolCall(name, args, want=want if _has_gained_want(tool_def) else "")
            return await self._shaped(ctx, asked, handler)

    async def _shaped(self, ctx: RunContext[Any], asked: ToolCall, handler: WrapToolExecuteHandler) -> Any:
        runner, passed = self._toolbox.runner(asked.name), partial(self._toolbox.passed, asked.name)
        try:
            with runner.watching() as watched, setting(_run_of_caller, ctx.run_id):
                reply = await handler(dict(asked.arguments))
        except (ModelRetry, ToolFailed) as error:
            error.message = passed(error.message)
            raise
        except (ToolRetryError, ToolFailedError) as error:  # the same, once the framework has worded them
            part = error.tool_retry if isinstance(error, ToolRetryError) else error.tool_failed
            if isinstance(part.content, str):
                part.content = passed(part.content)
            raise
        if isinstance(reply, ToolReturn) and reply.content and runner.plan.privacy:
            parts = [reply.content] if isinstance(reply.content, str) else reply.content
            reply = replace(reply, content=[passed(part) if isinstance(part, str) else part for part in parts])
        output = split_output(reply.return_value if isinstance(reply, ToolReturn) else reply)
        if not output.data:
            return reply
        with conversation_unless_marked(ctx.run_id):
            result = await complete_async(self._toolbox.shape_value(asked._replace(watched=watched), output.response))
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
        if self._toolbox.leaves_unread(call.tool_name):
            raise error
        with conversation_unless_marked(ctx.run_id):
            flag_error(await complete_async(self._toolbox.shape(ToolCall(call.tool_name, args), [error])))

    def _is_for_code(self, ctx: RunContext[Any], tool: ToolDefinition) -> bool:
        """Whether the framework reads the result, as it does a tool search's, or another tool of this run does."""
        is_inner_call = _run_of_caller.get() == ctx.run_id
        return tool.tool_kind is not None or (is_inner_call and not self._toolbox.guards(tool.name))


def _spec(tool: ToolDefinition) -> ToolSpec:
    hints = getattr(tool, "annotations", None)  # early releases have none
    writes = hints is not None and hints_at_writing(hints.read_only, hints.destructive)
    # The other kinds wait for approval, are run by the application, or are the framework's own.
    is_ordinary = tool.kind == "function" and tool.tool_kind is None
    return ToolSpec(tool.name, tool.description, tool.parameters_json_schema if is_ordinary else None, writes)


def _gaining_want(tool: ToolDefinition, spec: ToolSpec) -> ToolDefinition:
    marked = (tool.metadata or {}) | {_GAINED_WANT: True}
    return replace(tool, description=spec.description or None, parameters_json_schema=spec.schema, metadata=marked)


def _has_gained_want(tool: ToolDefinition) -> bool:
    return _GAINED_WANT in (tool.metadata or {})
