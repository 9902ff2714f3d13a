"""read_result: the one tool through which a model gets at what was cut."""

import inspect
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Unpack

from shaper.calls.runner import Options, Runner
from shaper.calls.signature import publish
from shaper.decoding.json_text import parse_json
from shaper.errors import CallStopped
from shaper.failures.exceptions import log_exception
from shaper.failures.failure import Failure, failure_for
from shaper.failures.judge import failure_in_words
from shaper.held.query import answer
from shaper.held.stores import is_async_store
from shaper.pipeline.holding import HANDLE, Store
from shaper.pipeline.result import Result
from shaper.pipeline.shaped import refused
from shaper.pipeline.waiting import Waiting, complete, complete_async, wait_for
from shaper.profile.model import Profile
from shaper.profile.plan import Plan
from shaper.values.numbers import to_count
from shaper.wording.call import READER


class Reader:
    """Reads the results held in one store. `options` are those of any tool."""

    def __init__(self, store: Store, /, **options: Unpack[Options]) -> None:
        self._store = store
        self.runner = Runner(None, READER, **options)

    def read(self, arguments: dict[str, Any]) -> Waiting[Result]:
        """Takes the arguments as a model sent them, whatever they are."""
        match = HANDLE.fullmatch(str(arguments.get("handle", "")).strip())
        plan, call = _plan((("language", (match and match["language"]) or "en"),), "[read_result]"), self.runner.begin()
        try:
            asked = _checked(arguments)
        except CallStopped as stop:
            return (yield from self.runner.finish(refused(failure_in_words(stop, plan.words), call), call, plan))
        if not (held := match and (yield from self._held(match[0]))):
            return (yield from self.runner.finish(refused(_expired(match, plan), call), call, plan))
        snapshot = yield from wait_for(parse_json, held)
        plan = _plan(tuple(snapshot["settings"].items()), snapshot["label"])
        call = self.runner.begin({name: asked[name] for name in ("where", "search", "offset") if name in asked})
        shaped = yield from wait_for(answer, snapshot, asked, plan, call)
        return self.runner.report((yield from self.runner.conclude(shaped, call, plan)), call)

    def _held(self, handle: str) -> Waiting[Any]:
        try:
            return (yield from wait_for(self._store.get, handle))
        except Exception as error:
            log_exception(error, "the store")
            return None


def _read_result(
    handle: str,
    offset: int = 0,
    fields: str = "",
    where: str = "",
    search: str = "",
    sort: str = "",
    summary: str = "",
    char: int = 0,
    part: str = "",
) -> None:
    """Read more of a cut result. fields: "a,b" or "*". where: "qty > 5 && state == 'open'". sort: "-qty". summary: "count, sum(qty) by state". char: read one field of row offset from this character. part: a list named as not shown."""  # noqa: E501


SIGNATURE = inspect.signature(_read_result)
DESCRIPTION = _read_result.__doc__ or ""


def result_reader(store: Store, /, **options: Unpack[Options]) -> Callable[..., Any]:
    """The `read_result` tool for `store`. Register it beside the tools that hold their results there.

    It is async if the store is.
    """
    reader = Reader(store, **options)

    def read(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Waiting[Any]:
        arguments = dict(zip(SIGNATURE.parameters, args, strict=False)) | kwargs
        return reader.runner.deliver((yield from reader.read(arguments)))

    def sync_tool(*args: Any, **kwargs: Any) -> Any:
        return complete(read(args, kwargs))

    async def async_tool(*args: Any, **kwargs: Any) -> Any:
        return await complete_async(read(args, kwargs))

    read_result = async_tool if is_async_store(store) else sync_tool
    read_result.__doc__, read_result.__name__, read_result.__qualname__ = DESCRIPTION, READER, READER
    publish(read_result, SIGNATURE)
    return read_result


@lru_cache(maxsize=256)
def _plan(settings: tuple[tuple[str, Any], ...], label: str) -> Plan:
    literal = label.replace("{", "{{").replace("}", "}}")
    return Plan(Profile(**dict(settings), label=False).model_copy(update={"label": literal, "source": "held"}))


def _expired(match: re.Match[str] | None, plan: Plan) -> Failure:
    tool = (match and match["tool"]) or plan.words("earlier_tool")
    return failure_for("expired", next_step=plan.words("step_repeat", tool=tool))


def _checked(arguments: dict[str, Any]) -> dict[str, Any]:
    asked: dict[str, Any] = {}
    for name, value in arguments.items():
        if name not in SIGNATURE.parameters:
            raise CallStopped("bad_arguments", "argument_unknown", name=name, known=", ".join(SIGNATURE.parameters))
        if not value:
            continue
        if SIGNATURE.parameters[name].annotation is int:
            asked[name] = to_count(value)
            if asked[name] is None:
                raise CallStopped("bad_arguments", "argument_wrong", name=name, takes="integer >= 0")
        else:
            asked[name] = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    if "handle" not in asked:
        raise CallStopped("bad_arguments", "argument_missing", name="handle", takes="string")
    return asked
