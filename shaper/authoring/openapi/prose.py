"""A document's descriptions, which are written for a web page, as the few words that a tool list can afford."""

import re
from collections.abc import Iterable
from textwrap import shorten

from shaper.authoring.openapi.document import text
from shaper.authoring.openapi.operations import Operation
from shaper.values.escape import HIDDEN
from shaper.values.names import names, words_of
from shaper.values.richtext import to_text
from shaper.wording.words import Words

_TOOL_CHARS = 160
_READ_CHARS = 2000  # no description is read further than this
_LONG_SENTENCE = 2  # times the limit; the room for a first sentence, and for one that lists values
_PARAGRAPH_END = re.compile(r"\n\s*\n(?!\s*[-*] )|</p>")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()\s]*\)")
_SENTENCE_END = re.compile(r"(?<=[.!?。])(?<!e\.g\.)(?<!i\.e\.)\s+(?![a-z])")
# A model cannot follow a link, so a sentence that is there to offer one tells it nothing.
_POINTER = re.compile(r"\b(?:see|more|refer|read)\b.*(?:\]\(|https?://)", re.IGNORECASE)
_LISTS_VALUES = re.compile(r"""\bvalues\b|\bone of\b|"[\w-]+",? (?:or |and )?"|\bformat\b""", re.IGNORECASE)
_MARKUP = re.compile(r"\*\*|`|^\s*(?:#+|>)\s|\[![A-Z]+\]", re.MULTILINE)
_UNSEEN = re.compile(f"[{HIDDEN}]")
_HANGUL = re.compile("[가-힣]")
_FILLER = names("a an the of for to in s this that id name unique identifier")


def brief(description: str, limit: int) -> str:
    """The opening sentences that fit in `limit` characters, and at least the first, as one line of plain text."""
    paragraphs = _PARAGRAPH_END.split(description[:_READ_CHARS])
    sentences = next(filter(None, map(_sentences, paragraphs)), [""])
    kept, room = sentences[0], limit * _LONG_SENTENCE
    for sentence in sentences[1:]:
        if len(kept) + len(sentence) >= (room if _LISTS_VALUES.search(sentence) else limit):
            break
        kept += f" {sentence}"
    return kept if len(kept) <= room else f"{shorten(kept, room, placeholder='') or kept[:room]}…"


def adds_to(description: str, known: str) -> bool:
    """Whether a description says more than a name or a summary does already."""
    return bool(_stems(description) - _stems(known))


def as_sentences(parts: Iterable[str]) -> str:
    """The parts that are not empty, with a full stop between them."""
    *opening, last = [part for part in parts if part] or [""]
    return " ".join([*(part if part[-1] in ".!?。…" else f"{part}." for part in opening), last])


def describe_operation(operation: Operation, words: Words) -> str:
    summary = brief(text(operation.keys.get("summary")), _TOOL_CHARS)
    detail = brief(text(operation.keys.get("description")), _TOOL_CHARS)
    said = [summary if adds_to(summary, detail) else "", detail] if adds_to(detail, summary) else [summary or detail]
    deprecated = words("deprecated") if operation.keys.get("deprecated") is True else ""
    return as_sentences([deprecated, *(said if any(said) else [brief(operation.title, _TOOL_CHARS)])])


def language_of(operations: list[Operation]) -> str:
    """Korean where most of the operations that are described are described in it."""
    said = [
        found for each in operations if (found := text(each.keys.get("summary")) + text(each.keys.get("description")))
    ]
    return "ko" if 2 * sum(_HANGUL.search(each) is not None for each in said) > len(said) else "en"


def _sentences(paragraph: str) -> list[str]:
    if "</" in paragraph or "<p>" in paragraph or "<br" in paragraph:
        paragraph = to_text(paragraph) or ""
    line = " ".join(_UNSEEN.sub(" ", _MARKUP.sub("", paragraph)).split())
    first, *others = _SENTENCE_END.split(line)
    return [_LINK.sub(r"\1", each) for each in (first, *(each for each in others if not _POINTER.search(each))) if each]


def _stems(phrase: str) -> set[str]:
    return {word.removesuffix("s") for word in words_of(phrase) if word not in _FILLER}
