import shlex
from pathlib import Path
from typing import Literal

from shaper.cli import UsageError
from shaper.cli.options import (
    Count,
    LogOption,
    NameOption,
    RedisOption,
    Repeated,
    WantOption,
    WholeOption,
    open_store,
    sizes_by_pattern,
)
from shaper.proxy.results import SampleFolder
from shaper.proxy.stdio import ServerProcess, run_proxy
from shaper.proxy.tools import ServerTools
from shaper.redaction.redactor import NO_SECRETS


def run(
    *command: str,
    profiles: Path | None = None,
    skip: Repeated = (),
    max_rows: Count = None,
    max_bytes: Count = None,
    whole_up_to: WholeOption = (),
    want: WantOption = True,
    language: Literal["en", "ko"] | None = None,
    name: NameOption = None,
    redis: RedisOption = None,
    log: LogOption = None,
    save_samples: Path | None = None,
) -> int:
    """Run a stdio MCP server and shape its tools' results. Exits with the server's status.

    Parameters
    ----------
    command
        The server's command, after a double hyphen. For a remote server, that of a bridge: npx -y mcp-remote URL.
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
    save_samples
        Save each tool's first responses in this folder, for shaper init.
    """
    if not command:
        raise UsageError("give the server's command, as in: shaper proxy -- npx some-server")
    if command[0].lower().startswith(("http://", "https://")):
        url = shlex.quote(NO_SECRETS.message(command[0]))
        raise UsageError(
            "the proxy runs a server's command, and does not connect to a URL itself. "
            f"To reach a remote server, put a stdio bridge between them:\n  shaper proxy -- npx -y mcp-remote {url}"
        )
    samples = SampleFolder(save_samples) if save_samples else None
    store = open_store(redis)
    tools = ServerTools(
        profiles,
        name=name,
        skip=skip,
        max_rows=max_rows,
        max_bytes=max_bytes,
        whole_up_to=sizes_by_pattern(whole_up_to),
        want=want,
        language=language,
        store=store,
        log=log,
    )
    return run_proxy(ServerProcess(command), tools, samples)
