"""The only code that touches the network: one exchange, sync or async, with its TLS, pool and deadline."""

import asyncio
import copy
import errno
import logging
import os
import ssl
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager, aclosing, closing, contextmanager
from contextvars import ContextVar
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from ssl import SSLContext
from typing import Any, NamedTuple, Protocol

import anyio
import httpx2

from shaper.api.request import Outgoing
from shaper.api.templates import Filler, read_variables
from shaper.callers import NOBODY, current_caller
from shaper.calls.telemetry import RequestTrace, is_on, traced_request
from shaper.decoding.reply import MAX_BODY, too_large
from shaper.errors import CallStopped
from shaper.profile.auth import Tls
from shaper.profile.request import variables_in
from shaper.redaction.credentials import is_credential_parameter, secrets_in_cookies
from shaper.redaction.redactor import Redactor

_HEADERS = {"accept": "*/*", "accept-encoding": "gzip", "user-agent": "shaper"}
_GRACE = 0.05  # seconds for the client's own time-out to come first, since that tells whether it ever connected
_redactor: ContextVar[Redactor | None] = ContextVar("redactor", default=None)
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)
_OPENINGS = (".connect_tcp.complete", ".connect_unix_socket.complete", ".start_tls.complete")


class Client(Protocol):
    """An application's own client: of httpx2 or httpx, sync or async."""

    params: Any
    cookies: Any

    def send(self, *args: Any, **kwargs: Any) -> Any: ...
    def stream(self, *args: Any, **kwargs: Any) -> Any: ...


class Exchange(NamedTuple):
    outcome: httpx2.Response | Exception
    body: bytes = b""


class _Download:
    def __init__(self, seconds: float) -> None:
        self.chunks: list[bytes] = []
        self._room, self.deadline = MAX_BODY, time.monotonic() + seconds

    def add(self, chunk: bytes) -> None:
        self._room -= len(chunk)
        if self._room < 0:
            raise too_large()
        if time.monotonic() > self.deadline:
            raise TimeoutError
        self.chunks.append(chunk)


class Transport:
    """Sends with the application's own client, or else with the shared pool.

    The call's redactor masks the client's logs, and learns the credentials that such a client adds.
    """

    def __init__(self, client: Client | None, seconds: float, tls: Tls | None) -> None:
        self._client, self._seconds, self._tls = client, seconds, tls
        self._async_extensions = {"timeout": httpx2.Timeout(seconds).as_dict()}
        self._extensions = self._async_extensions | {"trace": _guard_new_connection}

    def exchange(self, outgoing: Outgoing, redactor: Redactor) -> Exchange:
        if not is_on():
            return self._exchange(outgoing, redactor)
        with traced_request(outgoing.method, outgoing.address) as trace:
            return _noted(self._exchange(outgoing.with_headers(trace.headers), redactor), trace)

    async def exchange_async(self, outgoing: Outgoing, redactor: Redactor) -> Exchange:
        if not is_on():
            return await self._exchange_async(outgoing, redactor)
        with traced_request(outgoing.method, outgoing.address) as trace:
            return _noted(await self._exchange_async(outgoing.with_headers(trace.headers), redactor), trace)

    def _exchange(self, outgoing: Outgoing, redactor: Redactor) -> Exchange:
        body = _Download(self._seconds)
        masking, timing = _redactor.set(redactor), _deadline.set(body.deadline)
        try:
            with self._open(outgoing) as response:
                for chunk in response.iter_bytes():
                    body.add(chunk)
            return self._reply(response, body, redactor)
        except Exception as error:
            return Exchange(error)
        finally:
            _redactor.reset(masking)
            _deadline.reset(timing)

    async def _exchange_async(self, outgoing: Outgoing, redactor: Redactor) -> Exchange:
        body, masking = _Download(self._seconds), _redactor.set(redactor)
        try:
            with anyio.fail_after(self._seconds + _GRACE):
                async with await self._open_async(outgoing) as response:
                    async for chunk in response.aiter_bytes():
                        body.add(chunk)
            return self._reply(response, body, redactor)
        except Exception as error:
            return Exchange(error)
        finally:
            _redactor.reset(masking)

    def _open(self, outgoing: Outgoing) -> AbstractContextManager[httpx2.Response]:
        if self._client:
            stream: AbstractContextManager[httpx2.Response] = _stream(self._client, outgoing, self._extensions)
            return stream
        client = _shared_client(os.getpid(), _tls_context(self._tls))
        return closing(client.send(_request(outgoing, self._extensions), stream=True))

    async def _open_async(self, outgoing: Outgoing) -> AbstractAsyncContextManager[httpx2.Response]:
        extensions = self._async_extensions
        if self._client:
            stream: AbstractAsyncContextManager[httpx2.Response] = _stream(self._client, outgoing, extensions)
            return stream
        client = await _shared_async_client(_tls_context(self._tls))
        return aclosing(await client.send(_request(outgoing, extensions), stream=True))

    def _reply(self, response: httpx2.Response, body: _Download, redactor: Redactor) -> Exchange:
        sent = response.request
        if self._client:
            redactor.learn(_credentials_of(sent), self._client.params.values())
        if response.next_request and "cookie" in sent.headers:  # httpx keeps only the cookies of its own jar
            response.next_request.headers.setdefault("cookie", sent.headers["cookie"])
        return Exchange(response, b"".join(body.chunks))


def _noted(exchange: Exchange, trace: RequestTrace) -> Exchange:
    trace.answer = exchange.outcome if isinstance(exchange.outcome, Exception) else exchange.outcome.status_code
    return exchange


def _request(outgoing: Outgoing, extensions: dict[str, Any]) -> httpx2.Request:
    """For a shared pool, which has no settings to merge. Merging takes a tenth of a quick call."""
    headers = _HEADERS | {name.lower(): value for name, value in outgoing.headers.items()}
    return httpx2.Request(outgoing.method, outgoing.url, headers=headers, content=outgoing.body, extensions=extensions)


def _stream(client: Client, outgoing: Outgoing, extensions: dict[str, Any]) -> Any:
    """Through `stream`, since that is where a subclass such as authlib's adds its token; `send` would bypass it."""
    if client.params:  # they would replace the query, and merging would encode it again as UTF-8
        outgoing, client = outgoing.with_query(str(client.params)), copy.copy(client)
        client.params = {}
    if current_caller.get() is not NOBODY:  # what one caller's reply sets must not be sent for the next
        client = copy.copy(client)
        client.cookies = client.cookies.__class__(client.cookies)
    return client.stream(
        outgoing.method,
        outgoing.url,
        headers=outgoing.headers,
        content=outgoing.body,
        extensions=extensions,
        follow_redirects=False,
    )


def _credentials_of(sent: httpx2.Request) -> Iterator[str]:
    for name, value in (*sent.headers.items(), *sent.url.params.multi_items()):
        if name == "cookie":
            yield from secrets_in_cookies(value)
        elif is_credential_parameter(name):
            yield value.rpartition(" ")[2]


def _guard_new_connection(event: str, details: dict[str, Any]) -> None:
    """Gives each new connection the call's deadline, and keeps a forked worker from using it.

    httpx's time-outs are for each read, so a server that drips its headers would never meet one. Its `trace` extension
    hands over the connections of the shared pool and of an application's own client alike.
    """
    if not event.endswith(_OPENINGS):
        return
    stream, opener = details["return_value"], os.getpid()
    read, get_extra_info = stream.read, stream.get_extra_info

    def read_by_the_deadline(max_bytes: int, timeout: float | None = None) -> Any:
        if (end := _deadline.get()) is not None and (timeout := end - time.monotonic()) <= 0:
            raise TimeoutError
        return read(max_bytes, timeout)

    def stale_after_a_fork(name: str) -> Any:
        # A pool takes an idle connection that is readable for one that the server closed, and opens another.
        return True if name == "is_readable" and os.getpid() != opener else get_extra_info(name)

    stream.read, stream.get_extra_info = read_by_the_deadline, stale_after_a_fork


# A forked worker that used its parent's pool would read from the same sockets as its siblings, so the process is in
# each key. The inherited pools are kept, since closing an async one would unhook it from the parent's event loop.
_AsyncKey = tuple[int, asyncio.AbstractEventLoop, SSLContext | None]
_async_pools: dict[_AsyncKey, tuple[httpx2.AsyncClient, AsyncIterator[httpx2.AsyncClient]]] = {}


@cache
def _shared_client(_process: int, context: SSLContext | None) -> httpx2.Client:
    return httpx2.Client(**_settings(context))


async def _shared_async_client(context: SSLContext | None) -> httpx2.AsyncClient:
    key = os.getpid(), asyncio.get_running_loop(), context
    if key not in _async_pools:
        lifetime = _until_the_loop_ends(key, httpx2.AsyncClient(**_settings(context)))
        _async_pools[key] = await anext(lifetime), lifetime
    return _async_pools[key][0]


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


def _tls_context(tls: Tls | None) -> SSLContext | None:
    """The same one for the same files, until one is renewed."""
    if tls is None:
        return None
    templates = tls.model_dump(exclude_none=True)
    filled = Filler({}, read_variables(variables_in(templates))).structure(templates)
    password = filled.pop("password", "")
    files = {key: os.path.expanduser(path) for key, path in filled.items()}
    return _context(tuple(_written_at(key, path) for key, path in files.items()), password, **files)


def _written_at(key: str, path: str) -> int:
    with _blaming(f"tls.{key}"):
        return os.stat(path).st_mtime_ns


@cache
def _context(_written: object, password: str, ca: str = "", cert: str = "", key: str = "") -> SSLContext:
    with _blaming("tls.ca"):
        context = ssl.create_default_context(cafile=ca) if ca else httpx2.create_ssl_context()
    if cert:
        with _blaming("tls.cert, tls.key"):
            # Given None for a password, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(cert, key or None, password)
    return context


@contextmanager
def _blaming(key: str) -> Iterator[None]:
    try:
        yield
    except ssl.SSLError as error:
        raise CallStopped("credentials", "tls_not_pem", key=key, cause=error.reason or "PEM") from None
    except OSError as error:
        code = errno.errorcode.get(error.errno or 0, "")
        raise CallStopped("credentials", "tls_unreadable", key=key, cause=error.strerror, code=code) from None


def _mask_record(record: logging.LogRecord) -> bool:
    """httpx logs each URL, query and all. httpcore logs a reply's headers, in which may be a token not yet known."""
    if (redactor := _redactor.get()) is not None:
        record.msg, record.args = redactor.message(record.getMessage().partition(", [(b")[0]), None
    return True


for _version in ("", "2"):
    logging.getLogger(f"httpx{_version}").addFilter(_mask_record)
    for _part in ("http11", "http2", "connection", "proxy", "socks"):
        logging.getLogger(f"httpcore{_version}.{_part}").addFilter(_mask_record)
