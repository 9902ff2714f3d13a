"""The command line: arguments and printing only."""

import io
import os
import re
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError

from shaper.errors import ProfileError

# Each is imported only when it runs, so that one command's start-up does not pay for another's.
_COMMANDS = {
    "shape": "Shape one response.",
    "bench": "Show where the tokens go, before and after.",
    "init": "Draft a profile from sample responses.",
    "import": "Write profiles from an OpenAPI, Swagger or WSDL document.",
    "check": "Check profiles against their samples, for CI.",
    "profiles": "List the profiles that can be loaded by name.",
    "call": "Call a profile's API.",
    "serve": "Serve profiles that have a request as MCP tools.",
    "proxy": "Shape the results of another MCP server.",
    "wrap": "Put the proxy before the servers in a host's file.",
    "unwrap": "Take the proxy out of a host's file.",
    "eval": "Compare a model's accuracy on raw and shaped responses.",
    "stats": "Sum up a log of calls.",
}
_FUNCTIONS = {"import": "import_:run", "unwrap": "wrap:undo"}
_IN_HOME = re.compile(r"(--[\w-]+=)?(~(?:[/\\].*)?)")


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
        app.command(f"shaper.cli.{_FUNCTIONS.get(name, f'{name}:run')}", name=name, help=summary)
    try:
        return app(_with_home(sys.argv[1:] if arguments is None else arguments), exit_on_error=False) or 0
    except CycloptsError:
        return 2
    except (ProfileError, UsageError, OSError) as error:
        print(f"shaper: {error}", file=sys.stderr)
        return 2


def _with_home(arguments: Sequence[str]) -> list[str]:
    """Expands ~ as a shell would have, since a host starts a command without one. A server's own arguments stay."""
    end = arguments.index("--") if "--" in arguments and arguments[0] == "proxy" else len(arguments)
    found = [(_IN_HOME.fullmatch(each), each) for each in arguments[:end]]
    return [
        *((path[1] or "") + os.path.expanduser(path[2]) if path else each for path, each in found),
        *arguments[end:],
    ]


def _version() -> str:
    from importlib.metadata import version

    return version("tool-shaper")


class UsageError(Exception):
    """A mistake on the command line that the parser cannot see."""
