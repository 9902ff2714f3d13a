import sys
from contextlib import suppress
from typing import Annotated

from cyclopts import Parameter, validators

from shaper.cli import UsageError
from shaper.cli.options import (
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

Port = Annotated[int | None, Parameter(validator=validators.Number(gte=0, lte=65535))]


def run(
    *profiles: str,
    http: Port = None,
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
        Serve streamable HTTP on this port of 127.0.0.1, in place of stdio. 0 takes a free port.
    """
    if log:
        open_log(log, name)
    with kept_for_good():
        try:
            from shaper.integrations.server import HOST, build_server, listen, serve_http, serve_stdio
        except ModuleNotFoundError as error:
            raise UsageError(f"serve needs the mcp extra ({error}): pip install mcp") from None
        server = build_server(
            profiles, open_store(redis), log, name, want=want, whole_up_to=sizes_by_pattern(whole_up_to)
        )
    with suppress(KeyboardInterrupt):
        if http is None:
            serve_stdio(server)
        else:
            listener = listen(http)
            print(f"Serving on http://{HOST}:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
            serve_http(server, listener)
    return 0
