"""@shaped."""

import functools
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Generator
from typing import Any, ParamSpec, Protocol, Unpack, overload

from shaper.calls.passthrough import LONG_TEXT, is_file_content, split_output
from shaper.calls.policy import has_mask, masked_argument
from shaper.calls.runner import Options, Runner
from shaper.calls.signature import (
    WANT,
    description_with_want,
    publish,
    resolved_signature,
    signature_with_want,
    take_want,
)
from shaper.calls.telemetry import CallTrace
from shaper.calls.unpaged import read_unpaged
from shaper.decoding.body import undeclared_text
from shaper.decoding.reply import PLAIN_BODIES, reply_from
from shaper.errors import ToolError
from shaper.pipeline.rows import Collector
from shaper.pipeline.waiting import Waiting, complete, complete_async
from shaper.profile.plan import Plan, ProfileLike
from shaper.wording.call import Call

P = ParamSpec("P")
AsyncText = Coroutine[Any, Any, str]


class Decorator(Protocol):
    @overload
    def __call__(self, function: Callable[P, Coroutine[Any, Any, Any]], /) -> Callable[P, AsyncText]: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, function: Callable[P, AsyncIterator[Any]], /) -> Callable[P, AsyncText]: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, function: Callable[P, object], /) -> Callable[P, str]: ...


@overload
def shaped(profile: Callable[P, Coroutine[Any, Any, Any]], /) -> Callable[P, AsyncText]: ...  # type: ignore[overload-overlap]
@overload
def shaped(profile: Callable[P, AsyncIterator[Any]], /) -> Callable[P, AsyncText]: ...  # type: ignore[overload-overlap]
@overload
def shaped(profile: Callable[P, object], /) -> Callable[P, str]: ...
@overload
def shaped(profile: ProfileLike = None, *, reraise: bool = False, **options: Unpack[Options]) -> Decorator: ...
def shaped(profile: Any = None, *, reraise: bool = False, **options: Unpack[Options]) -> Any:
    """Makes a function, method or generator, sync or async, return shaped text.

    An exception becomes advice for the model, and its traceback goes to the "shaper" logger; with
    `reraise` it is raised instead. Put this innermost, under a framework's own tool decorator.

        @shaped("erp-stock", on_result=lambda result: print(result.savings))
        def search_stock(query: str) -> dict: ...
    """
    if callable(profile):
        return shaped(reraise=reraise, **options)(profile)
    return lambda function: _wrap(function, Runner(profile, _name_of(function), **options), reraise)


def _name_of(function: Any) -> str:
    if not callable(function):
        raise TypeError(f"@shaped takes a function, not {type(function).__name__}: put it under other decorators")
    return str(getattr(function, "__name__", type(function).__name__))


def _wrap(function: Callable[..., Any], runner: Runner, reraise: bool) -> Callable[..., Any]:
    signature = resolved_signature(function)
    offers_want = runner.offers_want and WANT not in signature.parameters

    def run(args: tuple[Any, ...], given: dict[str, Any], trace: CallTrace | None) -> tuple[Any, Call]:
        kwargs, want = take_want(given) if offers_want else (given, "")
        arguments = functools.partial(_arguments, signature, args, kwargs)
        try:
            if any(map(has_mask, (*args, *kwargs.values()))) and (name := masked_argument(runner.name, arguments())):
                raise ToolError(runner.plan.words("mask_as_argument", name=name))
            value = function(*args, **kwargs)
        except Exception as error:
            value = error
        return value, runner.begin(arguments, reraises=reraise, want=want, trace=trace)

    def respond(value: Any, call: Call) -> Waiting[Any]:
        output = split_output(value)
        if not output.data:
            return value
        plan = runner.plan
        plan = _as_text(plan) if _is_a_file_to_edit(output.response, plan, call) else plan
        reading = read_unpaged(reply_from(output.response), plan, call)
        text = runner.deliver((yield from runner.finish(reading, call, plan)))
        if type(value) not in PLAIN_BODIES and isinstance(value, Generator):
            value.close()
        return output.with_text(text)

    async def respond_later(value: Any, call: Call) -> Any:
        try:
            value = await value if isinstance(value, Awaitable) else value
            value = await _drain(value, runner) if isinstance(value, AsyncIterator) else value
        except Exception as error:
            value = error
        return await complete_async(respond(value, call))

    def sync_tool(*args: Any, **kwargs: Any) -> Any:
        with runner.traced() as trace:
            value, call = run(args, kwargs, trace)
            # Async clients often wrap their methods in plain functions that return an awaitable.
            if type(value) in PLAIN_BODIES or not isinstance(value, Awaitable | AsyncIterator):
                return complete(respond(value, call))
            if trace:
                trace.goes_on = True
            return respond_once_awaited(value, call)

    async def respond_once_awaited(value: Any, call: Call) -> Any:
        with runner.traced(call.trace):
            return await respond_later(value, call)

    async def async_tool(*args: Any, **kwargs: Any) -> Any:
        with runner.traced() as trace:
            return await respond_later(*run(args, kwargs, trace))

    tool: Any = async_tool if _is_async(function) or _is_async(type(function).__call__) else sync_tool
    functools.update_wrapper(tool, function)
    if offers_want:
        tool.__doc__ = description_with_want(tool.__doc__, runner.plan, explains=runner.store is None)
    publish(tool, signature_with_want(signature, runner.plan.profile.language) if offers_want else signature)
    return tool  # type: ignore[no-any-return]


def _is_async(function: Any) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)


def _arguments(signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    try:
        bound = signature.bind(*args, **kwargs)
    except TypeError:
        return kwargs
    bound.apply_defaults()
    named = {
        name: value
        for name, value in bound.arguments.items()
        if signature.parameters[name].kind is not inspect.Parameter.VAR_KEYWORD
    }
    return named | kwargs


def _is_a_file_to_edit(data: Any, plan: Plan, call: Call) -> bool:
    """Whether it is a short file that might be taken for a table, though neither the profile nor the call asks so."""
    if type(data) is not str or len(data) > LONG_TEXT or call.want or plan.columns or plan.key_names:
        return False
    return bool(undeclared_text(data, plan, {})) and is_file_content(call.tool or "", call.arguments(), data)


@functools.lru_cache(maxsize=256)
def _as_text(plan: Plan) -> Plan:
    return plan.changed(input="text")


async def _drain(rows: AsyncIterator[Any], runner: Runner) -> Any:
    """Reads what the pipeline would. Replayed, it stops at the same row, and so knows that there were more."""
    collector = Collector(runner.plan, holding=runner.store is not None)
    try:
        async for row in rows:
            if not collector.add(row):
                break
    finally:
        if inspect.isasyncgen(rows):
            await rows.aclose()
    return iter(collector.rows)
