"""What every kind of tool does around `shape`: counting repeated failures, holding, logging and reporting."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypedDict, Unpack

from shaper.calls.call_log import log_at
from shaper.failures.exceptions import log_exception
from shaper.failures.failure import Failure
from shaper.pipeline.page import Page
from shaper.pipeline.result import Result
from shaper.pipeline.shape import finish, prepare
from shaper.profile.plan import ProfileLike, plan_for
from shaper.tokens import get_tokenizer
from shaper.wording.call import Call, Store

_CONVERSATIONS_REMEMBERED = 1000

current_conversation: ContextVar[Hashable] = ContextVar("conversation", default=None)
_watcher: ContextVar[list[Result] | None] = ContextVar("watcher", default=None)


@contextmanager
def conversation(identifier: Hashable) -> Iterator[None]:
    """Marks the calls inside as one conversation's, so that its failures are counted apart from others'."""
    token = current_conversation.set(identifier)
    try:
        yield
    finally:
        current_conversation.reset(token)


@contextmanager
def watch_results() -> Iterator[list[Result]]:
    """Collects the results of the tools called inside, so that a framework's hook does not shape them twice."""
    results: list[Result] = []
    token = _watcher.set(results)
    try:
        yield results
    finally:
        _watcher.reset(token)


class Options(TypedDict, total=False):
    store: Store | None
    """Keeps what was cut, for `read_result`."""
    on_result: Callable[[Result], object] | None
    """Called with each call's result."""
    on_error: Callable[[Result], Any] | None
    """Called with a failed call's result. The tool returns what this returns, or raises what it raises."""
    log: str | os.PathLike[str] | None
    """A JSON Lines file that gets a line a call, for `shaper stats`."""


class Runner:
    """One tool's profile and options."""

    def __init__(self, profile: ProfileLike, name: str, **options: Unpack[Options]) -> None:
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"unexpected option {min(unknown)!r}")
        self.name = name
        self.plan = plan_for(profile).labelled(name)
        self.store = options.get("store")
        self._on_result, self._on_error = options.get("on_result"), options.get("on_error")
        self._log = log_at(os.path.abspath(path)) if (path := options.get("log")) else None
        if self._log:  # now, since the log's last lines are counted at exit, when nothing can be loaded
            get_tokenizer(self.plan.profile.tokenizer)
        self._streaks: OrderedDict[Hashable, tuple[object, int]] = OrderedDict()
        self._lock = threading.Lock()

    def begin(self, args: Mapping[str, Any] | Callable[[], Mapping[str, Any]] | None) -> Call:
        call = Call()
        call.args, call.tool, call.store, call.count_repeats = (
            args,
            self.name,
            self.store,
            self._count_repeats,
        )
        return call

    def shape(self, data: Any, args: Mapping[str, Any] | None = None) -> Result:
        """Shapes and reports one response, or one exception."""
        call = self.begin(args)
        return self.finish(prepare(data, self.plan, call), call)

    def finish(self, outcome: Page | Failure, call: Call) -> Result:
        return self.report(finish(outcome, self.plan, call), call)

    def report(self, result: Result, call: Call) -> Result:
        if self._streaks and result.status != "error":
            with self._lock:
                self._streaks.pop(current_conversation.get(), None)
        if (watcher := _watcher.get()) is not None:
            watcher.append(result)
        if self._log:
            self._log.add(self.name, self.plan.profile.name, bool(self.plan.columns), result)
        if self._on_result:
            try:
                self._on_result(result)
            except Exception as error:  # the call itself, perhaps a write, has succeeded
                log_exception(error, f"on_result of {self.name}", call.hidden())
        return result

    def deliver(self, result: Result) -> Any:
        """What the tool returns."""
        return self._on_error(result) if self._on_error and result.status == "error" else result.text

    def _count_repeats(self, failure: Failure) -> int:
        key, reason = current_conversation.get(), (failure.reason, failure.http_status, failure.code)
        with self._lock:
            earlier, count = self._streaks.pop(key, (reason, 0))
            count = count + 1 if earlier == reason else 1
            self._streaks[key] = reason, count
            if len(self._streaks) > _CONVERSATIONS_REMEMBERED:
                self._streaks.popitem(last=False)
        return count
