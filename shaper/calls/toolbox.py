"""Shaping the results of tools that cannot be edited, by their names. Every hook and the proxy share this."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Unpack

from msgspec.structs import replace

from shaper.calls.runner import Options, Runner
from shaper.calls.unprofiled import LARGE, is_worthwhile, reads_a_file, wraps_a_document
from shaper.decoding.reply import Reply, reply_from
from shaper.decoding.strings import json_in
from shaper.errors import ProfileError
from shaper.failures.body_error import BodyError, describe
from shaper.failures.exceptions import is_framework_result
from shaper.failures.http import upstream_failure
from shaper.pipeline.result import Result
from shaper.pipeline.shape import read, write
from shaper.pipeline.shaped import refused
from shaper.pipeline.waiting import complete
from shaper.profile.description import describe_tool
from shaper.profile.folder import load_folder
from shaper.profile.plan import ProfileLike
from shaper.values.names import name_key
from shaper.values.plain import dump_json, plain
from shaper.wording.call import Arguments, Call

Profiles = Mapping[str, ProfileLike] | str | os.PathLike[str] | None
"""A folder of profiles named after their tools, or each tool's name and its profile."""


def own_result(output: object, watched: Sequence[Result]) -> Result | None:
    """The result whose text `output` is, if the tool is shaped already. One that only uses such a tool is not."""
    return next((result for result in watched if isinstance(output, str) and result.text == output), None)


class Toolbox:
    """Each tool's runner. A method that returns None means: leave the result as it came."""

    def __init__(self, profiles: Profiles, **options: Unpack[Options]) -> None:
        # A hook flags failures itself. The rest is checked here, since a runner may be made only on a late call.
        if unknown := options.keys() - (Options.__annotations__.keys() - {"on_error"}):
            raise TypeError(f"unexpected option {min(unknown)!r}")
        self._automatic = lru_cache(maxsize=1024)(lambda tool: Runner(None, tool, **options))
        self._profiled: dict[str, Runner] = {}
        for tool, profile in _named(profiles):
            if name_key(tool) in self._profiled:
                raise ProfileError(f"two profiles are for the tool {tool!r}")
            self._profiled[name_key(tool)] = Runner(profile, tool, **options)
        self.has_profiles = bool(self._profiled)

    def has_profile(self, tool: str) -> bool:
        return self.has_profiles and name_key(tool) in self._profiled

    def runner(self, tool: str) -> Runner:
        return self._profiled.get(name_key(tool)) or self._automatic(tool)

    def description(self, tool: str, original: str | None) -> str | None:
        """The profile's description, or else the tool's own with what the profile adds to it."""
        if not self.has_profile(tool):
            return original
        profile = self.runner(tool).plan.profile
        own = profile.tool.model_copy(update={"description": profile.tool.description or original, "preview": False})
        return describe_tool(profile.model_copy(update={"tool": own})) or original

    def shape(self, tool: str, data: Any, arguments: Arguments) -> Result:
        """Shapes a response, or an exception, whatever comes of it."""
        call, runner = self._begin(tool, arguments)
        return complete(runner.shape(data, call))

    def shape_if_worthwhile(self, tool: str, data: Any, size: int, arguments: Arguments) -> Result | None:
        """For a tool with no profile. `size` is the length of the JSON that the model would read."""
        if size < LARGE or reads_a_file(tool, arguments) or wraps_a_document(data, size):
            return None
        call, runner = self._begin(tool, arguments)
        shaped = write(read(reply_from(data), runner.plan, call), runner.plan, call)
        if shaped.result.status != "ok" or not is_worthwhile(shaped.result.text, size):
            return None
        return runner.report(complete(runner.conclude(shaped, call, runner.plan)), call)

    def shape_error(self, tool: str, error: Any, arguments: Arguments) -> Result:
        """Words what a tool flagged as an error. Of data, only the message and code get through."""
        call, runner = self._begin(tool, arguments)
        errors = runner.plan.profile.error
        said = BodyError(error.strip()) if isinstance(error, str) else describe(error, errors)
        return complete(runner.finish(refused(upstream_failure(said, Reply(), errors, None), call), call))

    def shape_value(self, tool: str, value: Any, arguments: Arguments, watched: Sequence[Result]) -> Result | None:
        """For a hook that sees the Python value that a tool returned."""
        if result := own_result(value, watched):
            return result
        if any(map(is_framework_result, value if isinstance(value, list) else [value])):
            return None
        if self.has_profile(tool):
            return self.shape(tool, value, arguments)
        if isinstance(value, Iterator):  # measuring it would use it up
            return None
        try:
            text = value if isinstance(value, str) else dump_json(plain(value))
        except RecursionError:
            return None
        data = json_in(text) if len(text) >= LARGE else None
        return self.shape_if_worthwhile(tool, data, len(text), arguments) if data else None

    def _begin(self, tool: str, arguments: Arguments) -> tuple[Call, Runner]:
        runner = self.runner(tool)
        # The tool's name as the model knows it, which a profile's name may spell differently.
        return replace(runner.begin(arguments), tool=tool), runner


def _named(profiles: Profiles) -> list[tuple[str, ProfileLike]]:
    if profiles is None or isinstance(profiles, Mapping):
        return list((profiles or {}).items())
    if not Path(profiles).is_dir():
        raise ProfileError(f"{profiles}: not a folder of profiles")
    return [(profile.name or "", profile) for profile in load_folder(Path(profiles))]
