"""Shaping the results of tools that cannot be edited, by their names. Every hook and the proxy share this."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, Unpack, cast

from msgspec.structs import replace

from shaper.calls.passthrough import (
    LONG_TEXT,
    SMALL,
    is_cheaper,
    is_file_content,
    is_for_a_file,
    is_too_large_for_a_host,
    is_worthwhile,
)
from shaper.calls.policy import has_mask, in_force, masked_argument, tools_read_by, withholding
from shaper.calls.reader import Reader, description
from shaper.calls.runner import Options, Runner
from shaper.calls.signature import description_with_want, has_room_for_want, schema_with_want, take_want
from shaper.calls.telemetry import CallTrace, current_trace
from shaper.calls.unpaged import may_be_one_of_pages, read_unpaged
from shaper.decoding.reply import MAX_BODY, Reply, is_too_large, reply_from
from shaper.errors import ProfileError
from shaper.failures.exceptions import is_framework_result, log_bug
from shaper.failures.failure import Failure, failure_for
from shaper.failures.http import line_in
from shaper.failures.statements import says_failure, says_nothing_found
from shaper.pipeline.holding import is_one_of_pages
from shaper.pipeline.privacy import notes_on
from shaper.pipeline.result import Result, Shaped, announced, refused
from shaper.pipeline.shape import read_flagged, write
from shaper.pipeline.waiting import Waiting, wait_for
from shaper.profile.folder import common_language, describe_tool, load_folder
from shaper.profile.model import Profile
from shaper.profile.plan import Plan, ProfileLike, plan_for
from shaper.redaction.personal import FormName
from shaper.redaction.privacy import Redaction
from shaper.render.images import has_image
from shaper.tokens import Savings, savings_of
from shaper.values.names import name_key
from shaper.values.plain import dump_json, plain
from shaper.wording.call import READER, Arguments, Call

Profiles = Mapping[str, ProfileLike] | str | os.PathLike[str] | None
"""A folder of profiles named after their tools, or each tool's name and its profile."""

WholeUpTo = int | Mapping[str, int] | None
"""Tokens: for all tools, or for those that match each pattern. Of several patterns that match, the last counts."""

SLOW_TO_SHAPE = 100_000
"""Characters. A larger result is shaped apart from the calls that are waiting."""

_A_READER = re.compile(rf"(?:^|_){READER}(?:_|$)")


class HookOptions(Options, total=False):
    skip: Iterable[str]
    """Tools to leave alone, as names or as patterns such as "get_*"."""
    max_rows: int | None
    """The most rows to show, for tools with no profile."""
    max_bytes: int | None
    """The longest text, for tools with no profile."""
    whole_up_to: WholeUpTo
    """The size up to which a result is shown whole, for tools whose profile does not say."""
    deny: Iterable[str]
    """Keys to withhold from every tool's results, beside those that its profile denies. Skipping does not lift it."""
    mask: Iterable[FormName]
    """Forms of personal data to mask in them likewise."""
    language: Literal["en", "ko"] | None
    """That of the reader and of tools with no profile. By default it is the one that all the profiles have."""


class ToolSpec(NamedTuple):
    """A tool as a framework or a server declares it."""

    name: str
    description: str | None
    schema: Any
    writes: bool = False
    strict: bool = False


def hints_at_writing(read_only: object, destructive: object) -> bool:
    """Whether MCP's annotations mark a tool as writing. Most tools have none, and most of those only read."""
    return read_only is False or (destructive is True and not read_only)


class ToolCall(NamedTuple):
    name: str
    arguments: Arguments
    watched: Sequence[Result] = ()
    """The results of the shaped functions that ran during the call."""
    want: str = ""
    trace: CallTrace | None = None
    """For the proxy, where a call begins on one thread and ends on another."""

    def own_result(self, output: object) -> Result | None:
        """The result whose text `output` is, if the tool is shaped already. One that only uses such a tool is not."""
        return next((result for result in self.watched if isinstance(output, str) and result.text == output), None)


class Toolbox:
    """Each tool's runner. A method that gives None means: leave the result as it came."""

    def __init__(self, profiles: Profiles, **given: Unpack[HookOptions]) -> None:
        # A hook flags failures itself. The rest is checked here, since a runner may be made only on a late call.
        if unknown := given.keys() - (HookOptions.__annotations__.keys() - {"on_error"}):
            raise TypeError(f"unexpected option {min(unknown)!r}")
        language, whole_up_to = given.pop("language", None), given.pop("whole_up_to", None)
        self._skip, self._max_bytes = _texts(given.pop("skip", ())), given.pop("max_bytes", None)
        limits = {"max_rows": given.pop("max_rows", None), "max_bytes": self._max_bytes}
        limits = {key: value for key, value in limits.items() if value is not None}
        withheld = {"deny": _texts(given.pop("deny", ())), "mask": _texts(given.pop("mask", ()))}
        self._has_limits, self.withholds, self.wants = bool(limits), any(withheld.values()), given.get("want", False)
        options = cast(Options, given)

        def runner_for(profile: ProfileLike, tool: str) -> Runner:
            profile = withholding(profile, **withheld)
            return Runner(with_whole_up_to(profile, tool, whole_up_to), tool, **options)

        self._profiled: dict[str, Runner] = {}
        for tool, profile in _named(profiles):
            if name_key(tool) in self._profiled:
                raise ProfileError(f"two profiles are for the tool {tool!r}")
            self._profiled[name_key(tool)] = runner_for(profile, tool)
        self.has_profiles = bool(self._profiled)
        self.language = language or common_language(runner.plan.profile for runner in self._profiled.values())
        automatic = Profile().replace(language=self.language, **limits)
        self._automatic = lru_cache(maxsize=1024)(partial(runner_for, automatic))
        self._as_text = plan_for(automatic.replace(input="text", **withheld))
        of_reader = options.copy()
        self.store = of_reader.pop("store", None)
        self.reader = None if self.store is None else Reader(self.store, self.language, **of_reader)
        self.reader_description = description(self.language, want=self.wants)

    def skips(self, tool: str) -> bool:
        """Whether a tool is left alone. Only its full name lifts a profile: a pattern would do so by accident."""
        if name_key(tool) in self._profiled:
            return tool in self._skip
        return any(fnmatchcase(tool, pattern) for pattern in self._skip)

    def has_profile(self, tool: str) -> bool:
        return self.has_profiles and name_key(tool) in self._profiled and tool not in self._skip

    def leaves_unread(self, tool: str) -> bool:
        return self.skips(tool) and not self.withholds

    def guards(self, tool: str) -> bool:
        """Whether a tool's result may not reach a model unread."""
        return self.withholds or self.has_profile(tool)

    def runner(self, tool: str) -> Runner:
        return self._profiled[name_key(tool)] if self.has_profile(tool) else self._automatic(tool)

    def plan(self, tool: str) -> Plan:
        return self.runner(tool).plan

    def redaction(self, tool: str) -> Redaction | None:
        """For what goes on unshaped. None where nothing is withheld from the tool."""
        privacy = self.plan(tool).privacy
        return privacy.begin() if privacy else None

    def passed(self, tool: str, text: str) -> str:
        """A text that goes on unshaped, without what is withheld and with the lines that say so."""
        if (redaction := self.redaction(tool)) is None or (shown := redaction.data(text)) is text:
            return text
        return "\n".join([shown, *notes_on(redaction, self.plan(tool).words)])

    def description(self, tool: str, original: str | None) -> str | None:
        """The profile's description, or else the tool's own with what the profile adds to it."""
        if not self.has_profile(tool):
            return original
        profile = self.plan(tool).profile
        own = profile.tool.model_copy(update={"description": profile.tool.description or original, "preview": False})
        return describe_tool(profile.model_copy(update={"tool": own})) or original

    def offers_want(self, tool: ToolSpec) -> bool:
        if not self.wants or tool.writes or self.skips(tool.name) or _A_READER.search(tool.name):
            return False
        return self.runner(tool.name).offers_want and has_room_for_want(tool.schema)

    def with_want(self, tools: Iterable[ToolSpec], *, explains: bool = True) -> Iterator[ToolSpec]:
        """The tools, of which those that gain nothing are the same objects. With no reader, the first explains it."""
        explains = explains and self.reader is None
        for tool in tools:
            if self.offers_want(tool):
                plan = self.plan(tool.name)
                yield tool._replace(
                    description=description_with_want(tool.description, plan, explains=explains),
                    schema=schema_with_want(tool.schema, plan.profile.language, strict=tool.strict),
                )
                explains = False
            else:
                yield tool

    def call_of(self, tool: ToolSpec, arguments: Arguments) -> ToolCall:
        """A call as the tool is to get it. `want` is taken out only where it was offered."""
        own, want = take_want(arguments) if self.offers_want(tool) else (arguments, "")
        return ToolCall(tool.name, own, want=want)

    def refusal_of_arguments(self, asked: ToolCall) -> Waiting[Result | None]:
        """The answer to a call that is not to be made. A query, though, may well compare a mask."""
        if not has_mask(dict(asked.arguments)) or self.leaves_unread(asked.name) or _A_READER.search(asked.name):
            return None
        name = masked_argument(asked.name, asked.arguments, is_for_a_file=is_for_a_file(asked.arguments))
        return (yield from self._refuse(asked, "bad_arguments", "mask_as_argument", name=name)) if name else None

    def refusal_of_result(self, asked: ToolCall) -> Waiting[Result | None]:
        """The answer in place of what a shaper in another process has read for the model, unaware of this policy."""
        tools = tools_read_by(asked.name, asked.arguments, is_reader=bool(_A_READER.search(asked.name)))
        if asked.watched or not any(plan.privacy or plan.columns for plan in map(self.plan, tools)):
            return None
        return (yield from self._refuse(asked, "bad_arguments", "held_elsewhere"))

    def shape(self, asked: ToolCall, forms: Iterable[Any], sent: str | None = None) -> Waiting[Result]:
        """Shapes a response, or an exception, whatever comes of it.

        Of the `forms` that it came in, the first that fits the profile is taken. `sent` is what a model would read.
        """
        call, runner = self._begin(asked)
        attempts = []
        for form in forms:
            attempts.append((yield from _written(form, runner.plan, call)))
            if not _is_misfit(shaped := attempts[-1]):
                break
        else:
            if _would_quote_an_answer(shaped := attempts[0], runner.plan):
                return (yield from self.fail(asked, failure_for("undecodable")))
        return _reported((yield from runner.conclude(shaped, call, runner.plan)), sent, runner, call)

    def shape_if_worthwhile(self, asked: ToolCall, sent: str, *, is_error: bool = False) -> Waiting[Result | None]:
        """For a tool with no profile. `sent` is the text that a model would read."""
        if self.skips(asked.name) or _A_READER.search(asked.name):
            return None
        if is_too_large(sent):  # no model could read it either
            return (yield from self.refuse_as_too_large(asked))
        call, runner = self._begin(asked._replace(want="") if is_error else asked)
        wants_part = bool(call.want) and not call.wants_all
        if not wants_part and self._passes_unread(asked, sent, is_error):
            return None
        shaped = yield from _written(sent, runner.plan, call)
        if shaped.result.status == "error" and (is_error or is_too_large_for_a_host(sent)):
            shaped = yield from _written(sent, in_force(self._as_text).labelled(asked.name), call)
        if shaped.result.status == "error":
            return None
        is_limited = self._has_limits and shaped.result.cut
        # However small a page is, it needs its handle to be joined with the others.
        is_surely_paged = shaped.page.position.is_later_page or shaped.page.position.source_has_more
        is_needed = is_limited or (call.holds and is_surely_paged and is_one_of_pages(shaped))
        if not (is_needed or wants_part or is_worthwhile(shaped, sent)):
            return None
        result = yield from runner.conclude(shaped, call, runner.plan)
        if not (is_needed or result.is_answer or is_cheaper(result.text, sent)):
            return None
        return _reported(result, sent, runner, call)

    def _passes_unread(self, asked: ToolCall, sent: str, is_error: bool) -> bool:
        if is_error:
            is_small = len(sent) <= (self._max_bytes or LONG_TEXT)
        else:
            is_small = len(sent) <= SMALL and not self._has_limits
            is_small = is_small and not (self.store is not None and may_be_one_of_pages(asked.arguments, sent))
        if not sent or (is_small and not has_image(sent)):
            return True
        # With no store, what is cut from a file could never be read.
        can_be_cut = self.store is not None and is_too_large_for_a_host(sent)
        return not can_be_cut and is_file_content(asked.name, asked.arguments, sent)

    def shape_error(self, asked: ToolCall, error: Any) -> Waiting[Result]:
        """Words what a tool flagged as an error. Of data, only the message and code get past a whitelist."""
        reply, (call, runner) = Reply(error), self._begin(asked)
        return runner.finish(read_flagged(reply, runner.plan, call), call)

    def fail(self, asked: ToolCall, failure: Failure) -> Waiting[Result]:
        call, runner = self._begin(asked)
        return runner.finish(refused(failure, runner.plan, call), call)

    def refuse_as_too_large(self, asked: ToolCall) -> Waiting[Result]:
        return self._refuse(asked, "undecodable", "too_large", megabytes=MAX_BODY >> 20)

    def _refuse(self, asked: ToolCall, reason: str, phrase: str, **values: object) -> Waiting[Result]:
        return self.fail(asked, failure_for(reason, self.plan(asked.name).words(phrase, **values)))

    def shape_value(self, asked: ToolCall, value: Any) -> Waiting[Result | None]:
        """For a hook that sees the Python value that a tool returned."""
        if result := asked.own_result(value) or (yield from self.refusal_of_result(asked)):
            return result
        if is_framework_result(value):
            return None
        if self.has_profile(asked.name):
            return (yield from self.shape(asked, [value]))
        try:
            if (sent := _as_sent(value)) is not None:
                return (yield from self.shape_if_worthwhile(asked, sent)) or self._unshaped(asked, sent)
        except Exception as error:
            log_bug(error, asked.name, self.plan(asked.name).redactor)
        return (yield from self.shape(asked, [value])) if self.withholds else None

    def _unshaped(self, asked: ToolCall, sent: str) -> Result | None:
        text = self.passed(asked.name, sent)
        self.note_passed(asked, sent)
        return None if text is sent else announced(text, self.plan(asked.name))

    def note_passed(self, asked: ToolCall, sent: str, *, is_error: bool = False) -> None:
        """Logs a result that went on unshaped, since a saving counted without such results is too high."""
        runner = self.runner(asked.name)
        result = Result(sent, "error" if is_error else "ok", partial(_savings, sent, runner.plan))
        runner.record(result, asked.trace or current_trace.get(), passed=True)

    def _begin(self, asked: ToolCall) -> tuple[Call, Runner]:
        runner, trace = self.runner(asked.name), asked.trace or current_trace.get()
        # The tool's name as the model knows it, which a profile's name may spell differently.
        return replace(runner.begin(asked.arguments, want=asked.want, trace=trace), tool=asked.name), runner


def with_whole_up_to(profile: ProfileLike, tool: str, setting: WholeUpTo) -> ProfileLike:
    by_pattern = {"*": setting} if isinstance(setting, int) else setting or {}
    sizes = [size for pattern, size in by_pattern.items() if fnmatchcase(tool, pattern)]
    if not sizes or "whole_up_to" in (declared := plan_for(profile).profile).model_fields_set:
        return profile
    return declared.replace(whole_up_to=sizes[-1])


def _texts(given: Iterable[str] | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given or ())


def _named(profiles: Profiles) -> list[tuple[str, ProfileLike]]:
    if profiles is None or isinstance(profiles, Mapping):
        return list((profiles or {}).items())
    if not Path(profiles).is_dir():
        raise ProfileError(f"{profiles}: not a folder of profiles")
    return [(profile.name or "", profile) for profile in load_folder(Path(profiles))]


def _written(data: Any, plan: Plan, call: Call) -> Waiting[Shaped]:
    def shape() -> Shaped:
        return write(read_unpaged(reply_from(data), plan, call), plan, call)

    # Only a text goes to another thread: a cursor or a model's object may be bound to this one.
    return (yield from wait_for(shape)) if isinstance(data, str) and len(data) > SLOW_TO_SHAPE else shape()


def _is_misfit(shaped: Shaped) -> bool:
    failure = shaped.result.failure
    return failure is not None and failure.layer in ("decoding", "shape")


def _would_quote_an_answer(misfit: Shaped, plan: Plan) -> bool:
    """An API's one line of words is its message. A tool's may be its answer, which the whitelist must withhold."""
    line = line_in(misfit.reading.reply, plan)
    return bool(line and plan.columns) and not (plan.writes or says_failure(line) or says_nothing_found(line))


def _reported(result: Result, sent: str | None, runner: Runner, call: Call) -> Result:
    return runner.report(replace(result, _count=partial(_savings, sent, runner.plan)) if sent else result, call)


def _savings(sent: str, plan: Plan, text: str) -> Savings:
    return savings_of(sent, text, "the result as it came", plan.profile.tokenizer)


def _as_sent(value: Any) -> str | None:
    """A Python value as the text that a model would read, or None for one that is not to be made text."""
    if isinstance(value, Iterator | bytes) or _holds_content(value, depth=3):  # an iterator would be used up
        return None
    try:
        return value if isinstance(value, str) else dump_json(plain(value))
    except RecursionError:
        return None


def _holds_content(value: Any, depth: int) -> bool:
    """Whether a framework's image or file lies in the data. The first row of a list stands for all."""
    if not isinstance(value, dict | list):
        return is_framework_result(value)
    inner = value.values() if isinstance(value, dict) else value[:1]
    return depth > 0 and any(_holds_content(item, depth - 1) for item in inner)
