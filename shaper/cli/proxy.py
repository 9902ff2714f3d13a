from pathlib import Path

from shaper.cli import UsageError
from shaper.cli.hosting import LogOption, RedisOption, open_store
from shaper.proxy.pipes import run_proxy
from shaper.proxy.samples import SampleFolder
from shaper.proxy.tools import ProxiedTools


def run(
    *command: str,
    profiles: Path | None = None,
    redis: RedisOption = None,
    log: LogOption = None,
    save_samples: Path | None = None,
) -> int:
    """Run a stdio MCP server and shape its tools' results. Exits with the server's status.

    Parameters
    ----------
    command
        The server's command, after a double hyphen.
    profiles
        A folder of profiles, each named after its tool. Other tools' large JSON results are shaped automatically.
    save_samples
        Save each tool's first responses in this folder, for shaper init.
    """
    if not command:
        raise UsageError("give the server's command, as in: shaper proxy -- npx some-server")
    samples = SampleFolder(save_samples) if save_samples else None
    return run_proxy(command, ProxiedTools(profiles, open_store(redis), log, samples))
