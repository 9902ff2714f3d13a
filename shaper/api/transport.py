"""The only code that touches the network: one exchange, sync or async, with bounded time and size."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, closing
from contextvars import ContextVar
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any, NamedTuple

import httpx2

from shaper.api.request import Outgoing
from shaper.decoding.limits import MAX_BODY, too_large
from shaper.redaction.credentials import is_credential_parameter
from shaper.redaction.redactor import Redactor

_HEADERS = {"accept": "*/*", "accept-encoding": "gzip", "user-agent": "shaper"}
_redactor: ContextVar[Redactor | None] = ContextVar("redactor", default=None)


class Exchange(NamedTuple):
    outcome: httpx2.Response | Exception
    body: bytes = b""
    credentials: Sequence[str] = ()  # those that a caller's own client added, of which the profile knows nothing


class _Body:
    """httpx2's time-outs are for each read, so a server that drips bytes would never meet one."""

    def __init__(self, seconds: float) -> None:
        self.chunks: list[bytes] = []
        self._room, self._deadline = MAX_BODY, time.monotonic() + seconds

    def add(self, chunk: bytes) -> None:
        self._room -= len(chunk)
        if self._room < 0:
            raise too_large()
        if time.monotonic() > self._deadline:
            raise TimeoutError
        self.chunks.append(chunk)


class Transport:
    """`client` is the caller's own, or None for the shared pool. The redactor masks the client's logs."""

    def __init__(self, client: Any, seconds: float) -> None:
        self._client, self._seconds = client, seconds
        self._timeout = httpx2.Timeout(seconds)
        self._extensions = {"timeout": self._timeout.as_dict()}

    def exchange(self, outgoing: Outgoing | httpx2.Request, redactor: Redactor) -> Exchange:
        client, body, token = self._client or _shared_client(), _Body(self._seconds), _redactor.set(redactor)
        try:
            response = client.send(self._request(client, outgoing), stream=True, follow_redirects=False)
            with closing(response):
                for chunk in response.iter_bytes():
                    body.add(chunk)
            return self._reply(response, body)
        except Exception as error:
            return Exchange(error)
        finally:
            _redactor.reset(token)

    async def exchange_async(self, outgoing: Outgoing | httpx2.Request, redactor: Redactor) -> Exchange:
        client = self._client or await _shared_async_client()
        body, token = _Body(self._seconds), _redactor.set(redactor)
        try:
            response = await client.send(self._request(client, outgoing), stream=True, follow_redirects=False)
            async with aclosing(response):
                async for chunk in response.aiter_bytes():
                    body.add(chunk)
            return self._reply(response, body)
        except Exception as error:
            return Exchange(error)
        finally:
            _redactor.reset(token)

    def _request(
        self, client: httpx2.Client | httpx2.AsyncClient, outgoing: Outgoing | httpx2.Request
    ) -> httpx2.Request:
        if not isinstance(outgoing, Outgoing):
            return outgoing
        if self._client is None:
            # The shared client has no settings to merge, and merging takes a tenth of a quick call.
            headers = _HEADERS | {name.lower(): value for name, value in outgoing.headers.items()}
            return httpx2.Request(
                outgoing.method, outgoing.url, headers=headers, content=outgoing.body, extensions=self._extensions
            )
        request = client.build_request(
            outgoing.method, outgoing.url, headers=outgoing.headers, content=outgoing.body, timeout=self._timeout
        )
        if client.params and outgoing.query:  # the client's parameters have replaced the query
            request.url = httpx2.URL(f"{outgoing.url}&{client.params}")
        return request

    def _reply(self, response: httpx2.Response, body: _Body) -> Exchange:
        credentials = []
        if self._client:
            sent = [*response.request.headers.items(), *response.request.url.params.multi_items()]
            credentials = [value.rpartition(" ")[2] for name, value in sent if is_credential_parameter(name)]
            credentials += self._client.params.values()
        return Exchange(response, b"".join(body.chunks), credentials)


def _no_cookies() -> CookieJar:
    """The pool is shared by every tool and conversation, so it must remember no one's session."""
    return CookieJar(DefaultCookiePolicy(allowed_domains=[]))


@cache
def _shared_client() -> httpx2.Client:
    return httpx2.Client(cookies=_no_cookies())


_async_pools: dict[asyncio.AbstractEventLoop, tuple[httpx2.AsyncClient, AsyncIterator[httpx2.AsyncClient]]] = {}


async def _shared_async_client() -> httpx2.AsyncClient:
    """A connection belongs to the event loop that opened it, so each loop has its own pool."""
    loop = asyncio.get_running_loop()
    if loop not in _async_pools:
        lifetime = _until_the_loop_ends(loop)
        _async_pools[loop] = await anext(lifetime), lifetime
    return _async_pools[loop][0]


async def _until_the_loop_ends(loop: asyncio.AbstractEventLoop) -> AsyncIterator[httpx2.AsyncClient]:
    """A loop that shuts down closes its async generators, which is the only hook that it offers."""
    client = httpx2.AsyncClient(cookies=_no_cookies())
    try:
        yield client
    finally:
        del _async_pools[loop]
        await client.aclose()


def _mask_record(record: logging.LogRecord) -> bool:
    """httpx2 logs each URL, query and all, and httpcore2 logs headers."""
    if (redactor := _redactor.get()) is not None:
        record.msg, record.args = redactor.message(record.getMessage()), None
    return True


for _name in ("httpx2", "httpcore2.http11", "httpcore2.http2", "httpcore2.connection", "httpcore2.proxy"):
    logging.getLogger(_name).addFilter(_mask_record)
