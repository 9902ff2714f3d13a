import logging
import os
import time
from contextlib import suppress
from pathlib import Path

from shaper.api.tool import ApiTool
from shaper.cli.common import JsonOption, key_values, print_result
from shaper.profile.plan import plan_for
from shaper.values.exact_json import parse_json

_KEPT_SECONDS = 24 * 3600  # a code lapses far sooner, but one that is sent again is told that it was used


class _Confirmations:
    """On disk, since a preview and its confirmation are two runs of the command."""

    def __init__(self) -> None:
        self._folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "shaper"

    def put(self, key: str, value: bytes, /) -> bool:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for old in (*self._folder.glob("confirm-*"), *self._folder.glob("sent-*")):
            with suppress(FileNotFoundError):  # another run has taken it
                if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    old.unlink()
        return (self._folder / key).write_bytes(value) > 0

    def get(self, key: str, /) -> bytes | None:
        file = self._folder / key
        return file.read_bytes() if file.exists() else None

    def take(self, key: str, /) -> bytes | None:
        try:
            value = self.get(key)
            (self._folder / key).unlink()  # of two runs that read it, only one can remove it
        except FileNotFoundError:
            return None
        return value


def run(profile: str, /, *arguments: str, as_json: JsonOption = False) -> int:
    """Call a profile's API and print the shaped text.

    Parameters
    ----------
    profile
        The name or path of a profile that has a request table.
    arguments
        Each as name=value, with JSON for an array or an object.
        A write prints a preview; run it again with its confirm=CODE.
    """
    logging.getLogger("shaper").addHandler(logging.NullHandler())  # the text says what failed
    tool = ApiTool(profile, confirmations=_Confirmations())
    given = key_values(arguments)
    for name, param in plan_for(profile).profile.params.items():
        if param.type == "any" and name in given:  # the other types read their own text
            with suppress(ValueError, ArithmeticError):
                given[name] = parse_json(given[name])
    return print_result(tool.call(given), as_json=as_json)
