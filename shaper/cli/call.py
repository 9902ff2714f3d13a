import logging
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from shaper.api.tool import ApiTool
from shaper.authoring.samples import UnusableSample, masked_sample
from shaper.callers import Caller, calling_as
from shaper.cli import UsageError
from shaper.cli.common import JsonOption, key_values, print_result
from shaper.cli.options import Flag, Repeated, read_headers
from shaper.pipeline.page import Reading
from shaper.profile.files import BUNDLED, find
from shaper.profile.plan import Plan, plan_for
from shaper.values.exact_json import parse_json
from shaper.wording.call import Call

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


def run(
    profile: str,
    /,
    *arguments: str,
    as_json: JsonOption = False,
    save_sample: Flag = False,
    caller: str | None = None,
    header: Repeated = (),
) -> int:
    """Call a profile's API and print the shaped text.

    Parameters
    ----------
    profile
        The name or path of a profile that has a request table.
    arguments
        Each as name=value, with JSON for an array or an object.
        A write prints a preview; run it again with its confirm=CODE.
    save_sample
        Also save the response, with credentials masked, as the profile's sample for init and check.
    caller
        The id to call as, for a profile that sends it.
    header
        One of the caller's own: "NAME: text with ${VARIABLES}", or NAME=VARIABLE. It may be given several times.
    """
    logging.getLogger("shaper").addHandler(logging.NullHandler())  # the text says what failed
    readings: list[tuple[Reading, Call]] = []
    tool = ApiTool(profile, confirmations=_Confirmations(), on_reading=lambda *read: readings.append(read))
    given, plan = key_values(arguments), plan_for(profile)
    if save_sample and "all_pages" in given:
        raise UsageError("a sample is one response, so --save-sample does not go with all_pages")
    for name, param in plan.profile.params.items():
        if param.type == "any" and name in given:  # the other types read their own text
            with suppress(ValueError, ArithmeticError):
                given[name] = parse_json(given[name])
    with calling_as(Caller(caller, {name.lower(): value for name, value in read_headers(header).items()})):
        status = print_result(tool.call(given), as_json=as_json)
    if not save_sample:
        return status
    try:
        print(f"Saved {_save(readings, plan, find(profile))}. Read it before you commit it.", file=sys.stderr)
    except UnusableSample as reason:
        print(f"shaper: no sample was saved: {reason}", file=sys.stderr)
        return 1
    return status


def _save(readings: list[tuple[Reading, Call]], plan: Plan, profile_file: Path) -> Path:
    if profile_file.parent.samefile(BUNDLED):
        raise UnusableSample("the profile is a bundled one; extend it with one of your own")
    if not readings:
        raise UnusableSample("no request was sent")
    reading, call = readings[-1]
    # A response that no longer fits the profile is the very sample to mend it by.
    if (
        reading.verdict.is_error
        and (failure := reading.verdict.failure)
        and failure.layer not in ("shape", "validation")
    ):
        raise UnusableSample("the call failed")
    sample = masked_sample(reading.reply, plan, call.redactor, profile_file)
    sample.path.parent.mkdir(exist_ok=True)
    sample.path.write_bytes(sample.body)
    return sample.path
