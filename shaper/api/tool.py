"""API tools as Python functions: the flow, driven with a sync or an async client."""

import inspect
import time
from collections.abc import Callable, Coroutine
from contextlib import closing
from typing import Any, Unpack

import anyio

from shaper.api.fetch import Approve, Send, Steps
from shaper.api.flow import Flow, OnReading
from shaper.api.sign_in import SignIn
from shaper.api.transport import Client, Transport
from shaper.calls.runner import Options, Runner
from shaper.calls.signature import (
    WANT,
    description_with_want,
    publish,
    schema_with_want,
    signature_with_want,
    take_want,
)
from shaper.calls.telemetry import CallTrace
from shaper.errors import ProfileError
from shaper.pipeline.holding import Store
from shaper.pipeline.result import Result
from shaper.pipeline.waiting import Wait
from shaper.profile.folder import describe_tool, tool_name
from shaper.profile.plan import ProfileLike, plan_for

Approval = Callable[[str], Any]


class ApiTool:
    """A profile's API. `call` and `call_async` take the arguments as a model sent them.

    `on_reading` sees each response before it is shaped, with the call whose redactor knows its credentials.
    """

    def __init__(
        self,
        profile: ProfileLike,
        *,
        client: Client | None = None,
        approve: Approval | None = None,
        confirmations: Store | None = None,
        on_reading: OnReading | None = None,
        **options: Unpack[Options],
    ) -> None:
        declared = plan_for(profile).profile
        if declared.request is None:
            raise ProfileError(f"{declared.name or 'the profile'}: request: an API tool needs a [request]")
        self.name, self.description, self.writes = tool_name(declared), describe_tool(declared), declared.writes
        self._runner = Runner(profile, self.name, **options)
        self._flow = Flow(self._runner, confirmations, on_reading)
        plan, self._client = self._runner.plan, client
        self._offers_want = self._runner.offers_want and WANT not in self._flow.arguments.offered_names.values()
        self._language = declared.language
        if self._offers_want:
            self.description = description_with_want(self.description, plan, explains=self._runner.store is None)
        if declared.tls and client:
            raise ProfileError(f"{self.name}: tls: a client of your own has its own certificates, so give only one")
        self._transport = Transport(client, declared.request.timeout, declared.tls)
        self._sign_in = SignIn(declared.auth, declared.request, plan, client) if declared.auth else None
        self._approve = approve or (lambda _preview: True)

    @property
    def schema(self) -> dict[str, Any]:
        schema = self._flow.arguments.schema
        return schema_with_want(schema, self._language) if self._offers_want else schema

    def call(self, arguments: dict[str, Any]) -> Result:
        answer: Any = None
        with self._runner.traced() as trace, closing(self._steps(arguments, trace)) as steps:
            while not isinstance(step := _advance(steps, answer), Result):
                if isinstance(step, Send):
                    answer = self._transport.exchange(step.request, step.redactor)
                elif isinstance(step, Approve):
                    answer = self._approve(step.preview)
                elif isinstance(step, Wait):
                    answer = step.outcome()
                else:
                    time.sleep(step.seconds)
        return step

    async def call_async(self, arguments: dict[str, Any]) -> Result:
        answer: Any = None
        with self._runner.traced() as trace, closing(self._steps(arguments, trace)) as steps:
            while not isinstance(step := _advance(steps, answer), Result):
                if isinstance(step, Send):
                    answer = await self._transport.exchange_async(step.request, step.redactor)
                elif isinstance(step, Approve):
                    answer = await given if inspect.isawaitable(given := self._approve(step.preview)) else given
                elif isinstance(step, Wait):
                    answer = await step.outcome_async()
                else:
                    await anyio.sleep(step.seconds)
        return step

    def function(self, *, is_async: bool) -> Callable[..., Any]:
        if self._client and inspect.iscoroutinefunction(self._client.send) != is_async:
            raise TypeError("api_tool takes a Client, and async_api_tool an AsyncClient")
        names, deliver = dict(enumerate(self._flow.arguments.parameters)), self._runner.deliver

        def named(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
            return {names.get(index, f"#{index + 1}"): value for index, value in enumerate(args)} | kwargs

        def sync_tool(*args: Any, **kwargs: Any) -> Any:
            return deliver(self.call(named(args, kwargs)))

        async def async_tool(*args: Any, **kwargs: Any) -> Any:
            return deliver(await self.call_async(named(args, kwargs)))

        tool: Callable[..., Any] = async_tool if is_async else sync_tool
        tool.__name__ = tool.__qualname__ = self.name
        tool.__doc__ = self.description or self.name
        signature = self._flow.arguments.signature
        publish(tool, signature_with_want(signature, self._language) if self._offers_want else signature)
        return tool

    def _steps(self, arguments: dict[str, Any], trace: CallTrace | None) -> Steps[Result]:
        given, want = take_want(arguments) if self._offers_want else (arguments, "")
        steps = self._flow.run(given, want, trace)
        return self._sign_in.around(steps) if self._sign_in else steps


def _advance(steps: Steps[Result], answer: Any) -> Any:
    """The flow's next step, or its result."""
    try:
        return steps.send(answer)
    except StopIteration as done:
        return done.value


def api_tool(
    profile: ProfileLike,
    *,
    client: Client | None = None,
    approve: Approval | None = None,
    **options: Unpack[Options],
) -> Callable[..., str]:
    """A function, with a real signature and docstring, that calls the profile's API and returns shaped text.

    `client` is your own, of httpx2 or httpx. `approve` gets the preview of each write and must return
    True for it to be sent. With `want=True` a tool that reads gains that argument. The other options are those
    of `@shaped`.
    """
    return ApiTool(profile, client=client, approve=approve, **options).function(is_async=False)


def async_api_tool(
    profile: ProfileLike,
    *,
    client: Client | None = None,
    approve: Approval | None = None,
    **options: Unpack[Options],
) -> Callable[..., Coroutine[Any, Any, str]]:
    """`api_tool` as a coroutine function. `approve` may be async."""
    return ApiTool(profile, client=client, approve=approve, **options).function(is_async=True)
