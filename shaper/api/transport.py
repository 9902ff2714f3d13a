"""The only code that touches the network: one exchange, sync or async, with bounded time and size."""

import copy
import logging
import ssl
import time
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager, aclosing, closing
from contextvars import ContextVar
from typing import Any, NamedTuple, Protocol

import anyio
import httpx2

from shaper.api import connections
from shaper.api.pools import shared_async_client, shared_client
from shaper.api.request import Outgoing
from shaper.api.tls import Certificates
from shaper.decoding.limits import MAX_BODY, too_large
from shaper.redaction.credentials import is_credential_parameter, secrets_in_cookies
from shaper.redaction.redactor import Redactor

_HEADERS = {"accept": "*/*", "accept-encoding": "gzip", "user-agent": "shaper"}
_GRACE = 0.05  # seconds for the client's own time-out to come first, since that tells whether it ever connected
_redactor: ContextVar[Redactor | None] = ContextVar("redactor", default=None)


class Client(Protocol):
    """A caller's own client: of httpx2 or httpx, sync or async."""

    params: Any

    def send(self, *args: Any, **kwargs: Any) -> Any: ...
    def stream(self, *args: Any, **kwargs: Any) -> Any: ...


class Exchange(NamedTuple):
    outcome: httpx2.Response | Exception
    body: bytes = b""


class _Body:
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
    """Sends with the caller's own client, or else with the shared pool.

    The call's redactor masks the client's logs, and learns the credentials that a caller's client adds.
    """

    def __init__(self, client: Client | None, seconds: float, certificates: Certificates | None = None) -> None:
        self._client, self._seconds, self._certificates = client, seconds, certificates
        self._async_extensions = {"timeout": httpx2.Timeout(seconds).as_dict()}
        self._extensions = self._async_extensions | {"trace": connections.guard_new_connection}

    def exchange(self, request: Outgoing | httpx2.Request, redactor: Redactor) -> Exchange:
        body = _Body(self._seconds)
        masking, timing = _redactor.set(redactor), connections.deadline.set(body.deadline)
        try:
            with self._open(Outgoing.of(request)) as response:
                for chunk in response.iter_bytes():
                    body.add(chunk)
            return self._reply(response, body, redactor)
        except Exception as error:
            return Exchange(error)
        finally:
            _redactor.reset(masking)
            connections.deadline.reset(timing)

    async def exchange_async(self, request: Outgoing | httpx2.Request, redactor: Redactor) -> Exchange:
        body, masking = _Body(self._seconds), _redactor.set(redactor)
        try:
            with anyio.fail_after(self._seconds + _GRACE):
                async with await self._open_async(Outgoing.of(request)) as response:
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
        return closing(shared_client(self._context()).send(_request(outgoing, self._extensions), stream=True))

    async def _open_async(self, outgoing: Outgoing) -> AbstractAsyncContextManager[httpx2.Response]:
        extensions = self._async_extensions
        if self._client:
            stream: AbstractAsyncContextManager[httpx2.Response] = _stream(self._client, outgoing, extensions)
            return stream
        client = await shared_async_client(self._context())
        return aclosing(await client.send(_request(outgoing, extensions), stream=True))

    def _context(self) -> ssl.SSLContext | None:
        return self._certificates.context() if self._certificates else None

    def _reply(self, response: httpx2.Response, body: _Body, redactor: Redactor) -> Exchange:
        sent = response.request
        if self._client:
            redactor.learn(_credentials_of(sent), self._client.params.values())
        if response.next_request and "cookie" in sent.headers:  # httpx keeps only the cookies of its own jar
            response.next_request.headers.setdefault("cookie", sent.headers["cookie"])
        return Exchange(response, b"".join(body.chunks))


def _request(outgoing: Outgoing, extensions: dict[str, Any]) -> httpx2.Request:
    """For a shared pool, which has no settings to merge. Merging takes a tenth of a quick call."""
    headers = _HEADERS | {name.lower(): value for name, value in outgoing.headers.items()}
    return httpx2.Request(outgoing.method, outgoing.url, headers=headers, content=outgoing.body, extensions=extensions)


def _stream(client: Client, outgoing: Outgoing, extensions: dict[str, Any]) -> Any:
    """Through `stream`, since that is where a subclass such as authlib's adds its token; `send` would bypass it."""
    if client.params:  # they would replace the query, and merging would encode it again as UTF-8
        outgoing, client = outgoing.with_query(str(client.params)), copy.copy(client)
        client.params = {}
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


def _mask_record(record: logging.LogRecord) -> bool:
    """httpx logs each URL, query and all. httpcore logs a reply's headers, in which may be a token not yet known."""
    if (redactor := _redactor.get()) is not None:
        record.msg, record.args = redactor.message(record.getMessage().partition(", [(b")[0]), None
    return True


for _version in ("", "2"):
    logging.getLogger(f"httpx{_version}").addFilter(_mask_record)
    for _part in ("http11", "http2", "connection", "proxy", "socks"):
        logging.getLogger(f"httpcore{_version}.{_part}").addFilter(_mask_record)
