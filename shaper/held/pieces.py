"""One long value, a budget at a time: a text by its lines, and JSON by its characters."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from shaper.held.answering import Answering
from shaper.pipeline.shaped import Shaped
from shaper.render.formats import mark_as_data
from shaper.values.escape import escape_json, escape_prose
from shaper.values.plain import dump_json


def json_piece(value: Any, answering: Answering, notes: Sequence[str] = ()) -> Shaped:
    """Minified JSON from the offset on. Where it is whole and nothing must be said of it, the text is that alone."""
    text = _json(value)
    held = answering.result.held
    is_alone = not (notes or answering.asked.offset or held.partial or any(held.around) or answering.masking(text))
    if is_alone and answering.result.plan.fits(text):
        return answering.text(lambda _: [text], 0)
    return _characters(text, answering, notes, str)


def text_piece(text: str, answering: Answering, notes: Sequence[str] = ()) -> Shaped:
    """Whole lines from the offset on. In a text of one line, the offset counts characters."""
    if "\n" not in text:
        return _characters(text, answering, notes, escape_prose)
    plan, skip, lines = answering.result.plan, answering.asked.offset, text.split("\n")
    answering.check_offset(len(lines))
    rest = "\n".join(lines[skip : skip + plan.max_bytes])[: plan.max_bytes + 1]
    line_ends = list(accumulate(len(line) + 1 for line in lines[skip : skip + rest.count("\n") + 1]))

    def write(limit: int) -> list[str]:
        count = bisect_right(line_ends, limit + 1)
        if not count:  # JSON is read by the character, so the rest of so long a line is there
            start = len(_json("\n".join([*lines[:skip], rest[:limit]]))) - len('"')
            more = plan.words("read_whole", call=answering.again(start, raw=True))
            return _framed(escape_prose(plan.words.clip(lines[skip], limit)), answering, [*notes, more])
        footer = _footer("lines_shown", skip, skip + count, len(lines), answering)
        return _framed(escape_prose(rest[: line_ends[count - 1] - 1]), answering, [*notes, *footer])

    return answering.text(write, len(rest))


def _characters(text: str, answering: Answering, notes: Sequence[str], escape: Callable[[str], str]) -> Shaped:
    skip = answering.asked.offset
    answering.check_offset(len(text))

    def write(limit: int) -> list[str]:
        footer = _footer("characters_shown", skip, skip + limit, len(text), answering)
        return _framed(escape(text[skip : skip + limit]), answering, [*notes, *footer])

    return answering.text(write, len(text) - skip)


def _json(value: Any) -> str:
    return escape_json(dump_json(value))


def _footer(phrase: str, start: int, end: int, size: int, answering: Answering) -> list[str]:
    words = answering.result.plan.words
    if end - start == size:
        return []
    onward = words("call", call=answering.again(end)) if end < size else words("last_page")
    return [f"{words(phrase, first=start + 1, last=end, count=size)} {onward}"]


def _framed(piece: str, answering: Answering, notes: list[str]) -> list[str]:
    marked = mark_as_data(piece, answering.result.plan.own_lines)
    return [*answering.heading, marked, *answering.masking(piece), *answering.result.held.around[1], *notes]
