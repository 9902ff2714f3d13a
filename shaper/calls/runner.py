"""What every kind of tool does around `shape`: counting repeated failures, holding and logging."""

import os
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, TypedDict, Unpack

from msgspec.structs import replace

from shaper.callers import caller_id, setting
from shaper.calls.call_log import log_at
from shaper.calls.policy import HookedCall, hooked_call, in_force
from shaper.calls.shape import finished
from shaper.calls.telemetry import CallTrace, current_trace, is_on
from shaper.decoding.reply import reply_from
from shaper.failures.advice import REPEATS
from shaper.failures.exceptions import log_exception
from shaper.failures.failure import Failure
from shaper.held.stores import LOCK
from shaper.pipeline.holding import Store
from shaper.pipeline.page import Reading
from shaper.pipeline.result import Result, Shaped, announced
from shaper.pipeline.shape import read, write
from shaper.pipeline.waiting import Waiting
from shaper.profile.plan import Plan, ProfileLike, plan_for
from shaper.tokens import get_tokenizer
from shaper.wording.call import READER, Arguments, Call

_CONVERSATIONS_REMEMBERED = 1000
_UNTRACED = nullcontext()

current_conversation: ContextVar[Hashable] = ContextVar("conversation", default=None)
_watcher: ContextVar[list[Result] | None] = ContextVar("watcher", default=None)
_named_reader: ContextVar[tuple[Store | None, str]] = ContextVar("reader", default=(None, READER))


def conversation(identifier: Hashable) -> AbstractContextManager[object]:
    """Marks the calls inside as one conversation's, so that its failures are counted apart from others'."""
    return setting(current_conversation, identifier)


def callers_conversation() -> Hashable:
    """Two callers may give their conversations the same name, or none."""
    return caller_id(), current_conversation.get()


def conversation_unless_marked(identifier: Hashable) -> AbstractContextManager[object]:
    """For a hook, which knows its framework's run or session, unless the application has marked a conversation."""
    return conversation(identifier) if current_conversation.get() is None else nullcontext()


def reader_named(name: str, store: Store | None) -> AbstractContextManager[object]:
    """Makes the texts of the calls inside name this tool as the reader of `store`."""
    return setting(_named_reader, (store, name))


class Options(TypedDict, total=False):
    store: Store | None
    """Keeps what was cut, for `read_result`."""
    on_result: Callable[[Result], object] | None
    """Called with each call's result."""
    on_error: Callable[[Result], Any] | None
    """Called with a failed call's result. The tool returns what this returns, or raises what it raises."""
    log: str | os.PathLike[str] | None
    """A JSON Lines file that gets a line a call, for `shaper stats`."""
    want: bool
    """Gives the tool the argument `want`, in which a model says what it needs of the result."""


class Runner:
    """One tool's profile and options."""

    def __init__(self, profile: ProfileLike, name: str, **options: Unpack[Options]) -> None:
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"unexpected option {min(unknown)!r}")
        self.name = name
        self._plan = plan_for(profile).labelled(name)
        self.store = options.get("store")
        self.offers_want = options.get("want", False) and not self.plan.writes
        self._on_result, self._on_error = options.get("on_result"), options.get("on_error")
        self._log = log_at(path) if (path := options.get("log")) else None
        # Now, since the log's last lines are counted at exit, when nothing can be loaded.
        if self._log and not self._log.estimates:
            get_tokenizer(self.plan.profile.tokenizer)
        self._streaks: OrderedDict[Hashable, tuple[object, int]] = OrderedDict()

    @property
    def plan(self) -> Plan:
        return in_force(self._plan)

    @contextmanager
    def watching(self) -> Iterator[list[Result]]:
        """For a hook, around a tool. What is shaped inside obeys this plan, and is collected so as not to be again."""
        plan, results = self.plan, list[Result]()
        hook = HookedCall(self.name, plan) if plan.privacy or plan.columns else None
        with setting(hooked_call, hook), setting(_watcher, results):
            yield results

    @property
    def is_traced(self) -> bool:
        return self._log is not None or is_on()

    def traced(self, begun: CallTrace | None = None) -> AbstractContextManager[CallTrace | None]:
        """For the whole of a call. It gives the trace for `begin`."""
        return self._traced(begun or CallTrace(self.name)) if self.is_traced else _UNTRACED

    @contextmanager
    def _traced(self, trace: CallTrace) -> Iterator[CallTrace]:
        trace.goes_on = False
        with setting(current_trace, trace), trace.as_current_span():
            try:
                yield trace
            except BaseException as error:
                if self.plan.writes and not trace.has_result:  # as when it is cancelled, which an audit must see too
                    trace.outcome = "unknown"
                    self._add_to_log(replace(announced("", self.plan), status="error"), trace)
                trace.end(type(error).__name__)
                raise
        if not trace.goes_on:
            trace.end()

    def begin(
        self,
        args: Arguments | Callable[[], Arguments] | None = None,
        *,
        reraises: bool = False,
        want: str = "",
        trace: CallTrace | None = None,
    ) -> Call:
        store, name = _named_reader.get()
        reader = name if self.store is None or self.store is store else READER
        return Call(args, None, self.name, self.store is not None, reraises, self.plan.redactor, reader, want, trace)

    def shape(self, data: Any, call: Call) -> Waiting[Result]:
        """Shapes and reports one response, or one exception."""
        return self.finish(read(reply_from(data), self.plan, call), call)

    def finish(self, reading: Reading, call: Call, plan: Plan | None = None) -> Waiting[Result]:
        """Writes, holds and reports what was read."""
        plan = plan or self.plan
        return self.report((yield from self.conclude(write(reading, plan, call), call, plan)), call)

    def conclude(self, shaped: Shaped, call: Call, plan: Plan) -> Waiting[Result]:
        """The result, with a handle or the answer to its query, or with a warning if its failure keeps coming."""
        result = shaped.result
        if call.trace:
            call.trace.http_status, call.trace.outcome = shaped.reading.reply.status, _outcome(shaped.reading, plan)
        if result.status == "error" and result.failure:
            repeats = self._count_repeats(result.failure)
            shaped = write(shaped.reading, plan, call, repeats) if repeats >= REPEATS else shaped
        return (yield from finished(shaped, self.store, plan, call))

    def report(self, result: Result, call: Call, *, read_of: str | None = None) -> Result:
        if self._streaks and result.status != "error":
            with LOCK:
                self._streaks.pop(callers_conversation(), None)
        if (watcher := _watcher.get()) is not None:
            watcher.append(result)
        if call.trace or self._log:
            self.record(result, call.trace, read_of=read_of)
        if self._on_result:
            try:
                self._on_result(result)
            except Exception as error:  # the call itself, perhaps a write, has succeeded
                log_exception(error, f"on_result of {self.name}", call.failure_redactor())
        return result

    def record(self, result: Result, trace: CallTrace | None, **facts: Any) -> None:
        """Gives a result to the trace and the log. `facts` are those that the log takes."""
        if trace:
            trace.results.append(result)
        self._add_to_log(result, trace, **facts)

    def _add_to_log(self, result: Result, trace: CallTrace | None, **facts: Any) -> None:
        if self._log:
            self._log.add(self.name, self.plan.profile.name, bool(self.plan.columns), result, trace, **facts)

    def deliver(self, result: Result) -> Any:
        """What the tool returns."""
        return self._on_error(result) if self._on_error and result.status == "error" else result.text

    def _count_repeats(self, failure: Failure) -> int:
        # An outage may be worded anew each time, with a request's id; any other failure is what its words say.
        said = None if failure.retry == "later" else (failure.message, *failure.details)
        key, reason = callers_conversation(), (failure.reason, failure.http_status, failure.code, said)
        with LOCK:
            earlier, count = self._streaks.pop(key, (reason, 0))
            count = count + 1 if earlier == reason else 1
            self._streaks[key] = reason, count
            if len(self._streaks) > _CONVERSATIONS_REMEMBERED:
                self._streaks.popitem(last=False)
        return count


def _outcome(reading: Reading, plan: Plan) -> str | None:
    """What became of a write; None for a read."""
    if not (plan.writes or reading.verdict.is_write):
        return None
    reply, failure = reading.reply, reading.verdict.failure
    is_unsent = failure and failure.layer == "arguments" and reply.body is None and reply.error is None
    return "not_sent" if is_unsent else reading.verdict.outcome
