"""`shaper serve` over HTTP: the ASGI app, and running it under uvicorn. Needs the `mcp` extra."""

import logging
import signal
import socket
import sys
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from typing import cast
from urllib.parse import urlsplit

import anyio.to_thread
import uvicorn
from mcp.server.auth.middleware.bearer_auth import BearerAuthBackend, RequireAuthMiddleware
from mcp.server.auth.provider import TokenVerifier
from mcp.server.auth.routes import build_resource_metadata_url, create_protected_resource_routes
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import AnyHttpUrl
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.supervisors import Multiprocess

from shaper.calls.call_log import log_at
from shaper.calls.toolbox import WholeUpTo
from shaper.held.stores import MemoryStore
from shaper.integrations.auth import CannotVerify, JwtIssuer, TokenFile
from shaper.integrations.server import build_server
from shaper.pipeline.holding import Store
from shaper.pipeline.waiting import complete_async, wait_for

__all__ = ["JwtIssuer", "TokenFile", "asgi_app"]

LOCAL_HOSTS = ("127.0.0.1", "localhost", "[::1]")

_MAX_REQUEST = 4 * 1024 * 1024
_SECONDS_TO_FINISH = 60  # for the calls in flight at SIGTERM
_KEEP_ALIVE = 75  # seconds; longer than a balancer's 60, or it might send a request on a connection that is closing


def asgi_app(
    profiles: Iterable[str],
    store: Store,
    verifier: TokenVerifier | None,
    *,
    log: str | None = None,
    name: str | None = None,
    want: bool = True,
    whole_up_to: WholeUpTo = None,
) -> Starlette:
    """The server of `shaper serve --http`, with /mcp and /healthz. It needs its lifespan to be run.

    `verifier` is a `TokenFile`, a `JwtIssuer` or any token verifier of the MCP SDK. With None there is no sign-in,
    so the app must listen on loopback only. Several workers need a store that they share.
    """
    sessions = StreamableHTTPSessionManager(
        build_server(profiles, store, log, name, want=want, whole_up_to=whole_up_to),
        json_response=True,  # a stream would be cut at SIGTERM
        # A session lives in one process. It is kept where that is all there is, to tell local clients apart.
        stateless=verifier is not None or not isinstance(store, MemoryStore),
        security_settings=None if verifier else _for_this_machine(),
        max_request_body_size=_MAX_REQUEST,
    )

    @asynccontextmanager
    async def lifespan(_app: Starlette) -> AsyncIterator[None]:
        async with sessions.run():
            yield
        if log:  # uvicorn ends by raising its signal again, so nothing runs at exit
            await anyio.to_thread.run_sync(log_at(log).flush)

    async def health(_request: Request) -> Response:
        try:
            await complete_async(wait_for(store.get, "healthz"))
        except Exception:
            return PlainTextResponse("the store does not answer\n", 503)
        return PlainTextResponse("ok\n")

    endpoint = StreamableHTTPASGIApp(sessions)
    routes = [Route("/mcp", _Admission(endpoint, verifier) if verifier else endpoint), Route("/healthz", health)]
    routes += _Discovery(verifier).routes if isinstance(verifier, JwtIssuer) else []
    return Starlette(routes=routes, lifespan=lifespan, exception_handlers={CannotVerify: _unavailable})


def _for_this_machine() -> TransportSecuritySettings:
    """With no sign-in, only its Host and Origin tell a web page's request from a local client's."""
    hosts = [f"{host}{port}" for host in LOCAL_HOSTS for port in ("", ":*")]
    return TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=[f"http://{host}" for host in hosts])


async def _unavailable(_request: Request, error: Exception) -> Response:
    """Not a 401, on which a client would throw a good token away."""
    logging.getLogger("shaper").error("no token can be checked: %s", error)
    return PlainTextResponse("tokens cannot be checked just now\n", 503, {"Retry-After": "5"})


class _Admission:
    """The SDK's bearer middleware, under whichever host name the server is reached by."""

    def __init__(self, app: ASGIApp, verifier: TokenVerifier) -> None:
        self._app, self._issuer = app, verifier if isinstance(verifier, JwtIssuer) else None
        self._authenticated = AuthenticationMiddleware(self._require_a_caller, BearerAuthBackend(verifier))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        if (origin := request.headers.get("origin")) and not self._is_own(origin, request):
            await PlainTextResponse("Invalid Origin header", 403)(scope, receive, send)
        else:
            await self._authenticated(scope, receive, send)

    def _is_own(self, origin: str, request: Request) -> bool:
        hosts = request.url.netloc, urlsplit(_resource(self._issuer, request)).netloc
        return origin.lower().partition("://")[2] in map(str.lower, hosts)

    async def _require_a_caller(self, scope: Scope, receive: Receive, send: Send) -> None:
        metadata = None
        if self._issuer and not scope["user"].is_authenticated:
            metadata = build_resource_metadata_url(AnyHttpUrl(_resource(self._issuer, Request(scope))))
        await RequireAuthMiddleware(self._app, [], metadata)(scope, receive, send)


class _Discovery:
    """Tells a client where to sign in."""

    def __init__(self, issuer: JwtIssuer) -> None:
        self._issuer = issuer
        self.routes = [
            Route("/.well-known/oauth-protected-resource{path:path}", self),
            Route("/.well-known/oauth-authorization-server", self._to_the_issuer),
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # As texts, since a URL would gain a slash, and clients compare both exactly.
        resource, issuer = cast("list[AnyHttpUrl]", [_resource(self._issuer, Request(scope)), self._issuer.url])
        [route] = create_protected_resource_routes(resource, [issuer])
        await route.handle(scope, receive, send)

    async def _to_the_issuer(self, _request: Request) -> Response:
        """A client of 2025-03-26 looks for the issuer's own metadata here."""
        return RedirectResponse(await anyio.to_thread.run_sync(self._issuer.metadata_url))


def _resource(issuer: JwtIssuer | None, request: Request) -> str:
    """The server's public URL. By MCP's rules that is the audience, but some issuers use a name of their own."""
    if issuer and issuer.audience.startswith(("https://", "http://")):
        return issuer.audience
    try:
        return str(AnyHttpUrl(f"{request.url.scheme}://{request.url.netloc}{request.scope.get('root_path', '')}/mcp"))
    except ValueError:
        raise HTTPException(400, "Invalid Host header") from None


def listen(host: str, port: int) -> socket.socket:
    listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    # asyncio does this only for sockets of its own making; without it each reply waits for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Workers(Multiprocess):
    def keep_subprocess_alive(self) -> None:
        # While this process has a worker's end of the pipe open too, it waits out the whole health check for one
        # that dies during it, and meanwhile replaces no worker and heeds no signal.
        for worker in self.processes:
            worker.child_conn.close()
        super().keep_subprocess_alive()

    def terminate_all(self) -> None:
        # Or it would take connections that nobody answers, where a balancer should be refused and go elsewhere.
        for listener in self.sockets:
            listener.close()
        super().terminate_all()


def serve_http(make_app: Callable[[], ASGIApp], listener: socket.socket, workers: int) -> None:
    """Each worker makes its own app. With several, `make_app` is pickled, and one that dies is replaced."""
    config = uvicorn.Config(
        make_app,
        factory=True,
        workers=workers,
        log_level="warning",
        timeout_keep_alive=_KEEP_ALIVE,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        timeout_worker_healthcheck=_SECONDS_TO_FINISH,  # parsing a large response keeps a worker from answering
    )
    if workers > 1:
        _Workers(config, [listener]).run()
    else:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        uvicorn.Server(config).run([listener])
