"""The command line: arguments and printing only."""

import io
import keyword
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError

from shaper.errors import ProfileError

# Each is imported only when it runs, so that one command's start-up does not pay for another's.
_COMMANDS = {
    "shape": "Shape one response.",
    "bench": "Show where the tokens go, before and after.",
    "init": "Draft a profile from sample responses.",
    "import": "Write profiles from an OpenAPI or Swagger document.",
    "check": "Check profiles against their samples, for CI.",
    "profiles": "List the profiles that can be loaded by name.",
    "call": "Call a profile's API.",
    "serve": "Serve profiles that have a request as MCP tools.",
    "proxy": "Shape the results of another MCP server.",
    "eval": "Compare a model's accuracy on raw and shaped responses.",
    "stats": "Sum up a log of calls.",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 for success, 1 for an error result or a failed check, 2 for wrong usage or a bad profile."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    app = App(
        name="shaper",
        help="Turns tool responses into compact text for a model.",
        version=_version,
        result_action="return_value",
    )
    for name, summary in _COMMANDS.items():
        module = f"{name}_" if keyword.iskeyword(name) else name
        app.command(f"shaper.cli.{module}:run", name=name, help=summary)
    try:
        return app(arguments, exit_on_error=False) or 0
    except CycloptsError:
        return 2
    except (ProfileError, UsageError, OSError) as error:
        print(f"shaper: {error}", file=sys.stderr)
        return 2


def _version() -> str:
    from importlib.metadata import version

    return version("tool-shaper")


class UsageError(Exception):
    """A mistake on the command line that the parser cannot see."""
