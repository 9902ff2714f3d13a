from collections.abc import Callable, Iterable
from pathlib import Path

from shaper.cli import UsageError
from shaper.cli.options import Flag
from shaper.proxy.config_files import ConfigError, ConfigFile, Keys
from shaper.proxy.wrapping import Change, known_files, unwrapped, wrapped


def run(config: Path | None = None, /, *, log: Path = Path("~/.shaper/calls.jsonl"), dry_run: Flag = False) -> int:
    """Put the proxy before each server in a file of Claude Code, Claude Desktop, Cursor, VS Code or Codex.

    Parameters
    ----------
    config
        The host's file. With none, the usual paths are listed.
    log
        The file in which the proxies log their calls, for shaper stats.
    dry_run
        Show the changes, and write nothing.
    """
    log = log.expanduser().absolute()
    return _edit(config, lambda file: wrapped(file, log), dry_run, f" To see what it saves: shaper stats {log}")


def undo(config: Path | None = None, /, *, dry_run: Flag = False) -> int:
    """Take the proxy out of a host's file. All else in it stays.

    Parameters
    ----------
    config
        The host's file. With none, the usual paths are listed.
    dry_run
        Show the changes, and write nothing.
    """
    return _edit(config, unwrapped, dry_run)


def _edit(
    config: Path | None, plan: Callable[[ConfigFile], Iterable[tuple[Keys, Change]]], dry_run: bool, advice: str = ""
) -> int:
    if config is None:
        print("Give the file of your host. These are the usual ones:")
        for host, path in known_files():
            print(f"  {host:<15} {path}{'  (found)' if path.exists() else ''}")
        return 0
    try:
        file = ConfigFile(config)
        changes = dict(plan(file))
        if not changes:
            raise ConfigError(f"{config}: no MCP servers in it, under mcpServers, servers or mcp_servers")
        edits = {keys: change.edits for keys, change in changes.items() if change.edits}
        backup = file.save(edits) if edits and not dry_run else None
    except ConfigError as error:
        raise UsageError(str(error)) from None
    for keys, change in changes.items():
        name = f"{keys[-1]} (in {keys[1]})" if keys[0] == "projects" else keys[-1]
        print(f"{name}: now {change.note}" if change.edits else f"{name}: left alone, since {change.note}")
    print(f"The file as it was is in {backup}. Restart the host.{advice}" if backup else "Nothing was changed.")
    return 0
