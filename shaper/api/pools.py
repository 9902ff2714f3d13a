"""The connection pools that all API tools share: one for each process, event loop and set of certificates."""

import asyncio
import os
from collections.abc import AsyncIterator
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from ssl import SSLContext
from typing import Any

import httpx2

# A forked worker that used its parent's pool would read from the same sockets as its siblings, so the process is in
# each key. The inherited pools are kept, since closing an async one would unhook it from the parent's event loop.
_AsyncKey = tuple[int, asyncio.AbstractEventLoop, SSLContext | None]
_async_pools: dict[_AsyncKey, tuple[httpx2.AsyncClient, AsyncIterator[httpx2.AsyncClient]]] = {}


def shared_client(context: SSLContext | None) -> httpx2.Client:
    return _client_of(os.getpid(), context)


async def shared_async_client(context: SSLContext | None) -> httpx2.AsyncClient:
    key = os.getpid(), asyncio.get_running_loop(), context
    if key not in _async_pools:
        lifetime = _until_the_loop_ends(key, httpx2.AsyncClient(**_settings(context)))
        _async_pools[key] = await anext(lifetime), lifetime
    return _async_pools[key][0]


@cache
def _client_of(_process: int, context: SSLContext | None) -> httpx2.Client:
    return httpx2.Client(**_settings(context))


async def _until_the_loop_ends(key: _AsyncKey, client: httpx2.AsyncClient) -> AsyncIterator[httpx2.AsyncClient]:
    """A loop that shuts down closes its async generators, which is the only hook that it offers."""
    try:
        yield client
    finally:
        del _async_pools[key]
        await client.aclose()


def _settings(context: SSLContext | None) -> dict[str, Any]:
    """A pool is shared by every tool and conversation, so it must remember no one's cookies."""
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    return {"cookies": no_cookies, "verify": context or True}
