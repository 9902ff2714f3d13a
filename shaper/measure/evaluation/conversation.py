"""One question put to a model, with the calls of read_result that it makes on the way to its answer."""

import json
from dataclasses import dataclass

import httpx2

from shaper.calls.reader import SCHEMA, Reader, description
from shaper.held.stores import MemoryStore
from shaper.measure.evaluation.endpoint import Endpoint, Json, ToolCall
from shaper.measure.evaluation.shown import Shown
from shaper.pipeline.waiting import complete
from shaper.wording.call import READER

# A small model needs the way out, or it has to invent a value; put last, the way out becomes its usual answer.
_FROM_THE_TEXT = "Answer the question from the tool response alone, or say that it is missing. "
_WITH_THE_READER = (
    f"Answer the question from the tool response. If the answer needs data that was left out of it, call {READER}. "
)
_VALUE_ONLY = "Reply with the value only, and no other words."


@dataclass(frozen=True)
class FurtherCall:
    arguments: str
    """As the model wrote them."""
    result: str
    refused: bool


@dataclass(frozen=True)
class Conversation:
    reply: str | None
    """None where a prompt did not fit in the model's context; empty where the model never stopped calling."""
    calls: tuple[FurtherCall, ...] = ()
    prompt_tokens: int | None = None
    """Of the first prompt, as the endpoint counted them."""
    all_tokens: int | None = None
    """Every turn's prompt and reply. Each turn reads the turns before it again, so they count again."""


def opening(shown: Shown, question: str, endpoint: Endpoint) -> Json:
    """The first request. It offers read_result where the text gives a handle.

    The question comes last, so that a server's prompt cache can reuse all that is before it.
    """
    messages = [
        {"role": "system", "content": (_WITH_THE_READER if shown.held else _FROM_THE_TEXT) + _VALUE_ONLY},
        {"role": "user", "content": f"Tool response:\n{shown.text}\n\nQuestion: {question}"},
    ]
    reader = {"name": READER, "description": description(shown.language), "parameters": SCHEMA}
    return endpoint.request(messages, [{"type": "function", "function": reader}] if shown.held else [])


def converse(request: Json, shown: Shown, endpoint: Endpoint, client: httpx2.Client, max_turns: int) -> Conversation:
    """Carries out the model's calls until it answers, or has had `max_turns` turns."""
    store = MemoryStore()
    for handle, value in shown.held.items():
        store.put(handle, value)
    reader, messages = Reader(store, shown.language), list(request["messages"])
    turns, calls = [], list[FurtherCall]()
    for _ in range(max_turns):
        turn = endpoint.ask(client, {**request, "messages": messages})
        if turn is None:
            return Conversation(None, tuple(calls))
        turns.append(turn)
        if not turn.calls:
            break
        messages.append({"role": "assistant", "content": turn.text, "tool_calls": list(map(_repeated, turn.calls))})
        for call in turn.calls:
            calls.append(_carry_out(call, reader))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": calls[-1].result})
    last, counts = turns[-1], [turn.tokens for turn in turns if turn.tokens is not None]
    all_tokens = sum(counts) if len(counts) == len(turns) else None
    return Conversation("" if last.calls else last.text, tuple(calls), turns[0].prompt_tokens, all_tokens)


def _carry_out(call: ToolCall, reader: Reader) -> FurtherCall:
    if call.name != READER:
        return FurtherCall(call.arguments, f"There is no such tool. The only one is {READER}.", refused=True)
    if (arguments := _arguments_of(call)) is None:
        return FurtherCall(call.arguments, "The arguments are not one whole JSON object.", refused=True)
    result = complete(reader.read(arguments))
    return FurtherCall(call.arguments, result.text, refused=result.status == "error")


def _arguments_of(call: ToolCall) -> Json | None:
    try:
        arguments = json.loads(call.arguments)
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None


def _repeated(call: ToolCall) -> Json:
    """A call as later requests hold it. Servers refuse a request in which an earlier call's arguments are broken."""
    arguments = "{}" if _arguments_of(call) is None else call.arguments
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}
