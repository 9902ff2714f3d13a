"""A server that is reached by streamable HTTP, through the MCP SDK's transport. Needs the `mcp` extra.

The client speaks stdio, where a message has no headers and there is no session. Both are supplied here.
"""

import math
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

import anyio
import httpx2
from anyio.from_thread import BlockingPortal
from mcp.client.streamable_http import streamable_http_client
from mcp.shared import inbound
from mcp.shared.exceptions import SessionNotFoundError
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp_types import CONNECTION_CLOSED, INVALID_REQUEST, PROTOCOL_VERSION_META_KEY, jsonrpc_message_adapter
from pydantic import ValidationError

from shaper.proxy.relay import as_line, parse_line
from shaper.proxy.results import Json
from shaper.values.plain import as_object, dump_json

# No limit on reading: how long a tool may take is the host's to say, and it cancels a call that is late.
_TIMEOUT = httpx2.Timeout(30, read=None, pool=None)
_SECONDS_TO_CLOSE = 1
_NAMED_BY = {**inbound.NAME_BEARING_METHODS, **dict.fromkeys(("tasks/get", "tasks/update", "tasks/cancel"), "taskId")}
_INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}
_NEW_SESSION = "shaper-new-session"


class RemoteServer:
    """An upstream for `run_proxy`. `headers` go with each request, and never to another origin."""

    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        try:
            is_usable = (parsed := httpx2.URL(url)).scheme in ("http", "https") and bool(parsed.host)
        except httpx2.InvalidURL:
            is_usable = False
        if not is_usable:  # not quoted, since it may hold a credential
            raise ValueError("the server's URL is not of the form https://HOST/PATH")
        self._url = url
        self._client = httpx2.AsyncClient(headers=headers, timeout=_TIMEOUT, event_hooks={"response": [self._note]})
        self._replies: SimpleQueue[bytes] = SimpleQueue()
        self._ended, self._status = threading.Event(), 0
        self._portal: BlockingPortal | None = None
        self._pending: dict[object, Json] = {}
        self._http_statuses: dict[object, int] = {}
        self._handshake: Json | None = None
        self._version: str | None = None
        self._repeated: Json | None = None  # the request that found its session gone
        self._mirrored: dict[str, dict[tuple[str, ...], str]] = {}  # each tool's arguments that go in headers too

    def write(self, lines: Iterable[bytes]) -> None:
        try:
            anyio.run(self._run, lines)
        except Exception:
            self._status = 1
            raise
        finally:
            self._replies.put(b"")
            self._ended.set()

    def read(self) -> Iterable[bytes]:
        return iter(self._replies.get, b"")

    def wait(self) -> bool:
        return self._ended.wait()

    def stop(self) -> int:
        if self._portal and not self._ended.is_set():
            with suppress(RuntimeError):  # it has just ended by itself
                self._portal.call(self._running.cancel)
        self._ended.wait(_SECONDS_TO_CLOSE)
        self._replies.put(b"")
        return self._status

    async def _run(self, lines: Iterable[bytes]) -> None:
        sending, self._outgoing = anyio.create_memory_object_stream[Any](math.inf)
        self._running, self._answered = anyio.CancelScope(), anyio.Event()

        def feed(portal: BlockingPortal) -> None:
            with suppress(RuntimeError):  # the loop has ended
                for line in lines:
                    parsed = parse_line(line)
                    for message in parsed if isinstance(parsed, list) else [parsed]:
                        portal.call(sending.send_nowait, message)
                portal.call(sending.close)

        async with self._client, BlockingPortal() as self._portal:
            threading.Thread(target=feed, args=(self._portal,), daemon=True).start()
            with self._running:
                while await self._session():
                    pass

    async def _session(self) -> bool:
        """Relays until the client has left, or else until the server ends the session. Returns whether it did."""
        transport = streamable_http_client(
            self._url, http_client=self._client, max_sse_event_size=None, keep_open_on_network_error=True
        )
        is_lost = False
        async with transport as (incoming, outgoing), anyio.create_task_group() as tasks:

            async def send_all() -> None:
                if self._handshake and self._repeated:
                    for again in (self._handshake | {"id": _NEW_SESSION}, _INITIALIZED, self._repeated):
                        await self._send(again, outgoing)
                async for message in self._outgoing:
                    await self._send(message, outgoing)
                while any(each["method"] != "subscriptions/listen" for each in self._pending.values()):
                    await self._next_answer()
                tasks.cancel_scope.cancel()

            tasks.start_soon(send_all)
            async for received in incoming:
                if isinstance(received, SessionMessage) and (is_lost := self._receive(received)):
                    break
            tasks.cancel_scope.cancel()
        for key in self._pending if is_lost else ():
            self._fail(key, CONNECTION_CLOSED, "The server ended the session before it answered")
        self._pending.clear()
        return is_lost

    async def _send(self, message: Any, outgoing: Any) -> None:
        try:
            checked = jsonrpc_message_adapter.validate_json(dump_json(message), by_name=False)
        except ValidationError:
            self._fail(as_object(message).get("id"), INVALID_REQUEST, "Invalid request")
            return
        method, key = message.get("method"), getattr(checked, "id", None)
        if method and key is not None:
            self._pending[key] = message
        elif method == "notifications/cancelled":
            self._pending.pop(_hashable(as_object(message.get("params")).get("requestId")), None)
        await outgoing.send(SessionMessage(checked, ClientMessageMetadata(headers=self._headers_for(message))))
        while method == "initialize" and key in self._pending:  # its reply names the session of all that follows
            await self._next_answer()

    def _headers_for(self, message: Json) -> dict[str, str]:
        method, params = message.get("method", ""), as_object(message.get("params"))
        version = as_object(params.get("_meta")).get(PROTOCOL_VERSION_META_KEY)
        if not isinstance(version, str):  # before 2026-07-28, the handshake settles it
            is_settled = self._version and method != "initialize"
            return {inbound.MCP_PROTOCOL_VERSION_HEADER: str(self._version)} if is_settled else {}
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: version, inbound.MCP_METHOD_HEADER: method}
        if isinstance(name := params.get(_NAMED_BY.get(method, "")), str):
            headers[inbound.MCP_NAME_HEADER] = name
        headers = {key: inbound.encode_header_value(value) for key, value in headers.items()}
        mirrored = self._mirrored.get(str(name), {}) if method == "tools/call" else {}
        return headers | inbound.mcp_param_headers(mirrored, as_object(params.get("arguments")))

    def _receive(self, received: SessionMessage) -> bool:
        """Passes a message on. Returns whether it says instead that the session is gone, and a new one can begin."""
        message = received.message.model_dump(by_alias=True, exclude_unset=True)
        key = None if "method" in message else message.get("id")
        request, status = self._pending.pop(key, {}), self._http_statuses.pop(key, None)
        is_lost = getattr(received.metadata, "error_type", None) is SessionNotFoundError
        if is_lost and request and self._handshake and request is not self._repeated:
            self._repeated = request  # the server has refused it unread, so it is safe to send again
            return True
        if "result" in message:
            self._note_result(request, message["result"])
        elif status and "error" in message:
            message["error"]["message"] += f" (HTTP {status})"
        self._answered.set()
        if key != _NEW_SESSION:
            self._replies.put(as_line(message))
        return False

    def _note_result(self, request: Json, result: Json) -> None:
        if request.get("method") == "initialize":
            self._handshake, self._version = request, result.get("protocolVersion")
        elif request.get("method") == "tools/list" and not self._handshake and isinstance(result.get("tools"), list):
            # An HTTP client must leave out a tool whose arguments cannot be put in headers as it says.
            tools = map(as_object, result["tools"])
            result["tools"] = [tool for tool in tools if not inbound.find_invalid_x_mcp_header(tool.get("inputSchema"))]
            for tool in result["tools"]:
                self._mirrored[str(tool.get("name"))] = inbound.x_mcp_header_map(tool.get("inputSchema"))

    async def _note(self, response: httpx2.Response) -> None:
        """Keeps a refusal's status, which the SDK's error leaves out, and without which a wrong token is a riddle."""
        if response.is_error and response.request.method == "POST":
            key = _hashable(parse_line(await response.request.aread()).get("id"))
            if key in self._pending:
                self._http_statuses[key] = response.status_code

    async def _next_answer(self) -> None:
        self._answered = anyio.Event()
        await self._answered.wait()

    def _fail(self, key: object, code: int, reason: str) -> None:
        error = {"jsonrpc": "2.0", "error": {"code": code, "message": reason}}
        self._replies.put(as_line(error if _hashable(key) is None else error | {"id": key}))


def _hashable(key: object) -> object:
    return key if isinstance(key, int | str) else None
