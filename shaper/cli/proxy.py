from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from shaper.cli import UsageError
from shaper.integrations.proxy.pipes import run_proxy
from shaper.integrations.proxy.samples import SampleFolder
from shaper.integrations.proxy.tools import ProxiedTools
from shaper.pipeline.call import Store
from shaper.tools.stores import MemoryStore, RedisStore

RedisOption = Annotated[str | None, Parameter(help="Hold what is cut in the Redis at this URL, not in memory.")]
LogOption = Annotated[str | None, Parameter(help="Add a line a shaped call to this file, for shaper stats.")]


def open_store(redis: str | None) -> Store:
    try:
        return RedisStore(redis) if redis else MemoryStore()
    except (ImportError, ValueError) as error:
        raise UsageError(f"--redis: {error}") from None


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
