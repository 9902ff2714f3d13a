import sys
from contextlib import suppress
from typing import Annotated

from cyclopts import Parameter, validators

from shaper.cli import UsageError
from shaper.cli.options import LogOption, NameOption, RedisOption, open_store
from shaper.values.exact_json import kept_for_good

Port = Annotated[int | None, Parameter(validator=validators.Number(gte=0, lte=65535))]


def run(
    *profiles: str, http: Port = None, name: NameOption = None, redis: RedisOption = None, log: LogOption = None
) -> int:
    """Serve profiles that have a request as MCP tools, with read_result.

    Parameters
    ----------
    profiles
        Names or paths of profiles, or folders of them.
    http
        Serve streamable HTTP on this port of 127.0.0.1, in place of stdio. 0 takes a free port.
    """
    with kept_for_good():
        try:
            from shaper.integrations.server import HOST, build_server, listen, serve_http, serve_stdio
        except ModuleNotFoundError as error:
            raise UsageError(f"serve needs the mcp extra ({error}): pip install mcp") from None
        server = build_server(profiles, open_store(redis), log, name)
    with suppress(KeyboardInterrupt):
        if http is None:
            serve_stdio(server)
        else:
            listener = listen(http)
            print(f"Serving on http://{HOST}:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
            serve_http(server, listener)
    return 0
