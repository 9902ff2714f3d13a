"""Putting each question to the model over each form, and keeping the replies so that a run can resume."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2
import msgspec

from shaper.measure.evaluation.endpoint import Endpoint, Reply
from shaper.measure.evaluation.grading import Question, is_right
from shaper.measure.json_lines import numbered_lines


@dataclass(frozen=True)
class Trial:
    question: Question
    form: str
    reply: Reply
    right: bool | None
    """None where the prompt overflowed the context, which is neither right nor wrong."""


class _Kept(msgspec.Struct):
    request: str  # a digest, so that a reply is reused only for the very same request
    reply: Reply


def run_trials(questions: Sequence[Question], endpoint: Endpoint, journal: Path) -> Iterator[Trial]:
    """Asks only what `journal` has no reply to. Prompts that open alike go together, for the server's cache."""
    order = {scene: index for index, scene in enumerate(dict.fromkeys(question.scene for question in questions))}
    grouped = sorted(questions, key=lambda question: order[question.scene])
    with journal.open("ab", buffering=0) as file, httpx2.Client() as client:
        replies = _read_journal(journal)
        for form in grouped[0].scene.texts:
            for question in grouped:
                request = endpoint.request(question.scene.texts[form], question.text)
                digest = hashlib.sha256(msgspec.json.encode([endpoint.url, request])).hexdigest()
                if (reply := replies.get(digest)) is None:
                    reply = endpoint.ask(client, request)
                    # An overflow is not kept: it costs nothing to ask again, and the context may have been raised.
                    if reply.text is not None:
                        # The line break comes first, to end a line that an interruption left torn.
                        file.write(b"\n" + msgspec.json.encode(_Kept(digest, reply)))
                yield Trial(question, form, reply, None if reply.text is None else is_right(question, reply.text))


def _read_journal(journal: Path) -> dict[str, Reply]:
    replies = {}
    for _, line in numbered_lines(journal):
        with suppress(msgspec.DecodeError, UnicodeError):
            kept = msgspec.json.decode(line, type=_Kept)
            replies[kept.request] = kept.reply
    return replies
