import gc
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from shaper.cli import UsageError
from shaper.cli.options import (
    Count,
    LogOption,
    NameOption,
    RedisOption,
    WantOption,
    WholeOption,
    open_log,
    open_store,
    sizes_by_pattern,
)
from shaper.values.exact_json import kept_for_good

if TYPE_CHECKING:
    from starlette.applications import Starlette

_ADDRESS = re.compile(r"(?:(?P<host>[\w.-]+|\[[\w:.%]+\]):)?(?P<port>\d{1,5})", re.ASCII)
_HIGHEST_PORT = 65535
_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # at Python's 700, searching the calls in flight takes a twentieth of the time

T = TypeVar("T")


def run(
    *profiles: str,
    http: str | None = None,
    tokens: str | None = None,
    jwt_issuer: str | None = None,
    jwt_audience: str | None = None,
    workers: Count = None,
    whole_up_to: WholeOption = (),
    want: WantOption = True,
    name: NameOption = None,
    redis: RedisOption = None,
    log: LogOption = None,
) -> int:
    """Serve profiles that have a request as MCP tools, with read_result.

    Parameters
    ----------
    profiles
        Names or paths of profiles, or folders of them.
    http
        Serve streamable HTTP at PORT or HOST:PORT, in place of stdio. The host is 127.0.0.1, and port 0 a free one.
    tokens
        Admit the callers in this TOML file, which has a line name = "token" for each.
    jwt_issuer
        Admit the callers whose JWTs the issuer at this URL has signed.
    jwt_audience
        The audience that a JWT must name: as a rule, this server's public URL.
    workers
        The number of processes. More than one need Redis.
    """
    if http is None and any(option is not None for option in (tokens, jwt_issuer, jwt_audience, workers)):
        raise UsageError("--tokens, --jwt-issuer and --workers go with --http")
    if tokens is not None and jwt_issuer is not None:
        raise UsageError("give either --tokens or --jwt-issuer, since one name could stand for two callers")
    if bool(jwt_issuer) != bool(jwt_audience) or jwt_issuer == "":
        raise UsageError("--jwt-issuer URL and --jwt-audience A go together")
    if (workers or 1) > 1 and not redis:
        raise UsageError("several workers need --redis, to share their results and confirmation codes")
    options = {"log": log, "name": name, "want": want, "whole_up_to": sizes_by_pattern(whole_up_to)}
    settings = _Settings(profiles, redis, tokens, jwt_issuer, jwt_audience or "", options)
    with kept_for_good():
        try:
            from shaper.integrations.server import build_server, serve_stdio
        except ModuleNotFoundError as error:
            raise UsageError(f"serve needs the mcp extra ({error}): pip install mcp") from None
    with suppress(KeyboardInterrupt):
        if http is None:
            serve_stdio(settings.made(build_server))
        else:
            _serve_http(settings, http, workers or 1)
    return 0


@dataclass
class _Settings:
    """All that a worker needs to make the server for itself."""

    profiles: tuple[str, ...]
    redis: str | None
    tokens: str | None
    jwt_issuer: str | None
    jwt_audience: str
    options: dict[str, Any]

    def made(self, make: Callable[..., T], *more: object) -> T:
        if self.options["log"]:
            open_log(self.options["log"], self.options["name"])
        with kept_for_good():
            return make(self.profiles, open_store(self.redis), *more, **self.options)

    def app(self) -> "Starlette":
        from shaper.integrations.asgi import asgi_app
        from shaper.integrations.auth import CannotVerify, JwtIssuer, TokenFile

        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        try:
            issuer = JwtIssuer(self.jwt_issuer, self.jwt_audience) if self.jwt_issuer else None
            return self.made(asgi_app, issuer if self.tokens is None else TokenFile(self.tokens))
        except CannotVerify as error:
            raise UsageError(str(error)) from None


def _serve_http(settings: _Settings, address: str, workers: int) -> None:
    from shaper.integrations.asgi import LOCAL_HOSTS, listen, serve_http

    if not (found := _ADDRESS.fullmatch(address)) or int(found["port"]) > _HIGHEST_PORT:
        raise UsageError(f"--http takes PORT or HOST:PORT, as in 8000, 0.0.0.0:8000 or [::]:8000, not {address!r}")
    host = (found["host"] or LOCAL_HOSTS[0]).lower()
    if host not in LOCAL_HOSTS and settings.tokens is None and not settings.jwt_issuer:
        raise UsageError(f"others could reach {host} and use the tools' credentials, so give --tokens or --jwt-issuer")
    app = settings.app()  # here too where there are workers, so that a mistake stops the command
    listener = listen(host.strip("[]"), int(found["port"]))
    print(f"Serving on http://{host}:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
    serve_http(settings.app if workers > 1 else lambda: app, listener, workers)
