"""API tools as Python functions: the flow, driven with a sync or an async client."""

import inspect
import time
from collections.abc import Callable, Coroutine
from typing import Any, Unpack

import anyio
import httpx2

from shaper.errors import ProfileError
from shaper.pipeline.call import Call, Store
from shaper.pipeline.result import Result
from shaper.profile.plan import ProfileLike, plan_for
from shaper.tools.api.flow import Approve, Flow, Send
from shaper.tools.api.parameters import describe_tool, schema_of, signature_of, tool_name
from shaper.tools.api.request import Outgoing
from shaper.tools.api.transport import (
    exchange,
    exchange_async,
    hidden_values,
    shared_async_client,
    shared_client,
)
from shaper.tools.runner import Options, Runner
from shaper.tools.signature import publish
from shaper.values.redact import is_credential_name

Approval = Callable[[str], Any]


class ApiTool:
    """A profile's API. `call` and `call_async` take the arguments as a model sent them."""

    def __init__(
        self,
        profile: ProfileLike,
        *,
        client: Any = None,
        approve: Approval | None = None,
        confirmations: Store | None = None,
        **options: Unpack[Options],
    ) -> None:
        declared = plan_for(profile).profile
        if declared.request is None:
            raise ProfileError(f"{declared.name or 'the profile'}: request: an API tool needs a [request]")
        self.name, self.description = tool_name(declared), describe_tool(declared)
        self.writes = declared.writes
        self._runner = Runner(profile, self.name, **options)
        self._flow = Flow(self._runner, confirmations)
        self.schema = schema_of(self._flow.parameters)
        self._client, self._approve = client, approve
        self._seconds = declared.request.timeout
        self._timeout = httpx2.Timeout(self._seconds)

    def call(self, arguments: dict[str, Any]) -> Result:
        client, call = self._client or shared_client(), self._runner.begin(None)
        steps, answer = self._flow.run(arguments, call), None
        while True:
            try:
                step = steps.send(answer)
            except StopIteration as done:
                result: Result = done.value
                return result
            if isinstance(step, Send):
                with _Attempt(call) as attempt:
                    attempt.answer = exchange(client, attempt.sending(self._request(client, step)), self._seconds)
                answer = attempt.answer
            elif isinstance(step, Approve):
                answer = self._approve(step.preview) if self._approve else True
            else:
                time.sleep(step.seconds)

    async def call_async(self, arguments: dict[str, Any]) -> Result:
        client, call = self._client or shared_async_client(), self._runner.begin(None)
        steps, answer = self._flow.run(arguments, call), None
        while True:
            try:
                step = steps.send(answer)
            except StopIteration as done:
                result: Result = done.value
                return result
            if isinstance(step, Send):
                with _Attempt(call) as attempt:
                    attempt.answer = await exchange_async(
                        client, attempt.sending(self._request(client, step)), self._seconds
                    )
                answer = attempt.answer
            elif isinstance(step, Approve):
                answer = self._approve(step.preview) if self._approve else True
                answer = await answer if inspect.isawaitable(answer) else answer
            else:
                await anyio.sleep(step.seconds)

    def function(self, *, is_async: bool) -> Callable[..., Any]:
        names, deliver = list(self._flow.parameters), self._runner.deliver

        def named(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
            return {
                names[index] if index < len(names) else f"#{index + 1}": value for index, value in enumerate(args)
            } | kwargs

        def sync_tool(*args: Any, **kwargs: Any) -> Any:
            return deliver(self.call(named(args, kwargs)))

        async def async_tool(*args: Any, **kwargs: Any) -> Any:
            return deliver(await self.call_async(named(args, kwargs)))

        tool: Callable[..., Any] = async_tool if is_async else sync_tool
        tool.__name__ = tool.__qualname__ = self.name
        tool.__doc__ = self.description or self.name
        publish(tool, signature_of(self._flow.parameters))
        return tool

    def _request(self, client: httpx2.Client | httpx2.AsyncClient, step: Send) -> httpx2.Request:
        outgoing = step.request
        if not isinstance(outgoing, Outgoing):
            return outgoing
        url = outgoing.url
        if client.params:  # left to the client, its parameters would replace the query
            url = f"{url}{'&' if outgoing.query else '?'}{client.params}"
        request = client.build_request(
            outgoing.method, url, headers=outgoing.headers, content=outgoing.body, timeout=self._timeout
        )
        if client.params:
            request.url = httpx2.URL(url)
        return request


class _Attempt:
    """Around one exchange: keeps credentials out of the client's logs, and makes an exception the answer."""

    answer: Any = None
    _request: httpx2.Request | None = None

    def __init__(self, call: Call) -> None:
        self._call = call

    def sending(self, request: httpx2.Request) -> httpx2.Request:
        self._request = request
        return request

    def __enter__(self) -> "_Attempt":
        self._token = hidden_values.set([*self._call.secrets, *self._call.private])
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> bool:
        hidden_values.reset(self._token)
        # A caller's own client adds credentials that the profile knows nothing of.
        headers = self._request.headers.items() if self._request else ()
        sent = [value.rpartition(" ")[2] for name, value in headers if is_credential_name(name)]
        self._call.private = [*self._call.private, *filter(None, sent)]
        if isinstance(error, Exception):
            self.answer = error
        return isinstance(error, Exception)


def api_tool(
    profile: ProfileLike,
    *,
    client: httpx2.Client | None = None,
    approve: Approval | None = None,
    **options: Unpack[Options],
) -> Callable[..., str]:
    """A function, with a real signature and docstring, that calls the profile's API and returns shaped text.

    `client` is your own, for auth or proxies. `approve` gets the preview of each write and must return
    True for it to be sent. The other options are those of `@shaped`.
    """
    return ApiTool(profile, client=client, approve=approve, **options).function(is_async=False)


def async_api_tool(
    profile: ProfileLike,
    *,
    client: httpx2.AsyncClient | None = None,
    approve: Approval | None = None,
    **options: Unpack[Options],
) -> Callable[..., Coroutine[Any, Any, str]]:
    """`api_tool` as a coroutine function. `approve` may be async."""
    return ApiTool(profile, client=client, approve=approve, **options).function(is_async=True)
