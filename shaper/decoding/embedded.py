"""Data that was sent inside a string, or that stands among a server's words."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from shaper.decoding.reprs import parse_repr
from shaper.values.exact_json import parse_json
from shaper.values.patterns import pattern

Container = dict[str, Any] | list[Any]

_STARTS_CONTAINER = re.compile(r"\s*+[\[{]")
_STARTS_REPR = re.compile(r"\s*+(?:[\[{]|\([({])")
_WIDEST_ENVELOPE = 50


def json_in(text: str) -> Container | None:
    """The JSON object or array that all of `text` is, or None."""
    try:
        return parse_json(text) if _STARTS_CONTAINER.match(text) else None
    except (ValueError, ArithmeticError, RecursionError):
        return None


def literal_in(text: str) -> Container | None:
    """The object or array that all of `text` is, as JSON or as Python prints it, or None."""
    if (data := json_in(text)) is not None or not _STARTS_REPR.match(text):
        return data
    try:
        return parse_repr(text)  # type: ignore[no-any-return]
    except (ValueError, ArithmeticError, RecursionError):
        return None


def open_strings(data: Any, depth: int) -> Any:
    """`data` with such strings parsed, down to `depth` objects deep; `data` itself if there is none."""
    if type(data) is str:
        return data if (inner := literal_in(data)) is None else open_items(inner)
    if not isinstance(data, dict) or not depth or len(data) > _WIDEST_ENVELOPE:
        return open_items(data)
    opened = {key: open_strings(value, depth - 1) for key, value in data.items()}
    return data if all(opened[key] is value for key, value in data.items()) else opened


def open_items(items: Any) -> Any:
    """The data in a list whose every item is such a string; anything else as it is."""
    if type(items) is not list or not items:
        return items
    opened = []
    for item in items:
        if type(item) is not str or (inner := literal_in(item)) is None:
            return items
        opened.append(inner)
    return opened[0] if len(opened) == 1 and type(opened[0]) is list else opened


# With more words than this it is a document or a log, whatever else it holds.
_MOST_WORDS = 4000
# Data of this size is the point of a text even where it is not most of it.
_LARGE_DATA = 1500
# A block this much smaller than the largest is an example in the words, not more data.
_ASIDE = 0.1

_OPENS_DATA = pattern(r"""\{\s*+["']|\[\s*+(?:[\]{\[("']|[A-Za-z_][\w.]{0,80}+\(|<Record\b)""")
_TO_NEXT_BRACKET = pattern(r"""(?:[^\[\]{}"']++|"(?:[^"\\]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')*+([\[\]{}])""")
_FENCE_AT_END = pattern(r"(?:```|~~~)[\w-]{0,20}\Z")
_FENCE_AT_START = pattern(r"\A(?:```|~~~)")
_MARKUP = pattern(r"(?:```|~~~)[\w-]{0,20}|</?[\w:-]++[^<>]{0,200}+>")
_NOT_LETTERS = pattern(r"[\W\d_]+")
_OPENS_AS_ERROR = pattern(r"\W*+(?:\w*(?:error|exception)\b|fail|fatal|traceback|오류|에러|실패)", re.IGNORECASE)
_COUNTS_NONE = pattern(r"(?<![\d.,:-])0(?: [^\W\d]|건|개)|\bno (?:\w+ )?(?:results|rows|records|matches)\b", re.I)
LINE_OF_CODE = pattern(r"^(?:import |from \S+ import |#include|(?:def|class|func|fn|const|let|var) \w+ ?[(:={])", re.M)


class SurroundingText(NamedTuple):
    """The source's own words before and after its data."""

    before: str
    after: str

    @property
    def opening(self) -> str:
        """Their first line that is more than markup."""
        return _MARKUP.sub("", f"{self.before}\n{self.after}").strip().partition("\n")[0]


class Embedded(NamedTuple):
    data: Container
    around: SurroundingText | None = None


class _DataSpan(NamedTuple):
    start: int
    end: int
    data: Container


def data_in(text: str, *, is_expected: bool = False) -> Embedded | None:
    """The JSON or Python data that `text` is there to deliver, or None for prose, code and logs.

    Where a profile says that data `is_expected`, it may be the smaller part, and stand anywhere in a sentence.
    """
    if (whole := literal_in(text)) is not None:
        return Embedded(whole)
    try:
        block = _main_block(list(_blocks(text)), text)
    except ValueError:
        return None
    if block is None:
        return None
    before, after = text[: block.start], text[block.end :].strip()
    words = before + after
    is_inside_something = before.rstrip().endswith(tuple("=([{,")) or after.startswith((*")]},;{", "[{"))
    if len(words) > _MOST_WORDS or is_inside_something or _OPENS_AS_ERROR.match(before):
        return None
    if not block.data and not _COUNTS_NONE.search(words):  # "[]" after other words is no evidence of no results
        return None
    if not is_expected and not _is_the_point(block.end - block.start, before, after):
        return None
    around = SurroundingText(_FENCE_AT_END.sub("", before.strip()).strip(), _FENCE_AT_START.sub("", after).strip())
    return Embedded(block.data, around if any(around) else None)


def _blocks(text: str) -> Iterator[_DataSpan]:
    """Each outermost bracket that holds data. Raises ValueError at broken data, or once there are too many words."""
    position = words_from = 0
    while opening := _OPENS_DATA.search(text, position, words_from + _MOST_WORDS):
        start, position = opening.start(), _end_of_bracket(text, opening.start())
        if (data := literal_in(text[start:position])) is not None:
            yield _DataSpan(start, position, data)
            words_from = position
        elif position - start > _LARGE_DATA:
            raise ValueError(start)


def _end_of_bracket(text: str, position: int) -> int:
    depth = 0
    while bracket := _TO_NEXT_BRACKET.match(text, position):
        depth, position = depth + (1 if bracket[1] in "[{" else -1), bracket.end()
        if not depth:
            return position
    raise ValueError(position)


def _main_block(blocks: list[_DataSpan], text: str) -> _DataSpan | None:
    """The one block that matters, or a series of records as one list."""
    if len(blocks) > 1 and _is_a_series(blocks, text):
        return _DataSpan(blocks[0].start, blocks[-1].end, [block.data for block in blocks])
    largest = max((block.end - block.start for block in blocks), default=0)
    rivals = [block for block in blocks if block.end - block.start > largest * _ASIDE]
    if len(rivals) > 1:  # of a query and its result, only the result has lines of its own
        rivals = [block for block in rivals if block.end - block.start == largest or _opens_a_line(text, block.start)]
        rivals = rivals if _opens_a_line(text, rivals[0].start) else []
    return rivals[0] if len(rivals) == 1 else None


def _opens_a_line(text: str, start: int) -> bool:
    return not text[max(start - _MOST_WORDS, 0) : start].rpartition("\n")[2].strip()


def _is_a_series(blocks: list[_DataSpan], text: str) -> bool:
    """Whether the blocks are records with nothing between them but markup and their own number, as in "Result 2:"."""
    if any(type(block.data) is not dict for block in blocks):
        return False
    gaps = {text[one.end : other.start] for one, other in pairwise(blocks)}
    heading = _letters(text[: blocks[0].start])
    return all(len(re.findall(r"\d+", gap)) <= 1 and heading.endswith(_letters(gap)) for gap in gaps)


def _letters(words: str) -> str:
    return _NOT_LETTERS.sub("", _MARKUP.sub("", words))


def _is_the_point(size: int, before: str, after: str) -> bool:
    """Whether the data is set apart from the words, and is more than an example in them."""
    lead_in = before.rpartition("\n")[2].strip()
    is_set_apart = not lead_in or lead_in[-1] in ":>.`" or bool(_FENCE_AT_END.search(lead_in))
    is_between_tags = before.rstrip().endswith(">") and after.startswith("</") and not before.lstrip().startswith("#")
    is_large = size >= min(len(before) + len(after), _LARGE_DATA)
    return is_set_apart and (is_large or is_between_tags) and not LINE_OF_CODE.search(f"{before}\n{after}")
