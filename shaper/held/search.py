"""Searching what is held: the rows or blocks that have all the words, each with its position."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec.structs import replace

from shaper.decoding.position import Position
from shaper.held.pages import as_first_shown, page_size
from shaper.held.request import ReadRequest, coverage
from shaper.held.tables import HeldTable, column_of
from shaper.inference.choose import later_page
from shaper.inference.fields import fields_of
from shaper.inference.text.blocks import Blocks
from shaper.inference.text.first_text import chars_for
from shaper.inference.text.passages import Passages, candidates, find
from shaper.inference.want import want_of
from shaper.paths.trails import Trail, leaves, path_text
from shaper.pipeline.result import Shaped
from shaper.render.draft import POSITION
from shaper.render.images import without_images
from shaper.values.inline import inline, scalar_text
from shaper.values.plain import distinct
from shaper.wording.words import Words

_CONTEXT_CHARS = 60


class Search:
    """The words of a search. Those in double quotes must stand together."""

    def __init__(self, text: str) -> None:
        terms = re.findall(r'"([^"]+)"|(\S+)', _folded(text))
        self._terms = list(dict.fromkeys(phrase or word for phrase, word in terms))

    def matches(self, value: Any) -> bool:
        return all(map(_folded(_text_of(value)).__contains__, self._terms))

    def without_those_in(self, value: Any) -> "Search":
        rest, text = Search(""), _folded(_text_of(value))
        rest._terms = [term for term in self._terms if term not in text]
        return rest

    def _has_any(self, value: Any) -> bool:
        return any(map(_folded(_text_of(value)).__contains__, self._terms))

    def places(self, value: Any, trail: Trail = ()) -> Iterator[tuple[str, str]]:
        """The path and the text of each value inside this one that has any of the words."""
        return ((path_text(way), scalar_text(leaf)) for way, leaf in leaves(value, trail) if self._has_any(leaf))

    def passage(self, text: str, length: int) -> int:
        """Where so many characters start that have the first match."""
        return max(self._first_in(text) - length // 4, 0)

    def _first_in(self, text: str) -> int:
        return min((place for place in map(text.lower().find, self._terms) if place >= 0), default=0)

    def excerpt(self, text: str, words: Words) -> str:
        """The first match and what is around it, with the count of the characters left out on each side."""
        text, context = unicodedata.normalize("NFC", without_images(text, words)), _CONTEXT_CHARS
        first = self._first_in(text)
        start = first - context if first > 2 * context else 0
        before = f"{words('more_chars', count=start)} " if start else ""
        return before + words.clip(text[start:], first - start + max(map(len, self._terms), default=0) + 2 * context)


def _folded(text: str) -> str:
    """Korean typed on one system is composed, and in another's file names it is not."""
    return unicodedata.normalize("NFC", text).casefold()


def _text_of(value: Any) -> str:
    if type(value) is str:
        return value
    if type(value) in (dict, list):
        return "\n".join(map(_text_of, value.values() if type(value) is dict else value))
    return scalar_text(value)


_MOST_PLACES_IN_A_ROW, _MOST_PLACES_ELSEWHERE = 3, 10
_LONGEST_PLACE = 400
_MOST_WORDS = 8
_WIDENED_UP_TO = 700  # tokens; a few matches come with what is around them


def matching_rows(table: HeldTable, request: ReadRequest) -> Shaped:
    """The rows as the first text showed them, and where the match is if that does not show it."""
    result, call, skip, search = request.result, request.call, request.asked.offset, Search(request.asked.search)
    plan, found = result.plan, [place for place, row in enumerate(table.rows) if search.matches(row)]
    places = found[skip : skip + plan.max_rows]
    rows = [table.rows[place] for place in places]
    was_shown = table is result.main and result.has_rows
    shown = as_first_shown(rows, result, call) if was_shown else later_page(fields_of(rows), {}, plan, call)
    places, rows = places[: shown.length], rows[: shown.length]
    columns, values = [column_of(POSITION, ()), *shown.columns], [[place + 1 for place in places], *shown.values]
    caps = [column.max_chars or plan.max_chars for column in shown.columns]
    visible = (
        [inline(cells[row])[:cap] for cells, cap in zip(shown.values, caps, strict=True)] for row in range(len(rows))
    )
    hidden = [_where(row, search.without_those_in(cells), request) for row, cells in zip(rows, visible, strict=True)]
    if any(hidden):
        columns.append(column := column_of(distinct([*(each.name for each in columns), plan.words("match")])[-1], ()))
        column.max_chars = plan.max_bytes
        values.append(hidden)
    notes = [plan.words("searched", count=len(found), received=len(table.rows))]
    notes += [] if result.position.is_whole else coverage(table, result)
    notes += [] if skip or request.asked.path else _elsewhere(search, request)
    shown = replace(shown, columns=columns, values=values, is_record=False)
    return request.table(shown, Position(len(found), len(found), skip=skip), len(found), notes)


def matching_blocks(text: str, request: ReadRequest) -> Shaped:
    """The blocks that have all the words, or if there are none the nearest, each whole and under its lines."""
    plan, skip, search = request.result.plan, request.asked.offset, Search(request.asked.search)
    blocks, words = Blocks(without_images(text, plan.words, keeps_lines=True)), plan.words
    some, find_passage = candidates(blocks), search.passage
    found = [block for block in some if search.matches([blocks.text(block), *block.headings])]
    said = words("searched_blocks", count=len(found), blocks=len(some), lines=len(blocks.lines))
    if not found and (near := find(want := want_of(request.asked.search), blocks)).best:
        found, find_passage = near.best + near.next_best, want.passage
        said += " " + words("nearest_blocks", count=len(found), words=words.listing(near.words, _MOST_WORDS))
    request.check_offset(len(found))

    def write(room: int) -> list[str]:
        passages = Passages(blocks, plan, find_passage)
        count = passages.add_each(found[skip:], room) or passages.add_start(found[skip : skip + 1], room)
        for block in found[skip : skip + count]:
            passages.widen(block, min(room, usual_room))
        shown, footer = list(passages.write(found)), [said]
        footer += [words("of_matching", shown=count, matched=len(found))] if count < len(found) else []
        footer += [words("call", call=request.again(skip + count))] if skip + count < len(found) else []
        around = request.result.held.around[1]
        return [*request.heading, *shown, *request.masking("".join(shown)), *around, " ".join(footer)]

    usual_room = chars_for(_WIDENED_UP_TO, text)
    return request.text(write, page_size(text, plan))


def _where(row: Any, search: Search, request: ReadRequest) -> str:
    """The places in a row that have the words which its cells do not show."""
    places = islice(search.places(row), _MOST_PLACES_IN_A_ROW)
    return "; ".join(f"{path}: {search.excerpt(text, request.result.plan.words)}" for path, text in places)


def _elsewhere(search: Search, request: ReadRequest) -> list[str]:
    """The line for the matches in the other tables of the response, and in the values beside them."""
    result, words = request.result, request.result.plan.words
    if not (result.outline and result.outline.tables):
        return []
    places = [place for trail, value in result.outline.values for place in search.places(value, trail)]
    for name, table in result.named.items():
        for number, row in enumerate(table.rows, 1) if table is not result.main else ():
            places += [(f"{name} #{number} {path}", text) for path, text in search.places(row)]
    listed = [f"{path}: {search.excerpt(text, words)}" for path, text in places if search.matches(text)]
    lines = [words("matched_elsewhere", places=words.listing(listed, _MOST_PLACES_ELSEWHERE, _LONGEST_PLACE))]
    return [*lines, *request.masking(lines[0])] if listed else []
