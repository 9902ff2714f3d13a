"""Searching what is held: the rows or lines that have all the words, each with its position."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec.structs import replace

from shaper.decoding.position import Position
from shaper.held.pages import as_first_shown, in_first_columns
from shaper.held.request import ReadRequest, coverage
from shaper.held.tables import HeldTable, column_of
from shaper.paths.trails import Trail, leaves, path_text
from shaper.pipeline.result import Shaped
from shaper.render.draft import POSITION
from shaper.values.inline import escape, inline, scalar_text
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

    def excerpt(self, text: str, words: Words, context: int = _CONTEXT_CHARS) -> str:
        """The first match and what is around it, with the count of the characters left out on each side."""
        text = unicodedata.normalize("NFC", text)
        first = min((place for place in map(text.lower().find, self._terms) if place >= 0), default=0)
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
_MOST_LINES, _LINE_CONTEXT_CHARS = 40, 150


def matching_rows(table: HeldTable, request: ReadRequest) -> Shaped:
    """The rows as the first text showed them, and where the match is if that does not show it."""
    result, skip, search = request.result, request.asked.offset, Search(request.asked.search)
    plan, found = result.plan, [place for place, row in enumerate(table.rows) if search.matches(row)]
    places = found[skip : skip + plan.max_rows]
    rows = [table.rows[place] for place in places]
    was_shown = table is result.main and result.has_rows
    shown = as_first_shown(rows, result, request.call) if was_shown else in_first_columns(rows, plan, request.call)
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


def matching_lines(text: str, request: ReadRequest) -> Shaped:
    """Each matching line by its number, with the line before it and the line after."""
    words, skip, search = request.result.plan.words, request.asked.offset, Search(request.asked.search)
    lines = text.split("\n")
    found = [place for place, line in enumerate(lines) if search.matches(line)]
    places = found[skip : skip + _MOST_LINES]

    def line_at(place: int) -> str:
        return search.excerpt(lines[place], words, _LINE_CONTEXT_CHARS).rstrip("\r") if 0 <= place < len(lines) else ""

    def write(count: int) -> list[str]:
        some = set(places[:count])
        near = sorted({place + step for place in some for step in (-1, 0, 1)})
        shown = [
            f"{place + 1}{':' if place in some else '-'} {escape(line_at(place))}" for place in near if line_at(place)
        ]
        footer = words("searched_lines", count=len(found), lines=len(lines))
        if count < len(found):
            footer += " " + words("of_matching", shown=count, matched=len(found))
        if skip + count < len(found):
            footer += " " + words("call", call=request.again(skip + count))
        return [
            *request.heading,
            *shown,
            *request.masking("".join(shown)),
            *request.result.held.around[1],
            footer,
        ]

    return request.text(write, len(places))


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
