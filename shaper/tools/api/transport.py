"""The only code that touches the network: one exchange, sync or async, with bounded time and size."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextvars import ContextVar
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import NamedTuple

import httpx2

from shaper.pipeline.decode import MAX_BODY, too_large
from shaper.values.redact import mask_message

hidden_values: ContextVar[Sequence[str] | None] = ContextVar("hidden_values", default=None)


class Reply(NamedTuple):
    response: httpx2.Response
    body: bytes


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


def exchange(client: httpx2.Client, request: httpx2.Request, seconds: float) -> Reply:
    body = _Body(seconds)
    response = client.send(request, stream=True, follow_redirects=False)
    try:
        for chunk in response.iter_bytes():
            body.add(chunk)
    finally:
        response.close()
    return Reply(response, b"".join(body.chunks))


async def exchange_async(client: httpx2.AsyncClient, request: httpx2.Request, seconds: float) -> Reply:
    body = _Body(seconds)
    response = await client.send(request, stream=True, follow_redirects=False)
    try:
        async for chunk in response.aiter_bytes():
            body.add(chunk)
    finally:
        await response.aclose()
    return Reply(response, b"".join(body.chunks))


def _no_cookies() -> CookieJar:
    """The pool is shared by every tool and conversation, so it must remember no one's session."""
    return CookieJar(DefaultCookiePolicy(allowed_domains=[]))


@cache
def shared_client() -> httpx2.Client:
    return httpx2.Client(cookies=_no_cookies())


_async_clients: dict[asyncio.AbstractEventLoop, httpx2.AsyncClient] = {}


def shared_async_client() -> httpx2.AsyncClient:
    """A connection belongs to the event loop that opened it, so each loop has its own pool."""
    loop = asyncio.get_running_loop()
    if loop not in _async_clients:
        for closed in [each for each in list(_async_clients) if each.is_closed()]:
            _async_clients.pop(closed, None)
        _async_clients[loop] = httpx2.AsyncClient(cookies=_no_cookies())
    return _async_clients[loop]


def _mask_record(record: logging.LogRecord) -> bool:
    """httpx2 logs each URL, query and all, and httpcore2 logs headers."""
    if (hidden := hidden_values.get()) is not None:
        record.msg, record.args = mask_message(record.getMessage(), hidden), None
    return True


for _name in ("httpx2", "httpcore2.http11", "httpcore2.http2", "httpcore2.connection", "httpcore2.proxy"):
    logging.getLogger(_name).addFilter(_mask_record)
