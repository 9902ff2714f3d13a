"""A document's names and descriptions, as names that every host takes and the few words that a tool list can afford."""

import keyword
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from textwrap import shorten

from pydantic import BaseModel

from shaper.profile.folder import portable_name
from shaper.values.inline import HIDDEN
from shaper.values.names import names, words_of, words_to_write
from shaper.values.richtext import to_text
from shaper.wording.call import READER

# Model providers take 64 characters, and a name that repeats another gains a number.
_NAME_CHARS = 60
# The reader's name, and those that Windows allows no file to have.
_TAKEN = re.compile(rf"{READER}.*|con|prn|aux|nul|com\d|lpt\d|\d.*")
_TOOL_CHARS = 130
_PARAMETER_CHARS = 100
_INNER_CHARS = 50
_REWORDING = 2  # new words
_SHORTEST_OPENING = 3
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
_HANGUL = re.compile(r"[가-힣\u1100-\u11ff]")
_FILLER = names("a an the of for to in on by with from using s this that id name unique identifier given specified")


def operation_name(operation_id: str, fallback: str, verb: str) -> str:
    """The id in snake case, or else `verb` and `fallback`. `verb` also goes before a name that no tool may have."""
    name = (_snake_case(operation_id) if operation_id.isascii() else "") or _snake_case(f"{verb} {fallback}")
    name = f"{_snake_case(verb)}_{name}" if _TAKEN.fullmatch(name) else name
    if len(name) <= _NAME_CHARS:
        return name
    # A long name's start says what is done, and its end to what.
    start, end = name[: _NAME_CHARS // 3].rpartition("_")[0], name[-2 * _NAME_CHARS // 3 :].split("_", 1)[-1]
    return f"{start}_{end}".lstrip("_")


def argument_name(name: str, taken: Collection[str] = ()) -> str:
    """An ASCII identifier, since one host refuses a whole request for any other name."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name))
    name = "_".join(word if word.isascii() else portable_name(word) for word in words)[:_NAME_CHARS]
    name = name if name.isidentifier() else f"arg_{name}"[:_NAME_CHARS]
    # Frameworks make a pydantic model of a tool's arguments.
    is_reserved = keyword.iskeyword(name) or (name.startswith("model_") and name in dir(BaseModel))
    return f"{name}_" if is_reserved or name in taken else name


def first_sentences(description: str, limit: int) -> str:
    """The opening sentences that fit in `limit` characters, and at least the first, as one line of plain text."""
    paragraphs = _PARAGRAPH_END.split(description[:_READ_CHARS])
    sentences = next(filter(None, map(_sentences, paragraphs)), [""])
    kept, room = sentences[0], limit * _LONG_SENTENCE
    for sentence in sentences[1:]:
        if len(kept) + len(sentence) >= (room if _LISTS_VALUES.search(sentence) else limit):
            break
        kept += f" {sentence}"
    return kept if len(kept) <= room else f"{shorten(kept, room, placeholder='') or kept[:room]}…"


@lru_cache(maxsize=1024)  # the same few parameters recur in most operations
def describe_parameter(description: str, name: str, *, is_inner: bool = False) -> str:
    """Nothing where it only repeats the name. `is_inner` is for the key of an object."""
    said = first_sentences(description, _INNER_CHARS if is_inner else _PARAMETER_CHARS)
    return said if _new_words(said, name) else ""


def describe_path_part(description: str, name: str, path: str) -> str:
    """It names a thing, and recurs in many tools. So it must say more than the path's words and one other."""
    said = first_sentences(description, _INNER_CHARS)
    new = _new_words(said, f"{name} {path}")
    spells_the_name = _new_words(said, name) < _stems(said)
    return said if len(new) > (1 if spells_the_name else 0) else ""


def as_sentences(parts: Iterable[str]) -> str:
    """The parts that are not empty, with a full stop between them."""
    *opening, last = [part for part in parts if part] or [""]
    return " ".join([*(part if part[-1] in ".!?。…" else f"{part}." for part in opening), last])


def describe_operation(summary: str, detail: str) -> str:
    """Empty where the document says nothing."""
    summary, detail = first_sentences(summary, _TOOL_CHARS), first_sentences(detail, _TOOL_CHARS)
    # Each is mostly the other in other words, so the longer is worth its room only for several new ones.
    adds_detail = not summary or (len(detail) <= _TOOL_CHARS and len(_new_words(detail, summary)) > _REWORDING)
    return as_sentences([summary if len(_new_words(summary, detail)) > 1 else "", detail]) if adds_detail else summary


def told_apart(descriptions: Mapping[str, str]) -> dict[str, str]:
    """Each operation's description, by its title. One that is empty, or that another has too, gains that title."""
    uses = Counter(description.casefold() for description in descriptions.values())
    return {
        title: said
        if said and uses[said.casefold()] == 1
        else as_sentences([said, " ".join(_UNSEEN.sub(" ", title).split())])
        for title, said in descriptions.items()
    }


def language_of(descriptions: Iterable[str]) -> str:
    """Korean where most of the operations that are described are described in it."""
    said = list(filter(None, descriptions))
    return "ko" if 2 * sum(_HANGUL.search(each) is not None for each in said) > len(said) else "en"


def _sentences(paragraph: str) -> list[str]:
    if "</" in paragraph or "<p>" in paragraph or "<br" in paragraph:
        paragraph = to_text(paragraph) or ""
    line = " ".join(_UNSEEN.sub(" ", _MARKUP.sub("", paragraph)).split())
    first, *others = _SENTENCE_END.split(line)
    return [_LINK.sub(r"\1", each) for each in (first, *(each for each in others if not _POINTER.search(each))) if each]


def _new_words(phrase: str, known: str) -> set[str]:
    """The words of a phrase that a name or a summary lacks. A name may cut one short, as `repo` does."""
    stems = _stems(known)
    openings = tuple(stem for stem in stems if len(stem) >= _SHORTEST_OPENING)
    return {word for word in _stems(phrase) - stems if not word.startswith(openings)}


@lru_cache(maxsize=1024)
def _stems(phrase: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s") for word in words_of(phrase) if word not in _FILLER)


def _snake_case(name: str) -> str:
    return "_".join(words_to_write(name.encode("ascii", "replace").decode()))
