import sys
from functools import partial
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Literal

from shaper.cli import UsageError
from shaper.cli.options import (
    Count,
    DenyOption,
    Flag,
    LogOption,
    MaskOption,
    NameOption,
    RedisOption,
    Repeated,
    WantOption,
    WholeOption,
    from_environment,
    items_of,
    open_log,
    open_store,
    read_headers,
    sizes_by_pattern,
)
from shaper.proxy.results import SampleFolder
from shaper.proxy.stdio import ServerProcess, Upstream, run_proxy
from shaper.proxy.tools import ServerTools


def run(
    *command: str,
    header: Repeated = (),
    url_variable: str | None = None,
    profiles: Path | None = None,
    skip: Repeated = (),
    deny: DenyOption = (),
    mask: MaskOption = (),
    max_rows: Count = None,
    max_bytes: Count = None,
    whole_up_to: WholeOption = (),
    want: WantOption = True,
    language: Literal["en", "ko"] | None = None,
    name: NameOption = None,
    redis: RedisOption = None,
    log: LogOption = None,
    exact_counts: Flag = False,
    save_samples: Path | None = None,
) -> int:
    """Shape the results of an MCP server, which is a command or a URL. Exits with the server's status.

    Parameters
    ----------
    command
        The server's command, after a double hyphen. Or the URL of a server that speaks streamable HTTP.
    header
        For a URL: "NAME: text with ${VARIABLES}", or NAME=VARIABLE. It may be given several times.
    url_variable
        The environment variable that holds the URL, for one that has a credential in it.
    profiles
        A folder of profiles, each named after its tool. Other tools' data and long texts are shaped automatically.
    skip
        Leave the tools that match this name or pattern alone. It may be given several times.
    max_rows
        The most rows to show, for tools with no profile.
    max_bytes
        The longest text, for tools with no profile.
    language
        That of the notices, for tools with no profile. By default the one that all the profiles have, or else en.
    exact_counts
        Count the log's tokens exactly, which takes 85 MB more. By default they are estimated.
    save_samples
        Save each tool's first responses in this folder, for shaper init.
    """
    url = from_environment(url_variable) if url_variable else None
    if command and command[0].lower().startswith(("http://", "https://")):
        url, command = command[0], command[1:]
    if bool(url) == bool(command):
        raise UsageError("give the server's command or else its URL, as in: shaper proxy -- npx some-server")
    if header and not url:
        raise UsageError("--header is for a server's URL, and not for a command")
    call_log = open_log(log, name) if log else None
    if call_log:
        call_log.estimates = not exact_counts
    samples = SampleFolder(save_samples) if save_samples else None
    tools = ServerTools(
        profiles,
        name=name,
        skip=skip,
        deny=items_of(deny),
        mask=items_of(mask),
        max_rows=max_rows,
        max_bytes=max_bytes,
        whole_up_to=sizes_by_pattern(whole_up_to),
        want=want,
        language=language,
        store=open_store(redis),
        log=log,
    )
    if call_log:
        tools.on_named = partial(setattr, call_log, "server")
    return run_proxy(_remote(url, read_headers(header)) if url else ServerProcess(command), tools, samples)


def _remote(url: str, headers: dict[str, str]) -> Upstream:
    if not find_spec("mcp"):
        raise UsageError("a URL needs the mcp extra: pip install mcp")
    # The SDK's packages import all of it, servers included. Its transport alone takes 27 MB less.
    unopened = [name for name in ("mcp", "mcp.client", "mcp.shared") if name not in sys.modules]
    for name in unopened:
        spec = find_spec(name)
        assert spec
        sys.modules[name] = module_from_spec(spec)
    try:
        from shaper.proxy.remote import RemoteServer
    finally:
        for name in unopened:
            del sys.modules[name]
    try:
        return RemoteServer(url, headers)
    except ValueError as error:
        raise UsageError(str(error)) from None
