"""read_result: the one tool through which a model gets at what is held."""

import inspect
from collections.abc import Callable
from typing import Any, Literal, Unpack

from msgspec.structs import replace

from shaper.calls.runner import Options, Runner
from shaper.calls.signature import publish
from shaper.calls.telemetry import CallTrace
from shaper.held.stores import is_async_store
from shaper.pipeline.held_result import handle_in
from shaper.pipeline.holding import Store
from shaper.pipeline.result import Result
from shaper.pipeline.waiting import Waiting, complete, complete_async
from shaper.wording.call import READER, Call
from shaper.wording.words import words_for


class Reader:
    """Reads the results held in one store. `language` is for a call that names none, and `options` are any tool's."""

    def __init__(self, store: Store, language: str, /, **options: Unpack[Options]) -> None:
        self._store, self._language = store, language
        self.runner = Runner(None, READER, **options)

    def read(self, arguments: dict[str, Any]) -> Waiting[Result]:
        """Takes the arguments as a model sent them, whatever they are."""
        trace = CallTrace(READER) if self.runner.is_traced else None  # not `traced`: the work may change threads
        try:
            return (yield from self._read(arguments, self.runner.begin(trace=trace)))
        finally:
            if trace:
                trace.end()

    def _read(self, arguments: dict[str, Any], call: Call) -> Waiting[Result]:
        from shaper.held.reading import answer  # here, so that `import shaper` does not load what queries need

        answered = yield from answer(arguments, self._store, call, self._language)
        result = yield from self.runner.conclude(answered.shaped, call, answered.plan)
        handle = handle_in(arguments)
        result = replace(result, text=answered.with_lists(result.text))
        return self.runner.report(result, call, read_of=handle["tool"] if handle else None)


def _read_result(
    handle: str, sql: str = "", path: str = "", search: str = "", offset: int = 0, raw: bool = False
) -> None: ...


SIGNATURE = inspect.signature(_read_result)
SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        name: {"type": {str: "string", int: "integer", bool: "boolean"}[parameter.annotation]}
        for name, parameter in SIGNATURE.parameters.items()
    },
    "required": [name for name, parameter in SIGNATURE.parameters.items() if parameter.default is parameter.empty],
}


def description(language: str = "en", *, want: bool = False) -> str:
    """What a model is told of read_result; and here, once for all tools, of their `want`."""
    words = words_for(language)
    return words("reader_description") + (f"\n{words('want_explained')}" if want else "")


def mcp_entry(name: str, language: str = "en", *, want: bool = False) -> dict[str, Any]:
    about, hints = description(language, want=want), {"readOnlyHint": True}
    return {"name": name, "description": about, "inputSchema": SCHEMA, "annotations": hints}


def result_reader(
    store: Store, /, *, language: Literal["en", "ko"] = "en", **options: Unpack[Options]
) -> Callable[..., Any]:
    """The `read_result` tool for `store`. Register it beside the tools that hold their results there.

    It is async if the store is. `language` is that of its description, and of its answer to a call with no proper
    handle. Any other answer is in the language of its result. With `want`, the description explains that argument.
    """
    reader = Reader(store, language, **options)

    def read(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Waiting[Any]:
        arguments = dict(zip(SIGNATURE.parameters, args, strict=False)) | kwargs
        return reader.runner.deliver((yield from reader.read(arguments)))

    def sync_tool(*args: Any, **kwargs: Any) -> Any:
        return complete(read(args, kwargs))

    async def async_tool(*args: Any, **kwargs: Any) -> Any:
        return await complete_async(read(args, kwargs))

    read_result = async_tool if is_async_store(store) else sync_tool
    read_result.__name__ = read_result.__qualname__ = READER
    read_result.__doc__ = description(language, want=options.get("want", False))
    publish(read_result, SIGNATURE)
    return read_result
