"""Putting each question to the model over each form, and keeping the conversations so that a run can resume."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2
import msgspec

from shaper.measure.evaluation.conversation import Conversation, converse, opening
from shaper.measure.evaluation.endpoint import Endpoint, Json
from shaper.measure.evaluation.grading import Question, is_right
from shaper.measure.json_lines import numbered_lines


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
        found = ((question, form, kept.get(self._opening(question, form)[1])) for question, form in self.planned)
        return [_graded(question, form, conversation) for question, form, conversation in found if conversation]

    def ask(self) -> Iterator[Trial]:
        """Every trial. Only those that the journal lacks are put to the model."""
        with self.journal.open("ab", buffering=0) as file, httpx2.Client() as client:
            kept = _read_journal(self.journal)
            for question, form in self.planned:
                request, digest = self._opening(question, form)
                conversation = kept.get(digest)
                # An overflow is asked again, since the context may have been raised.
                if conversation is None or conversation.reply is None:
                    conversation = converse(request, question.scene.forms[form], self.endpoint, client, self.max_turns)
                    # The line break comes first, to end a line that an interruption left torn.
                    file.write(b"\n" + msgspec.json.encode(_Kept(digest, conversation)))
                yield _graded(question, form, conversation)

    def _opening(self, question: Question, form: str) -> tuple[Json, str]:
        """The first request, and a digest of it with what else decides the conversation."""
        shown = question.scene.forms[form]
        request = opening(shown, question.text, self.endpoint)
        deciding = [self.endpoint.url, request, self.max_turns if shown.held else 1]
        return request, hashlib.sha256(msgspec.json.encode(deciding)).hexdigest()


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
