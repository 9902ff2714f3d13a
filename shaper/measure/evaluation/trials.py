"""Putting each question to the model over each form: its conversation, and the journal by which a run resumes."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import httpx2
import msgspec

from shaper.calls.reader import SCHEMA, Reader, description
from shaper.calls.signature import schema_with_want, take_want
from shaper.held.stores import MemoryStore
from shaper.measure.common import numbered_lines
from shaper.measure.evaluation.endpoint import Endpoint, FunctionCall, Json, Turn
from shaper.measure.evaluation.grading import Question, is_right
from shaper.measure.evaluation.scene import SampleTool, ShownText
from shaper.pipeline.waiting import complete
from shaper.wording.call import READER

# A small model needs the way out, or it has to invent a value; put last, the way out becomes its usual answer.
_FROM_THE_TEXT = "Answer the question from the tool response alone, or say that it is missing. "
_WITH_THE_READER = (
    f"Answer the question from the tool response. If the answer needs data that was left out of it, call {READER}. "
)
_WITH_THE_TOOL = (
    "Call {tool}, and answer the question from its response. If the answer needs data that was left out of it, "
    f"call {READER}. "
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
    want: str | None = None
    """What the model said in its call of the tool. None where it was handed the text."""
    text: str | None = None
    """What that call gave."""


def opening(shown: ShownText, question: str, endpoint: Endpoint) -> Json:
    """The request that hands the model a text. It offers read_result where the text gives a handle.

    The question comes last, so that a server's prompt cache can reuse all that is before it.
    """
    messages = [
        {"role": "system", "content": (_WITH_THE_READER if shown.held else _FROM_THE_TEXT) + _VALUE_ONLY},
        {"role": "user", "content": f"Tool response:\n{shown.text}\n\nQuestion: {question}"},
    ]
    return endpoint.request(messages, [_function(READER, description(shown.language), SCHEMA)] if shown.held else [])


def opening_with_want(tool: SampleTool, question: str, endpoint: Endpoint) -> Json:
    """The request in which the model has the question and the tools, and none of the data."""
    language = tool.plan.profile.language
    messages = [
        {"role": "system", "content": _WITH_THE_TOOL.format(tool=tool.name) + _VALUE_ONLY},
        {"role": "user", "content": question},
    ]
    tools = [
        _function(tool.name, tool.description, schema_with_want({"type": "object"}, language)),
        _function(READER, description(language, want=True), SCHEMA),
    ]
    return endpoint.request(messages, tools)


def _function(name: str, about: str, schema: Json) -> Json:
    return {"type": "function", "function": {"name": name, "description": about, "parameters": schema}}


class Chat:
    """One question's requests, and the tools that its calls go to."""

    def __init__(self, shown: ShownText, endpoint: Endpoint, client: httpx2.Client, max_turns: int) -> None:
        self._shown, self._endpoint, self._client, self._max_turns = shown, endpoint, client, max_turns
        self._store = MemoryStore()
        self._tool: SampleTool | None = None
        self._turns: list[Turn] = []
        self._calls: list[FurtherCall] = []

    def over_the_text(self, question: str) -> Conversation:
        self._hold(self._shown)
        return self._go_on(opening(self._shown, question, self._endpoint))

    def with_want(self, tool: SampleTool, question: str) -> Conversation:
        """The tool's own call is not a further one. A model that does not make it is handed the ordinary text."""
        request = opening_with_want(tool, question, self._endpoint)
        turn = self._endpoint.ask(self._client, request)
        own = next((call for call in turn.calls if call.name == tool.name), None) if turn else None
        if not (turn and own):
            return self.over_the_text(question)
        self._tool, want = tool, take_want(_arguments_of(own) or {})[1]
        self._turns.append(turn)
        text = self._hold(tool.call(want))
        messages = [*request["messages"], _said(replace(turn, calls=(own,))), _result(own, text)]
        return replace(self._go_on(request | {"messages": messages}), want=want, text=text)

    def _go_on(self, request: Json) -> Conversation:
        """Carries out the model's calls until it answers, or has had its turns."""
        messages = list(request["messages"])
        for _ in range(self._max_turns):
            if (turn := self._endpoint.ask(self._client, request | {"messages": messages})) is None:
                return Conversation(None, tuple(self._calls))
            self._turns.append(turn)
            if not turn.calls:
                break
            messages.append(_said(turn))
            for call in turn.calls:
                self._calls.append(self._carry_out(call))
                messages.append(_result(call, self._calls[-1].result))
        last, counts = self._turns[-1], [turn.tokens for turn in self._turns if turn.tokens is not None]
        all_tokens = sum(counts) if len(counts) == len(self._turns) else None
        return Conversation(
            "" if last.calls else last.text, tuple(self._calls), self._turns[0].prompt_tokens, all_tokens
        )

    def _carry_out(self, call: FunctionCall) -> FurtherCall:
        names = [READER, *([self._tool.name] if self._tool else [])]
        if call.name not in names:
            return FurtherCall(call.arguments, f"There is no such tool. Use {' or '.join(names)}.", refused=True)
        if (arguments := _arguments_of(call)) is None:
            return FurtherCall(call.arguments, "The arguments are not one whole JSON object.", refused=True)
        if self._tool and call.name == self._tool.name:
            return FurtherCall(call.arguments, self._hold(self._tool.call(take_want(arguments)[1])), refused=False)
        result = complete(Reader(self._store, self._shown.language).read(arguments))
        return FurtherCall(call.arguments, result.text, refused=result.status == "error")

    def _hold(self, shown: ShownText) -> str:
        for handle, value in shown.held.items():
            self._store.put(handle, value)
        return shown.text


def _said(turn: Turn) -> Json:
    return {"role": "assistant", "content": turn.text, "tool_calls": list(map(_repeated, turn.calls))}


def _result(call: FunctionCall, text: str) -> Json:
    return {"role": "tool", "tool_call_id": call.id, "content": text}


def _arguments_of(call: FunctionCall) -> Json | None:
    try:
        arguments = json.loads(call.arguments)
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None


def _repeated(call: FunctionCall) -> Json:
    """A call as later requests hold it. Servers refuse a request in which an earlier call's arguments are broken."""
    arguments = "{}" if _arguments_of(call) is None else call.arguments
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}


@dataclass(frozen=True)
class Trial:
    question: Question
    form: str
    conversation: Conversation
    right: bool | None
    """None where a prompt overflowed the context, which is neither right nor wrong."""


class _Kept(msgspec.Struct):
    request: str  # a digest, so that a conversation is reused only for the very same request
    conversation: Conversation


@dataclass(frozen=True)
class Run:
    questions: Sequence[Question]
    forms: Sequence[str]  # in the order in which they are asked
    endpoint: Endpoint
    max_turns: int
    journal: Path
    offers_want: bool = False

    @property
    def planned(self) -> list[tuple[Question, str]]:
        """Each question with each form that its response has. Prompts that open alike go together, for the cache."""
        scenes = dict.fromkeys(question.scene for question in self.questions)
        order = {scene: index for index, scene in enumerate(scenes)}
        grouped = sorted(self.questions, key=lambda question: order[question.scene])
        return [(question, form) for form in self.forms for question in grouped if form in question.scene.forms]

    def so_far(self) -> list[Trial]:
        """The trials that the journal has. Nothing is asked."""
        kept = _read_journal(self.journal)
        found = ((question, form, kept.get(self._digest(question, form))) for question, form in self.planned)
        return [_graded(question, form, conversation) for question, form, conversation in found if conversation]

    def ask(self) -> Iterator[Trial]:
        """Every trial. Only those that the journal lacks are put to the model."""
        with self.journal.open("ab", buffering=0) as file, httpx2.Client() as client:
            kept = _read_journal(self.journal)
            for question, form in self.planned:
                digest = self._digest(question, form)
                conversation = kept.get(digest)
                # An overflow is asked again, since the context may have been raised.
                if conversation is None or conversation.reply is None:
                    conversation = self._converse(question, form, client)
                    # The line break comes first, to end a line that an interruption left torn.
                    file.write(b"\n" + msgspec.json.encode(_Kept(digest, conversation)))
                yield _graded(question, form, conversation)

    def _converse(self, question: Question, form: str, client: httpx2.Client) -> Conversation:
        shown = question.scene.forms[form]
        chat = Chat(shown, self.endpoint, client, self.max_turns)
        return (
            chat.with_want(shown.tool, question.text)
            if self.offers_want and shown.tool
            else chat.over_the_text(question.text)
        )

    def _digest(self, question: Question, form: str) -> str:
        """Of the first request, and what else decides the conversation."""
        shown = question.scene.forms[form]
        request = opening(shown, question.text, self.endpoint)
        deciding = [self.endpoint.url, request, self.max_turns if shown.held else 1]
        if self.offers_want and shown.tool:
            deciding += [opening_with_want(shown.tool, question.text, self.endpoint), self.max_turns]
        return hashlib.sha256(msgspec.json.encode(deciding)).hexdigest()


def _graded(question: Question, form: str, conversation: Conversation) -> Trial:
    reply = conversation.reply
    return Trial(question, form, conversation, None if reply is None else is_right(question, reply))


def _read_journal(journal: Path) -> dict[str, Conversation]:
    conversations = {}
    for _, line in numbered_lines(journal):
        with suppress(msgspec.DecodeError, UnicodeError):
            kept = msgspec.json.decode(line, type=_Kept)
            conversations[kept.request] = kept.conversation
    return conversations
